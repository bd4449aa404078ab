package io.adverb.cli.perf;

/** Says when a silence has been long enough to ask the far end, with a {@link Tag probe}, what has become of things. */
final class ProbeTimer {
    static final long FIRST_DELAY_NANOS = 1_000_000;

    /** Probes use up receives, so a far end that is only paused must not get many. */
    private static final long LONGEST_DELAY_NANOS = 500_000_000;

    private long lastProgress = -1;
    private long delayNanos;
    private long dueNanos;

    /** Tells whether to probe now, given any count that grows with progress. */
    boolean isDue(long progress, long nowNanos) {
        boolean isSilent = progress == lastProgress;
        if (isSilent && nowNanos - dueNanos < 0) {
            return false;
        }
        lastProgress = progress;
        delayNanos = isSilent ? Math.min(2 * delayNanos, LONGEST_DELAY_NANOS) : FIRST_DELAY_NANOS;
        dueNanos = nowNanos + delayNanos;
        return isSilent;
    }
}
