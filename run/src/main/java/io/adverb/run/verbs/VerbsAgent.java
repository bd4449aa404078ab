package io.adverb.run.verbs;

import io.adverb.DeviceEvent;
import io.adverb.abi.Ioctl;
import io.adverb.abi.Uverbs;
import io.adverb.abi.Uverbs.GetContextResp;
import io.adverb.abi.VerbsCommand;
import io.adverb.linux.Errno;
import io.adverb.linux.FileId;
import io.adverb.run.device.ErrnoMapping;
import io.adverb.run.device.GroupSources;
import io.adverb.run.device.NativeDevice;
import io.adverb.run.device.NativeDevices;
import io.adverb.run.device.NetlinkAttributes;
import io.adverb.run.program.Call;
import io.adverb.run.program.CommandError;
import io.adverb.run.program.EventLoop;
import io.adverb.run.program.EventPipe;
import io.adverb.run.program.Log;
import io.adverb.run.program.SharedPage;
import io.adverb.soft.SoftDevice;
import io.adverb.soft.SoftDomain;
import io.adverb.spi.AddressHandleDriver;
import io.adverb.spi.WindowDriver;
import java.lang.foreign.MemorySegment;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Serves the {@code uverbs} files of {@code /dev/infiniband} as the kernel's uverbs and rxe do together, on the software adapter. */
public final class VerbsAgent implements AutoCloseable {
    public static final int DEVICE_CAPABILITIES = DeviceCommands.CAPABILITIES;

    private final SoftDevice device;
    private final EventLoop loop;
    private final Log log;
    private final Contexts contexts;
    private final DataPath dataPath;
    private final DeviceCommands deviceCommands;
    private final MemoryCommands memory;
    private final CompletionCommands completions;
    private final QueuePairCommands queuePairs;

    /** Serves on a device that has no threads of its own: the loop's thread must call {@link #turn} for it. */
    public VerbsAgent(
            SoftDevice device,
            EventLoop loop,
            NativeDevices devices,
            GroupSources groupSources,
            SharedPage page,
            Log log) {
        this.device = device;
        this.loop = loop;
        this.log = log;
        dataPath = new DataPath(device, loop, page);
        contexts = new Contexts(loop);
        deviceCommands = new DeviceCommands(device);
        memory = new MemoryCommands(device, dataPath.staging, log);
        completions = new CompletionCommands(loop, dataPath);
        queuePairs = new QueuePairCommands(device, dataPath, groupSources, log);
        devices.onGidsChanged(changed -> announce(changed, DeviceEvent.Type.GIDS_CHANGED, 1));
        device.onEvent((type, port) -> loop.execute(() -> {
            if (type == DeviceEvent.Type.GIDS_CHANGED) {
                devices.refresh();
            } else {
                devices.all().forEach(each -> announce(each, type, port));
            }
        }));
    }

    private void announce(NativeDevice on, DeviceEvent.Type type, int port) {
        contexts.on(on).forEach(context -> context.eventsOf(port).onEvent(type, port));
    }

    /** Moves traffic, without blocking, and returns true if there may be more to do at once. */
    public boolean turn() {
        return dataPath.turn();
    }

    /** Hands the adapter the sends that programs have posted. */
    public void catchUp() {
        if (dataPath.fetch()) {
            dataPath.turn();
        }
    }

    /** Makes a context, and returns the descriptor to give to a process. */
    public int open(NativeDevice on, int processId) {
        return contexts.open(on, processId);
    }

    public boolean owns(FileId file) {
        return contexts.has(file);
    }

    /** Returns a device's entries in the table of RDMA netlink that an attribute names. */
    public List<NetlinkAttributes> describeObjects(NativeDevice on, int table) {
        return contexts.on(on).stream()
                .flatMap(context -> ObjectDescriptions.of(context, table).stream())
                .toList();
    }

    /** Returns the result of a write, or a negated errno. The library writes nothing but its doorbell. */
    public long write(Call call, FileId file, long address, long bytes) {
        return dataPath.doorbells.write(call, contexts.get(file), address, bytes, log);
    }

    /** Returns the result of the verbs ioctl, or a negated errno. */
    public long ioctl(Call call, FileId file, long address) {
        UverbsRequest request = null;
        CommandError refusal = null;
        try {
            UverbsContext context = contexts.get(file);
            IoctlAttributes ioctl = new IoctlAttributes(call, address);
            switch (ioctl.deviceMethod()) {
                case Ioctl.UVERBS_METHOD_INVOKE_WRITE -> {
                    request = new UverbsRequest(call, ioctl);
                    serve(context, request);
                    request.respond();
                }
                case Ioctl.UVERBS_METHOD_QUERY_GID_ENTRY -> GidQueries.entry(context.device.gids(), ioctl);
                case Ioctl.UVERBS_METHOD_QUERY_GID_TABLE -> GidQueries.table(context.device.gids(), ioctl);
                default -> throw ioctl.notServed();
            }
        } catch (RuntimeException failure) {
            refusal = ErrnoMapping.refusalFor(failure, log);
        }
        dataPath.publish();
        trace(call, request, refusal);
        return refusal == null ? 0 : -refusal.errno();
    }

    private void serve(UverbsContext context, UverbsRequest request) {
        CommandError.unless(
                context.isStarted() != (request.command() == VerbsCommand.GET_CONTEXT),
                Errno.EINVAL,
                "GET_CONTEXT must come first, and once");
        MemorySegment in = request.in();
        Handles handles = context.handles;
        switch (request.command()) {
            case GET_CONTEXT -> start(context, request);
            case QUERY_DEVICE -> deviceCommands.queryDevice(context.device, request.out());
            case EX_QUERY_DEVICE -> deviceCommands.queryDeviceExtended(context.device, request);
            case QUERY_PORT -> deviceCommands.queryPort(context.device.gids(), request);
            case ALLOC_PD -> memory.createDomain(context, request);
            case DEALLOC_PD -> handles.destroy(Uverbs.DeallocPd.PD_HANDLE.getInt(in), SoftDomain.class);
            case REG_MR -> memory.register(context, request);
            case DEREG_MR -> handles.destroy(Uverbs.DeregMr.MR_HANDLE.getInt(in), ProgramRegion.class);
            case ALLOC_MW -> memory.createWindow(context, request);
            case DEALLOC_MW -> handles.destroy(Uverbs.DeallocMw.MW_HANDLE.getInt(in), WindowDriver.class);
            case CREATE_COMP_CHANNEL -> completions.createChannel(context, request);
            case CREATE_CQ -> completions.create(context, request);
            case EX_CREATE_CQ -> completions.createExtended(context, request);
            case RESIZE_CQ -> completions.resize(context, request);
            case REQ_NOTIFY_CQ -> completions.arm(context, request);
            case DESTROY_CQ -> completions.destroy(context, request);
            case CREATE_QP -> queuePairs.create(context, request);
            case EX_CREATE_QP -> queuePairs.createExtended(context, request);
            case MODIFY_QP -> queuePairs.modify(context, request);
            case EX_MODIFY_QP -> queuePairs.modifyExtended(context, request);
            case QUERY_QP -> queuePairs.query(context, request);
            case DESTROY_QP -> queuePairs.destroy(context, request);
            case POST_SEND -> dataPath.doorbells.ring(context, in);
            case ATTACH_MCAST -> queuePairs.setMembership(context, request, true);
            case DETACH_MCAST -> queuePairs.setMembership(context, request, false);
            case CREATE_AH -> queuePairs.createAddressHandle(context, request);
            case DESTROY_AH -> handles.destroy(Uverbs.DestroyAh.AH_HANDLE.getInt(in), AddressHandleDriver.class);
            case CREATE_SRQ -> SharedQueue.create(device, dataPath.staging, context, request);
            case CREATE_XSRQ -> SharedQueue.createExtended(device, dataPath.staging, context, request);
            case MODIFY_SRQ ->
                handles.get(Uverbs.ModifySrq.SRQ_HANDLE.getInt(in), SharedQueue.class)
                        .modify(context, request);
            case QUERY_SRQ ->
                handles.get(Uverbs.QuerySrq.SRQ_HANDLE.getInt(in), SharedQueue.class)
                        .query(request.out());
            case DESTROY_SRQ -> {
                SharedQueue queue = handles.destroy(Uverbs.DestroySrq.SRQ_HANDLE.getInt(in), SharedQueue.class);
                Uverbs.DestroySrqResp.EVENTS_REPORTED.set(request.out(), queue.events.settle());
            }
        }
    }

    private void start(UverbsContext context, UverbsRequest request) {
        EventPipe pipe = new EventPipe(loop, AsyncEvents.WORDS, () -> {});
        request.give(GetContextResp.ASYNC_FD, pipe.takeReader());
        GetContextResp.NUM_COMP_VECTORS.set(request.out(), 1);
        context.start(pipe);
    }

    private void trace(Call call, @Nullable UverbsRequest request, @Nullable CommandError refusal) {
        if (request == null) {
            log.traceCommand(call.threadId(), "ioctl", "", "", refusal);
        } else {
            log.traceCommand(call.threadId(), request.command(), request.in(), request.out(), refusal);
        }
    }

    /** Frees all that programs have left. */
    @Override
    public void close() {
        contexts.close();
    }
}
