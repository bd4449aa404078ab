package io.adverb.soft.engine;

/**
 * Decides when a post may wait for the next, to share its system call, which is most of a short message's
 * cost. Only a long stream of posts waits, and only until a poll finds nothing, so a request and its reply never do.
 */
final class Cork {
    /** A post after a longer pause goes at once, unless a burst is ahead of it. */
    static final long LONGEST_PAUSE_NANOS = 20_000;

    /** The count of a stream's requests survives a poll, and is halved for each pause of this length between posts. */
    static final long HALF_LIFE_NANOS = 50_000;

    static final long LONGEST_HOLD_NANOS = 30_000;

    /** What fits one burst. A stream has to be this long before any of it is held. */
    static final int BURST_REQUESTS = 64;

    /** Beyond this the system call is a small part of the cost, so holding gains little. */
    static final int MOST_HELD_BYTES = 16 << 10;

    private long lastPostNanos;
    private long streamedRequests;
    private boolean hasPostedSinceTurn;
    private long heldRequests;
    private long heldBytes;
    private long heldSinceNanos;

    /**
     * Hears of a post of so many requests and bytes, and tells whether it should wait.
     *
     * @param unfinished how many requests its queue pair has that have not completed
     */
    boolean holds(long requests, long bytes, long unfinished, long nowNanos) {
        long pauseNanos = nowNanos - lastPostNanos;
        streamedRequests >>= Math.min(pauseNanos / HALF_LIFE_NANOS, Long.SIZE - 1);
        // Behind a whole burst, a request that left alone would complete alone, and so make room for another lone one.
        boolean isInStream = streamedRequests >= BURST_REQUESTS
                && (unfinished > BURST_REQUESTS || (hasPostedSinceTurn && pauseNanos <= LONGEST_PAUSE_NANOS));
        streamedRequests = Math.min(streamedRequests + requests, 8 * BURST_REQUESTS);
        lastPostNanos = nowNanos;
        hasPostedSinceTurn = true;
        if (heldRequests == 0) {
            heldSinceNanos = nowNanos;
        }
        heldRequests += requests;
        heldBytes += bytes;
        return isInStream
                && heldRequests < BURST_REQUESTS
                && heldBytes < MOST_HELD_BYTES
                && nowNanos - heldSinceNanos < LONGEST_HOLD_NANOS;
    }

    void onFlush() {
        heldRequests = 0;
        heldBytes = 0;
    }

    void onTurn() {
        hasPostedSinceTurn = false;
    }
}
