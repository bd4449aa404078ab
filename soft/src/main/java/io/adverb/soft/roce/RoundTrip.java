package io.adverb.soft.roce;

/** What is known of the time that a peer takes to answer, and so of when a packet can be taken as lost. */
final class RoundTrip {
    /** Longer than a receiver may hold an acknowledgement. */
    private static final long LEAST_TIMEOUT_NANOS = 2_000_000;

    /** On a path that is known to lose packets, a needless probe costs far less than waiting for a needed one. */
    private static final long LEAST_LOSSY_TIMEOUT_NANOS = 30_000;

    private static final long LOSSY_FOR_NANOS = 200_000_000;
    private static final long FIRST_TIMEOUT_NANOS = 20_000_000;
    private static final long FIRST_SOONEST_ANSWER_NANOS = 1_000_000;
    private static final int TIMEOUTS_THAT_OUTDATE = 4;

    private long smoothedNanos;
    private long deviationNanos;

    /** About the least of late, for a packet that was sent only once; or 0. */
    private long leastNanos;

    private long measuredAtNanos;
    private long lossyUntilNanos;

    /** Returns a time within which nothing that arrives can be the answer to a packet. A NAK may outrun any ACK. */
    long soonestAnswerNanos() {
        return leastNanos == 0 ? FIRST_SOONEST_ANSWER_NANOS : leastNanos / 2;
    }

    /** Returns how long to wait for an answer before probing. */
    long probeTimeoutNanos(long nowNanos) {
        long floorNanos = isLossy(nowNanos) ? LEAST_LOSSY_TIMEOUT_NANOS : LEAST_TIMEOUT_NANOS;
        return smoothedNanos == 0 ? FIRST_TIMEOUT_NANOS : floorNanos + smoothedNanos + 4 * deviationNanos;
    }

    boolean isLossy(long nowNanos) {
        return nowNanos < lossyUntilNanos;
    }

    void onProvenLoss(long nowNanos) {
        lossyUntilNanos = nowNanos + LOSSY_FOR_NANOS;
    }

    /** Hears how long an answer took. After a resending it may have been for the first copy, which was only late. */
    void onMeasured(long nanos, boolean wasResent, long nowNanos) {
        if (!wasResent) {
            followLeast(Math.max(1, nanos));
        }
        measuredAtNanos = nowNanos;
        smoothIn(nanos);
    }

    /**
     * Hears of a wait that may have been a slow round trip. On a lossy path it was more likely a loss, and counting it would
     * lengthen the next timeout. So there it counts only if nothing has been measured for several times as long.
     */
    void onSuspected(long nanos, long nowNanos) {
        if (!isLossy(nowNanos) || nowNanos - measuredAtNanos > TIMEOUTS_THAT_OUTDATE * nanos) {
            smoothIn(nanos);
        }
    }

    /** One time may be far too short, since the clock is read before the socket, and a route may become slower. */
    private void followLeast(long nanos) {
        if (leastNanos == 0) {
            leastNanos = nanos;
        } else if (nanos < leastNanos) {
            leastNanos = Math.max(nanos, leastNanos / 2);
        } else {
            leastNanos += (nanos - leastNanos) / 8;
        }
    }

    /** Uses TCP's weights (Linux's tcp_rtt_estimator). */
    private void smoothIn(long nanos) {
        if (smoothedNanos == 0) {
            smoothedNanos = Math.max(1, nanos);
            deviationNanos = nanos / 2;
        } else {
            deviationNanos += (Math.abs(nanos - smoothedNanos) - deviationNanos) / 4;
            smoothedNanos += (nanos - smoothedNanos) / 8;
        }
    }
}
