package io.adverb.messaging;

import io.adverb.messaging.FrameReceiver.Expectation;
import io.adverb.messaging.MessagingException.Reason;
import java.lang.foreign.MemorySegment;
import java.net.Inet6Address;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * Another messenger, to send to, call and read from. Messages and requests are handled there in the order sent, and at
 * most once. What is sent before the connection is made waits for it.
 *
 * <p>A sender is held back while the peer has 2 MiB, or 4,096 messages, that it has yet to handle. When the connection ends,
 * everything that waits on it fails with a {@link MessagingException} that gives the cause.
 */
public final class Peer implements AutoCloseable {
    final Messenger messenger;
    final MessengerLoop loop;
    final MessengerOptions options;
    final MessageHandler handler;
    final Connector connector;
    final boolean isClient;

    /** Where it was accepted, or null if this side connected. */
    final @Nullable Service service;

    final Outgoing.Lane messages = new Outgoing.Lane();
    final Map<Long, Expectation> expectations = new HashMap<>();

    /** Reads that have pieces yet to begin. */
    final LinkedHashSet<LeaseRead> reads = new LinkedHashSet<>(0);

    @Nullable
    PeerConnection connection;

    private final SendPacing pacing;
    private volatile InetSocketAddress remoteAddress;

    /** Settled at the last end, whatever its cause. */
    private final Pending<@Nullable Void> ended;

    private final Pending<@Nullable Void> closed;
    private Pending<@Nullable Void> connected;
    private long lastNumber;
    private boolean isClosing;

    /** Whether it was closed while it had no connection and nothing to deliver, which is a clean end. */
    private boolean isAbandoned;

    /** Why the latest attempt or connection ended. */
    private @Nullable MessagingException lastFailure;

    /** Why one-way messages may have been lost, until the program has been told. */
    private @Nullable MessagingException loss;

    Peer(Messenger messenger, InetSocketAddress remoteAddress, MessageHandler handler, @Nullable Service service) {
        this.messenger = messenger;
        this.remoteAddress = remoteAddress;
        this.handler = handler;
        this.service = service;
        isClient = service == null;
        loop = messenger.loop;
        options = messenger.options;
        pacing = new SendPacing(loop::nowNanos);
        ended = new Pending<>(loop, false);
        closed = new Pending<>(loop, true);
        connected = new Pending<>(loop, true);
        connector = new Connector(messenger, this);
        messenger.peers.add(this);
    }

    /** Returns the peer's address and port. One that reconnects follows its host name to a new address. */
    public InetSocketAddress remoteAddress() {
        return remoteAddress;
    }

    /** Returns a future that completes when there is a connection, and fails if there will be none. */
    public CompletableFuture<@Nullable Void> connected() {
        synchronized (loop) {
            return connected.copy();
        }
    }

    /**
     * Returns a future that completes when either side has closed, and fails with the cause if the connection was lost. A
     * peer that {@linkplain MessengerOptions#reconnect reconnects} ends only when this side closes it, or at a wrong secret.
     */
    public CompletableFuture<@Nullable Void> closed() {
        return closed.copy();
    }

    /** Sends a one-way message, as {@link #send(MemorySegment)} does. */
    public void send(byte[] data) throws InterruptedException {
        send(MemorySegment.ofArray(data));
    }

    /** Sends a buffer's remaining bytes as a one-way message, as {@link #send(MemorySegment)} does. */
    public void send(ByteBuffer data) throws InterruptedException {
        send(MemorySegment.ofBuffer(data));
    }

    /**
     * Sends a one-way message, and waits while the peer is behind. If this throws, the message is not delivered.
     *
     * @throws MessagingException if the message is too long or the peer is gone; and once after a reconnection, if earlier
     *     messages may have been lost
     */
    public void send(MemorySegment data) throws InterruptedException {
        Outgoing outgoing;
        synchronized (loop) {
            if (sendAtOnce(0, data)) {
                return;
            }
            checkNoLoss();
            checkSendable(data);
            if (!isConnected() && data.byteSize() <= FrameCodec.SHORT_BYTES && messages.hasRoomFor(data.byteSize())) {
                messages.add(0, copyOf(data));
                return;
            }
            outgoing = messages.add(0, data);
            outgoing.mayLend = messenger.sendMemory.holds(data);
        }
        try {
            outgoing.await(this);
        } catch (MessagingException e) {
            synchronized (loop) {
                checkNoLoss();
            }
            throw e;
        }
    }

    /**
     * Sends a one-way message unless there is no connection yet or the peer is behind, and never waits. Up to 8 KiB, it
     * allocates nothing.
     *
     * @return whether the message was taken
     * @throws MessagingException as {@link #send(MemorySegment)} does
     */
    public boolean trySend(MemorySegment data) {
        synchronized (loop) {
            if (sendAtOnce(0, data)) {
                return true;
            }
            checkNoLoss();
            checkSendable(data);
            PeerConnection current = connection;
            if (current == null || !current.isOpen() || !current.sender.takesMessage()) {
                loop.help(true);
                return false;
            }
            MessagingException refusal = current.sender.refusalOf(data.byteSize());
            if (refusal != null) {
                throw refusal;
            }
            messages.add(0, copyOf(data));
            advance();
            return true;
        }
    }

    /** Sends a request and waits for the reply, as {@link #call(MemorySegment, Duration)} does. */
    public byte[] call(byte[] data, Duration timeout) throws InterruptedException {
        return call(MemorySegment.ofArray(data), timeout);
    }

    /** Sends a buffer's remaining bytes and waits for the reply, as {@link #call(MemorySegment, Duration)} does. */
    public byte[] call(ByteBuffer data, Duration timeout) throws InterruptedException {
        return call(MemorySegment.ofBuffer(data), timeout);
    }

    /**
     * Sends a request and waits for the reply. It suits virtual threads. An interrupt or the timeout cancels the request.
     *
     * @throws MessagingException if the peer's handler throws, the time runs out or the connection ends
     */
    public byte[] call(MemorySegment data, Duration timeout) throws InterruptedException {
        return begin(data, timeout, false).await();
    }

    /** Sends a request, as {@link #callAsync(MemorySegment, Duration)} does. */
    public CompletableFuture<byte[]> callAsync(byte[] data, Duration timeout) {
        return callAsync(MemorySegment.ofArray(data), timeout);
    }

    /** Sends a buffer's remaining bytes as a request, as {@link #callAsync(MemorySegment, Duration)} does. */
    public CompletableFuture<byte[]> callAsync(ByteBuffer data, Duration timeout) {
        return callAsync(MemorySegment.ofBuffer(data), timeout);
    }

    /**
     * Sends a request, and returns the future of its reply, which fails as {@link #call(MemorySegment, Duration)} does.
     * Cancelling the future cancels the request. Up to 2 MiB of requests are queued for a peer that is behind; past that,
     * this waits, for no longer than the timeout.
     */
    public CompletableFuture<byte[]> callAsync(MemorySegment data, Duration timeout) {
        try {
            return begin(data, timeout, true);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return CompletableFuture.failedFuture(e);
        }
    }

    /**
     * Fills memory, on the heap or off it and of any length, with a range of one of the peer's leases. Any number of reads
     * may be under way. The target is not touched after the future has completed, failed or been cancelled.
     *
     * @param offset where in the lease the range begins
     * @throws IndexOutOfBoundsException if the range is not within the lease
     * @throws IllegalArgumentException if the target is read-only or confined to a thread
     */
    public CompletableFuture<@Nullable Void> readAsync(
            LeaseHandle handle, long offset, MemorySegment target, Duration timeout) {
        return readAsync(List.of(new LeaseRange(handle, offset, target.byteSize())), target, timeout);
    }

    /**
     * Fills memory with several ranges, end to end, as {@link #readAsync(LeaseHandle, long, MemorySegment, Duration)}
     * does with one. For short ranges this is far cheaper than a read of each. It fails if any of them does.
     *
     * @throws IllegalArgumentException if their lengths do not add up to the target's
     */
    public CompletableFuture<@Nullable Void> readAsync(
            List<LeaseRange> ranges, MemorySegment target, Duration timeout) {
        return beginExposedRead(ranges, target, timeout, LeaseRead.Kind.ASYNC);
    }

    /**
     * Reads as {@link #readAsync(LeaseHandle, long, MemorySegment, Duration)} does, and waits until the target is
     * full. It suits virtual threads. An interrupt or the timeout cancels the read.
     *
     * @throws MessagingException if the lease is gone, the time runs out or the connection ends
     */
    public void read(LeaseHandle handle, long offset, MemorySegment target, Duration timeout)
            throws InterruptedException {
        read(List.of(new LeaseRange(handle, offset, target.byteSize())), target, timeout);
    }

    /** Reads several ranges, end to end, and waits as {@link #read(LeaseHandle, long, MemorySegment, Duration)} does. */
    public void read(List<LeaseRange> ranges, MemorySegment target, Duration timeout) throws InterruptedException {
        LeaseRead read = beginRead(ranges, target, timeout, LeaseRead.Kind.BLOCKING);
        if (read != null) {
            read.await();
        }
    }

    /**
     * Reads as {@link #readAsync(List, MemorySegment, Duration)} does, but lets the device fill the target itself, which
     * saves a copy. That takes a target of 128 KiB or more outside the heap, and room in
     * {@link MessengerOptions#leaseBudgetBytes}.
     *
     * <p>A device cannot be called back. So after a timeout or a cancel, which then returns false, the future fails only
     * once the peer has sent what it was asked for or the connection has ended. Keep the target until the future is
     * done: closing its arena before that ends the connection.
     */
    public CompletableFuture<@Nullable Void> readInPlace(
            List<LeaseRange> ranges, MemorySegment target, Duration timeout) {
        return beginExposedRead(ranges, target, timeout, LeaseRead.Kind.IN_PLACE);
    }

    private CompletableFuture<@Nullable Void> beginExposedRead(
            List<LeaseRange> ranges, MemorySegment target, Duration timeout, LeaseRead.Kind kind) {
        try {
            LeaseRead read = beginRead(ranges, target, timeout, kind);
            return read == null ? CompletableFuture.completedFuture(null) : read;
        } catch (MessagingException refusal) {
            return CompletableFuture.failedFuture(refusal);
        }
    }

    /** Returns null if there is nothing to read. */
    private @Nullable LeaseRead beginRead(
            List<LeaseRange> ranges, MemorySegment target, Duration timeout, LeaseRead.Kind kind) {
        List<LeaseRange> kept = List.copyOf(ranges);
        long totalBytes = 0;
        for (LeaseRange range : kept) {
            totalBytes = Math.addExact(totalBytes, range.length());
        }
        if (totalBytes != target.byteSize()) {
            throw new IllegalArgumentException("the ranges have " + totalBytes + " bytes and the target "
                    + target.byteSize() + ": pass a slice of their length");
        }
        Copies.checkShared(target);
        if (target.isReadOnly()) {
            throw new IllegalArgumentException("the target is read-only: pass memory that can be written");
        }
        synchronized (loop) {
            MessagingException refusal = refusal();
            if (refusal != null) {
                throw refusal;
            }
            if (target.byteSize() == 0) {
                return null;
            }
            LeaseRead read = new LeaseRead(this, kept, target, MessengerLoop.nanos(timeout), kind);
            reads.add(read);
            advance();
            return read;
        }
    }

    /**
     * Delivers the messages that were sent, for as long as that makes progress, and disconnects. Requests and reads that are
     * still unanswered then fail. An interrupt ends the connection at once.
     *
     * @throws MessagingException if a one-way message may have been lost, and the program has not been told
     */
    @Override
    public void close() {
        synchronized (loop) {
            beginClosing(false);
        }
        finishClosing();
    }

    @Override
    public String toString() {
        return "Peer[" + name() + "]";
    }

    static String print(InetSocketAddress address) {
        String host = address.getHostString();
        return (address.getAddress() instanceof Inet6Address && host.contains(":") ? "[" + host + "]" : host) + ":"
                + address.getPort();
    }

    String name() {
        return print(remoteAddress);
    }

    void finishClosing() {
        try {
            ended.get();
        } catch (InterruptedException e) {
            abort(new MessagingException(Reason.DISCONNECTED, "closing " + name() + " was interrupted"));
            Thread.currentThread().interrupt();
        } catch (ExecutionException impossible) {
            throw new AssertionError(impossible);
        }
        synchronized (loop) {
            checkNoLoss();
        }
    }

    void abort(MessagingException cause) {
        synchronized (loop) {
            isClosing = true;
            if (!ended.isSettled()) {
                connector.fail(cause);
                loop.advanceAll();
            }
        }
    }

    // The caller of each of the rest holds the lock.

    @Nullable
    MessagingException untoldLoss() {
        return loss;
    }

    void moveTo(InetSocketAddress address) {
        remoteAddress = address;
    }

    boolean reconnects() {
        return isClient && options.reconnect && !isClosing;
    }

    /** Any close that does not answer first ends the wait for answers, since it may come from the handler that is waited for. */
    void beginClosing(boolean answersFirst) {
        boolean wasClosing = isClosing;
        isClosing = true;
        if (connection != null && connection.isReady()) {
            connection.answersBeforeClosing = answersFirst && (!wasClosing || connection.answersBeforeClosing);
            stir();
            connection.beginClosing();
            loop.advanceAll();
        } else if (!messages.holdsOneWay() && !ended.isSettled()) {
            isAbandoned = true;
            abort(new MessagingException(Reason.DISCONNECTED, name() + " was closed before it was connected"));
        }
    }

    /** Returns the number under which the answer will come. */
    long expect(Expectation expectation) {
        expectations.put(++lastNumber, expectation);
        return lastNumber;
    }

    void forget(long number) {
        expectations.remove(number);
    }

    void cancelRequest(long number) {
        if (connection != null && connection.isOpen()) {
            FrameCodec.add(connection.stream.out, FrameType.CANCEL, number);
            stir();
        }
    }

    void stir() {
        if (connection != null) {
            loop.stir(connection);
        }
    }

    void advance() {
        stir();
        loop.advanceAll();
    }

    void onConnected() {
        lastFailure = null;
        connector.onConnected();
        connected.succeed(null);
        if (isClosing && connection != null) {
            connection.beginClosing();
        }
    }

    /**
     * Hears that an attempt or a connection has ended.
     *
     * @param failure the cause, or null for a clean close
     * @param reason what waiting work fails with
     * @param mayHaveLost whether one-way messages had left that the peer did not confirm
     */
    void onEnded(
            boolean wasReady, @Nullable MessagingException failure, MessagingException reason, boolean mayHaveLost) {
        connection = null;
        lastFailure = reason;
        boolean redials = reconnects() && reason.reason() != Reason.NOT_AUTHENTICATED;
        if (redials && failure == null) {
            // The server closed in order, so what has not left can follow on the next connection without a gap.
            failWaiting(reason, true);
        } else if (wasReady || !redials) {
            if (mayHaveLost || messages.holdsOneWay()) {
                loss = new MessagingException(
                        reason.reason(),
                        "one-way messages may have been lost: " + reason.getMessage(),
                        reason.getCause());
                MessengerLoop.LOG.log(System.Logger.Level.WARNING, "{0}", loss.getMessage());
            }
            messages.failAll(reason);
            failWaiting(reason, false);
        }
        if (wasReady) {
            connected = new Pending<>(loop, true);
        }
        if (redials) {
            connector.redial();
            return;
        }
        connector.stop();
        if (loss == null || !isClient) {
            messenger.peers.remove(this);
        }
        connected.fail(reason);
        if (failure == null || isAbandoned) {
            closed.succeed(null);
        } else {
            closed.fail(failure);
        }
        ended.succeed(null);
    }

    MessagingException unreachable(String why, @Nullable Throwable cause) {
        return new MessagingException(Reason.UNREACHABLE, "no connection with " + name() + ": " + why, cause);
    }

    /** Returns the end of a timeout's message. */
    String whyNotConnected() {
        return isConnected() ? "" : " (" + (lastFailure == null ? "still connecting" : lastFailure.getMessage()) + ")";
    }

    void checkLength(long lengthBytes) {
        if (lengthBytes > options.maxMessageBytes) {
            throw new MessagingException(
                    Reason.TOO_LONG,
                    "the message has " + lengthBytes + " bytes and the limit is " + options.maxMessageBytes
                            + ": raise maxMessageBytes, or offer a lease");
        }
    }

    void failWaiting(MessagingException reason, boolean sparesUnsent) {
        for (Expectation expectation : List.copyOf(expectations.values())) {
            if (!sparesUnsent || !expectation.isUnsent()) {
                expectation.onFailure(reason);
            }
        }
        for (LeaseRead read : List.copyOf(reads)) {
            if (!sparesUnsent || read.begunBytes > 0) {
                read.abort(reason);
            }
        }
    }

    private PendingReply begin(MemorySegment data, Duration timeout, boolean isExposed) throws InterruptedException {
        long timeoutNanos = MessengerLoop.nanos(timeout);
        PendingReply reply;
        Outgoing borrowed = null;
        synchronized (loop) {
            Copies.checkAlive(data);
            reply = new PendingReply(this, isExposed);
            try {
                if (!sendAtOnce(reply.number, data)) {
                    checkSendable(data);
                    boolean copies = isExposed && messages.hasRoomFor(data.byteSize());
                    Outgoing outgoing = messages.add(reply.number, copies ? copyOf(data) : data);
                    reply.waitsIn(outgoing);
                    borrowed = copies ? null : outgoing;
                }
            } catch (MessagingException e) {
                reply.onFailure(e);
            } catch (RuntimeException | Error e) {
                forget(reply.number);
                throw e;
            }
            reply.expireAfter(timeoutNanos);
            if (!messages.isEmpty()) {
                stir();
            }
            loop.advanceAll();
        }
        if (borrowed != null) {
            try {
                borrowed.await(this);
            } catch (MessagingException | IllegalStateException e) {
                // The reply has failed with the cause.
            }
        }
        return reply;
    }

    /** The path of a short message while nothing waits. */
    private boolean sendAtOnce(long number, MemorySegment data) {
        PeerConnection current = connection;
        if (current == null
                || !current.isOpen()
                || data.byteSize() > FrameCodec.SHORT_BYTES
                || (loss != null && number == 0)
                || !current.sender.takesMessage()) {
            return false;
        }
        boolean beginsBacklog = current.stream.out.isEmpty();
        current.sender.addShortMessage(number, data);
        // A send in flight will complete, and whichever thread sees that sends the backlog.
        if (number != 0 || !pacing.isStreaming() || !current.stream.hasSendsInFlight()) {
            current.flush();
        }
        if (!current.stream.out.isEmpty() && pacing.isPollDue(data.byteSize(), beginsBacklog)) {
            stir();
            loop.help(pacing.isStreaming());
        }
        return true;
    }

    private boolean isConnected() {
        return connection != null && connection.isOpen();
    }

    private void checkSendable(MemorySegment data) {
        Copies.checkAlive(data);
        checkLength(data.byteSize());
        MessagingException refusal = refusal();
        if (refusal != null) {
            throw refusal;
        }
    }

    /** Returns why no new work is taken, or null. */
    private @Nullable MessagingException refusal() {
        if (ended.isSettled() && lastFailure != null) {
            return lastFailure.rethrown();
        }
        if (isClosing || (!reconnects() && connection != null && connection.isReady() && !connection.isOpen())) {
            return new MessagingException(Reason.DISCONNECTED, "the connection with " + name() + " is being closed");
        }
        return null;
    }

    private void checkNoLoss() {
        MessagingException untold = loss;
        if (untold != null) {
            loss = null;
            if (ended.isSettled()) {
                messenger.peers.remove(this);
            }
            throw untold.rethrown();
        }
    }

    private static MemorySegment copyOf(MemorySegment data) {
        MemorySegment copy = MemorySegment.ofArray(new byte[(int) data.byteSize()]);
        Copies.copy(data, 0, copy, 0, data.byteSize());
        return copy;
    }
}
