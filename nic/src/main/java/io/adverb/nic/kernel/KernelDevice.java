package io.adverb.nic.kernel;

import io.adverb.Capability;
import io.adverb.DeviceEvent;
import io.adverb.PortSpace;
import io.adverb.RdmaException;
import io.adverb.abi.Codes;
import io.adverb.abi.Uverbs;
import io.adverb.linux.ErrnoException;
import io.adverb.linux.MappingBudget;
import io.adverb.nic.kernel.VerbsContext.AsyncEvent;
import io.adverb.spi.CompletionQueueDriver;
import io.adverb.spi.ConnectionIdDriver;
import io.adverb.spi.ConnectionListener;
import io.adverb.spi.DeviceDriver;
import io.adverb.spi.DomainDriver;
import io.adverb.spi.EventListener;
import io.adverb.spi.Sleeper;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A kernel device that carries traffic. */
public final class KernelDevice extends InspectedDevice {
    /** Spinning on one processor only keeps the kernel or the peer from running. */
    private static final long SPIN_NANOS = 50_000;

    final VerbsContext context;
    final Quirks quirks;
    final boolean softRoce;
    final TagTable<EventTarget> targets = new TagTable<>();
    final TagTable<Ledger> ledgers = new TagTable<>();
    final WindowTable windows = new WindowTable();
    final @Nullable CopyGuard copyGuard;

    /** By their numbers. Guarded by the lock. */
    final Map<Integer, KernelQueuePair> queuePairs = new HashMap<>();

    /** False while the last wait for {@code LAST_REQUEST_REACHED} was in vain: not every driver raises it. */
    volatile boolean reportsLastRequest = true;

    final EventPump pump;
    final MappingBudget mappings;
    private final KernelCmChannels connections;
    private volatile EventListener listener = (_, _) -> {};
    private int openObjects;
    private boolean released;

    private KernelDevice(
            String name,
            SysfsDevice sysfs,
            VerbsContext context,
            MemorySegment extended,
            MappingBudget mappings,
            CleanUp cleanUp) {
        MemorySegment attributes = Uverbs.ExQueryDeviceResp.BASE.slice(extended);
        Quirks known = Quirks.of(sysfs, attributes);
        super(name, sysfs, attributes, context::queryPort, Features.of(context, extended, known), cleanUp);
        this.context = context;
        this.mappings = mappings;
        quirks = known;
        copyGuard = known.copiesInPoll() ? new CopyGuard(name) : null;
        softRoce = known.softRoce();
        connections = cleanUp.add(new KernelCmChannels(this), KernelCmChannels::close);
        pump = new EventPump(name, context, targets, cleanUp);
    }

    /** Opens a context and puts the drivers over it. A failure leaves nothing behind. */
    public static DeviceDriver open(String name, SysfsDevice sysfs, Supplier<VerbsContext> opener) {
        return open(name, sysfs, opener, MappingBudget.PROCESS);
    }

    static DeviceDriver open(String name, SysfsDevice sysfs, Supplier<VerbsContext> opener, MappingBudget mappings) {
        try {
            return CleanUp.allOrNothing(cleanUp -> {
                VerbsContext context = cleanUp.add(opener.get(), VerbsContext::close);
                KernelDevice device = new KernelDevice(name, sysfs, context, context.queryDevice(), mappings, cleanUp);
                device.pump.watch(context.asyncDescriptor(), device::readAsyncEvents);
                device.pump.start();
                return device;
            });
        } catch (ErrnoException failure) {
            throw new RdmaException(
                    RdmaException.Reason.NO_DEVICE,
                    Objects.requireNonNull(
                            KernelErrors.translate(name, "be opened", failure).getMessage()),
                    failure);
        }
    }

    @Override
    public void onEvent(EventListener events) {
        listener = events;
    }

    @Override
    public DomainDriver createDomain() {
        return control("create a protection domain", () -> adopt(new KernelDomain(this)));
    }

    @Override
    public CompletionQueueDriver createCompletionQueue(
            int capacity, int vector, Runnable onNotify, EventListener events) {
        return control(
                "create a completion queue for " + capacity,
                () -> adopt(new KernelCompletionQueue(this, capacity, vector, onNotify, events)));
    }

    @Override
    public ConnectionIdDriver createConnectionId(PortSpace space, ConnectionListener events) {
        // Without connections there is no connection manager, for datagram services either.
        require(Capability.RELIABLE_CONNECTIONS);
        return control("create a connection ID", () -> connections.create(space, events));
    }

    @Override
    public long spinNanos() {
        return SPIN_NANOS;
    }

    @Override
    public void sleep(Sleeper sleeper, long deadlineNanos, boolean forData) {
        pump.sleep(sleeper, deadlineNanos - nanoTime(), forData);
    }

    /** An object that refused to close still uses the context, which therefore stays until the last one has gone. */
    @Override
    void release() {
        pump.stop();
        synchronized (lock) {
            released = true;
            closeContextIfUnused();
        }
    }

    CopyGuard.@Nullable Receives watchReceives(Supplier<List<KernelQueuePair>> users) {
        return copyGuard == null ? null : copyGuard.watch(users);
    }

    void require(Capability capability) {
        if (!capabilities().contains(capability)) {
            throw new UnsupportedOperationException(
                    name() + " lacks " + capability + ": check Device.capabilities() first, or use the device soft");
        }
    }

    /** Counts a new object, under the lock. */
    <T extends KernelObject> T adopt(T object) {
        openObjects++;
        return object;
    }

    void onObjectClosed() {
        openObjects--;
        closeContextIfUnused();
    }

    /** Makes a queue, under the tag that its events are given. On rxe, each of its rings is a mapping. */
    <T> T createQueue(int tag, int rings, Supplier<T> constructor) {
        try {
            takeMappings(softRoce ? rings : 0, "make another queue");
        } catch (RdmaException noRoom) {
            targets.remove(tag);
            throw noRoom;
        }
        try {
            return constructor.get();
        } catch (RuntimeException failure) {
            forgetQueue(tag, rings);
            throw failure;
        }
    }

    /** Undoes {@link #createQueue} for a queue that has been destroyed. */
    void forgetQueue(int tag, int rings) {
        targets.remove(tag);
        mappings.giveBack(softRoce ? rings : 0);
    }

    /** The action completes "cannot" in the message of a failure. */
    void takeMappings(int count, String action) {
        if (!mappings.tryTake(count)) {
            throw new RdmaException(
                    RdmaException.Reason.LIMIT_REACHED,
                    name() + " cannot " + action + ", since the process is near its limit of memory mappings:"
                            + " close other objects, or raise the sysctl vm.max_map_count");
        }
    }

    private void closeContextIfUnused() {
        if (released && openObjects == 0) {
            cleanUp.run();
        }
    }

    private void readAsyncEvents() {
        try {
            for (AsyncEvent event = context.nextAsyncEvent(); event != null; event = context.nextAsyncEvent()) {
                DeviceEvent.Type type = typeOf(event.type());
                if (type != null) {
                    deliver(event, type);
                }
            }
        } catch (ErrnoException deviceGone) {
            pump.unwatch(context.asyncDescriptor());
        }
    }

    private void deliver(AsyncEvent event, DeviceEvent.Type type) {
        synchronized (lock) {
            switch (type) {
                case DEVICE_FATAL -> listener.onEvent(type, 0);
                case PORT_ACTIVE, PORT_DOWN, GIDS_CHANGED, PORT_CHANGED -> {
                    ports.refresh();
                    listener.onEvent(type, event.subject());
                }
                default -> {
                    EventTarget target = targets.get(event.subject());
                    if (target != null) {
                        target.onEvent(type);
                    }
                }
            }
        }
    }

    /** Returns null for the events of path migration and of work queues, which the API does not offer. */
    private static DeviceEvent.@Nullable Type typeOf(int code) {
        return switch (code) {
            case Codes.IBV_EVENT_CQ_ERR -> DeviceEvent.Type.COMPLETION_QUEUE_ERROR;
            case Codes.IBV_EVENT_QP_FATAL -> DeviceEvent.Type.QUEUE_PAIR_FATAL;
            case Codes.IBV_EVENT_QP_REQ_ERR -> DeviceEvent.Type.QUEUE_PAIR_REQUEST_ERROR;
            case Codes.IBV_EVENT_QP_ACCESS_ERR -> DeviceEvent.Type.QUEUE_PAIR_ACCESS_ERROR;
            case Codes.IBV_EVENT_COMM_EST -> DeviceEvent.Type.ESTABLISHED;
            case Codes.IBV_EVENT_SQ_DRAINED -> DeviceEvent.Type.SEND_QUEUE_DRAINED;
            case Codes.IBV_EVENT_DEVICE_FATAL -> DeviceEvent.Type.DEVICE_FATAL;
            case Codes.IBV_EVENT_PORT_ACTIVE -> DeviceEvent.Type.PORT_ACTIVE;
            case Codes.IBV_EVENT_PORT_ERR -> DeviceEvent.Type.PORT_DOWN;
            case Codes.IBV_EVENT_LID_CHANGE,
                    Codes.IBV_EVENT_PKEY_CHANGE,
                    Codes.IBV_EVENT_SM_CHANGE,
                    Codes.IBV_EVENT_CLIENT_REREGISTER -> DeviceEvent.Type.PORT_CHANGED;
            case Codes.IBV_EVENT_SRQ_ERR -> DeviceEvent.Type.SHARED_RECEIVE_QUEUE_ERROR;
            case Codes.IBV_EVENT_SRQ_LIMIT_REACHED -> DeviceEvent.Type.SHARED_RECEIVE_LIMIT_REACHED;
            case Codes.IBV_EVENT_QP_LAST_WQE_REACHED -> DeviceEvent.Type.LAST_REQUEST_REACHED;
            case Codes.IBV_EVENT_GID_CHANGE -> DeviceEvent.Type.GIDS_CHANGED;
            default -> null;
        };
    }
}
