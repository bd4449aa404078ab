package io.adverb.netty;

import io.adverb.RemoteRegion;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.Arrays;

/** What the two ends of a channel agree on. docs/netty.md describes it; any change needs a new version. */
final class Protocol {
    static final int MAGIC = 'A' << 24 | 'D' << 16 | 'V' << 8 | 'N';
    static final int VERSION = 1;

    /** Stream bytes, or none if the message only returns credit. Each spends one credit. */
    static final int DATA = 0;
    /** No more stream bytes follow. */
    static final int END = 1;
    /** Asks for a ring of another size, or with 0 for the first one. No stream bytes follow until the answer. */
    static final int RESIZE = 2;
    /** Answers {@link #RESIZE} with the ring to write to from now on. */
    static final int RING = 3;

    static final int CREDITS = 32;

    /** The other three kinds spend no credit: at most one of each is ever on its way. */
    static final int RECEIVES = CREDITS + 3;

    // The page that each end opens to the other in its greeting.
    static final int RING_SLOT = 0;
    static final int RESIZE_SLOT = RemoteRegion.BYTES;
    static final int FIRST_RING_START = 64;
    static final int PAGE_BYTES = 4096;
    static final int FIRST_RING_BYTES = PAGE_BYTES - FIRST_RING_START;

    static final int MOST_RING_BYTES = 4 << 20;

    private static final int HEADER_BYTES = 8;
    private static final int KIND_SHIFT = 30;
    private static final int CREDITS_SHIFT = 24;

    private Protocol() {}

    /** Packs a message's immediate value: its kind, and the credits and ring bytes that it gives back. */
    static int immediate(int kind, int credits, int freedBytes) {
        return kind << KIND_SHIFT | credits << CREDITS_SHIFT | freedBytes;
    }

    static int kind(int immediate) {
        return immediate >>> KIND_SHIFT;
    }

    static int credits(int immediate) {
        return (immediate & ((1 << KIND_SHIFT) - 1)) >>> CREDITS_SHIFT;
    }

    static int freedBytes(int immediate) {
        return immediate & ((1 << CREDITS_SHIFT) - 1);
    }

    /** Returns the private data of a request or an accept. */
    static byte[] greeting(RemoteRegion page) {
        return ByteBuffer.allocate(HEADER_BYTES + RemoteRegion.BYTES)
                .put(refusal())
                .put(page.toBytes())
                .array();
    }

    /** Returns the private data of a reject, which tells the client what is spoken here. */
    static byte[] refusal() {
        return ByteBuffer.allocate(HEADER_BYTES).putInt(MAGIC).putInt(VERSION).array();
    }

    static boolean hasMagic(byte[] privateData) {
        return privateData.length >= HEADER_BYTES
                && ByteBuffer.wrap(privateData).getInt() == MAGIC;
    }

    static void checkHeader(byte[] privateData) throws ProtocolException {
        if (!hasMagic(privateData)) {
            throw new ProtocolException(
                    "the peer is an RDMA program, but not Adverb's Netty transport: check the port");
        }
        int version = ByteBuffer.wrap(privateData).getInt(Integer.BYTES);
        if (version != VERSION) {
            throw new ProtocolException("the peer speaks version " + Integer.toUnsignedString(version)
                    + " of Adverb's Netty protocol and this side version " + VERSION + ": upgrade the older side");
        }
    }

    /** Returns the page that a greeting opens. */
    static RemoteRegion readGreeting(byte[] privateData) throws ProtocolException {
        checkHeader(privateData);
        RemoteRegion page = readRegion(Arrays.copyOfRange(privateData, HEADER_BYTES, privateData.length));
        require(page.length() == PAGE_BYTES, "its first page has the wrong size");
        return page;
    }

    static RemoteRegion readRegion(byte[] encoded) throws ProtocolException {
        try {
            return RemoteRegion.fromBytes(encoded);
        } catch (IllegalArgumentException e) {
            throw violation("it named its memory wrongly");
        }
    }

    static void require(boolean rule, String breach) throws ProtocolException {
        if (!rule) {
            throw violation(breach);
        }
    }

    private static ProtocolException violation(String breach) {
        return new ProtocolException("the peer broke Adverb's Netty protocol: " + breach);
    }
}
