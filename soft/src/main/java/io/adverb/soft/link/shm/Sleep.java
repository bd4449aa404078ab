package io.adverb.soft.link.shm;

import io.adverb.linux.Poll;
import io.adverb.soft.link.Waiter;
import java.lang.invoke.VarHandle;
import java.util.ArrayList;
import java.util.List;

/**
 * Tells writers when a thread of this device sleeps, so that they ring only then. Sleepers do not hold the engine's lock,
 * so this monitor is what keeps a ring mapped while they look at it.
 */
final class Sleep {
    private final List<RingReader> rings = new ArrayList<>();
    private final List<Waiter> asleep = new ArrayList<>();
    private int sleepNumber;

    /** Set when a wait ends, perhaps because a socket is readable. */
    volatile boolean hasWoken;

    /** Adds a ring, which the sleepers do not know of yet: wake them afterwards. */
    synchronized void watch(RingReader ring) {
        rings.add(ring);
    }

    synchronized void forget(RingReader ring) {
        rings.remove(ring);
    }

    synchronized void wakeAll() {
        for (int index = 0; index < asleep.size(); index++) {
            asleep.get(index).wakeUp();
        }
    }

    /** Returns a waiter that also wakes for the rings. */
    Waiter around(Waiter sockets) {
        return new Waiter() {
            @Override
            public void await(long deadlineNanos) {
                try {
                    if (enter(sockets)) {
                        sockets.await(deadlineNanos);
                    }
                } finally {
                    leave(sockets);
                }
            }

            @Override
            public void await(long deadlineNanos, Poll others) {
                try {
                    sockets.await(enter(sockets) ? deadlineNanos : 0, others);
                } finally {
                    leave(sockets);
                }
            }

            @Override
            public void wakeUp() {
                sockets.wakeUp();
            }
        };
    }

    /** Announces the sleep and then looks at the rings, so that a writer either is seen or sees. Returns whether to sleep. */
    private synchronized boolean enter(Waiter waiter) {
        asleep.add(waiter);
        if (anyHasBurst()) {
            return false;
        }
        sleepNumber = sleepNumber == Integer.MAX_VALUE ? 1 : sleepNumber + 1;
        announce(sleepNumber);
        VarHandle.fullFence();
        return !anyHasBurst();
    }

    private synchronized void leave(Waiter waiter) {
        asleep.remove(waiter);
        if (asleep.isEmpty()) {
            announce(0);
        }
        hasWoken = true;
    }

    private boolean anyHasBurst() {
        for (int index = 0; index < rings.size(); index++) {
            if (rings.get(index).hasBurst()) {
                return true;
            }
        }
        return false;
    }

    private void announce(int number) {
        for (int index = 0; index < rings.size(); index++) {
            rings.get(index).setSleepNumber(number);
        }
    }
}
