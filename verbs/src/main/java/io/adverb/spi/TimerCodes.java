package io.adverb.spi;

import java.time.Duration;

/** InfiniBand's five-bit timer codes. A duration is rounded up to the next one that has a code. */
public final class TimerCodes {
    private static final int LAST_CODE = 31;
    private static final long ACK_UNIT_NANOS = 4096;
    private static final long RNR_UNIT_NANOS = 10_000;

    private TimerCodes() {}

    /** Returns 4.096 µs times two to the code, or zero for code 0, which never times out. */
    public static Duration ackTimeout(int code) {
        return checked(code) == 0 ? Duration.ZERO : Duration.ofNanos(ACK_UNIT_NANOS << code);
    }

    public static int ackTimeoutCode(Duration timeout) {
        for (int code = 0; code <= LAST_CODE && !timeout.isNegative(); code++) {
            if (ackTimeout(code).compareTo(timeout) >= 0) {
                return code;
            }
        }
        throw new IllegalArgumentException(
                "the ACK timeout is " + timeout + ": use zero for none, or at most " + ackTimeout(LAST_CODE));
    }

    /** Returns the wait that an RNR NAK asks for: 10, 20, 30, 40, 60, 80, 120 µs and so on. Code 0 is the longest. */
    public static long rnrDelayNanos(int code) {
        int step = checked(code) == 0 ? LAST_CODE + 1 : code;
        return step == 1 ? RNR_UNIT_NANOS : ((2 + step % 2) * RNR_UNIT_NANOS) << (step / 2 - 1);
    }

    public static int rnrDelayCode(Duration delay) {
        for (int step = 1; step <= LAST_CODE + 1 && !delay.isNegative(); step++) {
            int code = step & LAST_CODE;
            if (Duration.ofNanos(rnrDelayNanos(code)).compareTo(delay) >= 0) {
                return code;
            }
        }
        throw new IllegalArgumentException("the RNR delay is " + delay + ": use 10 µs to 655.36 ms");
    }

    private static int checked(int code) {
        if (code < 0 || code > LAST_CODE) {
            throw new IllegalArgumentException("the timer code is " + code + ": use 0 to " + LAST_CODE);
        }
        return code;
    }
}
