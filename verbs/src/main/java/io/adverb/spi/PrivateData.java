package io.adverb.spi;

import io.adverb.PortSpace;

/** The messages that carry a program's own bytes, and the room that the wire gives them. */
public enum PrivateData {
    REQUEST("a request", 56, 180),
    ACCEPT("an accept", 196, 136),
    REJECTION("a rejection", 148, 136);

    private final String message;
    private final int reliableBytes;
    private final int datagramBytes;

    PrivateData(String message, int reliableBytes, int datagramBytes) {
        this.message = message;
        this.reliableBytes = reliableBytes;
        this.datagramBytes = datagramBytes;
    }

    public int mostBytes(PortSpace space) {
        return space == PortSpace.RELIABLE ? reliableBytes : datagramBytes;
    }

    /** Throws {@link IllegalArgumentException} unless the bytes fit. */
    public void check(PortSpace space, byte[] bytes) {
        if (bytes.length > mostBytes(space)) {
            throw new IllegalArgumentException("the private data is " + bytes.length + " bytes, and " + message
                    + " holds " + mostBytes(space) + ": shorten it, or send the rest once connected");
        }
    }
}
