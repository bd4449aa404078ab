package io.adverb.soft.wire;

/** Arithmetic on 24-bit sequence numbers, which wrap. */
public final class Psn {
    public static final int MASK = 0xffffff;

    private Psn() {}

    public static int plus(int psn, int packets) {
        return (psn + packets) & MASK;
    }

    /** Returns how far {@code to} lies ahead of {@code from}, negative if it lies in the half of the space behind. */
    public static int distance(int from, int to) {
        return (to - from) << 8 >> 8;
    }

    /** Returns how many packets, and so PSNs, a message takes. An empty one takes one (Linux's update_wqe_psn). */
    public static int packetsIn(long messageBytes, int mtuBytes) {
        return (int) Math.max(1, (messageBytes + mtuBytes - 1) >>> Integer.numberOfTrailingZeros(mtuBytes));
    }
}
