package io.adverb.cli.perf;

/**
 * The immediate value that numbers a message where some may be lost. A probe is an empty message that the far end
 * answers in order: once its answer is back, whatever was sent before it has either arrived or is lost.
 */
final class Tag {
    private static final int PROBE = 1;

    private Tag() {}

    static int ofMessage(long number) {
        return (int) number << 1;
    }

    static int ofProbe(long messagesSent) {
        return ofMessage(messagesSent) | PROBE;
    }

    static boolean isProbe(int tag) {
        return (tag & PROBE) != 0;
    }

    /** Restores the whole number from its low 31 bits and a number known to be close. */
    static long number(int tag, long close) {
        return close + (((tag & ~PROBE) - ofMessage(close)) >> 1);
    }
}
