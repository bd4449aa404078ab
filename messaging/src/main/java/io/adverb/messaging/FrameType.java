package io.adverb.messaging;

/** The frames of protocol 1, numbered from 1 in this order, each with the lengths that its payload may have. */
enum FrameType {
    /** The proof of the secret, which is empty without one. Each side's first frame. */
    HELLO(0, Greeting.PROOF_BYTES),
    /** A short message. The number is 0, or a request's. */
    MESSAGE(0, FrameCodec.SHORT_BYTES),
    /** A short reply to the request or the ask with the number. */
    REPLY(0, FrameCodec.SHORT_BYTES),
    /** In place of a reply: a reason and a text. */
    FAILURE(Integer.BYTES, Integer.BYTES + FrameCodec.TEXT_BYTES),
    /** The length of a message whose parts follow in lane 0. */
    LONG_MESSAGE(Long.BYTES),
    /** The length of a reply whose parts follow in lane 1. */
    LONG_REPLY(Long.BYTES),
    /** A range to read. The number is its lane. */
    PART(FrameCodec.RANGE_BYTES),
    /** The rest of the lane's message will not come. */
    ABANDON(0),
    /** How many more parts have been read. */
    FETCHED(0),
    /** How much of the window has become free. */
    HANDLED(0),
    /** The request's caller no longer waits. */
    CANCEL(0),
    /** A lease, an offset and a length, to be answered by a grant, a reply with the bytes or a failure. */
    ASK(FrameCodec.LEASE_BYTES + Long.BYTES + Integer.BYTES),
    /** The range of the extent that was asked about, and 1 if the key must be asked for again before long. */
    GRANT(FrameCodec.RANGE_BYTES + Integer.BYTES),
    /** A lease whose extent at the number is wanted back. */
    REVOKE(FrameCodec.LEASE_BYTES),
    /** The answer to a revoke, once no read uses the key. */
    RETURN(FrameCodec.LEASE_BYTES),
    /** No more messages or requests will come. */
    CLOSE(0),
    /** Everything that the other side sent before its close has arrived, and no more replies will come. */
    DONE(0),
    /** Why the connection is about to end: a reason and a text. */
    ERROR(Integer.BYTES, Integer.BYTES + FrameCodec.TEXT_BYTES);

    final int leastBytes;
    final int mostBytes;

    FrameType(int bytes) {
        this(bytes, bytes);
    }

    FrameType(int leastBytes, int mostBytes) {
        this.leastBytes = leastBytes;
        this.mostBytes = mostBytes;
    }

    int code() {
        return ordinal() + 1;
    }
}
