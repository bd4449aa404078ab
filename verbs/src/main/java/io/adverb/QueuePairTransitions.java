package io.adverb;

import io.adverb.QueuePair.State;
import io.adverb.spi.ConnectionIdDriver;
import io.adverb.spi.ConnectionNotice;
import java.net.InetAddress;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Takes a connection ID's queue pair through its states, since no connection manager touches one. It acts as events
 * arrive, inside the provider's callback, so a disconnect flushes the queue pair even if nobody reads the channel.
 */
final class QueuePairTransitions extends Condition {
    /** InfiniBand's reject code for a refusal by the application. */
    static final int CONSUMER_REJECT = 28;

    private static final int EINVAL = 22;
    private static final ConnectionNotice CLEAN_END = ConnectionNotice.of(ConnectionEvent.Type.DISCONNECTED);
    private static final ConnectionNotice FAILED_FIRST = ConnectionNotice.disconnected(
            ConnectionNotice.FAILED, "the queue pair failed: see its completions and the device's events");

    /** The groups joined, each with whether it is only sent to. */
    final Map<InetAddress, Boolean> groups = new ConcurrentHashMap<>(0);

    private final AtomicReference<@Nullable ConnectionNotice> ending = new AtomicReference<>();
    private final Signal endSignal = new Signal();
    private volatile @Nullable QueuePair queuePair;
    private volatile boolean ended;

    QueuePairTransitions() {
        super(false);
    }

    @Override
    Signal signal() {
        return endSignal;
    }

    /** Tells whether the connection has ended. */
    @Override
    boolean holds() {
        return ended;
    }

    @Nullable
    QueuePair queuePair() {
        return queuePair;
    }

    void adopt(QueuePair adopted, ConnectionIdDriver driver) {
        adopted.apply(driver.attributesFor(State.INIT));
        if (adopted.type() == QueuePair.Type.DATAGRAM) {
            adopted.apply(QueuePairAttributes.to(State.READY_TO_RECEIVE));
            adopted.apply(QueuePairAttributes.to(State.READY_TO_SEND).sendPsn(0));
        }
        queuePair = adopted;
    }

    void abandon() {
        queuePair = null;
    }

    /** Makes the queue pair ready to send. An accepting side gives the read depths that it is about to announce. */
    void activate(QueuePair target, ConnectionIdDriver driver, @Nullable ConnectionParameters accepting) {
        // The access rights are known only now that the peer has spoken.
        target.apply(driver.attributesFor(State.INIT));
        QueuePairAttributes receiving = driver.attributesFor(State.READY_TO_RECEIVE);
        target.apply(accepting == null ? receiving : receiving.incomingReadDepth(accepting.incomingReadDepth()));
        QueuePairAttributes sending = driver.attributesFor(State.READY_TO_SEND);
        target.apply(accepting == null ? sending : sending.outgoingReadDepth(accepting.outgoingReadDepth()));
    }

    /** Does what an event asks of the queue pair, and returns the event that the program should see. */
    ConnectionNotice react(ConnectionNotice notice, ConnectionIdDriver driver, PortSpace space) {
        switch (notice.type()) {
            case CONNECT_RESPONSE -> {
                return establish(notice, driver);
            }
            case MULTICAST_JOINED -> {
                return attach(notice);
            }
            case DISCONNECTED -> {
                // A NIC tells of a failed request only when it is polled, so the peer's reaction can come first.
                boolean vague = notice.status() == 0 || notice.status() == ConnectionNotice.ABORTED;
                recordEnd(vague && !ended && hasFailed() ? FAILED_FIRST : notice);
                end();
                // Linux answers the peer's disconnect request only when asked to.
                unlessGone(driver::disconnect);
                ConnectionNotice first = badEnd();
                return first != null && first.type() == notice.type() ? first : notice;
            }
            case REJECTED, UNREACHABLE, CONNECT_ERROR, DEVICE_REMOVED -> {
                if (space == PortSpace.RELIABLE) {
                    recordEnd(notice);
                    end();
                }
            }
            default -> {}
        }
        return notice;
    }

    /** Keeps why the connection ends, and returns false if it has a reason already. */
    boolean recordEnd(ConnectionNotice notice) {
        return ending.compareAndSet(null, notice);
    }

    /** Returns why the connection ended, or null if it has not or it ended cleanly. */
    @Nullable
    ConnectionNotice badEnd() {
        ConnectionNotice notice = ended ? ending.get() : null;
        boolean clean = notice == null || (notice.type() == ConnectionEvent.Type.DISCONNECTED && notice.status() == 0);
        return clean ? null : notice;
    }

    /** Says how the connection ended, for people to read, or returns null if it has not. */
    @SuppressWarnings("ReferenceEquality")
    @Nullable
    String describeEnd() {
        ConnectionNotice bad = badEnd();
        if (bad != null) {
            return "the connection had ended: " + (bad.detail().isEmpty() ? bad.type() : bad.detail());
        }
        if (!ended) {
            return null;
        }
        return ending.get() == CLEAN_END
                ? "this side has closed the connection"
                : "the peer has closed the connection, so no more messages come or go; treat this as its end";
    }

    /** Flushes a connected queue pair, and wakes whoever waits for the end, which is clean unless one was recorded. */
    void end() {
        recordEnd(CLEAN_END);
        ended = true;
        QueuePair target = queuePair;
        if (target != null && target.type() != QueuePair.Type.DATAGRAM) {
            unlessGone(() -> target.apply(QueuePairAttributes.to(State.ERROR)));
        }
        endSignal.fire();
    }

    void detach(InetAddress group) {
        QueuePair target = queuePair;
        if (target != null) {
            target.memberships.detachIfAttached(group);
        }
    }

    /** Runs a step whose object another thread may just have closed, reset or disconnected. */
    static void unlessGone(Runnable step) {
        try {
            step.run();
        } catch (IllegalStateException gone) {
            // There is nothing left for the step to do.
        }
    }

    private boolean hasFailed() {
        QueuePair target = queuePair;
        try {
            return target != null && target.hasFailed();
        } catch (IllegalStateException | RdmaException gone) {
            return false;
        }
    }

    private ConnectionNotice establish(ConnectionNotice response, ConnectionIdDriver driver) {
        QueuePair target = queuePair;
        if (target == null) {
            return response;
        }
        try {
            activate(target, driver, null);
            driver.establish();
            return new ConnectionNotice(ConnectionEvent.Type.ESTABLISHED, 0, "", response.parameters(), null);
        } catch (RuntimeException e) {
            unlessGone(() -> driver.reject(CONSUMER_REJECT, new byte[0]));
            end();
            return ConnectionNotice.of(ConnectionEvent.Type.CONNECT_ERROR, -EINVAL, String.valueOf(e.getMessage()));
        }
    }

    private ConnectionNotice attach(ConnectionNotice joined) {
        QueuePair target = queuePair;
        AddressVector vector = joined.vector();
        if (target == null || vector == null || groups.getOrDefault(vector.destination(), true)) {
            return joined;
        }
        try {
            target.memberships.attach(vector.destination(), vector.source());
            return joined;
        } catch (RuntimeException e) {
            return new ConnectionNotice(
                    ConnectionEvent.Type.MULTICAST_ERROR,
                    -EINVAL,
                    String.valueOf(e.getMessage()),
                    joined.parameters(),
                    vector);
        }
    }
}
