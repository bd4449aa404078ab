package io.adverb.soft.wire;

/** The first byte of an acknowledgement header (AETH). */
public final class Syndrome {
    /** An ACK that gives no credit count. */
    public static final int ACK = 0x1f;

    /** "Receiver not ready"; the low five bits are a timer code. */
    public static final int RNR = 0x20;

    public static final int SEQUENCE_ERROR = 0x60;
    public static final int INVALID_REQUEST = 0x61;
    public static final int ACCESS_ERROR = 0x62;
    public static final int OPERATIONAL_ERROR = 0x63;

    /** Stands for a refusal of which the requester is not told. */
    public static final int UNSENT = 0x100;

    private static final int TYPE_MASK = 0x60;

    private Syndrome() {}

    public static boolean isAck(int syndrome) {
        return (syndrome & TYPE_MASK) == 0;
    }

    public static boolean isRnr(int syndrome) {
        return (syndrome & TYPE_MASK) == RNR;
    }

    public static int rnrTimerCode(int syndrome) {
        return syndrome & 0x1f;
    }
}
