package io.adverb.messaging;

import java.util.function.LongSupplier;

/**
 * Decides when a sender of short messages that has run out of credits polls for them itself. One that has done so for a
 * while is streaming: it takes the polling over, and its messages share packets between its polls. The last of a stream then
 * wait for the loop's watchdog, which is why a short burst does not count.
 */
final class SendPacing {
    private static final long POLL_NANOS = 15_000;
    private static final long PAUSE_NANOS = 200_000;
    private static final long STREAM_NANOS = 1_000_000;

    /** The clock is read when a backlog begins, and then after 32 messages or 2 KiB at most. */
    private static final int CLOCK_BYTES = 2048;

    private static final int LEAST_MESSAGE_BYTES = 64;

    private final LongSupplier clock;
    private long polledAtNanos = -PAUSE_NANOS;
    private long resumedAtNanos;
    private long untilClockBytes;
    private boolean isStreaming;

    SendPacing(LongSupplier clock) {
        this.clock = clock;
    }

    boolean isStreaming() {
        return isStreaming;
    }

    /** Hears that a message waits in the backlog, and tells whether its sender should poll now. */
    boolean isPollDue(long lengthBytes, boolean beginsBacklog) {
        untilClockBytes -= Math.max(lengthBytes, LEAST_MESSAGE_BYTES);
        if (untilClockBytes > 0 && !beginsBacklog) {
            return false;
        }
        untilClockBytes = CLOCK_BYTES;
        long nowNanos = clock.getAsLong();
        if (nowNanos - polledAtNanos < POLL_NANOS) {
            return false;
        }
        resumedAtNanos = nowNanos - polledAtNanos < PAUSE_NANOS ? resumedAtNanos : nowNanos;
        polledAtNanos = nowNanos;
        isStreaming = nowNanos - resumedAtNanos > STREAM_NANOS;
        return true;
    }
}
