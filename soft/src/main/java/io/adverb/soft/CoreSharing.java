package io.adverb.soft;

import io.adverb.spi.YieldLengths;

/**
 * Has a poller that finds nothing offer its core now and then, since the peer may be waiting for that very core. On two
 * cores it is, for as long as a JIT compiler has the other. Not guarded: a lost update only moves a yield.
 */
final class CoreSharing {
    private static final int POLLS_BETWEEN_YIELDS = 512;

    /** A longer yield went to a thread that keeps the core, and not to a peer that soon gives it back. */
    private static final long LONGEST_PEER_NANOS = 200_000;

    private final YieldLengths yields = new YieldLengths();
    private int pollsPerYield = POLLS_BETWEEN_YIELDS;
    private int emptyPolls;

    void onWork() {
        emptyPolls = 0;
    }

    void onEmptyPoll() {
        if (++emptyPolls >= pollsPerYield) {
            offerCore();
        }
    }

    @SuppressWarnings("ThreadPriorityCheck")
    private void offerCore() {
        long beforeNanos = System.nanoTime();
        Thread.yield();
        long awayNanos = System.nanoTime() - beforeNanos;
        boolean shared = yields.ranAnother(awayNanos) && awayNanos < LONGEST_PEER_NANOS;
        // The scheduler may refuse a yield, so one alone proves nothing.
        pollsPerYield = shared ? 1 : Math.min(4 * pollsPerYield, POLLS_BETWEEN_YIELDS);
        emptyPolls = 0;
    }
}
