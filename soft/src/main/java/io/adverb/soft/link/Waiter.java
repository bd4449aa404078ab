package io.adverb.soft.link;

import io.adverb.linux.Poll;

/** Where one thread waits for a link. It is used without the engine's lock, and allocates nothing. */
public interface Waiter {
    /**
     * Blocks until the link may have something to receive, {@link #wakeUp} is called or the link's clock reaches the
     * deadline; {@link Long#MAX_VALUE} means never. It may return early, and ignores interrupts.
     */
    void await(long deadlineNanos);

    /**
     * Like {@link #await(long)}, for a thread with descriptors of its own, which also end the wait. The poll is run
     * exactly once, even if the deadline has passed, and keeps its entries.
     */
    default void await(long deadlineNanos, Poll others) {
        throw new UnsupportedOperationException("this link cannot wait together with descriptors");
    }

    /** Ends the current wait, or else the next. Any thread may call this, even after the link has closed. */
    void wakeUp();
}
