package io.adverb.messaging;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * Holds the JVM's exit until an open messenger's messages and replies have left, as a kernel does for a socket. It closes
 * nothing, since other shutdown hooks may still use the messenger.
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

    private void await() {
        long endNanos = messenger.loop.nowNanos() + PATIENCE_NANOS;
        Set<Peer> awaited = new LinkedHashSet<>();
        for (List<Peer> behind = peersBehind(); !behind.isEmpty(); behind = peersBehind()) {
            awaited.addAll(behind);
            if (messenger.loop.nowNanos() > endNanos) {
                print("exiting with messages that have not reached " + behind);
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

    /** The logging system has shut down by now. */
    private static void print(String message) {
        System.err.println("Adverb: " + message);
    }

    private List<Peer> peersBehind() {
        synchronized (messenger.loop) {
            return messenger.peers.stream().filter(Peer::hasUndelivered).toList();
        }
    }

    private static void unlessExiting(Runnable change) {
        try {
            change.run();
        } catch (IllegalStateException exiting) {
            // The hooks are running already.
        }
    }
}
