package io.adverb.soft.roce;

/**
 * Sets the congestion window for one path, by YeAH (Baiocchi and others, PFLDnet 2007; Linux's net/ipv4/tcp_yeah.c). The
 * window grows quickly while the path has no queue. When the round trip shows one, the sender takes its share out. If the
 * queue stays, a loss-based flow is filling it, and the sender competes as Reno does.
 *
 * <p>RoCE sends a whole flight again after one loss, so it must stay further from overflow than TCP. So here the queue is
 * limited in time and not in packets, the sender's share is taken out at once, and the test for a competitor is repeated
 * after losses. Both ends are processes, so delay that a pause explains does not count as a queue.
 */
final class YeahController {
    enum Mode {
        SLOW_START,
        /** There is no standing queue. */
        FAST,
        /** Taking our share out of a queue, which also shows whether another flow keeps it full. */
        DECONGESTING,
        COMPETING
    }

    /** One message of 64 KiB at the path MTU of Ethernet, with its overhead. */
    private static final long FIRST_WINDOW_BYTES = 80 << 10;

    /** A loss in the first flight leaves about TCP's initial window. */
    private static final int FIRST_LOSS_DIVISOR = 8;

    private static final long MOST_WINDOW_BYTES = 64 << 20;

    /** The queueing delay that is allowed, unless an eighth of the base round trip (YeAH's phi) is longer. */
    private static final long TARGET_DELAY_NANOS = 2_000_000;

    /** Hosts cause this much delay themselves, by working in bursts, so it is no sign of a queue. */
    private static final long HOST_DELAY_NANOS = 500_000;

    private static final long SHALLOW_QUEUE_MEMORY_NANOS = 10_000_000_000L;
    private static final long MARK_MEMORY_NANOS = 100_000_000;

    /** The base round trip is the least of this period and the one before, so that it follows a change of route. */
    private static final long BASE_PERIOD_NANOS = 30_000_000_000L;

    /** YeAH's rho. */
    private static final int ROUNDS_THAT_SHOW_A_COMPETITOR = 4;

    /** A test for a competitor gives up our share for some rounds, so a loss leads to one only after so many more. */
    private static final int ROUNDS_BETWEEN_TESTS = 12;

    // Each test that finds a competitor puts the next one off, or a third of the time beside Cubic would go on tests.
    private static final int BACK_OFF_STEP_ROUNDS = 8;
    private static final int MOST_BACK_OFF_ROUNDS = 32;

    /** Scalable TCP's growth: a hundredth in each round trip. */
    private static final int SCALABLE_DIVISOR = 100;

    // A long path that stays empty, with no recent loss, has room to spare: slow start ended early, or another flow has
    // left.
    private static final int ROUNDS_THAT_SHOW_ROOM = 6;
    private static final int ROUNDS_THAT_A_LOSS_IS_RECENT = 50;
    private static final int ROOMY_PATH_DIVISOR = 5;

    // On a path shorter than HOST_DELAY_NANOS, the window must cover the hosts' bursts and so regrows faster.
    private static final int SHORT_PATH_DIVISOR = 8;
    private static final long MOST_SHORT_PATH_GROWTH_BYTES = 16 << 10;

    /** Cubic's beta. */
    private static final double KEPT_WHILE_COMPETING = 0.7;

    /** Reno adds a segment in each round trip, and on Ethernet a segment holds about so many of RoCE's packets. */
    private static final double PACKETS_GROWN_WHILE_COMPETING = 1.5;

    private static final double DELAY_LEFT_BY_ANOTHERS_TEST = 0.87;

    /** Less than a competitor leaves when it shrinks its window for a loss. */
    private static final double DELAY_LEFT_BY_A_DEPARTURE = 0.5;

    /** A test goes on while each round leaves less than this of the delay, since other flows are joining in. */
    private static final double DELAY_LEFT_WHILE_DRAINING = 0.97;

    /** On a long path, a test has emptied the queue if a fifth of the target is left. */
    private static final int DRAINED_DIVISOR = 5;

    /** With two packets in flight, the second reports the loss of the first. */
    private static final double LEAST_PACKETS = 2;

    // Many senders may share a buffer that holds less than two packets of each. So marks take a window below one
    // packet,
    // where the pace leaves round trips idle, and it regrows by less than a packet in each.
    private static final double LEAST_MARKED_PACKETS = 0.5;
    private static final double PACKETS_GROWN_WHILE_MARKED = 0.25;

    private static final long UNKNOWN = Long.MAX_VALUE;

    private Mode mode = Mode.SLOW_START;
    private double windowBytes = FIRST_WINDOW_BYTES;
    private int packetBytes;

    /** The window to return to if a queue turns out to be a competitor's, or 0: YeAH's reno_count. It grows as Reno's would. */
    private double renoWindowBytes;

    /** Whether the queue was last tested after a loss, at which a competitor may have made room too. */
    private boolean testFollowsLoss;

    /** Consecutive rounds with next to no queue. It is negative while a loss is recent. */
    private int emptyRounds;

    private long roundsSinceTest;

    /** How many more rounds a test must wait, because the last ones found a competitor. */
    private int testBackOffRounds;

    private long peakDelayNanos;

    private long baseNanos = UNKNOWN;
    private long periodLeastNanos = UNKNOWN;
    private long periodEndNanos;
    private long latestNanos;
    private long roundLeastNanos = UNKNOWN;
    private long lastRoundLeastNanos = UNKNOWN;

    /** The least round trip of the last two rounds, which one pause of either host does not raise. */
    private long standingNanos;

    /** When the current wait for an answer began. It is unknown while nothing is in flight. */
    private long lastAnswerNanos = UNKNOWN;

    // The longest wait between answers in this round and in the last.
    private long roundGapNanos;
    private long lastRoundGapNanos;

    private long roundStartNanos;
    private boolean roundFilledWindow;
    private boolean hasBeenCut;
    private long nextCutNanos;
    private long slowGrowthUntilNanos;

    // A queue that overflowed before it reached the usual target has a lower one for a while.
    private long shallowTargetNanos;
    private long shallowUntilNanos;

    Mode mode() {
        return mode;
    }

    long windowBytes() {
        return (long) windowBytes;
    }

    /** Returns the least round trip of late, or {@link Long#MAX_VALUE} before the first. */
    long baseNanos() {
        return baseNanos;
    }

    /** Returns the round trip with any standing queue, or 0 before the first. */
    long standingNanos() {
        return standingNanos;
    }

    /** Returns the delay in the last round trip, or 0 if the hosts alone may explain it. */
    long latestDelayNanos() {
        return beyondHostsNanos(latestNanos);
    }

    /** Returns the pace that spreads a window over a round trip, with Linux's headroom (tcp_update_pacing_rate). */
    double nanosPerByte() {
        return (double) standingNanos / (windowBytes * (mode == Mode.SLOW_START ? 2 : 1.2));
    }

    /** Hears what a full packet of some connection on this path costs. The largest is the unit of slow growth. */
    void onPacketSize(int costBytes) {
        packetBytes = Math.max(packetBytes, costBytes);
    }

    void onSent(long nowNanos) {
        lastAnswerNanos = Math.min(lastAnswerNanos, nowNanos);
    }

    /** Hears of bytes that have arrived, out of so many in flight. Returns false if the window is too little used to grow. */
    boolean onDelivered(long bytes, long flightBytes, long nowNanos) {
        roundGapNanos = Math.max(roundGapNanos, nowNanos - lastAnswerNanos);
        lastAnswerNanos = bytes == flightBytes ? UNKNOWN : nowNanos;
        if ((double) flightBytes * 2 < windowBytes) {
            return false;
        }
        roundFilledWindow = true;
        double growth = growthPerRoundBytes(nowNanos) * (double) bytes / windowBytes;
        windowBytes = Math.min(MOST_WINDOW_BYTES, windowBytes + growth);
        return true;
    }

    /** Hears a round trip. That of a resent packet may be too short, if the first copy was only overtaken. */
    void onRoundTrip(long sentNanos, long nowNanos, boolean wasResent) {
        long nanos = Math.max(1, nowNanos - sentNanos);
        if (!wasResent) {
            followBase(nanos, nowNanos);
        } else if (baseNanos == UNKNOWN) {
            return;
        }
        latestNanos = Math.max(nanos, baseNanos);
        roundLeastNanos = Math.min(roundLeastNanos, latestNanos);
        if (sentNanos >= roundStartNanos) {
            endRound(nowNanos);
        }
    }

    void onLoss(long nowNanos) {
        // The wait for what is sent again is no pause.
        lastAnswerNanos = UNKNOWN;
        if (baseNanos == UNKNOWN) {
            // With no round trip there is no pace, so the same burst would be lost again. Slow start goes on, because a
            // timeout this early may only mean a long path.
            shrinkTo(windowBytes / FIRST_LOSS_DIVISOR, LEAST_PACKETS);
            return;
        }
        if (!mayCut(nowNanos)) {
            return;
        }
        long delayNanos = beyondHostsNanos(standingNanos);
        if (delayNanos > 0) {
            shallowTargetNanos = Math.max(delayNanos / 2, baseNanos / 32);
        }
        // A loss with no queue shows that a lower target prevents nothing.
        shallowUntilNanos = delayNanos > 0 ? nowNanos + SHALLOW_QUEUE_MEMORY_NANOS : 0;
        // Slow start ends in a queue that has overflowed, whatever else has delayed it.
        cut(mode == Mode.SLOW_START ? standingNanos - baseNanos : delayNanos, LEAST_PACKETS);
    }

    /** Hears of a congestion mark. Unlike a loss it cannot be random, so any delay counts as a queue, and regrowth is slow. */
    void onMark(long nowNanos) {
        slowGrowthUntilNanos = nowNanos + MARK_MEMORY_NANOS;
        if (mayCut(nowNanos)) {
            cut(Math.max(0, standingNanos - baseNanos), LEAST_MARKED_PACKETS);
        }
    }

    private double growthPerRoundBytes(long nowNanos) {
        if (mode == Mode.COMPETING) {
            return packetBytes * PACKETS_GROWN_WHILE_COMPETING;
        }
        if (mode == Mode.DECONGESTING || queuedNanos(latestNanos) > targetNanos(nowNanos)) {
            return 0;
        }
        if (mode == Mode.SLOW_START) {
            return windowBytes;
        }
        if (nowNanos < slowGrowthUntilNanos) {
            return nowNanos < nextCutNanos ? 0 : packetBytes * PACKETS_GROWN_WHILE_MARKED;
        }
        double growthBytes = baseNanos + queuedNanos(standingNanos) < HOST_DELAY_NANOS
                ? Math.min(MOST_SHORT_PATH_GROWTH_BYTES, windowBytes / SHORT_PATH_DIVISOR)
                : windowBytes / (emptyRounds >= ROUNDS_THAT_SHOW_ROOM ? ROOMY_PATH_DIVISOR : SCALABLE_DIVISOR);
        return Math.max(packetBytes, growthBytes);
    }

    /**
     * Returns the delay in a round trip, less any pause. A queue passes a window's answers on one by one, whereas
     * a host that waits for a processor gives none for most of the round trip.
     */
    private long queuedNanos(long roundTripNanos) {
        long gapNanos = Math.max(roundGapNanos, lastRoundGapNanos);
        long pauseNanos = 3 * gapNanos > 2 * roundTripNanos ? gapNanos : 0;
        return Math.max(roundTripNanos - pauseNanos, baseNanos) - baseNanos;
    }

    private long beyondHostsNanos(long roundTripNanos) {
        long queuedNanos = queuedNanos(roundTripNanos);
        return queuedNanos > HOST_DELAY_NANOS ? queuedNanos : 0;
    }

    private long targetNanos(long nowNanos) {
        long usualNanos = Math.max(TARGET_DELAY_NANOS, baseNanos / 8);
        return nowNanos < shallowUntilNanos ? Math.min(usualNanos, shallowTargetNanos) : usualNanos;
    }

    /**
     * Returns the delay below which a test has emptied the queue. On a short path a test gives up nearly all, so a competitor
     * shows by a long queue. On a long one, or if the base round trip was measured behind its queue, only by what is left of it.
     */
    private long drainedNanos(long nowNanos) {
        return baseNanos > 2 * TARGET_DELAY_NANOS ? targetNanos(nowNanos) / DRAINED_DIVISOR : targetNanos(nowNanos);
    }

    private void followBase(long nanos, long nowNanos) {
        if (nowNanos >= periodEndNanos) {
            baseNanos = periodLeastNanos;
            periodLeastNanos = UNKNOWN;
            periodEndNanos = nowNanos + BASE_PERIOD_NANOS;
        }
        periodLeastNanos = Math.min(periodLeastNanos, nanos);
        baseNanos = Math.min(baseNanos, nanos);
    }

    /** A round ends when a packet that was sent in it is answered. */
    private void endRound(long nowNanos) {
        long lastDelayNanos = standingNanos - baseNanos;
        standingNanos = Math.min(roundLeastNanos, lastRoundLeastNanos);
        long delayNanos = standingNanos - baseNanos;
        boolean isEmpty = delayNanos < targetNanos(nowNanos) / 2 && baseNanos > targetNanos(nowNanos);
        emptyRounds = isEmpty || emptyRounds < 0 ? Math.min(emptyRounds + 1, ROUNDS_THAT_SHOW_ROOM) : 0;
        if (renoWindowBytes > 0 && roundFilledWindow) {
            renoWindowBytes += packetBytes * PACKETS_GROWN_WHILE_COMPETING;
        }
        if (mode == Mode.SLOW_START || mode == Mode.FAST) {
            if (roundFilledWindow && queuedNanos(standingNanos) > targetNanos(nowNanos)) {
                testFollowsLoss = false;
                decongest(Math.max(renoWindowBytes, windowBytes));
            }
        } else if (delayNanos <= drainedNanos(nowNanos)) {
            renoWindowBytes = testFollowsLoss ? renoWindowBytes : 0;
            mode = Mode.FAST;
            testBackOffRounds = 0;
        } else {
            onQueueStays(delayNanos, lastDelayNanos);
        }
        lastRoundLeastNanos = roundLeastNanos;
        roundLeastNanos = UNKNOWN;
        lastRoundGapNanos = roundGapNanos;
        roundGapNanos = 0;
        roundStartNanos = nowNanos;
        roundFilledWindow = false;
    }

    private void onQueueStays(long delayNanos, long lastDelayNanos) {
        roundsSinceTest++;
        if (mode == Mode.COMPETING) {
            peakDelayNanos = Math.max(peakDelayNanos, delayNanos);
            double leftShare =
                    roundsSinceTest < testBackOffRounds ? DELAY_LEFT_BY_A_DEPARTURE : DELAY_LEFT_BY_ANOTHERS_TEST;
            if ((double) delayNanos < (double) peakDelayNanos * leftShare) {
                // It may be a flow like this one that has made room, and its test succeeds only if we join in.
                decongest(windowBytes);
            }
        } else if (roundsSinceTest >= ROUNDS_THAT_SHOW_A_COMPETITOR
                && (double) delayNanos >= (double) lastDelayNanos * DELAY_LEFT_WHILE_DRAINING) {
            mode = Mode.COMPETING;
            testBackOffRounds = Math.min(testBackOffRounds + BACK_OFF_STEP_ROUNDS, MOST_BACK_OFF_ROUNDS);
            windowBytes = Math.clamp(renoWindowBytes, windowBytes, MOST_WINDOW_BYTES);
            renoWindowBytes = 0;
            peakDelayNanos = 0;
        }
    }

    /** Takes our share out of the queue, and notes the window to return to if the queue stays. */
    private void decongest(double returnToBytes) {
        mode = Mode.DECONGESTING;
        roundsSinceTest = 0;
        renoWindowBytes = returnToBytes;
        shrinkTo(windowBytes * (double) baseNanos / (double) standingNanos, LEAST_PACKETS);
    }

    /** All the losses and marks of one round trip count as one. */
    private boolean mayCut(long nowNanos) {
        if (nowNanos < nextCutNanos) {
            return false;
        }
        nextCutNanos = nowNanos + Math.max(1, Math.max(standingNanos, latestNanos));
        return true;
    }

    private void cut(long delayNanos, double leastPackets) {
        // The first loss is usually the overshoot of slow start, which says little about the room that there is.
        emptyRounds = hasBeenCut ? -ROUNDS_THAT_A_LOSS_IS_RECENT : 0;
        hasBeenCut = true;
        if (mode == Mode.COMPETING || mode == Mode.DECONGESTING) {
            cutBesideQueue();
            return;
        }
        renoWindowBytes *= KEPT_WHILE_COMPETING;
        // YeAH takes out our share of the queue, between an eighth and a half. Slow start may have overshot by a half.
        double queuedShare = (double) delayNanos / (double) Math.max(1, standingNanos);
        double cutShare = mode == Mode.SLOW_START ? Math.max(0.5, queuedShare) : Math.clamp(queuedShare, 0.125, 0.5);
        mode = Mode.FAST;
        shrinkTo(windowBytes * (1 - cutShare), leastPackets);
    }

    private void cutBesideQueue() {
        double keptBytes = windowBytes * KEPT_WHILE_COMPETING;
        if (mode == Mode.DECONGESTING) {
            // A resent flight often meets the queue that was full, and that is the same congestion.
            renoWindowBytes *= testFollowsLoss ? 1 : KEPT_WHILE_COMPETING;
        } else if (roundsSinceTest >= ROUNDS_BETWEEN_TESTS + testBackOffRounds) {
            decongest(keptBytes);
        }
        testFollowsLoss = true;
        peakDelayNanos = 0;
        shrinkTo(keptBytes, LEAST_PACKETS);
    }

    private void shrinkTo(double bytes, double leastPackets) {
        windowBytes = Math.min(windowBytes, Math.max(leastPackets * packetBytes, bytes));
    }
}
