package io.adverb;

import io.adverb.spi.CompletionRecord;
import io.adverb.spi.QueuePairDriver;
import io.adverb.spi.QueuePairSpec;
import io.adverb.spi.Rights;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A send queue and a receive queue: one end of a connection, or a source and sink of datagrams.
 *
 * <p>Each verb posts one request and returns at once: true if it was posted, false if its queue is full until a
 * completion is polled. The {@code id} is any number, and comes back in the completion. <b>The device owns a request's
 * bytes from the post until its completion is polled</b>: until then do not change what is being sent, or read what is
 * being received. Requests on one queue complete in order. Those posted after a failure or a disconnect complete as
 * {@link Status#FLUSHED}. A {@link Batch} offers scatter lists, empty messages and further options.
 */
public sealed class QueuePair implements AutoCloseable permits Connection {
    /** The room that each datagram receive needs in front of the data, for the IP header. IPv4's lies at offset 20. */
    public static final int DATAGRAM_HEADER_BYTES = 40;

    /** The remote queue pair number for a datagram to a multicast group. */
    public static final int MULTICAST_NUMBER = 0xffffff;

    /** The transport. */
    public enum Type {
        /** RC: every verb, to one peer, exactly once and in order. */
        RELIABLE,
        /** UC: send and write, to one peer. A message that loses a packet is dropped, and nobody is told. */
        UNRELIABLE,
        /** UD: sends of one packet, to and from anyone. They may be lost or reordered. */
        DATAGRAM
    }

    /** The states of {@code ibv_modify_qp}. A connection ID makes the changes for a queue pair attached to it. */
    public enum State {
        /** New, or reset: it holds no requests and takes none. */
        RESET,
        /** It takes receives, but no packets yet. */
        INIT,
        /** RTR: it receives. */
        READY_TO_RECEIVE,
        /** RTS: it receives and sends. */
        READY_TO_SEND,
        /** SQD: it finishes the sends that it has begun, and holds the others back. */
        SEND_QUEUE_DRAINED,
        /** SQE: a send failed on an unreliable transport. It still receives, and flushes sends. */
        SEND_ERROR,
        /** It flushes every request. */
        ERROR
    }

    final Lifetime lifetime;
    final Memberships memberships;
    final QueuePairDriver driver;
    private final ProtectionDomain domain;
    private final QueuePairOptions options;
    private final List<CompletionQueue> ownQueues = new ArrayList<>(2);
    private final CompletionQueue sendCompletions;
    private final CompletionQueue receiveCompletions;
    private final int number;
    private final boolean takesReceiveFields;

    /** Guards the posting of batches, and the two fields below. */
    private final Object lock = new Object();

    private final Batch single = new Batch();
    private final SendRules sendRules;

    /** The state last asked for. The device itself only ever moves on to an error state, which takes posts too. */
    private volatile State requestedState = State.RESET;

    private volatile boolean takesSendFields;
    private volatile boolean closing;
    private volatile @Nullable Object attachment;

    volatile @Nullable ConnectionId managedBy;

    /** Whether the program knows that sends may not have arrived, so that a connection's close need not say so. */
    volatile boolean lossKnown;

    /** False for a connection that must tell {@link ActiveSenders} of its next post. */
    volatile boolean listed = true;

    QueuePair(ProtectionDomain domain, QueuePairOptions asked) {
        Device device = domain.device;
        QueuePairOptions options = asked.fittedTo(device);
        this.domain = domain;
        this.options = options;
        SharedReceiveQueue shared = options.sharedReceives;
        try {
            sendCompletions = orOwn(device, options.sendCompletions, options.sendDepth);
            receiveCompletions =
                    orOwn(device, options.receiveCompletions, shared == null ? options.receiveDepth : shared.depth());
            QueuePairSpec spec = new QueuePairSpec(
                    options.type,
                    sendCompletions.driver,
                    receiveCompletions.driver,
                    shared == null ? null : shared.driver,
                    options.sendDepth,
                    receiveDepth(),
                    options.maxPieces,
                    options.maxPieces,
                    options.inlineBytes);
            driver = domain.driver.createQueuePair(spec, new QueuePairEvents(device, this));
        } catch (RuntimeException e) {
            ownQueues.forEach(CompletionQueue::close);
            throw e;
        }
        number = driver.number();
        takesSendFields = options.type == Type.RELIABLE && options.sendDepth > 0;
        takesReceiveFields = receiveDepth() > 0;
        sendRules = new SendRules(domain, options);
        memberships = new Memberships(device, options.type, driver);
        lifetime = domain.adopt(Lifetime.Kind.QUEUE_PAIR, this, this::forceClose);
        for (CompletionQueue queue : List.of(sendCompletions, receiveCompletions)) {
            lifetime.use(queue.lifetime);
            queue.add(this);
        }
        if (shared != null) {
            lifetime.use(shared.lifetime);
            if (options.receiveCompletions == null) {
                shared.followers.add(receiveCompletions);
            }
        }
    }

    /** Posts a buffer for the peer's next send. A longer message fails the connection. */
    public final boolean receive(long id, Region region, long offset, long length) {
        Registration memory = CheckedWorkRequest.checkPiece(Operation.RECEIVE, region, offset, length);
        if (takesReceiveFields && memory.domain() == domain && requestedState != State.RESET && !lifetime.isClosed()) {
            return driver.postReceive(id, memory.localKey(), memory.address() + offset, length);
        }
        synchronized (lock) {
            return postSingle(single.clear().receive(id, region, offset, length));
        }
    }

    /** Sends a message into the peer's next receive. On a reliable connection, success means that it is there. */
    public final boolean send(long id, Region region, long offset, long length) {
        Registration memory = CheckedWorkRequest.checkPiece(Operation.SEND, region, offset, length);
        if (takesFields(memory, length)) {
            boolean posted =
                    driver.postSend(Operation.SEND, id, memory.localKey(), memory.address() + offset, length, 0, 0);
            listAsSender();
            return posted;
        }
        synchronized (lock) {
            return postSingle(single.clear().send(id, region, offset, length));
        }
    }

    /** Sends a message and a value that appears in the peer's completion. */
    public final boolean sendWithImmediate(long id, Region region, long offset, long length, int immediate) {
        synchronized (lock) {
            return postSingle(single.clear().send(id, region, offset, length).withImmediate(immediate));
        }
    }

    /** Sends up to {@link #inlineBytes} from any memory, heap included. It is copied, and is the caller's on return. */
    public final boolean sendInline(long id, MemorySegment data, long offset, long length) {
        synchronized (lock) {
            return postSingle(single.clear().sendInline(id, data, offset, length));
        }
    }

    /** Sends a datagram of at most the path's MTU. Success means only that it has left. */
    public final boolean sendTo(
            long id,
            Region region,
            long offset,
            long length,
            AddressHandle handle,
            int remoteQueuePairNumber,
            int queueKey) {
        synchronized (lock) {
            return postSingle(
                    single.clear().send(id, region, offset, length).to(handle, remoteQueuePairNumber, queueKey));
        }
    }

    /** Copies local bytes into the peer's memory, without its program taking part or being told. */
    public final boolean write(
            long id, Region region, long offset, long length, RemoteRegion remote, long remoteOffset) {
        return postOneSided(Operation.WRITE, id, region, offset, length, remote, remoteOffset);
    }

    /** Writes, and then completes one of the peer's receives with a value, so that it knows. */
    public final boolean writeWithImmediate(
            long id, Region region, long offset, long length, RemoteRegion remote, long remoteOffset, int immediate) {
        synchronized (lock) {
            return postSingle(single.clear()
                    .write(id, region, offset, length, remote, remoteOffset)
                    .withImmediate(immediate));
        }
    }

    /** Copies the peer's memory into local bytes. A later write may overtake it unless {@linkplain Batch#fenced fenced}. */
    public final boolean read(
            long id, Region region, long offset, long length, RemoteRegion remote, long remoteOffset) {
        return postOneSided(Operation.READ, id, region, offset, length, remote, remoteOffset);
    }

    /**
     * Replaces an aligned remote word if it holds the expected value, and puts what it held into 8 local bytes. Words are
     * in each machine's own byte order. Needs {@link Capability#ATOMICS}.
     */
    public final boolean compareAndSwap(
            long id,
            Region region,
            long offset,
            RemoteRegion remote,
            long remoteOffset,
            long expected,
            long replacement) {
        synchronized (lock) {
            return postSingle(
                    single.clear().compareAndSwap(id, region, offset, remote, remoteOffset, expected, replacement));
        }
    }

    /** Adds to an aligned remote word, and puts what it held into 8 local bytes. Needs {@link Capability#ATOMICS}. */
    public final boolean fetchAndAdd(
            long id, Region region, long offset, RemoteRegion remote, long remoteOffset, long addend) {
        synchronized (lock) {
            return postSingle(single.clear().fetchAndAdd(id, region, offset, remote, remoteOffset, addend));
        }
    }

    /** Stores an aligned remote word all at once, after earlier writes. Needs {@link Capability#ATOMIC_WRITE}. */
    public final boolean atomicWrite(long id, RemoteRegion remote, long remoteOffset, long value) {
        synchronized (lock) {
            return postSingle(single.clear().atomicWrite(id, remote, remoteOffset, value));
        }
    }

    /**
     * Completes when earlier writes to a remote range are visible to the peer's processors. It does not make them
     * persistent. The region needs {@link Access#REMOTE_FLUSH}, and the device {@link Capability#FLUSH}.
     */
    public final boolean flush(long id, RemoteRegion remote, long remoteOffset, long length) {
        synchronized (lock) {
            return postSingle(single.clear().flush(id, remote, remoteOffset, length));
        }
    }

    /**
     * Opens part of a region to peers under a window's next key, which {@link Window#remote} then gives. The region needs
     * {@link Access#WINDOW_BIND}, and cannot be closed while the window is bound. A type 2 window must be invalidated
     * before it is bound again.
     */
    public final boolean bind(long id, Window window, Region region, long offset, long length, Access... access) {
        synchronized (domain.device.control) {
            window.lifetime.checkOpen();
            Registration target = region.current();
            Arguments.within("the region", offset, length, target.memory().byteSize());
            if (window.domain != domain) {
                throw new IllegalArgumentException(
                        "the window is in another protection domain: make it in this domain()");
            }
            RemoteRegion range = new RemoteRegion(target.address() + offset, window.nextKey(), length);
            synchronized (lock) {
                CheckedWorkRequest request = single.clear().add(Operation.BIND_WINDOW, id);
                request.setDomain(target.domain());
                request.addPiece(target.localKey(), range.address(), length);
                request.remoteKey = range.key();
                request.window = window.driver;
                request.region = target.driver();
                request.windowRights = Rights.of(access);
                if (!postSingle(single)) {
                    return false;
                }
            }
            window.bound(region, range);
            return true;
        }
    }

    /** Withdraws the key of one of this side's type 2 windows. Needs {@link Capability#WINDOWS_TYPE_2}. */
    public final boolean invalidate(long id, int key) {
        synchronized (lock) {
            return postSingle(single.clear().invalidate(id, key));
        }
    }

    /** Posts a batch with one doorbell, and returns how many of its requests, from the first, found room. */
    public final int post(Batch batch) {
        return post(batch, 0);
    }

    /** Posts the rest of a batch, starting at an index, and returns how many more found room. Misuse posts none. */
    public final int post(Batch batch, int from) {
        int to = batch.size();
        if (Arguments.range("from", from, 0, to) == to) {
            return 0;
        }
        synchronized (lock) {
            return postChecked(batch, from, to);
        }
    }

    /**
     * Changes the state or other attributes, wholly or not at all. A reset drops posted requests without completions, and
     * gives their buffers back.
     *
     * @throws IllegalStateException if there is no such change of state; the message lists those there are
     * @throws IllegalArgumentException if attributes are missing or surplus; the message names them
     */
    public final void modify(QueuePairAttributes attributes) {
        boolean changesState = attributes.has(QueuePairAttributes.Name.STATE);
        if (changesState && attributes.state() == State.SEND_QUEUE_DRAINED) {
            domain.device.require(Capability.SEND_QUEUE_DRAIN);
        }
        if (changesState && attributes.state() == State.RESET) {
            keepCompletions();
        }
        synchronized (lock) {
            lifetime.checkOpen();
            apply(attributes);
            if (changesState && attributes.state() == State.RESET) {
                sendRules.reset();
            }
        }
    }

    /** Returns the state and every attribute that has been set. */
    public final QueuePairAttributes query() {
        lifetime.checkOpen();
        return driver.query();
    }

    /** Returns the state. */
    public final State state() {
        return query().state();
    }

    /** Starts receiving a multicast group, on the interface that the route prefers. Attaching twice is harmless. */
    public final void attachToGroup(InetAddress group) {
        attach(group, null);
    }

    /** Starts receiving a multicast group, on the interface of a local address. */
    public final void attachToGroup(InetAddress group, InetAddress local) {
        attach(group, local);
    }

    /** Stops receiving a group, or throws {@link IllegalArgumentException} if it is not attached. */
    public final void detachFromGroup(InetAddress group) {
        lifetime.checkOpen();
        memberships.detach(group);
    }

    /** Returns the number by which peers address this queue pair. */
    public final int number() {
        return number;
    }

    /** Returns the transport. */
    public final Type type() {
        return options.type;
    }

    /** Returns what carries its packets. That is chosen when it gets its peer, and shared memory may later fall back to UDP. */
    public final LinkType link() {
        lifetime.checkOpen();
        return driver.link();
    }

    /** Returns its counts of drops, retries and violations, by name. Only the software adapter has any. */
    public final Map<String, Long> counters() {
        lifetime.checkOpen();
        return driver.counters();
    }

    /**
     * Returns why it failed, for people to read, even after it is closed. At the target of a refused read or write, this
     * is where to learn which key, range or right was wrong. Null if it has not failed, or if the device does not say.
     */
    public final @Nullable String failure() {
        return driver.failure();
    }

    @Nullable
    String causeOf(CompletionRecord failed) {
        return driver.causeOf(failed);
    }

    /** Returns the domain, in which to make regions for this queue pair. */
    public final ProtectionDomain domain() {
        return domain;
    }

    /** Returns where everything but receives completes. */
    public final CompletionQueue sendCompletions() {
        return sendCompletions;
    }

    /** Returns where receives complete. */
    public final CompletionQueue receiveCompletions() {
        return receiveCompletions;
    }

    /** Returns how many requests the send queue holds at least. */
    public final int sendDepth() {
        return options.sendDepth;
    }

    /** Returns how many requests the receive queue holds at least, or 0 if receives are shared. */
    public final int receiveDepth() {
        return options.sharedReceives == null ? options.receiveDepth : 0;
    }

    /** Returns how many pieces a request may have. */
    public final int maxPieces() {
        return options.maxPieces;
    }

    /** Returns how much inline data a request may have. */
    public final int inlineBytes() {
        return options.inlineBytes;
    }

    /** Returns what the program attached, or null. */
    public final @Nullable Object attachment() {
        return attachment;
    }

    /** Attaches anything, for a handler to find through {@link Completion#queuePair}. */
    public final void setAttachment(@Nullable Object value) {
        attachment = value;
    }

    /**
     * Destroys the queue pair and any completion queues of its own, and disconnects its connection ID. Unfinished requests
     * may never complete, but their buffers are the program's again.
     *
     * @throws IllegalStateException if it is attached to a multicast group
     */
    @Override
    public void close() {
        try (HeapReserve _ = HeapReserve.lend()) {
            if (lifetime.close(this::release)) {
                ownQueues.forEach(CompletionQueue::closeIfUnused);
            }
        }
    }

    @Override
    public String toString() {
        return "QueuePair[0x" + Integer.toHexString(number) + "]";
    }

    /** Modifies without the posting lock, as a provider's callback must. */
    final void apply(QueuePairAttributes attributes) {
        driver.modify(attributes);
        if (attributes.has(QueuePairAttributes.Name.STATE)) {
            requestedState = attributes.state();
        }
    }

    /** Tells whether it has entered the error state without being asked to. */
    final boolean hasFailed() {
        return requestedState != State.ERROR && state() == State.ERROR;
    }

    /** Takes no more sends, since a thread that kept its queue full would hold up a close for ever. */
    final void refuseSends() {
        closing = true;
        takesSendFields = false;
    }

    final boolean sharesReceives() {
        return options.sharedReceives != null;
    }

    private CompletionQueue orOwn(Device device, @Nullable CompletionQueue given, int depth) {
        if (given != null) {
            return given;
        }
        int capacity = Math.clamp(depth, 1, (int) device.limit(Limit.COMPLETION_QUEUE_CAPACITY));
        CompletionQueue own = new CompletionQueue(device, capacity, null, 0);
        ownQueues.add(own);
        return own;
    }

    private boolean postOneSided(
            Operation operation,
            long id,
            Region region,
            long offset,
            long length,
            RemoteRegion remote,
            long remoteOffset) {
        Arguments.within("the remote region", remoteOffset, length, remote.length());
        Registration memory = CheckedWorkRequest.checkPiece(operation, region, offset, length);
        if (takesFields(memory, length)) {
            boolean posted = driver.postSend(
                    operation,
                    id,
                    memory.localKey(),
                    memory.address() + offset,
                    length,
                    remote.key(),
                    remote.address() + remoteOffset);
            listAsSender();
            return posted;
        }
        synchronized (lock) {
            return postSingle(
                    operation == Operation.READ
                            ? single.clear().read(id, region, offset, length, remote, remoteOffset)
                            : single.clear().write(id, region, offset, length, remote, remoteOffset));
        }
    }

    /** Tells whether a plain request can go straight to the driver. Any other goes through a batch, whose checks say why. */
    private boolean takesFields(Registration memory, long length) {
        return takesSendFields
                && requestedState == State.READY_TO_SEND
                && memory.domain() == domain
                && sendRules.allowsPlain(length)
                && !lifetime.isClosed();
    }

    private void listAsSender() {
        if (!listed) {
            domain.device.senders.add((Connection) this);
        }
    }

    private boolean postSingle(Batch batch) {
        return postChecked(batch, 0, 1) == 1;
    }

    private int postChecked(Batch batch, int from, int to) {
        lifetime.checkOpen();
        CheckedWorkRequest[] requests = batch.requests;
        if (batch.holdsReceives()) {
            checkTakesReceives();
            for (int index = from; index < to; index++) {
                requests[index].checkFits(domain, options.maxPieces);
            }
            return driver.postReceives(requests, from, to);
        }
        if (requestedState.compareTo(State.READY_TO_SEND) < 0) {
            throw new IllegalStateException("the queue pair is in state " + requestedState
                    + ": connect it, or move it to READY_TO_SEND, before sending");
        }
        if (closing) {
            throw new IllegalStateException("the connection is closing, and is closed to sends: post them earlier");
        }
        sendRules.check(requests, from, to);
        int posted = driver.postSends(requests, from, to);
        sendRules.posted(requests, from, from + posted);
        listAsSender();
        return posted;
    }

    private void checkTakesReceives() {
        if (receiveDepth() == 0) {
            throw new IllegalStateException(
                    sharesReceives()
                            ? "the queue pair takes its receives from a shared queue: post them there"
                            : "the receive queue has depth 0: make the queue pair with a larger receiveDepth");
        }
        if (requestedState == State.RESET) {
            throw new IllegalStateException(
                    "the queue pair is in state RESET: move it to INIT before posting receives");
        }
    }

    /** Some drivers discard a reset or destroyed queue pair's completions, and with them the ids of shared receives. */
    private void keepCompletions() {
        receiveCompletions.drainDriver();
        sendCompletions.drainDriver();
    }

    private void attach(InetAddress group, @Nullable InetAddress local) {
        synchronized (domain.device.control) {
            lifetime.checkOpen();
            memberships.attach(group, local);
        }
    }

    private void forceClose() {
        synchronized (domain.device.control) {
            memberships.detachAll();
            close();
        }
    }

    private void release() {
        memberships.checkNone();
        ConnectionId id = managedBy;
        if (id != null) {
            id.onQueuePairClosing();
        }
        keepCompletions();
        synchronized (lock) {
            driver.close();
            lifetime.markClosed();
        }
        sendCompletions.remove(this);
        receiveCompletions.remove(this);
        if (options.sharedReceives != null && options.receiveCompletions == null) {
            options.sharedReceives.followers.remove(receiveCompletions);
        }
        domain.device.events().forget(this);
    }
}
