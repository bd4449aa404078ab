package io.adverb.netty;

import io.adverb.Batch;
import io.adverb.ConnectionEvent;
import io.adverb.ConnectionEventChannel;
import io.adverb.ConnectionId;
import io.adverb.ConnectionParameters;
import io.adverb.PortSpace;
import io.adverb.RemoteRegion;
import io.netty.util.internal.logging.InternalLogger;
import io.netty.util.internal.logging.InternalLoggerFactory;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.net.SocketException;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One connection, from its handshake until the peer has its last byte, which may be after its channel has closed. It
 * shares no queue or memory with another, so any event loop can serve it, and after the close {@link Orphans}.
 */
final class Session {
    private static final InternalLogger LOGGER = InternalLoggerFactory.getInstance(AdverbSocketChannel.class);

    /** The stream never reads the peer's memory, and never waits for a receive, so a NIC takes any stall for silence. */
    private static final ConnectionParameters PARAMETERS = ConnectionParameters.defaults()
            .incomingReadDepth(0)
            .outgoingReadDepth(0)
            .rnrRetries(0);

    private static final long CATCH_UP_INTERVAL_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

    interface Owner {
        void onConnected();

        /** Hears that an accept's handshake is over. If it failed, the stream says so next. */
        void onAccepted();

        void onConnectFailed(IOException cause);

        /** Hears that there may be bytes to read, room to write, an end or a failure. */
        void onProgress(ByteStream stream);

        /** Hears, on another thread, that {@link Session#advance} is due. */
        void onProgressElsewhere();
    }

    record Addresses(
            @Nullable InetSocketAddress local, @Nullable InetSocketAddress remote) {
        Addresses reversed() {
            return new Addresses(remote, local);
        }
    }

    final ConnectionId id;
    final ConnectionEventChannel events;

    /** Completes, never exceptionally, when the connection has ended and holds nothing. */
    final CompletableFuture<@Nullable Void> released = new CompletableFuture<>();

    private final SharedDevice device;
    private final SharedDevice.Opened opened;
    private final Owner owner;
    private final SocketOptions options;
    private @Nullable LoopSelector selector;
    private @Nullable ByteStream stream;
    private Addresses addresses = new Addresses(null, null);
    private long caughtUpNanos = System.nanoTime();
    private boolean connecting;
    private boolean accepting;
    private boolean failureReported;

    /** From then on the event loop leaves the session alone. */
    private volatile boolean closed;

    /** Takes over a request's ID, or else makes a new one. */
    Session(Owner owner, SocketOptions options, SharedDevice device, @Nullable ConnectionId request) {
        this.owner = owner;
        this.options = options;
        this.device = device;
        opened = device.retain();
        ConnectionEventChannel made = null;
        try {
            made = opened.device().createConnectionEventChannel();
            id = request != null ? request : made.createId(PortSpace.RELIABLE);
            id.moveTo(made);
            events = made;
        } catch (RuntimeException e) {
            if (made != null) {
                made.close();
            }
            device.release();
            throw e;
        }
    }

    @Nullable
    ByteStream stream() {
        return stream;
    }

    Addresses addresses() {
        return addresses;
    }

    /** Returns the batch of the event loop that serves this session. */
    Batch batch() {
        return selector().batch;
    }

    /** Has an event loop serve this session. */
    void enter(LoopSelector next) {
        selector = next;
        next.watch(events, this::onEvents);
        if (stream != null) {
            next.watch(stream.completions, this::onCompletions);
        }
    }

    void leave() {
        if (selector != null) {
            selector.unwatch(events);
            if (stream != null) {
                selector.unwatch(stream.completions);
            }
        }
    }

    void connect(InetSocketAddress remote) {
        if (options.hasTrafficClass()) {
            id.setTrafficClass(options.getTrafficClass());
        }
        applyPeerTimeout();
        id.resolveAddress(remote);
        connecting = true;
    }

    void accept(RemoteRegion peerPage) {
        accepting = true;
        ByteStream made = openStream();
        made.onGreeting(peerPage);
        try {
            applyPeerTimeout();
            id.attachQueuePair(made.queuePair);
            id.accept(PARAMETERS.privateData(made.greet(batch())));
        } catch (IllegalStateException withdrawn) {
            made.halt();
        }
    }

    void applyPeerTimeout() {
        id.setPeerTimeout(options.peerTimeout());
    }

    /**
     * Takes in news that a busy event loop has yet to see, so that a write to a peer which is long gone fails as a
     * socket's would. Looking costs a system call, so a stream in full flow does not. Returns whether there was any.
     */
    boolean catchUp() {
        long nowNanos = System.nanoTime();
        if (nowNanos - caughtUpNanos < CATCH_UP_INTERVAL_NANOS) {
            return false;
        }
        caughtUpNanos = nowNanos;
        return takeEvents();
    }

    /** Lets the owner act on the stream's state, and then tells the peer what has changed. */
    void advance() {
        if (closed || connecting || stream == null) {
            return;
        }
        if (accepting) {
            if (!stream.isPeerReady() && !stream.isHalted()) {
                return;
            }
            accepting = false;
            owner.onAccepted();
        }
        // The owner goes first, so that its reply carries the credit and the acknowledgement.
        tellOwner(stream);
        if (!closed) {
            stream.settle(batch());
            if (stream.isHalted()) {
                tellOwner(stream);
            }
        }
    }

    /** Takes in completions on another thread than the event loop, which would not hear of them otherwise. */
    void pollForOwner() {
        if (Objects.requireNonNull(stream).poll()) {
            owner.onProgressElsewhere();
        }
    }

    /** Notes that the program knows of the stream's halt, by an exception or a failed write. */
    void onFailureReported() {
        failureReported = true;
    }

    /** Ends the stream, and has it delivered without the owner. */
    void close() {
        leave();
        closed = true;
        if (stream == null || connecting || accepting || failureReported) {
            release();
            return;
        }
        if (options.getSoLinger() == 0) {
            stream.pollAll();
            newDelivery().reportLoss("SO_LINGER is 0");
            release();
            return;
        }
        stream.discardInput();
        stream.end();
        Delivery delivery = newDelivery();
        if (delivery.advanceOrphan(new Batch())) {
            release();
            return;
        }
        try {
            opened.orphans().adopt(delivery);
            selector().awaitOnClose(this);
        } catch (RuntimeException | OutOfMemoryError e) {
            delivery.reportLoss(e.toString());
            release();
        }
    }

    boolean isClosed() {
        return closed;
    }

    Delivery newDelivery() {
        int lingerSeconds = closed ? options.getSoLinger() : -1;
        return new Delivery(this, Objects.requireNonNull(stream), options.peerTimeout(), lingerSeconds);
    }

    /** Takes in all completions and events. */
    void takeIn() {
        Objects.requireNonNull(stream).pollAll();
        takeEvents();
    }

    /** Disconnects and frees everything. Only the thread that serves the closed session calls it, once. */
    void release() {
        try (events) {
            if (stream != null) {
                stream.close();
            }
        } catch (RuntimeException e) {
            LOGGER.warn("Closing a connection failed.", e);
        } finally {
            try {
                device.release();
            } finally {
                ExitDrain.remove(this);
                released.complete(null);
            }
        }
    }

    private void tellOwner(ByteStream current) {
        if (!closed && current.isHalted()) {
            // The peer's last bytes and the cause of the halt may both be waiting.
            takeIn();
        }
        if (!closed) {
            owner.onProgress(current);
        }
    }

    private void onCompletions() {
        Objects.requireNonNull(stream).poll();
        if (connecting) {
            // The peer's first bytes can be seen before the handshake's last event.
            onEvents();
        } else {
            advance();
        }
    }

    private void onEvents() {
        takeEvents();
        advance();
    }

    private boolean takeEvents() {
        boolean any = false;
        for (ConnectionEvent event = events.poll(); event != null; event = events.poll()) {
            any = true;
            if (connecting) {
                continueConnecting(event);
                if (closed) {
                    break;
                }
            } else if (stream != null) {
                onEvent(event, stream);
            }
        }
        return any;
    }

    private void continueConnecting(ConnectionEvent event) {
        try {
            switch (event.type()) {
                case ADDRESS_RESOLVED -> id.resolveRoute();
                case ROUTE_RESOLVED -> {
                    ByteStream made = openStream();
                    id.attachQueuePair(made.queuePair);
                    id.connect(PARAMETERS.privateData(made.greet(batch())));
                }
                case ESTABLISHED -> {
                    ByteStream made = Objects.requireNonNull(stream);
                    made.onGreeting(Protocol.readGreeting(event.parameters().privateData()));
                    made.onEstablished();
                    connecting = false;
                    owner.onConnected();
                }
                case ADDRESS_CHANGED -> {}
                default -> owner.onConnectFailed(SocketExceptions.ofAttempt(event));
            }
        } catch (ProtocolException e) {
            owner.onConnectFailed(SocketExceptions.refused(String.valueOf(e.getMessage())));
        } catch (RuntimeException e) {
            owner.onConnectFailed(SocketExceptions.asIo(e));
        }
    }

    private static void onEvent(ConnectionEvent event, ByteStream stream) {
        switch (event.type()) {
            case ESTABLISHED -> stream.onEstablished();
            case DISCONNECTED, REJECTED, UNREACHABLE, CONNECT_ERROR, DEVICE_REMOVED -> {
                // What the peer sent before it left still counts.
                stream.pollAll();
                if (event.type() == ConnectionEvent.Type.DISCONNECTED && event.status() == 0) {
                    stream.halt();
                } else {
                    stream.fail(new SocketException("Connection reset: " + event));
                }
            }
            default -> {}
        }
    }

    private ByteStream openStream() {
        RingMemory rings = opened.rings();
        ByteStream made =
                rings.withReserve(() -> new ByteStream(opened.device(), rings, options::getReceiveBufferSize));
        stream = made;
        addresses = new Addresses(id.localAddress(), id.remoteAddress());
        ExitDrain.add(this);
        selector().watch(made.completions, this::onCompletions);
        return made;
    }

    private LoopSelector selector() {
        return Objects.requireNonNull(selector);
    }
}
