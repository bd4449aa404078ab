package io.adverb.soft.engine;

import io.adverb.linux.Platform;
import io.adverb.linux.Syscall;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * A re-entrant lock that a spinning poller cannot hog and that makes no garbage when contended, neither of which the JDK's
 * locks offer together. A waiter spins and yields for a while. Then it queues on a monitor, where the first keeps
 * pollers out, and in the end all newcomers. A virtual thread spins for longer, on its carrier.
 */
final class EngineLock {
    private static final int SPINS = 200;
    private static final int SPINS_BETWEEN_YIELDS = 40;

    /** About a time slice, which an owner that has lost its core may have to wait for. */
    private static final long LONGEST_LONE_WAIT_NANOS = 2_000_000;

    private static final long NAP_NANOS = 20_000;
    private static final int NAPS_THAT_STARVE = 50;
    private static final long LONGEST_CARRIER_WAIT_NANOS = 20_000_000;

    private final AtomicReference<@Nullable Thread> owner = new AtomicReference<>();
    private final Object queue = new Object();
    private final AtomicInteger wanted = new AtomicInteger();
    private volatile boolean queueStarves;
    private int depth;

    /** Takes the lock if it is free and nobody waits for it. */
    boolean tryLock() {
        if (wanted.get() == 0 && acquire()) {
            depth = 1;
            return true;
        }
        return false;
    }

    void lock() {
        if (tryLock()) {
            return;
        }
        Thread thread = Thread.currentThread();
        boolean owns = thread.equals(owner.getPlain()) || (thread.isVirtual() ? awaitOnCarrier() : awaitAlone());
        if (!owns) {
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

    /**
     * A virtual thread that gave up its carrier would queue behind thousands of others while it keeps them all out. So it
     * stays, and returns false only if the owner is held up for long, perhaps for want of that very carrier.
     */
    private boolean awaitOnCarrier() {
        wanted.incrementAndGet();
        long endNanos = System.nanoTime() + LONGEST_CARRIER_WAIT_NANOS;
        boolean acquired = acquire();
        for (long tries = 0; !acquired && System.nanoTime() - endNanos < 0; tries++) {
            if (tries >= SPINS && Platform.isSupported()) {
                Syscall.SCHED_YIELD.call();
            } else {
                Thread.onSpinWait();
            }
            acquired = acquire();
        }
        wanted.decrementAndGet();
        return acquired;
    }

    /**
     * Where threads outnumber cores, one that queues is soon off its core, and all the others would queue behind it. So a
     * thread first tries by itself, and keeps pollers out only while it is sure to be running.
     */
    private boolean awaitAlone() {
        long endNanos = System.nanoTime() + LONGEST_LONE_WAIT_NANOS;
        while (!queueStarves && System.nanoTime() - endNanos < 0) {
            if (spinAheadOfPollers()) {
                return true;
            }
            letOwnerRun();
        }
        return false;
    }

    private boolean spinAheadOfPollers() {
        wanted.incrementAndGet();
        boolean acquired = acquire();
        for (int tries = 0; !acquired && tries < SPINS_BETWEEN_YIELDS; tries++) {
            Thread.onSpinWait();
            acquired = acquire();
        }
        wanted.decrementAndGet();
        return acquired;
    }

    private void awaitTurn() {
        synchronized (queue) {
            wanted.incrementAndGet();
            for (long tries = 0; !acquire(); tries++) {
                if (tries < SPINS) {
                    Thread.onSpinWait();
                } else {
                    queueStarves = tries >= SPINS + NAPS_THAT_STARVE;
                    LockSupport.parkNanos(NAP_NANOS);
                }
            }
            queueStarves = false;
            wanted.decrementAndGet();
        }
    }

    // The owner may be waiting for this very core.
    @SuppressWarnings("ThreadPriorityCheck")
    private static void letOwnerRun() {
        Thread.yield();
    }
}
