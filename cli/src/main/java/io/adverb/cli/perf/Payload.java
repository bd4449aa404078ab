package io.adverb.cli.perf;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.adverb.cli.support.CommandException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;

/**
 * The bytes of {@code --verify}. Each word depends on its place and on the message's key, so stale, shifted and swapped
 * data all differ from what is expected. The payload of {@code key + 1} is that of {@code key} less its first word.
 */
final class Payload {
    /** The key of the memory that reads fetch. */
    static final long READ_KEY = key(Side.FAR, -1, 0);

    private static final ValueLayout.OfLong WORD = JAVA_LONG_UNALIGNED.withOrder(ByteOrder.LITTLE_ENDIAN);
    private static final long GOLDEN_RATIO = 0x9e3779b97f4a7c15L;

    private Payload() {}

    static long key(Side sender, int lane, long number) {
        return scramble(scramble(number) + 2L * lane + sender.ordinal());
    }

    static void fill(MemorySegment memory, long offset, long length, long key) {
        long words = length / Long.BYTES;
        for (long index = 0; index < words; index++) {
            memory.set(WORD, offset + index * Long.BYTES, scramble(key + index));
        }
        for (long at = words * Long.BYTES; at < length; at++) {
            memory.set(JAVA_BYTE, offset + at, byteAt(key, at));
        }
    }

    /** Throws unless every byte is right. The lane and the number only name the message. */
    static void check(MemorySegment memory, long offset, long length, long key, int lane, long number) {
        long words = length / Long.BYTES;
        long index = 0;
        while (index < words && memory.get(WORD, offset + index * Long.BYTES) == scramble(key + index)) {
            index++;
        }
        for (long at = index * Long.BYTES; at < length; at++) {
            byte found = memory.get(JAVA_BYTE, offset + at);
            if (found != byteAt(key, at)) {
                throw wrong(lane, number, "has 0x%02x at byte %d, not 0x%02x".formatted(found, at, byteAt(key, at)));
            }
        }
    }

    static CommandException wrong(int lane, long number, String fault) {
        return new CommandException("wrong data: message " + number + " on connection " + lane + " " + fault
                + ". Do not trust this device or path, and please report it");
    }

    private static byte byteAt(long key, long at) {
        return (byte) (scramble(key + at / Long.BYTES) >>> (at % Long.BYTES * Byte.SIZE));
    }

    private static long scramble(long value) {
        long product = (value + 1) * GOLDEN_RATIO;
        return product ^ (product >>> 29);
    }
}
