package io.adverb;

import io.adverb.spi.CompletionRecord;
import io.adverb.spi.ConnectionNotice;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A reliable queue pair with a peer at the other end. It ends at both ends when either side closes or disconnects, a
 * request fails or the peer dies. Every posted request then completes as {@link Status#FLUSHED}, which gives its buffer
 * back, and {@link #endCause} says why.
 */
public final class Connection extends QueuePair implements Selectable {
    final ConnectionId id;

    /** The open regions of {@link #allocate}. Guarded by the device's control lock. */
    final Set<Region> ownRegions = new LinkedHashSet<>(0);

    /** Guarded by the device's {@link ActiveSenders}. */
    @Nullable
    Connection nextListed;

    private final @Nullable SharedReceiveQueue sharedReceives;
    private final InetSocketAddress localAddress;
    private final InetSocketAddress remoteAddress;
    private volatile ConnectionParameters peerParameters = ConnectionParameters.defaults();

    /** Whether its depths count in its completion queues' rooms. Guarded by the device's control lock. */
    private boolean counted;

    Connection(ProtectionDomain domain, QueuePairOptions options, ConnectionId id) {
        InetSocketAddress local = Objects.requireNonNull(id.localAddress());
        InetSocketAddress remote = Objects.requireNonNull(id.remoteAddress());
        super(domain, options);
        this.id = id;
        sharedReceives = options.sharedReceives;
        localAddress = local;
        remoteAddress = remote;
        id.channel().holder = this;
        listed = false;
    }

    /** Returns this side's address and port. */
    public InetSocketAddress localAddress() {
        return localAddress;
    }

    /** Returns the peer's address and port. */
    public InetSocketAddress remoteAddress() {
        return remoteAddress;
    }

    /** Returns a copy of the private data that the peer sent in the handshake, padded with zeros. */
    public byte[] peerPrivateData() {
        return peerParameters.privateData();
    }

    /**
     * Allocates as {@link ProtectionDomain#allocate} does, in this connection's domain. The region's key works for this
     * peer alone, and the region is closed with the connection, unless the program has closed it earlier.
     */
    public Region allocate(long length, Access... access) {
        lifetime.checkOpen();
        return domain().allocateFor(this, length, access);
    }

    /** Tells whether the connection has yet to end. */
    public boolean isConnected() {
        return !id.transitions.holds();
    }

    /** Waits for the connection to end, serving the peer's reads and writes meanwhile. Returns false if time runs out. */
    public boolean awaitDisconnect(Duration timeout) throws InterruptedException {
        Device device = lifetime.device;
        return id.transitions.await(device, Condition.deadlineNanos(device, timeout));
    }

    /**
     * Returns why the connection ended, or null if it has not or if either side closed it cleanly. The reason is {@code
     * ABORTED} after a {@link #disconnect} or a close that gave up, {@code WORK_FAILED} if a queue pair failed, {@code
     * TIMED_OUT} if the peer fell silent, and {@code UNREACHABLE} if it is gone. A peer that is not Adverb has only one way
     * to end a connection, which counts as clean.
     */
    public @Nullable RdmaException endCause() {
        RdmaException cause = causeOfEnd();
        if (cause != null) {
            lossKnown = true;
        }
        return cause;
    }

    @Nullable
    RdmaException causeOfEnd() {
        ConnectionNotice end = id.transitions.badEnd();
        if (end == null) {
            return null;
        }
        RdmaException.Reason reason = switch (end.status()) {
            case ConnectionNotice.ABORTED -> RdmaException.Reason.ABORTED;
            case ConnectionNotice.FAILED -> RdmaException.Reason.WORK_FAILED;
            case ConnectionNotice.SILENT -> RdmaException.Reason.TIMED_OUT;
            default -> RdmaException.Reason.UNREACHABLE;
        };
        return new RdmaException(
                reason,
                "the connection with " + Handshake.print(remoteAddress) + " ended: "
                        + (end.detail().isEmpty() ? end.type() : end.detail()));
    }

    /**
     * Aborts the connection at once, and flushes both sides' requests, whose completions can still be polled. What was not
     * yet delivered is dropped, and the peer's {@link #endCause} says so. Repeating is harmless.
     */
    public void disconnect() {
        try (HeapReserve _ = HeapReserve.lend()) {
            lossKnown = true;
            id.abort(ConnectionNotice.ABORTED, "this side aborted it with disconnect");
        }
    }

    /**
     * Delivers what was posted, ends the connection, and closes the queue pair with the completion queues and regions that
     * it made. Every buffer is the program's again. It waits only while requests are unfinished, and gives up when the
     * peer takes nothing for the {@linkplain ConnectionOptions#peerTimeout peer timeout}, or for a second once the thread
     * is interrupted. To close without waiting, {@link #disconnect} first. Meanwhile other threads can post receives, and
     * their sends throw {@link IllegalStateException}.
     *
     * @throws RdmaException if requests may not have arrived; the connection is closed all the same. After an earlier end it
     *     does not throw if the program knows: from the status of a failed send, from {@link #endCause}, or by its own
     *     {@link #disconnect}
     */
    @Override
    public void close() {
        try (HeapReserve _ = HeapReserve.lend()) {
            RdmaException loss = Linger.deliver(lifetime.device, List.of(this));
            List<Region> regions;
            synchronized (lifetime.device.control) {
                super.close();
                lifetime.device.senders.remove(this);
                id.channel().close();
                if (counted) {
                    counted = false;
                    CompletionRoom.count(this, sharedReceives, -1);
                }
                regions = List.copyOf(ownRegions);
            }
            regions.forEach(Region::forceClose);
            if (loss != null) {
                throw loss;
            }
        }
    }

    @Override
    public String toString() {
        return "Connection[" + Handshake.print(localAddress) + " to " + Handshake.print(remoteAddress) + "]";
    }

    /** Makes sure that no completion queue of this connection's can be overrun by connections. */
    void makeRoomForCompletions() {
        Device device = lifetime.device;
        synchronized (device.control) {
            lifetime.checkOpen();
            counted = true;
            CompletionRoom.count(this, sharedReceives, 1);
            sendCompletions().room.ensure(device, 0);
            receiveCompletions().room.ensure(device, 0);
        }
    }

    @Override
    @Nullable
    String causeOf(CompletionRecord failed) {
        String cause = super.causeOf(failed);
        return cause == null && failed.status == Status.FLUSHED ? id.transitions.describeEnd() : cause;
    }

    long undeliveredSends(long position) {
        lifetime.checkOpen();
        if (driver.undeliveredSends(position) == 0 && isConnected()) {
            return 0;
        }
        // A NIC tells only through completions what has arrived, and after the end which unsignalled requests have not.
        // The program can still poll those taken here.
        sendCompletions().drainDriver();
        return driver.undeliveredSends(position);
    }

    Condition ending() {
        return id.transitions;
    }

    void heard(ConnectionParameters parameters) {
        peerParameters = parameters;
    }
}
