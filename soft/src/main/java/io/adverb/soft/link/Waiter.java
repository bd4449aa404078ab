package io.adverb.soft.link;

/** Where one thread waits for a link. It is used without the engine's lock, and allocates nothing. */
public interface Waiter {
    /**
     * Blocks until the link may have something to receive, {@link #wakeUp} is called or the link's clock reaches the
     * deadline; {@link Long#MAX_VALUE} means never. It may return early, and ignores interrupts.
     */
    void await(long deadlineNanos);

    /** Ends the current wait, or else the next. Any thread may call this, even after the link has closed. */
    void wakeUp();
}
