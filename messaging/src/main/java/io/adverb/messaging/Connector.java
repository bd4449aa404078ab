package io.adverb.messaging;

import io.adverb.ConnectionEvent;
import io.adverb.ConnectionId;
import io.adverb.PortSpace;
import io.adverb.messaging.Alarms.Alarm;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Makes one peer's connections through the connection manager, without blocking: once, or again and again. */
final class Connector {
    private static final long FIRST_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(10);
    private static final long LONGEST_PAUSE_NANOS = TimeUnit.SECONDS.toNanos(2);

    private final Messenger messenger;
    private final Peer peer;
    private final MessengerLoop loop;
    private final Alarm deadline = new Alarm(this::onDeadline);
    private final Alarm pause = new Alarm(this::dial);
    private long pauseNanos = FIRST_PAUSE_NANOS;
    private long connectedAtNanos = Long.MAX_VALUE;
    private boolean isLookingUp;

    /** The ID of the current attempt, until a connection has taken it over. */
    private @Nullable ConnectionId id;

    Connector(Messenger messenger, Peer peer) {
        this.messenger = messenger;
        this.peer = peer;
        loop = messenger.loop;
    }

    void dial() {
        try {
            ConnectionId made = begin(loop.events.createId(PortSpace.RELIABLE));
            made.resolveAddress(peer.remoteAddress());
        } catch (RuntimeException e) {
            fail(peer.unreachable(String.valueOf(e.getMessage()), e));
        }
    }

    /** Accepts a request, or rejects it with the reason. */
    void accept(ConnectionId request, Greeting greeting) {
        try {
            PeerConnection connection = attach(begin(request), false);
            connection.onGreeting(greeting);
            request.accept(connection.parameters());
        } catch (RuntimeException e) {
            refuse(request, e);
            fail(peer.unreachable(String.valueOf(e.getMessage()), e));
        }
    }

    static void refuse(ConnectionId request, RuntimeException why) {
        InetSocketAddress from = request.remoteAddress();
        MessengerLoop.LOG.log(System.Logger.Level.DEBUG, "refusing {0}: {1}", from, why.getMessage());
        try {
            request.reject(Greeting.refusal(String.valueOf(why.getMessage())));
        } catch (RuntimeException gone) {
            // The client has given up.
        }
    }

    void onEvent(ConnectionEvent event) {
        PeerConnection connection = peer.connection;
        try {
            switch (event.type()) {
                case ADDRESS_RESOLVED -> event.id().resolveRoute();
                case ROUTE_RESOLVED ->
                    event.id().connect(attach(event.id(), true).parameters());
                case ESTABLISHED -> {
                    if (connection != null && peer.isClient) {
                        connection.onGreeting(Greeting.parse(event.parameters().privateData()));
                    }
                }
                case TIME_WAIT_ENDED, ADDRESS_CHANGED -> {}
                default -> {
                    if (connection == null) {
                        fail(peer.unreachable(explain(event), null));
                    } else {
                        connection.onDisconnected(explain(event));
                    }
                }
            }
        } catch (MessagingException e) {
            fail(e);
        } catch (RuntimeException e) {
            fail(peer.unreachable(String.valueOf(e.getMessage()), e));
        }
    }

    void onConnected() {
        loop.cancel(deadline);
        connectedAtNanos = loop.nowNanos();
    }

    /** Dials again after a pause. Only a connection that lasted shortens it, and chance spreads a server's clients out. */
    void redial() {
        stop();
        if (loop.nowNanos() - connectedAtNanos > LONGEST_PAUSE_NANOS) {
            pauseNanos = FIRST_PAUSE_NANOS;
        }
        connectedAtNanos = Long.MAX_VALUE;
        loop.set(pause, pauseNanos - messenger.random.nextLong(pauseNanos / 4));
        pauseNanos = Math.min(2 * pauseNanos, LONGEST_PAUSE_NANOS);
        InetSocketAddress known = peer.remoteAddress();
        if (!isLookingUp && hasName(known)) {
            // No attempt waits for it, so a name server that is down keeps nobody from the known address.
            loop.executeAside(() -> follow(known));
            isLookingUp = true;
        }
    }

    void stop() {
        loop.cancel(deadline);
        loop.cancel(pause);
        if (id != null) {
            id.close();
            id = null;
        }
    }

    /** Ends the attempt or the connection. */
    void fail(MessagingException cause) {
        if (peer.connection == null) {
            peer.onEnded(false, cause, cause, false);
        } else {
            peer.connection.end(cause);
        }
    }

    private ConnectionId begin(ConnectionId made) {
        id = made;
        made.setAttachment(this);
        made.setPeerTimeout(Duration.ofNanos(peer.options.peerTimeoutNanos));
        loop.set(deadline, peer.options.connectTimeoutNanos);
        return made;
    }

    private PeerConnection attach(ConnectionId resolved, boolean isClient) {
        PeerConnection connection = new PeerConnection(messenger, peer, resolved, isClient);
        id = null;
        peer.connection = connection;
        return connection;
    }

    private static boolean hasName(InetSocketAddress address) {
        return address.isUnresolved()
                || !address.getHostString().equals(address.getAddress().getHostAddress());
    }

    /** Looks the name up without the lock. If it has moved, an attempt at the old address ends. */
    private void follow(InetSocketAddress known) {
        InetSocketAddress found = lookUp(known);
        synchronized (loop) {
            isLookingUp = false;
            boolean isConnected = peer.connection != null && peer.connection.isReady();
            if (!found.equals(known) && !isConnected) {
                peer.moveTo(found);
                if (deadline.isSet() && peer.reconnects()) {
                    fail(peer.unreachable("its name has a new address", null));
                    loop.advanceAll();
                }
            }
        }
    }

    /** Keeps the known address while the name has it or has none, and otherwise prefers its family. */
    private static InetSocketAddress lookUp(InetSocketAddress known) {
        List<InetAddress> all;
        try {
            all = List.of(InetAddress.getAllByName(known.getHostString()));
        } catch (UnknownHostException e) {
            return known;
        }
        InetAddress old = known.getAddress();
        if (old != null && all.contains(old)) {
            return known;
        }
        InetAddress chosen = all.stream()
                .filter(address -> old != null && address.getAddress().length == old.getAddress().length)
                .findFirst()
                .orElse(all.getFirst());
        return new InetSocketAddress(chosen, known.getPort());
    }

    private void onDeadline() {
        long millis = TimeUnit.NANOSECONDS.toMillis(peer.options.connectTimeoutNanos);
        fail(peer.unreachable(
                "it did not answer within " + millis + " ms: check that its host is up, and that UDP port 4791 is open"
                        + " both ways",
                null));
    }

    private static String explain(ConnectionEvent event) {
        String refusal = event.type() == ConnectionEvent.Type.REJECTED
                ? Greeting.parseRefusal(event.parameters().privateData())
                : null;
        if (refusal != null) {
            return "it refused, since " + refusal;
        }
        return event.explanation().isEmpty() ? "the connection manager reports " + event.type() : event.explanation();
    }
}
