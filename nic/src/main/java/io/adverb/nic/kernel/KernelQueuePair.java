package io.adverb.nic.kernel;

import io.adverb.Capability;
import io.adverb.DeviceEvent;
import io.adverb.Limit;
import io.adverb.Operation;
import io.adverb.QueuePair;
import io.adverb.QueuePair.State;
import io.adverb.QueuePairAttributes;
import io.adverb.QueuePairAttributes.Name;
import io.adverb.Status;
import io.adverb.abi.Codes;
import io.adverb.abi.Uverbs;
import io.adverb.linux.ErrnoException;
import io.adverb.spi.EventListener;
import io.adverb.spi.QueuePairDriver;
import io.adverb.spi.QueuePairSpec;
import io.adverb.spi.Transitions;
import io.adverb.spi.WorkRequest;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** A queue pair. */
final class KernelQueuePair extends KernelObject implements QueuePairDriver {
    private static final int RINGS = 2;
    private static final long LAST_REQUEST_PATIENCE_NANOS = 1_000_000_000;

    final HiddenRequests hidden;

    /** The type 2 windows that have been offered to it for a bind. */
    final Set<KernelWindow> windows = ConcurrentHashMap.newKeySet(1);

    private final KernelDomain domain;
    private final QueuePairSpec spec;
    private final EventListener events;
    private final int tag;
    private final RawQueuePair raw;
    private final Map<InetAddress, KernelPorts.Group> groups = new HashMap<>(0);

    /** For a single request that has to go as a list. Its own monitor guards it. */
    private final WorkRequest[] single = {new WorkRequest()};

    /** Whether any send needs a check that the API cannot make. */
    private final boolean limitsSends;

    /** The attributes that have been set, with the state that was last asked for. */
    private volatile QueuePairAttributes attributes = QueuePairAttributes.to(State.RESET);

    // A reset replaces the ledgers. Their monitors come after the device's lock.
    private volatile OrderedLedger sends;
    private volatile OrderedLedger receives;

    /** Whether a failed request has been acted on since the last change of state. */
    private volatile boolean failureSeen;

    /** Ends its connection because the peer does not answer. Guarded by the device's lock. */
    @Nullable
    Runnable peerTimeoutListener;

    /** Whether it has been a connection's, whose peer allows a probe. Guarded by the device's lock. */
    boolean wasConnected;

    /** Whether it may have taken a shared receive that has yet to complete. */
    private volatile boolean takesSharedReceives;

    private volatile @Nullable CloseMark closeMark;
    private volatile boolean cannotRead;
    private volatile int queueKey;

    /** rxe reports the end of draining whether or not that was asked for. */
    private boolean wantsDrained;

    KernelQueuePair(KernelDomain domain, QueuePairSpec spec, EventListener events) {
        super(domain.device, "queue pair");
        this.domain = domain;
        this.spec = spec;
        this.events = events;
        int newTag = device.targets.add(this::onEvent);
        tag = newTag;
        raw = device.createQueue(tag, RINGS, () -> QueuePairSizing.create(domain, spec, newTag));
        hidden = new HiddenRequests(this, spec.sendDepth());
        limitsSends = device.quirks.iwarp() || device.quirks.readPieces() < spec.maxSendPieces();
        sends = OrderedLedger.ofSends(this, raw.sends(), spec);
        receives = OrderedLedger.ofReceives(this, raw.receives(), spec);
        completionQueues().forEach(queue -> queue.users.add(this));
        device.queuePairs.put(raw.number(), this);
        if (spec.sharedReceives() instanceof KernelSharedQueue shared) {
            shared.users.add(this);
        }
    }

    @Override
    public int number() {
        return raw.number();
    }

    @Override
    public void modify(QueuePairAttributes asked) {
        // Disconnecting and closing ask for the error state, and must work on a device that is gone.
        boolean failing = asked.has(Name.STATE) && asked.state() == State.ERROR;
        if (asked.has(Name.STATE) && asked.state() == State.RESET) {
            finishSharedReceives();
        }
        Runnable change = () -> change(asked);
        act("change the queue pair to " + asked, failing ? () -> KernelErrors.unlessRemoved(change) : change);
    }

    @Override
    public QueuePairAttributes query() {
        return ask("query the queue pair", () -> {
            if (device.quirks.iwarp()) {
                return attributes.plus(QueuePairAttributes.to(state())).draining(false);
            }
            int mask = Codes.IBV_QP_STATE
                    | (attributes.has(Name.SEND_PSN) ? Codes.IBV_QP_SQ_PSN : 0)
                    | (attributes.has(Name.RECEIVE_PSN) ? Codes.IBV_QP_RQ_PSN : 0);
            MemorySegment live = raw.query(mask);
            return attributes
                    .plus(AttributeCodec.decode(live, mask, device.ports))
                    .draining(Uverbs.QpAttr.SQ_DRAINING.getInt(live) != 0);
        });
    }

    @Override
    public long sendPosition() {
        return sends.position();
    }

    @Override
    public long sendPositionAfter(int localKey) {
        return sends.positionAfter(localKey);
    }

    @Override
    public long undeliveredSends(long position) {
        if (sends.endsUnsignalled() && spec.type() == QueuePair.Type.RELIABLE) {
            hidden.probe();
        } else if (askedState() == State.ERROR) {
            hidden.awaitAll();
        }
        return sends.undelivered(position);
    }

    @Override
    public boolean postSend(
            Operation operation, long id, int key, long address, long bytes, int remoteKey, long remoteAddress) {
        int result = cannotRead && operation == Operation.READ
                ? OrderedLedger.NEEDS_LIST
                : sends.postOne(operation, id, key, address, bytes, remoteKey, remoteAddress);
        return result == OrderedLedger.NEEDS_LIST
                ? postAsList(operation, id, key, address, bytes, remoteKey, remoteAddress)
                : result == OrderedLedger.POSTED;
    }

    @Override
    public boolean postReceive(long id, int key, long address, long bytes) {
        int result = receives.postOne(Operation.RECEIVE, id, key, address, bytes, 0, 0);
        return result == OrderedLedger.NEEDS_LIST
                ? postAsList(Operation.RECEIVE, id, key, address, bytes, 0, 0)
                : result == OrderedLedger.POSTED;
    }

    @Override
    public boolean announceClose() {
        CloseMark mark = closeMark;
        return mark == null || mark.announceClose();
    }

    @Override
    public int postSends(WorkRequest[] requests, int from, int to) {
        for (int index = from; (cannotRead || limitsSends) && index < to; index++) {
            checkSend(requests[index]);
        }
        int posted = sends.post(requests, from, to);
        if (posted < to - from && sends.hasLentPlaces()) {
            hidden.awaitAll();
            posted += sends.post(requests, from + posted, to);
        }
        return posted;
    }

    @Override
    public int postReceives(WorkRequest[] requests, int from, int to) {
        return receives.post(requests, from, to);
    }

    @Override
    public void attach(InetAddress group, @Nullable InetAddress local) {
        act("attach to " + group.getHostAddress(), () -> {
            if (!groups.containsKey(group)) {
                KernelPorts.Group named = device.ports.group(group, 0);
                raw.attach(named.gid(), named.lid());
                groups.put(group, named);
            }
        });
    }

    @Override
    public void detach(InetAddress group) {
        act("detach from " + group.getHostAddress(), () -> leave(group));
    }

    @Override
    public void close() {
        finishSharedReceives();
        super.close();
    }

    /** A Q_Key with its top bit set stands for the sender's own. Hardware sees to that, and rxe does not. */
    int queueKeyFor(int asked) {
        return asked < 0 && device.softRoce ? queueKey : asked;
    }

    /** Returns its close mark, which the first call makes, or null if it can have none. The device's lock is held. */
    @Nullable
    CloseMark openCloseMark() {
        if (closeMark == null && !isClosed()) {
            closeMark = CloseMark.open(this, domain);
        }
        return closeMark;
    }

    boolean hasPeerClosed() {
        CloseMark mark = closeMark;
        return mark != null && mark.hasArrived();
    }

    OrderedLedger sends() {
        return sends;
    }

    State askedState() {
        return attributes.state();
    }

    /** Returns how long the device waits before it sends a request again, or zero if it never gives up. */
    Duration ackTimeout() {
        return attributes.has(Name.ACK_TIMEOUT) ? attributes.ackTimeout() : Duration.ZERO;
    }

    /** Tells whether its sends may be standing still because a live peer has posted no receive. */
    boolean mayAwaitReceive() {
        return attributes.has(Name.RNR_RETRIES) && attributes.rnrRetries() > 0 && sends.needsPeersReceive();
    }

    boolean mayRead() {
        return !cannotRead;
    }

    /** Has the API poll its completion queues. The caller holds none of the provider's locks. */
    void takeCompletions() {
        events.takeCompletions();
    }

    void onFailedRequest(Status status) {
        if (!failureSeen) {
            if (status == Status.RETRY_EXCEEDED) {
                onPeerTimeout();
            }
            onFailure(status.advice());
        }
    }

    void onPeerTimeout() {
        synchronized (device.lock) {
            if (peerTimeoutListener != null) {
                peerTimeoutListener.run();
            }
        }
    }

    /** Stops it as if the device had failed it. */
    void fail(String cause) {
        synchronized (device.lock) {
            if (!isClosed() && askedState() != State.RESET && askedState() != State.ERROR) {
                events.onFailure(cause);
                modify(QueuePairAttributes.to(State.ERROR));
                events.onEvent(DeviceEvent.Type.QUEUE_PAIR_FATAL, 0);
            }
        }
    }

    /** Hardware fails the queue pairs of a completion queue that overruns. rxe lets them go on losing completions. */
    void onOverrun() {
        if (device.softRoce && attributes.state() != State.RESET) {
            modify(QueuePairAttributes.to(State.ERROR));
            events.onEvent(DeviceEvent.Type.QUEUE_PAIR_FATAL, 0);
        }
    }

    @Override
    void destroy() {
        // A device refuses to destroy a queue pair that is in a group, or through which a type 2 window is bound.
        List.copyOf(groups.keySet()).forEach(this::leave);
        for (KernelWindow window : windows) {
            if (window.leave(this)) {
                window.close();
            }
        }
        withoutPosts(() -> {
            KernelErrors.unlessRemoved(raw::destroy);
            abandonRequests();
        });
        device.queuePairs.remove(raw.number());
        CloseMark mark = closeMark;
        if (mark != null) {
            mark.close();
        }
        if (spec.sharedReceives() instanceof KernelSharedQueue shared) {
            shared.users.remove(this);
        }
        device.forgetQueue(tag, RINGS);
        completionQueues().forEach(queue -> queue.users.remove(this));
    }

    private void change(QueuePairAttributes asked) {
        boolean iwarp = device.quirks.iwarp();
        State from = state();
        State to = !iwarp ? Transitions.check(spec.type(), from, asked) : asked.has(Name.STATE) ? asked.state() : from;
        QueuePairAttributes change = asked.plus(QueuePairAttributes.to(to));
        boolean concernsDriver = !iwarp || Iwarp.concernsDriver(device.name(), from, change);
        checkLimits(change);
        if (change.has(Name.ADDRESS_VECTOR)) {
            change = change.addressVector(device.ports.complete(change.addressVector()));
        }
        if (to == State.READY_TO_RECEIVE && spec.sharedReceives() instanceof KernelSharedQueue shared) {
            shared.checkTakeable();
            takesSharedReceives = true;
        }
        if (concernsDriver) {
            tellDriver(change);
        }
        failureSeen = to == State.ERROR;
        attributes = to == State.RESET ? change : attributes.plus(change);
        cannotRead = attributes.has(Name.OUTGOING_READ_DEPTH) && attributes.outgoingReadDepth() == 0;
        queueKey = attributes.has(Name.QUEUE_KEY) ? attributes.queueKey() : 0;
        if (to == State.SEND_QUEUE_DRAINED && asked.has(Name.STATE)) {
            wantsDrained = asked.has(Name.NOTIFY_DRAINED) && asked.notifyDrained();
        }
        if (to == State.READY_TO_SEND) {
            hidden.onReadyToSend();
        } else if (to == State.ERROR && device.quirks.flushesAtOnce()) {
            completionQueues().forEach(KernelCompletionQueue::announce);
        }
    }

    private void tellDriver(QueuePairAttributes change) {
        MemorySegment encoded = AttributeCodec.encode(change, device.ports);
        switch (change.state()) {
            case ERROR ->
                withoutPosts(() -> {
                    markEndOfSends();
                    raw.modify(encoded);
                    sends.beginFlushing();
                    receives.beginFlushing();
                });
            case RESET ->
                withoutPosts(() -> {
                    raw.modify(encoded);
                    abandonRequests();
                    sends = OrderedLedger.ofSends(this, raw.sends(), spec);
                    receives = OrderedLedger.ofReceives(this, raw.receives(), spec);
                });
            default -> raw.modify(encoded);
        }
    }

    /**
     * A device flushes some time after the change to the error state, and until then an unsignalled request that was lost
     * looks like one that succeeded. A probe behind it completes after it either way, as in Linux's {@code __ib_drain_sq}.
     */
    private void markEndOfSends() {
        try {
            if (wasConnected && !device.quirks.flushesAtOnce() && sends.endsUnsignalled()) {
                hidden.probe();
            }
        } catch (RuntimeException refused) {
            // The change must be made all the same, and tells whether the device is gone.
        }
    }

    /**
     * Has the shared receive that it is filling flushed and polled, which a destroy or a reset would drop. These are the
     * steps of the InfiniBand specification's 10.3.1, as in Linux's {@code __ib_drain_srq}. The caller holds none of the
     * provider's locks.
     */
    private void finishSharedReceives() {
        if (spec.sharedReceives() == null || isClosed()) {
            return;
        }
        if (takesSharedReceives && askedState() != State.ERROR) {
            modify(QueuePairAttributes.to(State.ERROR));
        }
        if (device.reportsLastRequest
                && !device.quirks.flushesAtOnce()
                && !hidden.await(() -> !takesSharedReceives, LAST_REQUEST_PATIENCE_NANOS)) {
            device.reportsLastRequest = false;
        }
        takesSharedReceives = false;
        takeCompletions();
    }

    private void withoutPosts(Runnable step) {
        OrderedLedger sendLedger = sends;
        OrderedLedger receiveLedger = receives;
        synchronized (sendLedger) {
            synchronized (receiveLedger) {
                step.run();
            }
        }
    }

    private boolean postAsList(
            Operation operation, long id, int key, long address, long bytes, int remoteKey, long remoteAddress) {
        synchronized (single) {
            WorkRequest request = single[0];
            request.reset(operation, id, WorkRequest.SIGNALLED);
            if (bytes > 0) {
                request.addPiece(key, address, bytes);
            }
            request.remoteKey = remoteKey;
            request.remoteAddress = remoteAddress;
            return (operation == Operation.RECEIVE ? postReceives(single, 0, 1) : postSends(single, 0, 1)) == 1;
        }
    }

    /**
     * Follows the device into the error state. Asking for it again also flushes the receives that were posted since the
     * failure, which on rxe nothing else would.
     */
    private void onFailure(String cause) {
        synchronized (device.lock) {
            failureSeen = true;
            if (isClosed() || askedState() == State.ERROR) {
                return;
            }
            events.onFailure(cause);
            try {
                if (askedState() != State.ERROR && state() == State.ERROR) {
                    change(QueuePairAttributes.to(State.ERROR));
                }
            } catch (ErrnoException deviceGone) {
                // An event tells of the device's end.
            }
        }
    }

    private void leave(InetAddress group) {
        KernelPorts.Group named = groups.remove(group);
        if (named != null) {
            KernelErrors.unlessRemoved(() -> raw.detach(named.gid(), named.lid()));
        }
    }

    private void onEvent(DeviceEvent.Type type) {
        switch (type) {
            case QUEUE_PAIR_FATAL, QUEUE_PAIR_ACCESS_ERROR, QUEUE_PAIR_REQUEST_ERROR ->
                onFailure("the device reported " + type);
            case LAST_REQUEST_REACHED -> {
                takesSharedReceives = false;
                device.reportsLastRequest = true;
            }
            default -> {}
        }
        if (type != DeviceEvent.Type.SEND_QUEUE_DRAINED || wantsDrained) {
            events.onEvent(type, 0);
        }
    }

    /** Not every driver checks these. */
    private void checkLimits(QueuePairAttributes change) {
        long mostReads = device.limit(Limit.READ_DEPTH);
        if ((change.has(Name.INCOMING_READ_DEPTH) && change.incomingReadDepth() > mostReads)
                || (change.has(Name.OUTGOING_READ_DEPTH) && change.outgoingReadDepth() > mostReads)) {
            throw new IllegalArgumentException("a read depth in " + change + " is too large: use 0 to " + mostReads);
        }
        if (change.has(Name.PORT) || change.has(Name.PARTITION_KEY_INDEX)) {
            int keys = device.ports.partitionKeyCount(attributes.plus(change).port());
            if (change.has(Name.PARTITION_KEY_INDEX) && change.partitionKeyIndex() >= keys) {
                throw new IllegalArgumentException(
                        "the P_Key index is " + change.partitionKeyIndex() + ": use 0 to " + (keys - 1));
            }
        }
    }

    private void checkSend(WorkRequest request) {
        Operation operation = request.operation;
        if (request.has(WorkRequest.WITH_IMMEDIATE)) {
            device.require(
                    operation == Operation.SEND ? Capability.SEND_WITH_IMMEDIATE : Capability.WRITE_WITH_IMMEDIATE);
        }
        if (operation == Operation.READ && request.pieces.count() > device.quirks.readPieces()) {
            throw new IllegalArgumentException("the read has " + request.pieces.count() + " pieces, and "
                    + device.name() + " reads into " + device.quirks.readPieces() + ": post a read for each");
        }
        boolean awaitsAnswer = switch (operation) {
            case READ, COMPARE_AND_SWAP, FETCH_AND_ADD, ATOMIC_WRITE, FLUSH -> true;
            default -> false;
        };
        // rxe would let it, and all behind it, wait for ever.
        if (awaitsAnswer && cannotRead && device.softRoce) {
            throw new IllegalStateException(
                    "the outgoing read depth is 0, which allows no " + operation + ": connect with a larger one");
        }
    }

    private State state() {
        State live = AttributeCodec.state(raw.query(Codes.IBV_QP_STATE));
        return device.quirks.iwarp() ? Iwarp.state(attributes.state(), live) : live;
    }

    private void abandonRequests() {
        sends.abandon();
        receives.abandon();
    }

    private List<KernelCompletionQueue> completionQueues() {
        return List.of(
                (KernelCompletionQueue) spec.sendCompletions(), (KernelCompletionQueue) spec.receiveCompletions());
    }
}
