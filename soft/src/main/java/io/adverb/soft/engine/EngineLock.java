package io.adverb.soft.engine;

import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * A re-entrant lock that a spinning poller cannot hog and that makes no garbage when contended, neither of which the JDK's
 * locks offer together. Waiters queue on a monitor; the first of them keeps newcomers out and spins.
 */
final class EngineLock {
    private static final int SPINS = 200;
    private static final int YIELDS = 20;
    private static final long NAP_NANOS = 20_000;

    private final AtomicReference<@Nullable Thread> owner = new AtomicReference<>();
    private final Object queue = new Object();
    private volatile boolean wanted;
    private int depth;

    /** Takes the lock if it is free and nobody waits for it. */
    boolean tryLock() {
        if (!wanted && acquire()) {
            depth = 1;
            return true;
        }
        return false;
    }

    void lock() {
        if (tryLock()) {
            return;
        }
        if (!Thread.currentThread().equals(owner.getPlain())) {
            awaitTurn();
        }
        depth++;
    }

    /** Tells the owner whether it holds the lock only once. */
    boolean isOutermost() {
        return depth == 1;
    }

    void unlock() {
        if (--depth == 0) {
            owner.setRelease(null);
        }
    }

    private boolean acquire() {
        return owner.getOpaque() == null && owner.compareAndSet(null, Thread.currentThread());
    }

    private void awaitTurn() {
        synchronized (queue) {
            wanted = true;
            for (long tries = 0; !acquire(); tries++) {
                if (tries < SPINS) {
                    Thread.onSpinWait();
                } else if (tries < SPINS + YIELDS) {
                    letOwnerRun();
                } else {
                    LockSupport.parkNanos(NAP_NANOS);
                }
            }
            wanted = false;
        }
    }

    // The owner may be waiting for this very core.
    @SuppressWarnings("ThreadPriorityCheck")
    private static void letOwnerRun() {
        Thread.yield();
    }
}
