package io.adverb.messaging;

import io.adverb.Capability;
import io.adverb.Completion;
import io.adverb.ConnectionEvent;
import io.adverb.ConnectionId;
import io.adverb.Device;
import io.adverb.Limit;
import io.adverb.RdmaException;
import io.adverb.Region;
import io.adverb.messaging.MessagingException.Reason;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.random.RandomGenerator;

/**
 * Listens, connects and offers leases on one device, for any number of peers. A process usually needs one. Its threads
 * sleep while it is idle, and keep the JVM alive only while a {@link Service} listens. The JVM's exit waits up to 30
 * seconds for what was sent to leave, but not for replies to come.
 */
public final class Messenger implements AutoCloseable {
    private static final int FIRST_CONNECTIONS = 16;

    /** What a completion queue that cannot grow is made for. */
    private static final int FIXED_CONNECTIONS = 1000;

    private static final MessageHandler NO_HANDLER = message -> {
        throw new UnsupportedOperationException("this side takes no messages: connect with a handler");
    };

    final MessengerOptions options;
    final Device device;
    final MessengerLoop loop;
    final BufferPool buffers;
    final LeaseTable leases;
    final SendMemory sendMemory;
    final RandomGenerator random;
    final ExitBlocker exitBlocker;

    /** Those that are open, and those with a loss that closing must report. */
    final Set<Peer> peers = new LinkedHashSet<>();

    final Set<PeerConnection> connections = new LinkedHashSet<>();

    /** The inboxes of ended connections whose messages are still being handled. */
    final Set<Inbox> leftOver = new LinkedHashSet<>();

    long bytesRead;
    long leaseBytesRead;
    long leaseBytesCopied;

    private final ExitDelivery exitDelivery = new ExitDelivery(this);
    private boolean isClosed;
    private boolean isBroken;

    /** Whether a close is waiting for handlers, which may still connect. */
    private boolean isDraining;

    /** Makes a messenger without threads, which a simulation can drive by its own clock. */
    Messenger(Device device, MessengerOptions options, LongSupplier clock, RandomGenerator random) {
        this.device = device;
        this.options = options;
        this.random = random;
        boolean grows = device.capabilities().contains(Capability.COMPLETION_QUEUE_RESIZE);
        loop = new MessengerLoop(
                device, capacityFor(grows ? FIRST_CONNECTIONS : FIXED_CONNECTIONS), clock, new Dispatcher());
        buffers = new BufferPool(options.bufferBudgetBytesOn(device));
        leases = new LeaseTable(loop, options.leaseBudgetBytesOn(device));
        sendMemory = new SendMemory(device);
        exitBlocker = new ExitBlocker(loop, options.peerTimeoutNanos);
    }

    /** Opens a messenger with the default options. */
    public static Messenger open() {
        return open(MessengerOptions.defaults());
    }

    /**
     * Opens a messenger.
     *
     * @throws RdmaException if there is no device to be had
     */
    public static Messenger open(MessengerOptions options) {
        Device device = options.device == null ? Device.open() : options.device;
        try {
            Messenger messenger = new Messenger(device, options, System::nanoTime, new SplittableRandom());
            messenger.loop.startThreads();
            messenger.exitDelivery.install();
            return messenger;
        } catch (RuntimeException | Error e) {
            if (options.device == null) {
                device.close();
            }
            throw e;
        }
    }

    /**
     * Accepts peers on an address, which may be a wildcard, and a port, which may be 0 for any free one.
     *
     * @throws RdmaException if the address is not this host's or the port is in use
     */
    public Service listen(InetSocketAddress address, MessageHandler handler) {
        Objects.requireNonNull(handler, "handler");
        synchronized (loop) {
            checkOpen();
            Service service = new Service(this, address, handler);
            loop.beginServing();
            return service;
        }
    }

    /** Begins to connect, and returns at once a peer that can be used. It refuses what the other side sends unasked. */
    public Peer connect(InetSocketAddress address) {
        return connect(address, NO_HANDLER);
    }

    /** Begins to connect, as {@link #connect(InetSocketAddress)} does, with a handler for the other side's messages. */
    public Peer connect(InetSocketAddress address, MessageHandler handler) {
        Objects.requireNonNull(address, "address");
        Objects.requireNonNull(handler, "handler");
        synchronized (loop) {
            if (!isDraining || isBroken || !loop.isInTask()) {
                checkOpen();
            }
            if (!handler.equals(NO_HANDLER)) {
                loop.beginServing();
            }
            Peer peer = new Peer(this, address, handler, null);
            peer.connector.dial();
            loop.advanceAll();
            return peer;
        }
    }

    /**
     * Offers a file, at its present length. Keep it in place until the lease is closed: a read fails if it finds the file
     * deleted or replaced, and truncating it under a reader ends that reader's connection.
     */
    public Lease offer(Path file) throws IOException {
        LeasedFile leased = LeasedFile.of(file);
        synchronized (loop) {
            checkOpen();
            return leases.offer(leased.length(), null, leased);
        }
    }

    /**
     * Offers memory. Readers see it as it is when they read. Close the lease before the memory's arena. Native memory is
     * read where it lies, and heap memory through a copy.
     *
     * @throws IllegalArgumentException if the memory is confined to a thread
     */
    public Lease offer(MemorySegment memory) {
        Copies.checkShared(memory);
        synchronized (loop) {
            checkOpen();
            return leases.offer(memory.byteSize(), memory, null);
        }
    }

    /**
     * Allocates memory from which long one-way messages and replies are copied only once. The receiver reads them where they
     * lie, so {@link Peer#send(MemorySegment)} and {@link Message#reply(MemorySegment)} wait until it has. Other memory is
     * copied into a buffer first. Use the region only for its {@link Region#segment segment} and to free it. It is outside
     * the budgets, and is closed with the messenger.
     *
     * @throws RdmaException if the device or the system has no room
     */
    public Region allocate(long length) {
        synchronized (loop) {
            checkOpen();
            return sendMemory.allocate(length);
        }
    }

    /**
     * Does the messenger's work on this thread, handlers and callbacks included, without waiting. No program needs to call
     * this. One with a core to spare may call it in a loop for the lowest latency, and the messenger's own threads then rest.
     *
     * @return whether there was anything to do
     */
    public boolean poll() {
        return loop.poll();
    }

    /** Returns the device. */
    public Device device() {
        return device;
    }

    /**
     * Returns figures by name. Later versions may add some.
     *
     * <ul>
     *   <li>{@code connections}, {@code buffer_bytes} and {@code lease_bytes}: what is open and registered now
     *   <li>{@code bytes_read}: all that this side has fetched by one-sided reads
     *   <li>{@code lease_bytes_read}: the part of that which came straight from leased files and memory
     *   <li>{@code lease_bytes_copied}: what this side has read of leases through their owners' buffers
     *   <li>{@code lease_evictions}: registrations of this side's leases that made room for others
     * </ul>
     */
    public Map<String, Long> counters() {
        synchronized (loop) {
            return new TreeMap<>(Map.of(
                    "connections",
                    (long) connections.size(),
                    "buffer_bytes",
                    buffers.registeredBytes(),
                    "lease_bytes",
                    leases.heldBytes(),
                    "bytes_read",
                    bytesRead,
                    "lease_bytes_read",
                    leaseBytesRead,
                    "lease_bytes_copied",
                    leaseBytesCopied,
                    "lease_evictions",
                    leases.evictions()));
        }
    }

    /**
     * Closes every peer as {@link Service#close} does, waits for the handlers of what has arrived, and closes the services
     * and the leases. Accepted peers go first, then those connected with a handler, then the rest, so a handler can call
     * its backend to the end. A handler that stays stuck past the peer timeout is interrupted.
     *
     * @throws MessagingException if a one-way message may have been lost. The messenger is closed all the same
     */
    @Override
    public void close() {
        synchronized (loop) {
            if (isClosed) {
                return;
            }
            isClosed = true;
            isDraining = true;
        }
        try {
            closePeersInStages();
        } finally {
            try {
                synchronized (loop) {
                    endConnections(new MessagingException(Reason.DISCONNECTED, "the messenger was closed"));
                }
                loop.awaitTasks(options.peerTimeoutNanos);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            } finally {
                synchronized (loop) {
                    sendMemory.close();
                }
                release();
            }
        }
    }

    @Override
    public String toString() {
        return "Messenger[" + device.name() + "]";
    }

    void checkOpen() {
        if (isClosed || isBroken) {
            throw new IllegalStateException(isClosed ? "the messenger is closed" : "the messenger has failed");
        }
    }

    /** Closes some peers side by side, and throws the first loss. */
    void closePeers(Predicate<Peer> chosen) {
        List<Peer> closing;
        synchronized (loop) {
            closing = peers.stream().filter(chosen).toList();
            // A handler that closes must not wait for itself, nor for another that waits for it.
            closing.forEach(peer -> peer.beginClosing(!loop.isInTask()));
        }
        MessagingException first = null;
        for (Peer peer : closing) {
            try {
                peer.finishClosing();
            } catch (MessagingException e) {
                first = first == null ? e : first;
            }
        }
        if (first != null) {
            throw first;
        }
    }

    /** Grows the completion queue, so that it holds every request of every connection. */
    void makeRoomForConnection() {
        int needed = (connections.size() + 1) * PeerConnection.COMPLETIONS;
        if (needed > loop.completions.capacity()) {
            int capacity = capacityFor(2 * connections.size());
            if (capacity < needed || !device.capabilities().contains(Capability.COMPLETION_QUEUE_RESIZE)) {
                throw new RdmaException(
                        RdmaException.Reason.LIMIT_REACHED,
                        "the device's completion queue holds " + connections.size()
                                + " connections: open another messenger for more");
            }
            loop.completions.resize(capacity);
        }
    }

    private void closePeersInStages() {
        try {
            drain(peer -> !peer.isClient);
        } finally {
            try {
                drain(peer -> !peer.handler.equals(NO_HANDLER));
            } finally {
                synchronized (loop) {
                    isDraining = false;
                }
                closePeers(_ -> true);
            }
        }
    }

    /** Closes some peers, and waits until all that came over connections which have ended is handled. */
    private void drain(Predicate<Peer> chosen) {
        try {
            closePeers(chosen);
        } finally {
            synchronized (loop) {
                try {
                    loop.awaitTasks(
                            () -> !leftOver.stream().allMatch(Inbox::isOnThisThread),
                            () -> leftOver.stream().mapToLong(Inbox::progress).sum(),
                            options.peerTimeoutNanos);
                } catch (InterruptedException e) {
                    Thread.currentThread().interrupt();
                }
                // Those that are stuck are not waited for at the next stage.
                leftOver.clear();
            }
        }
    }

    private int capacityFor(int connectionCount) {
        return (int) Math.min(
                (long) connectionCount * PeerConnection.COMPLETIONS, device.limit(Limit.COMPLETION_QUEUE_CAPACITY));
    }

    private void release() {
        exitDelivery.remove();
        try {
            loop.stop();
            if (options.device == null) {
                device.close();
            }
        } finally {
            exitBlocker.releaseAll();
        }
    }

    private void endConnections(MessagingException cause) {
        List.copyOf(peers).forEach(peer -> peer.abort(cause));
        List.copyOf(connections).forEach(connection -> connection.end(cause));
        leases.clear();
    }

    private final class Dispatcher implements MessengerLoop.Owner {
        @Override
        public void onCompletion(Completion completion) {
            if (completion.queuePair().attachment() instanceof PeerConnection connection) {
                connection.onCompletion(completion);
            }
        }

        @Override
        public void onEvent(ConnectionEvent event) {
            ConnectionId listener = event.listener();
            if (listener != null && listener.attachment() instanceof Service service) {
                service.onRequest(event);
            } else if (event.id().attachment() instanceof Connector connector) {
                connector.onEvent(event);
            }
        }

        @Override
        public void onBroken(Throwable cause) {
            if (device.isOpen()) {
                MessengerLoop.LOG.log(System.Logger.Level.ERROR, "the messenger has failed", cause);
            }
            isBroken = true;
            try {
                endConnections(
                        new MessagingException(Reason.DISCONNECTED, "the messenger has failed: " + cause, cause));
            } finally {
                release();
            }
        }
    }
}
