package io.adverb;

import io.adverb.RdmaException.Reason;
import java.net.Inet6Address;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Makes one {@link Connection} from the verbs-level calls, and leaves nothing behind if that fails. */
final class Handshake {
    /**
     * How long an accept waits to hear that the peer is ready. The queue pair works without that, so a client that stalls
     * holds up the accepting thread no longer than this.
     */
    private static final Duration CONFIRMATION_WAIT = Duration.ofMillis(250);

    /**
     * That wait while other requests are queued. It is not zero, since each request that is never confirmed holds a connection
     * for seconds, and this bounds how many a flood can have.
     */
    private static final Duration HURRIED_WAIT = Duration.ofMillis(20);

    /** Between looks at a NIC's last step, which takes a round trip and ends without an event. */
    private static final Duration FINISH_NAP = Duration.ofNanos(20_000);

    private final Device device;
    private final ConnectionEventChannel channel;
    private final InetSocketAddress peer;
    private final ConnectionOptions options;
    private @Nullable Connection connection;
    private boolean succeeded;

    private Handshake(ConnectionEventChannel channel, InetSocketAddress peer, ConnectionOptions options) {
        device = channel.device;
        this.channel = channel;
        this.peer = peer;
        this.options = options;
    }

    static Connection connect(Device device, InetSocketAddress remote, ConnectionOptions options)
            throws InterruptedException {
        Handshake handshake = new Handshake(device.createConnectionEventChannel(), remote, options);
        try {
            return handshake.connect();
        } finally {
            handshake.cleanUp();
        }
    }

    /** Accepts a request whose ID has a channel to itself. */
    static Connection accept(
            ConnectionId id,
            InetSocketAddress peer,
            ConnectionParameters asked,
            ConnectionOptions options,
            BooleanSupplier othersWait)
            throws InterruptedException {
        Handshake handshake = new Handshake(id.channel(), peer, options);
        try {
            return handshake.accept(id, asked, othersWait);
        } finally {
            handshake.cleanUp();
        }
    }

    static String print(InetSocketAddress address) {
        String host = address.isUnresolved()
                ? address.getHostString()
                : address.getAddress().getHostAddress();
        return (address.getAddress() instanceof Inet6Address ? "[" + host + "]" : host) + ":" + address.getPort();
    }

    private Connection connect() throws InterruptedException {
        long deadlineNanos = Condition.deadlineNanos(device, options.timeout);
        ConnectionId id = channel.createId(PortSpace.RELIABLE);
        // Setting even 0 would override default_roce_tos (Linux, cma_resolve_iboe_route).
        if (options.trafficClass != null) {
            id.setTrafficClass(options.trafficClass);
        }
        if (options.localAddress != null) {
            id.bind(options.localAddress);
        }
        id.resolveAddress(peer);
        expect(ConnectionEvent.Type.ADDRESS_RESOLVED, deadlineNanos);
        id.resolveRoute();
        expect(ConnectionEvent.Type.ROUTE_RESOLVED, deadlineNanos);
        Connection made = prepare(id, ConnectionParameters.defaults());
        id.connect(options.parameters);
        made.heard(expect(ConnectionEvent.Type.ESTABLISHED, deadlineNanos).parameters());
        while (!id.finishHandshake() && !made.awaitDisconnect(FINISH_NAP)) {
            if (device.driver.nanoTime() >= deadlineNanos) {
                throw timedOut();
            }
        }
        succeeded = true;
        return made;
    }

    private Connection accept(ConnectionId id, ConnectionParameters asked, BooleanSupplier othersWait)
            throws InterruptedException {
        Connection made;
        try {
            made = prepare(id, asked);
            id.accept(options.parameters);
        } catch (IllegalStateException e) {
            // A peer that withdrew its request has left an event behind.
            ConnectionEvent withdrawal = channel.poll();
            throw withdrawal == null ? e : failure(withdrawal);
        }
        ConnectionEvent event = awaitConfirmation(othersWait);
        if (event != null
                && event.type() != ConnectionEvent.Type.ESTABLISHED
                && event.type() != ConnectionEvent.Type.DISCONNECTED) {
            throw failure(event);
        }
        succeeded = true;
        return made;
    }

    private @Nullable ConnectionEvent awaitConfirmation(BooleanSupplier othersWait) throws InterruptedException {
        long deadlineNanos = Condition.deadlineNanos(device, CONFIRMATION_WAIT);
        ConnectionEvent event;
        do {
            event = channel.pollUntil(Math.min(deadlineNanos, Condition.deadlineNanos(device, HURRIED_WAIT)));
        } while (event == null && !othersWait.getAsBoolean() && device.driver.nanoTime() < deadlineNanos);
        return event;
    }

    private Connection prepare(ConnectionId id, ConnectionParameters heard) {
        if (options.ackTimeout != null) {
            id.setAckTimeout(options.ackTimeout);
        }
        id.setPeerTimeout(options.peerTimeout);
        id.tellClosesFromAborts();
        ProtectionDomain domain = options.domain == null ? device.defaultDomain() : options.domain;
        domain.lifetime.checkUsableOn(device);
        Connection made = domain.create(() -> new Connection(domain, options.queues, id));
        connection = made;
        made.makeRoomForCompletions();
        made.heard(heard);
        id.attachQueuePair(made);
        options.beforeHandshake.accept(made);
        return made;
    }

    private ConnectionEvent expect(ConnectionEvent.Type wanted, long deadlineNanos) throws InterruptedException {
        ConnectionEvent event = channel.pollUntil(deadlineNanos);
        if (event == null) {
            throw timedOut();
        }
        if (event.type() != wanted) {
            throw failure(event);
        }
        return event;
    }

    private RdmaException timedOut() {
        return new RdmaException(
                Reason.TIMED_OUT,
                print(peer) + " did not accept within " + options.timeout.toMillis() + " ms: check that the host is up,"
                        + " that UDP port 4791 is open both ways and that the server accepts, or allow more time");
    }

    private RdmaException failure(ConnectionEvent event) {
        String message = "no connection with " + print(peer) + ": "
                + (event.explanation().isEmpty() ? event.type() : event.explanation());
        return switch (event.type()) {
            case REJECTED ->
                new RejectedException(
                        message, event.status(), event.parameters().privateData());
            case ADDRESS_ERROR, ROUTE_ERROR, UNREACHABLE -> new RdmaException(Reason.UNREACHABLE, message);
            default -> new RdmaException(Reason.SYSTEM, message);
        };
    }

    private void cleanUp() {
        if (!succeeded) {
            channel.close();
            if (connection != null) {
                connection.close();
            }
        }
    }
}
