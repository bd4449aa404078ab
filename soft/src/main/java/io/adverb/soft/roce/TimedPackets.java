package io.adverb.soft.roce;

/** The packets of one requester whose round trips are being measured: a few, spread over its flight. */
final class TimedPackets {
    private static final int CAPACITY = 8;

    private final long[] psns = new long[CAPACITY];
    private final long[] sentNanos = new long[CAPACITY];
    private int first;
    private int count;

    /** Packets before this one had been sent before, when they were timed. */
    private long resentBeforePsn;

    private boolean firstCopiesAreLost;

    /** Hears of a packet that the peer must answer, and times it unless another was timed a moment ago. */
    void onSent(long psn, CongestionWindow window, long nowNanos) {
        if (count == 0
                || (count < CAPACITY
                        && nowNanos - sentNanos[(first + count - 1) % CAPACITY] >= window.standingNanos() / CAPACITY)) {
            int index = (first + count++) % CAPACITY;
            psns[index] = psn;
            sentNanos[index] = nowNanos;
        }
    }

    /** Reports the round trip of the last timed packet before a PSN, and tells whether there was one. */
    boolean onAnsweredBefore(long psn, CongestionWindow window) {
        int answered = -1;
        for (; count > 0 && psns[first] < psn; count--) {
            answered = first;
            first = (first + 1) % CAPACITY;
        }
        if (answered >= 0) {
            boolean wasResent = psns[answered] < resentBeforePsn;
            // Karn's rule: an answer that may be to an earlier copy shows no round trip.
            if (!wasResent || firstCopiesAreLost) {
                window.onRoundTrip(sentNanos[answered], wasResent);
                return true;
            }
        }
        return false;
    }

    /** Forgets all, because the packets before a PSN may be sent again. */
    void restart(long highestPsn) {
        count = 0;
        resentBeforePsn = highestPsn;
        firstCopiesAreLost = false;
    }

    /** Hears that the peer lacks the packets that will be sent again. Under heavy loss no others give a round trip. */
    void onProvenLoss() {
        firstCopiesAreLost = true;
    }
}
