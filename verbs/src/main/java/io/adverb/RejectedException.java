package io.adverb;

/** The peer answered a connection request with a refusal. */
public final class RejectedException extends RdmaException {
    private final int rejectCode;
    private final byte[] privateData;

    RejectedException(String message, int rejectCode, byte[] privateData) {
        super(Reason.REFUSED, message);
        this.rejectCode = rejectCode;
        this.privateData = privateData;
    }

    /** Returns InfiniBand's reason: 8 if nothing listens on the port, 28 if the listening program said no. */
    public int rejectCode() {
        return rejectCode;
    }

    /** Returns a copy of what the peer sent with its refusal, padded with zeros. */
    public byte[] peerPrivateData() {
        return privateData.clone();
    }
}
