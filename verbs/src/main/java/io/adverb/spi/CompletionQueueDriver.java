package io.adverb.spi;

/** A completion queue. */
public interface CompletionQueueDriver extends AutoCloseable {
    int capacity();

    /**
     * Moves up to {@code limit} completions into the records, oldest first, and returns how many.
     *
     * @throws io.adverb.RdmaException with reason {@code OVERRUN}, once the queue has overrun and is empty
     */
    int poll(CompletionRecord[] records, int limit);

    /** Returns false only if {@link #poll} would now find nothing. Any thread may call this, even after the close. */
    default boolean isWorthPolling() {
        return true;
    }

    /** Lends the thread to the device, because a poll found nothing, and tells whether another poll may now find more. */
    default boolean progress() {
        return false;
    }

    /** Hears that a poll that does not wait has found nothing, so that its caller is likely to be spinning. */
    default void onEmptyPoll() {}

    /**
     * Gives up the core for a moment in place of a spin, if the driver has a way that is cheaper than a sleep, and tells
     * whether a poll may now find more. Nothing but the driver ends the nap early.
     */
    default boolean nap(long mostNanos) {
        return false;
    }

    /** Tells whether the queue's present traffic is of a kind that ends a {@link #nap}. */
    default boolean canNap() {
        return false;
    }

    /** Asks for one notification, at the next completion or at the next that is solicited or failed. */
    void arm(boolean solicitedOnly);

    void resize(int capacity);

    @Override
    void close();
}
