package io.adverb.examples.keyvalue;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;
import org.jspecify.annotations.Nullable;

/**
 * One slot of the table: a checksum of the rest, the lengths of the key and the value, and their bytes.
 *
 * <p>A read can meet a put half-way, and RDMA does not say in what order a read's bytes are fetched. So a version number at
 * each end of the slot would not show every torn read, whereas a checksum of all of it does.
 */
record Entry(String key, String value) {
    static final int BYTES = 256;
    static final Entry EMPTY = new Entry("", "");

    private static final int HEADER_BYTES = Long.BYTES + 2;

    /** Returns null if the slot is torn. */
    static @Nullable Entry decode(byte[] slot) {
        ByteBuffer header = ByteBuffer.wrap(slot);
        if (slot.length != BYTES || header.getLong() != checksum(slot)) {
            return null;
        }
        int keyBytes = Byte.toUnsignedInt(header.get());
        int valueBytes = Byte.toUnsignedInt(header.get());
        if (HEADER_BYTES + keyBytes + valueBytes > BYTES) {
            return null;
        }
        return new Entry(
                new String(slot, HEADER_BYTES, keyBytes, UTF_8),
                new String(slot, HEADER_BYTES + keyBytes, valueBytes, UTF_8));
    }

    /** Returns where a key is looked for at each attempt. Nothing is ever removed, so an empty slot ends the search. */
    static long offset(String key, long attempt, long tableBytes) {
        return Math.floorMod(key.hashCode() + attempt, tableBytes / BYTES) * BYTES;
    }

    boolean isEmpty() {
        return key.isEmpty();
    }

    byte[] encode() {
        byte[] keyBytes = key.getBytes(UTF_8);
        byte[] valueBytes = value.getBytes(UTF_8);
        if (HEADER_BYTES + keyBytes.length + valueBytes.length > BYTES) {
            throw new IllegalArgumentException(
                    "a key and its value may have " + (BYTES - HEADER_BYTES) + " bytes together");
        }
        ByteBuffer slot = ByteBuffer.allocate(BYTES).position(Long.BYTES);
        slot.put((byte) keyBytes.length)
                .put((byte) valueBytes.length)
                .put(keyBytes)
                .put(valueBytes);
        return slot.putLong(0, checksum(slot.array())).array();
    }

    /** Two polynomials, since a busy store tears more slots in its life than 32 bits could be trusted with. */
    private static long checksum(byte[] slot) {
        return sum(new CRC32(), slot) << Integer.SIZE | sum(new CRC32C(), slot);
    }

    private static long sum(Checksum checksum, byte[] slot) {
        checksum.update(slot, Long.BYTES, BYTES - Long.BYTES);
        return checksum.getValue();
    }
}
