package io.adverb.messaging;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Holds the JVM's exit until an open messenger's messages and replies have left, as a kernel does for a socket. It closes
 * nothing, since other shutdown hooks may still use the messenger, and waits for nothing that is sent after it began.
 */
final class ExitDelivery {
    private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(30);
    private static final long LOOK_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    private final Messenger messenger;
    private final Thread hook = Thread.ofPlatform()
            .name("adverb-messenger-exit")
            .inheritInheritableThreadLocals(false)
            .unstarted(this::await);

    ExitDelivery(Messenger messenger) {
        this.messenger = messenger;
    }

    void install() {
        unlessExiting(() -> Runtime.getRuntime().addShutdownHook(hook));
    }

    void remove() {
        unlessExiting(() -> Runtime.getRuntime().removeShutdownHook(hook));
    }

    void await() {
        long endNanos = messenger.loop.nowNanos() + PATIENCE_NANOS;
        List<Backlog> backlogs = new ArrayList<>();
        Set<Peer> awaited;
        synchronized (messenger.loop) {
            awaited = new LinkedHashSet<>(messenger.peers);
            awaited.forEach(peer -> backlogs.add(new Backlog(peer)));
        }
        while (!areDelivered(backlogs)) {
            if (messenger.loop.nowNanos() > endNanos) {
                print("exiting with messages that have not reached "
                        + backlogs.stream().map(backlog -> backlog.peer).toList());
                break;
            }
            LockSupport.parkNanos(LOOK_NANOS);
        }
        synchronized (messenger.loop) {
            // These include the ones that ended before the first look, with a loss that no close will report.
            awaited.addAll(messenger.peers);
            for (Peer peer : awaited) {
                MessagingException loss = peer.untoldLoss();
                if (loss != null) {
                    print(String.valueOf(loss.getMessage()));
                }
            }
        }
    }

    private boolean areDelivered(List<Backlog> backlogs) {
        synchronized (messenger.loop) {
            backlogs.removeIf(Backlog::isDelivered);
            return backlogs.isEmpty();
        }
    }

    /** The logging system has shut down by now. */
    private static void print(String message) {
        System.err.println("Adverb: " + message);
    }

    private static void unlessExiting(Runnable change) {
        try {
            change.run();
        } catch (IllegalStateException exiting) {
            // The hooks are running already.
        }
    }

    /** What one peer was owed at the start. First it leaves the lanes, and then the stream and the parts reach a mark. */
    private static final class Backlog {
        final Peer peer;

        private final List<Outgoing> queued;
        private @Nullable PeerConnection marked;
        private long streamMark;
        private long partsMark;

        Backlog(Peer peer) {
            this.peer = peer;
            queued = new ArrayList<>(peer.messages.snapshot());
            if (peer.connection != null) {
                queued.addAll(peer.connection.sender.replies.snapshot());
            }
        }

        boolean isDelivered() {
            queued.removeIf(Outgoing::isFinished);
            PeerConnection connection = peer.connection;
            if (connection == null || !connection.isReady()) {
                return queued.isEmpty();
            }
            if (!queued.isEmpty()) {
                return false;
            }
            if (!connection.equals(marked)) {
                marked = connection;
                streamMark = connection.stream.mark();
                partsMark = connection.sender.mark();
            }
            return connection.stream.hasDelivered(streamMark) && connection.sender.hasDelivered(partsMark);
        }
    }
}
