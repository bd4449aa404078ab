package io.adverb.spi;

/**
 * Tells from a yield's length whether another thread ran. One that ran nobody takes from 0.1 to over 1 µs, depending on the
 * machine, so the measure is the quickest so far.
 */
public final class YieldLengths {
    /** Two switches of thread, and the other's own yield, take at least this much more. */
    private static final long SWITCHES_NANOS = 700;

    private long quickestNanos = Integer.MAX_VALUE;

    public boolean ranAnother(long awayNanos) {
        quickestNanos = Math.min(quickestNanos, awayNanos);
        return awayNanos > 2 * quickestNanos + SWITCHES_NANOS;
    }
}
