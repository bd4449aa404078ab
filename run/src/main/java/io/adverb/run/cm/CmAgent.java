package io.adverb.run.cm;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;

import io.adverb.AddressVector;
import io.adverb.ConnectionParameters;
import io.adverb.PortSpace;
import io.adverb.abi.CmCommand;
import io.adverb.abi.Codes;
import io.adverb.abi.Field;
import io.adverb.abi.Ucma;
import io.adverb.abi.Ucma.ConnParam;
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
import io.adverb.run.program.Log;
import io.adverb.run.program.Marks;
import io.adverb.soft.SoftDevice;
import io.adverb.soft.wire.ServiceSpace;
import io.adverb.spi.ConnectionIdDriver;
import io.adverb.spi.ConnectionNotice;
import io.adverb.spi.TimerCodes;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Serves {@code /dev/infiniband/rdma_cm} as the kernel's ucma does, on an adapter's connection manager. */
public final class CmAgent implements AutoCloseable {
    private static final int MAX_BACKLOG = 1024;
    private static final int MAX_RETRIES = 7;
    private static final int CONSUMER_REJECT = 28;
    private static final int VENDOR_OPTION_REJECT = 35;

    private final Map<FileId, Channel> channels = new HashMap<>();
    private int lastHandle;
    private final SoftDevice device;
    private final EventLoop loop;
    private final NativeDevices devices;
    private final GroupSources groupSources;
    private final Queries queries;
    private final Log log;

    public CmAgent(SoftDevice device, EventLoop loop, NativeDevices devices, GroupSources groupSources, Log log) {
        this.device = device;
        this.loop = loop;
        this.devices = devices;
        this.groupSources = groupSources;
        this.queries = new Queries(devices);
        this.log = log;
    }

    /** Makes a channel, and returns the descriptor to give to a process. */
    public int open() {
        Channel channel = new Channel(this);
        channels.put(channel.pipe.id(), channel);
        return Marks.mark(channel.pipe.takeReader());
    }

    public boolean owns(FileId file) {
        return channels.containsKey(file);
    }

    /** Returns a device's IDs for RDMA netlink. One that listens on a wildcard is on every device. */
    public List<NetlinkAttributes> describeIds(NativeDevice on) {
        List<NetlinkAttributes> entries = new ArrayList<>();
        for (Channel channel : channels.values()) {
            for (ProgramCmId id : channel.ids()) {
                NativeDevice own = queries.deviceOf(id);
                if (own == null ? id.isListening : own.index() == on.index()) {
                    entries.add(id.describe());
                }
            }
        }
        return entries;
    }

    /** Returns the result of a write, or a negated errno. */
    public long write(Call call, FileId file, long address, long bytes) {
        UcmaRequest request = null;
        try {
            Channel channel = channelOf(file);
            request = new UcmaRequest(call, address, bytes);
            serve(request, channel);
            request.respond();
            trace(request, null);
            return bytes;
        } catch (RuntimeException failure) {
            CommandError refusal = ErrnoMapping.refusalFor(failure, log);
            if (request == null) {
                log.traceCommand(call.threadId(), "rdma_cm", "", "", refusal);
            } else {
                trace(request, refusal);
            }
            return -refusal.errno();
        } finally {
            // A program may poll for an event as soon as the command that causes it returns.
            loop.runTasks();
        }
    }

    private void serve(UcmaRequest request, Channel channel) {
        MemorySegment in = request.in();
        switch (request.command()) {
            case CREATE_ID -> createId(request, channel);
            case DESTROY_ID -> destroyId(request, channel.id(Ucma.DestroyId.ID.getInt(in)));
            case BIND_IP -> driver(channel, Ucma.BindIp.ID, in).bind(SocketAddresses.read(Ucma.BindIp.ADDR.slice(in)));
            case BIND ->
                driver(channel, Ucma.Bind.ID, in)
                        .bind(SocketAddresses.read(SocketAddresses.sized(in, Ucma.Bind.ADDR, Ucma.Bind.ADDR_SIZE)));
            case RESOLVE_IP ->
                resolve(
                        driver(channel, Ucma.ResolveIp.ID, in),
                        Ucma.ResolveIp.SRC_ADDR.slice(in),
                        Ucma.ResolveIp.DST_ADDR.slice(in));
            case RESOLVE_ADDR ->
                resolve(
                        driver(channel, Ucma.ResolveAddr.ID, in),
                        Ucma.ResolveAddr.SRC_ADDR.slice(in),
                        SocketAddresses.sized(in, Ucma.ResolveAddr.DST_ADDR, Ucma.ResolveAddr.DST_SIZE));
            case RESOLVE_ROUTE -> driver(channel, Ucma.ResolveRoute.ID, in).resolveRoute();
            case QUERY_ROUTE -> queries.route(request, channel.id(Ucma.Query.ID.getInt(in)));
            case QUERY -> queries.query(request, channel.id(Ucma.Query.ID.getInt(in)));
            case INIT_QP_ATTR -> queries.queuePairAttributes(request, channel.id(Ucma.InitQpAttr.ID.getInt(in)));
            case LISTEN -> {
                int backlog = Ucma.Listen.BACKLOG.getInt(in);
                ProgramCmId id = channel.id(Ucma.Listen.ID.getInt(in));
                id.driver().listen(backlog > 0 ? Math.min(backlog, MAX_BACKLOG) : MAX_BACKLOG);
                id.isListening = true;
            }
            case CONNECT -> {
                MemorySegment param = Ucma.Connect.CONN_PARAM.slice(in);
                CommandError.unless(ConnParam.VALID.getInt(param) != 0, Errno.EINVAL, "the parameters are missing");
                ProgramCmId id = channel.id(Ucma.Connect.ID.getInt(in));
                id.driver().connect(parameters(param), ConnParam.SRQ.getInt(param) != 0);
                id.isConnecting = true;
            }
            case ACCEPT -> accept(in, channel.id(Ucma.Accept.ID.getInt(in)));
            case REJECT -> reject(in, driver(channel, Ucma.Reject.ID, in));
            case DISCONNECT -> driver(channel, Ucma.Disconnect.ID, in).disconnect();
            case NOTIFY -> {
                ConnectionIdDriver id = driver(channel, Ucma.Notify.ID, in);
                CommandError.unless(
                        Ucma.Notify.EVENT.getInt(in) == Codes.IBV_EVENT_COMM_EST,
                        Errno.EINVAL,
                        "only COMM_EST is passed on");
                id.notifyEstablished();
            }
            case SET_OPTION -> setOption(request, driver(channel, Ucma.SetOption.ID, in));
            case JOIN_IP_MCAST ->
                join(
                        request.response(Ucma.JoinIpMcast.RESPONSE),
                        channel.id(Ucma.JoinIpMcast.ID.getInt(in)),
                        Ucma.JoinIpMcast.UID.getLong(in),
                        Ucma.JoinIpMcast.ADDR.slice(in),
                        Ucma.RDMA_MC_JOIN_FLAG_FULLMEMBER);
            case JOIN_MCAST ->
                join(
                        request.response(Ucma.JoinMcast.RESPONSE),
                        channel.id(Ucma.JoinMcast.ID.getInt(in)),
                        Ucma.JoinMcast.UID.getLong(in),
                        SocketAddresses.sized(in, Ucma.JoinMcast.ADDR, Ucma.JoinMcast.ADDR_SIZE),
                        Ucma.JoinMcast.JOIN_FLAGS.getInt(in));
            case LEAVE_MCAST -> leave(request, channel);
            case MIGRATE_ID -> migrate(request, channel);
            case WRITE_CM_EVENT -> {
                int event = CmCommand.WriteCmEvent.EVENT.getInt(in);
                CommandError.unless(
                        event == CmCommand.WriteCmEvent.RDMA_CM_EVENT_USER
                                || event == CmCommand.WriteCmEvent.RDMA_CM_EVENT_INTERNAL,
                        Errno.EINVAL,
                        "a program cannot write that event");
                ProgramCmId id = channel.id(CmCommand.WriteCmEvent.ID.getInt(in));
                channel.post(new Event(id, id, null, null, in));
            }
            case GET_EVENT -> channel.getEvent(request);
        }
    }

    private static ConnectionIdDriver driver(Channel channel, Field handle, MemorySegment in) {
        return channel.id(handle.getInt(in)).driver();
    }

    private void createId(UcmaRequest request, Channel channel) {
        MemorySegment out = request.response(Ucma.CreateId.RESPONSE);
        int space = Ucma.CreateId.PS.getInt(request.in());
        ServiceSpace services = ServiceSpace.numbered(space);
        if (services == null) {
            throw new CommandError(Errno.EINVAL, "there is no such port space");
        }
        // See ucma_get_qp_type in Linux.
        int type = switch (services) {
            case TCP -> Codes.IBV_QPT_RC;
            case UDP, IPOIB -> Codes.IBV_QPT_UD;
            case IB -> Ucma.CreateId.QP_TYPE.getInt(request.in());
        };
        CommandError.unless(
                type == Codes.IBV_QPT_RC || type == Codes.IBV_QPT_UD,
                Errno.EOPNOTSUPP,
                "only RC and UD IDs are supported");
        PortSpace kind = type == Codes.IBV_QPT_RC ? PortSpace.RELIABLE : PortSpace.DATAGRAM;
        ProgramCmId id =
                new ProgramCmId(this, space, kind, request.call().memory().processId());
        id.uid = Ucma.CreateId.UID.getLong(request.in());
        id.open(device.engine().call(() -> device.engine().connectionManager().createId(kind, services, id)), channel);
        Ucma.CreateIdResp.ID.set(out, id.handle);
    }

    private static void destroyId(UcmaRequest request, ProgramCmId id) {
        Ucma.DestroyIdResp.EVENTS_REPORTED.set(request.response(Ucma.DestroyId.RESPONSE), id.eventsReported);
        id.close();
    }

    private void resolve(ConnectionIdDriver id, MemorySegment from, MemorySegment to) {
        InetSocketAddress source = SocketAddresses.readOptional(from);
        InetSocketAddress destination = SocketAddresses.read(to);
        InetAddress loopback = devices.loopbackSourceFor(destination.getAddress());
        if (loopback != null
                && id.localAddress() == null
                && (source == null || source.getAddress().isAnyLocalAddress())) {
            source = new InetSocketAddress(loopback, source == null ? 0 : source.getPort());
        }
        id.resolveAddress(source, destination);
    }

    /** With parameters this answers a request. Without, it confirms the answer to our own. */
    private static void accept(MemorySegment in, ProgramCmId id) {
        MemorySegment param = Ucma.Accept.CONN_PARAM.slice(in);
        if (ConnParam.VALID.getInt(param) == 0) {
            id.driver().establish();
        } else {
            id.driver().accept(parameters(param), ConnParam.SRQ.getInt(param) != 0);
            id.uid = Ucma.Accept.UID.getLong(in);
        }
    }

    private static void reject(MemorySegment in, ConnectionIdDriver id) {
        int reason = Ucma.Reject.REASON.getInt(in);
        CommandError.unless(
                reason == 0 || reason == CONSUMER_REJECT || reason == VENDOR_OPTION_REJECT,
                Errno.EINVAL,
                "a program cannot give that reason");
        id.reject(
                reason == 0 ? CONSUMER_REJECT : reason,
                Arrays.copyOf(Ucma.Reject.PRIVATE_DATA.getBytes(in), Ucma.Reject.PRIVATE_DATA_LEN.getInt(in)));
    }

    /** Linux's {@code ucma_copy_conn_param} takes a Q_Key only with an InfiniBand address. */
    private static ConnectionParameters parameters(MemorySegment param) {
        return ConnectionParameters.defaults()
                .privateData(
                        Arrays.copyOf(ConnParam.PRIVATE_DATA.getBytes(param), ConnParam.PRIVATE_DATA_LEN.getInt(param)))
                .queuePairNumber(ConnParam.QP_NUM.getInt(param) & 0xffffff)
                .incomingReadDepth(ConnParam.RESPONDER_RESOURCES.getInt(param))
                .outgoingReadDepth(ConnParam.INITIATOR_DEPTH.getInt(param))
                .retries(Math.min(ConnParam.RETRY_COUNT.getInt(param), MAX_RETRIES))
                .rnrRetries(Math.min(ConnParam.RNR_RETRY_COUNT.getInt(param), MAX_RETRIES));
    }

    private static void setOption(UcmaRequest request, ConnectionIdDriver id) {
        CommandError.unless(
                Ucma.SetOption.LEVEL.getInt(request.in()) == Ucma.RDMA_OPTION_ID,
                Errno.ENOSYS,
                "only an ID's own options are served");
        switch (Ucma.SetOption.OPTNAME.getInt(request.in())) {
            case Ucma.RDMA_OPTION_ID_TOS -> id.setTypeOfService(optionValue(request, Byte.BYTES));
            case Ucma.RDMA_OPTION_ID_REUSEADDR -> id.setReuseAddress(optionValue(request, Integer.BYTES) != 0);
            case Ucma.RDMA_OPTION_ID_AFONLY -> id.setIpv6Only(optionValue(request, Integer.BYTES) != 0);
            case Ucma.RDMA_OPTION_ID_ACK_TIMEOUT ->
                id.setAckTimeout(TimerCodes.ackTimeout(optionValue(request, Byte.BYTES)));
            default -> throw new CommandError(Errno.ENOSYS, "there is no such option");
        }
    }

    private static int optionValue(UcmaRequest request, int bytes) {
        CommandError.unless(
                Ucma.SetOption.OPTLEN.getInt(request.in()) == bytes, Errno.EINVAL, "the option has another size");
        MemorySegment value = request.call().read(Ucma.SetOption.OPTVAL.getLong(request.in()), bytes);
        return bytes == Byte.BYTES ? Byte.toUnsignedInt(value.get(JAVA_BYTE, 0)) : value.get(JAVA_INT_UNALIGNED, 0);
    }

    private void join(MemorySegment out, ProgramCmId id, long uid, MemorySegment address, int flags) {
        boolean sendOnly = flags == Ucma.RDMA_MC_JOIN_FLAG_SENDONLY_FULLMEMBER;
        CommandError.unless(
                sendOnly || flags == Ucma.RDMA_MC_JOIN_FLAG_FULLMEMBER, Errno.EINVAL, "the join flags are unknown");
        ProgramCmId.Group group = new ProgramCmId.Group(
                newHandle(), uid, SocketAddresses.read(address).getAddress());
        id.driver().join(group.address, sendOnly);
        id.groups.add(group);
        id.joining.add(group);
        Ucma.CreateIdResp.ID.set(out, group.handle);
    }

    private void leave(UcmaRequest request, Channel channel) {
        MemorySegment out = request.response(Ucma.DestroyId.RESPONSE);
        for (ProgramCmId id : channel.ids()) {
            for (ProgramCmId.Group group : id.groups) {
                if (group.handle == Ucma.DestroyId.ID.getInt(request.in())) {
                    id.groups.remove(group);
                    channel.withdraw(event -> event.group() == group);
                    id.driver().leave(group.address);
                    groupSources.forget(group.address);
                    Ucma.DestroyIdResp.EVENTS_REPORTED.set(out, group.eventsReported);
                    return;
                }
            }
        }
        throw new CommandError(Errno.ENOENT, "this channel has no such group");
    }

    private void migrate(UcmaRequest request, Channel to) {
        MemorySegment out = request.response(Ucma.MigrateId.RESPONSE);
        FileId file = request.call().fileBehind(Ucma.MigrateId.FD.getInt(request.in()));
        if (file == null) {
            throw new CommandError(Errno.ENOENT, "the old channel's descriptor is not open");
        }
        Channel from = channelOf(file);
        ProgramCmId id = from.id(Ucma.MigrateId.ID.getInt(request.in()));
        Ucma.MigrateResp.EVENTS_REPORTED.set(out, id.eventsReported);
        from.move(id, to);
    }

    private Channel channelOf(FileId file) {
        Channel channel = channels.get(file);
        if (channel == null) {
            throw new CommandError(Errno.EINVAL, "the descriptor is not a channel");
        }
        return channel;
    }

    /** Notes on which address a group was joined, and shows the adapter's reason for a failure in the trace. */
    void onNotice(ConnectionNotice notice) {
        AddressVector vector = notice.vector();
        InetAddress source = vector == null ? null : vector.source();
        if (vector != null && source != null && vector.destination().isMulticastAddress()) {
            groupSources.remember(vector.destination(), source);
        }
        if (log.isTracing()) {
            log.trace(0, "event " + notice.type() + " " + notice.detail());
        }
    }

    private void trace(UcmaRequest request, @Nullable CommandError refusal) {
        log.traceCommand(request.call().threadId(), request.command(), request.in(), request.out(), refusal);
    }

    int newHandle() {
        lastHandle = lastHandle % Integer.MAX_VALUE + 1;
        return lastHandle;
    }

    boolean isKnown(int handle) {
        return channels.values().stream().anyMatch(channel -> channel.has(handle));
    }

    void forget(Channel channel) {
        channels.remove(channel.pipe.id());
    }

    EventLoop loop() {
        return loop;
    }

    NativeDevices devices() {
        return devices;
    }

    GroupSources groupSources() {
        return groupSources;
    }

    /** Ends every connection. */
    @Override
    public void close() {
        List.copyOf(channels.values()).forEach(Channel::close);
        loop.runTasks();
    }
}
