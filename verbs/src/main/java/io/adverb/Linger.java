package io.adverb;

import io.adverb.RdmaException.Reason;
import io.adverb.spi.ConnectionNotice;
import io.adverb.spi.QueuePairDriver;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The wait for a device's posted sends, before something goes that they need. Connections wait side by side. */
final class Linger extends Condition {
    /** What is about to go. */
    private enum Occasion {
        CONNECTION,
        REGION,
        PROCESS
    }

    /** The longest stall once the thread is interrupted, or while each side waits for a receive of the other's. */
    private static final long SHORT_STALL_NANOS = 1_000_000_000;

    /** Time for a NIC to send a lost packet again. */
    private static final long ANNOUNCEMENT_NANOS = 5_000_000_000L;

    /** Looks are a millisecond apart, so a longer gap is a pause of this process, which is not held against the peer. */
    private static final long LONGEST_GAP_NANOS = 100_000_000;

    /** Never fired: an unsignalled request ends without notice, so this wait naps and looks again. */
    private final Signal signal = new Signal();

    private final Device device;
    private final Occasion occasion;
    private final List<Sender> senders = new ArrayList<>();
    private final List<RdmaException> losses = new ArrayList<>();
    private boolean interrupted;
    private long lookedAtNanos;

    /** The time since this wait began, without the pauses. */
    private long watchedNanos;

    private Linger(Device device, Occasion occasion) {
        super(true);
        this.device = device;
        this.occasion = occasion;
        lookedAtNanos = device.driver.nanoTime();
    }

    /** Waits for all sends of closing connections, and returns the first loss that the program does not know of, or null. */
    static @Nullable RdmaException deliver(Device device, List<Connection> connections) {
        Linger linger = new Linger(device, Occasion.CONNECTION);
        for (Connection connection : connections) {
            connection.refuseSends();
            linger.add(connection, QueuePairDriver.ALL_SENDS, connection.id.peerTimeout());
        }
        linger.awaitAll();
        if (linger.losses.isEmpty()) {
            return null;
        }
        RdmaException first = linger.losses.removeFirst();
        linger.losses.forEach(first::addSuppressed);
        return first;
    }

    /** Waits for the requests that name a region. A connection that stalls is aborted, and its close reports the loss. */
    static void deliverFrom(Registration region) {
        Device device = region.domain().device;
        Linger linger = new Linger(device, Occasion.REGION);
        synchronized (device.control) {
            for (Connection connection : device.senders.find()) {
                long position = connection.driver.sendPositionAfter(region.localKey());
                if (position != QueuePairDriver.NO_SEND) {
                    linger.add(connection, position, connection.id.peerTimeout());
                }
            }
        }
        linger.awaitAll();
    }

    /** Begins a wait that changes no connection, since other shutdown hooks may be using them. */
    static Linger forExit(Device device) {
        return new Linger(device, Occasion.PROCESS);
    }

    /** Adds the wait for a connection's sends before a position, which ends if the peer takes nothing for so long. */
    void add(Connection connection, long position, Duration patience) {
        if (connection.isConnected() || !connection.lossKnown) {
            senders.add(new Sender(connection, position, patience));
        }
    }

    List<RdmaException> losses() {
        return losses;
    }

    @Override
    Signal signal() {
        return signal;
    }

    @Override
    boolean holds() {
        long nowNanos = device.driver.nanoTime();
        watchedNanos += Math.min(nowNanos - lookedAtNanos, LONGEST_GAP_NANOS);
        lookedAtNanos = nowNanos;
        senders.removeIf(Sender::isDone);
        return senders.isEmpty();
    }

    @Override
    boolean arm() {
        return false;
    }

    private void awaitAll() {
        while (!senders.isEmpty() && !holds()) {
            try {
                await(device, Long.MAX_VALUE);
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private final class Sender {
        private final Connection connection;
        private final long position;
        private final Duration patience;

        /** A program can see a failed send, and close, a moment before the connection ends for it. */
        private final boolean lossKnownBefore;

        private long undelivered = -1;
        private long progress;
        private long movedNanos;

        Sender(Connection connection, long position, Duration patience) {
            this.connection = connection;
            this.position = position;
            this.patience = patience;
            lossKnownBefore = connection.lossKnown;
        }

        boolean isDone() {
            try {
                return check();
            } catch (IllegalStateException closedByAnotherThread) {
                return true;
            } catch (RdmaException e) {
                return giveUp(e.reason(), String.valueOf(e.getMessage()));
            }
        }

        private boolean check() {
            // Asked first, since what succeeded before the end is counted by then.
            boolean ended = !connection.isConnected();
            long before = undelivered;
            undelivered = connection.undeliveredSends(position);
            if (undelivered == 0) {
                return ended || occasion != Occasion.CONNECTION || hasAnnounced(before);
            }
            if (ended) {
                RdmaException cause = connection.causeOfEnd();
                return cause == null
                        ? giveUp(Reason.ABORTED, "the peer closed first; have it read to the end before it closes")
                        : giveUp(cause.reason(), String.valueOf(cause.getMessage()));
            }
            long reached = connection.driver.sendProgress();
            if (undelivered != before || reached != progress) {
                progress = reached;
                movedNanos = watchedNanos;
            }
            return hasStalled(watchedNanos - movedNanos);
        }

        /** Nothing is lost if this fails, except that the peer takes the close for an abort. */
        private boolean hasAnnounced(long undeliveredBefore) {
            movedNanos = undeliveredBefore == 0 ? movedNanos : watchedNanos;
            return connection.driver.announceClose() || watchedNanos - movedNanos >= ANNOUNCEMENT_NANOS;
        }

        private boolean hasStalled(long stallNanos) {
            if (stallNanos >= TimeUnit.NANOSECONDS.convert(patience)) {
                return giveUp(
                        Reason.TIMED_OUT,
                        "the peer took nothing for " + patience.toMillis() + " ms; have it post receives, "
                                + (occasion == Occasion.PROCESS ? "close the connection" : "raise peerTimeout")
                                + ", or call disconnect first to drop them");
            }
            if (stallNanos >= SHORT_STALL_NANOS && interrupted) {
                return giveUp(Reason.ABORTED, "the closing thread was interrupted");
            }
            // A program that only closes a region may have another thread that is about to post that receive.
            if (stallNanos >= SHORT_STALL_NANOS
                    && occasion != Occasion.REGION
                    && connection.driver.isPeerWaitingForReceive()) {
                return giveUp(
                        Reason.ABORTED,
                        "each side waits for the other to post a receive; read to the end before closing, or call"
                                + " disconnect first to drop them");
            }
            return false;
        }

        private boolean giveUp(Reason reason, String why) {
            String requests =
                    undelivered + (undelivered == 1 ? " request" : " requests") + " that may not have arrived: " + why;
            switch (occasion) {
                case CONNECTION -> {
                    String message = connection + " was closed with " + requests;
                    connection.id.abort(ConnectionNotice.ABORTED, message);
                    connection.lossKnown = true;
                    if (!lossKnownBefore) {
                        losses.add(new RdmaException(reason, message));
                    }
                }
                case REGION -> connection.id.abort(ConnectionNotice.ABORTED, "a region was closed under " + requests);
                case PROCESS -> {
                    if (!connection.lossKnown) {
                        losses.add(new RdmaException(reason, connection + " is left with " + requests));
                    }
                }
            }
            return true;
        }
    }
}
