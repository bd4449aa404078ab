package io.adverb.run;

/**
 * Says when the agent polls instead of sleeping. While it polls, a doorbell is only a store, and requests gather into
 * batches; asleep, it is woken for each and takes the core of the program that posted it.
 *
 * <p>It yields between looks, since the programs may need its core. One that spins without yielding keeps the core for a
 * whole time slice, whereas a thread that is woken takes it at once. So after a long yield the agent goes back to sleeping.
 */
final class SleepPolicy {
    private static final long POLL_AFTER_WORK_NANOS = 200_000;

    /** Less than any time slice. */
    private static final long LONG_YIELD_NANOS = 300_000;

    /** Long yields take no more than a fifth of the time. */
    private static final int REST_PER_LONG_YIELD = 4;

    private long pollUntilNanos = Long.MIN_VALUE;
    private long restUntilNanos = Long.MIN_VALUE;

    void onWork(long nowNanos) {
        pollUntilNanos = nowNanos + POLL_AFTER_WORK_NANOS;
    }

    void onYield(long startNanos, long endNanos) {
        if (endNanos - startNanos > LONG_YIELD_NANOS) {
            restUntilNanos = endNanos + REST_PER_LONG_YIELD * (endNanos - startNanos);
        }
    }

    boolean shouldPoll(long nowNanos) {
        return nowNanos < pollUntilNanos && nowNanos >= restUntilNanos;
    }
}
