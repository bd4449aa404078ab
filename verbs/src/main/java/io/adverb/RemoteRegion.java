package io.adverb;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * A peer's name for registered memory. It owns nothing, and stops working when the region behind it is closed. Whoever
 * has it can use the rights that were granted, so treat it as a secret.
 *
 * @param address the remote address of the first byte
 * @param key the remote key
 * @param length the length in bytes
 */
public record RemoteRegion(long address, int key, long length) {
    /** The length of the encoded form: "AR", version 1 in two bytes, then key, address and length, all big-endian. */
    public static final int BYTES = 24;

    private static final short MAGIC = 'A' << 8 | 'R';
    private static final short VERSION = 1;

    /** Checks that the length is not negative. */
    public RemoteRegion {
        Arguments.range("length", length, 0, Long.MAX_VALUE);
    }

    /** Returns a part of this range, under the same key. */
    public RemoteRegion slice(long offset, long sliceLength) {
        Arguments.within("the remote region", offset, sliceLength, length);
        return new RemoteRegion(address + offset, key, sliceLength);
    }

    /** Returns the encoded form, which every later version can read. */
    public byte[] toBytes() {
        return ByteBuffer.allocate(BYTES)
                .putShort(MAGIC)
                .putShort(VERSION)
                .putInt(key)
                .putLong(address)
                .putLong(length)
                .array();
    }

    /** Writes the encoded form into memory. */
    public void writeTo(MemorySegment target, long offset) {
        MemorySegment.copy(MemorySegment.ofArray(toBytes()), 0, target, offset, BYTES);
    }

    /**
     * Decodes the first {@link #BYTES} bytes and ignores the rest, so private data can be given as it came.
     *
     * @throws IllegalArgumentException if they are too few, are not an encoded remote region or are of a later version
     */
    public static RemoteRegion fromBytes(byte[] bytes) {
        ByteBuffer encoded = ByteBuffer.wrap(bytes);
        if (bytes.length >= BYTES && Arrays.equals(bytes, 0, BYTES, new byte[BYTES], 0, BYTES)) {
            throw new IllegalArgumentException(
                    "these bytes are not a remote region but all zero, as private data is when the"
                            + " peer sent none: have the peer pass region.remote().toBytes() to ConnectionOptions.privateData");
        }
        if (bytes.length < BYTES || encoded.getShort() != MAGIC) {
            throw new IllegalArgumentException("these " + bytes.length + " bytes are not a remote region: pass the "
                    + BYTES + " bytes that toBytes or writeTo made");
        }
        int version = Short.toUnsignedInt(encoded.getShort());
        if (version != VERSION) {
            throw new IllegalArgumentException("the remote region has format " + version
                    + " and this Adverb reads format " + VERSION + ": upgrade this side");
        }
        int key = encoded.getInt();
        return new RemoteRegion(encoded.getLong(), key, encoded.getLong());
    }

    /** Decodes from memory, as {@link #fromBytes} does. */
    public static RemoteRegion readFrom(MemorySegment source, long offset) {
        byte[] bytes = new byte[BYTES];
        MemorySegment.copy(source, offset, MemorySegment.ofArray(bytes), 0, BYTES);
        return fromBytes(bytes);
    }

    @Override
    public String toString() {
        return "RemoteRegion[" + length + " bytes at 0x" + Long.toHexString(address) + "]";
    }
}
