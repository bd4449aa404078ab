package io.adverb.soft.engine;

import java.util.concurrent.atomic.AtomicLong;

/** Counts the parked threads for whose sake another thread must watch the link. */
final class Followers {
    /** The count in the low half, and in the high half how often all were dismissed. */
    private final AtomicLong state = new AtomicLong();

    /** Returns the ticket to leave with, which is never 0. */
    long join() {
        return state.incrementAndGet();
    }

    void leave(long ticket) {
        long seen = state.get();
        while (seen >>> Integer.SIZE == ticket >>> Integer.SIZE && !state.compareAndSet(seen, seen - 1)) {
            seen = state.get();
        }
    }

    boolean isEmpty() {
        return (int) state.get() == 0;
    }

    /** Stops counting those that wait now. Only one thread at a time may join or dismiss. */
    void dismissAll() {
        state.set(((state.get() >>> Integer.SIZE) + 1) << Integer.SIZE);
    }
}
