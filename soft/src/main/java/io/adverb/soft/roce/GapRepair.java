package io.adverb.soft.roce;

/**
 * Decides how much a requester sends again for a gap. RoCE names only the first missing packet, and does not say whether the
 * responder keeps those after it, as ours does in its {@link ReorderQueue}. So a short run is sent again, and an answer that
 * stops short of the flight's end shows the next gap, as in TCP's NewReno (RFC 6582).
 *
 * <p>Each gap takes a round trip, so where gaps are long or many the runs grow, up to the whole flight. With a responder that
 * keeps nothing they stay so, which is RoCE's usual go-back-N.
 */
final class GapRepair {
    /** In place of a run's end: all that is outstanding is sent again. */
    static final long WHOLE_FLIGHT = Long.MAX_VALUE;

    private static final int GROWTH_FACTOR = 4;

    /** Runs grow while the flight, at their rate of progress, would take more round trips than this. */
    private static final int MOST_ROUND_TRIPS = 16;

    /** So few packets share one system call, and cost less than the round trip that a second gap would. */
    private static final int SHORT_FLIGHT_PACKETS = 4;

    /** A {@link ReorderQueue} has room for a flight of so many of the largest packets, and for the next. */
    static final int LONG_FLIGHT_PACKETS = 768;

    /** Whole flights teach nothing about the peer, so the usual run shrinks by this part with each, until one is tried again. */
    private static final int FORGETTING_DIVISOR = 8;

    private long runEndPsn = WHOLE_FLIGHT;
    private long runPackets;

    /** The first packet that had not been sent when the run was planned. */
    private long flightEndPsn;

    /** Gaps before this packet are in a flight that has already had one. */
    private long recoveryEndPsn;

    /** How long this peer's gaps seem to be. */
    private long usualPackets = 1;

    /** Tells whether the run has arrived, and yet packets that were sent before it are missing. */
    boolean showsGap(long ackedPsn) {
        return ackedPsn >= runEndPsn && ackedPsn < flightEndPsn;
    }

    /** Tells whether a gap is a further one in the same flight, and so the same congestion. */
    boolean isFurtherGap(long ackedPsn) {
        return ackedPsn >= runEndPsn && ackedPsn < recoveryEndPsn;
    }

    /** Tells whether a gap lies in the run that was sent again. */
    boolean isRunLost(long ackedPsn) {
        return runEndPsn != WHOLE_FLIGHT && ackedPsn < runEndPsn;
    }

    /** Returns the end of the flight that had the first gap. By the time of its NAK, it has nearly left the network. */
    long recoveryEndPsn() {
        return recoveryEndPsn;
    }

    /** Hears that the packets before a PSN have arrived. */
    void onProgress(long ackedPsn) {
        if (ackedPsn >= runEndPsn && ackedPsn >= flightEndPsn) {
            learn(ackedPsn);
            cancel();
        }
    }

    /** Returns where to stop sending again, or {@link #WHOLE_FLIGHT}. */
    long plan(long ackedPsn, long highestPsn) {
        long flightPackets = highestPsn - ackedPsn;
        boolean isFurther = isFurtherGap(ackedPsn);
        long packets = 1;
        if (ackedPsn >= runEndPsn) {
            learn(ackedPsn);
            boolean isSlow = (ackedPsn - runEndPsn) * MOST_ROUND_TRIPS < flightPackets;
            packets = isFurther && isSlow ? runPackets * GROWTH_FACTOR : 1;
        }
        if (!isFurther) {
            recoveryEndPsn = highestPsn;
        }
        flightEndPsn = highestPsn;
        runPackets = Math.max(usualPackets, packets);
        if (flightPackets <= SHORT_FLIGHT_PACKETS
                || flightPackets > LONG_FLIGHT_PACKETS
                || runPackets >= flightPackets) {
            usualPackets = Math.max(1, usualPackets - Math.ceilDiv(usualPackets, FORGETTING_DIVISOR));
            cancel();
        } else {
            runEndPsn = ackedPsn + runPackets;
        }
        return runEndPsn;
    }

    void cancel() {
        runEndPsn = WHOLE_FLIGHT;
    }

    /** An answer that goes beyond the run shows that the run filled the gap, and that the peer keeps packets. */
    private void learn(long ackedPsn) {
        usualPackets = ackedPsn > runEndPsn ? Math.max(1, usualPackets / 2) : runPackets * GROWTH_FACTOR;
    }
}
