package io.adverb.abi;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_CHAR_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * One member of a C structure. Numbers are unsigned and in the machine's byte order. This is a record so that the
 * compiler folds the offset and size of a constant field into the access.
 *
 * @param name the member as C code would name it
 * @param nested the member's own layout, if it is a structure
 */
public record Field(
        String name,
        int offset,
        int size,
        Kind kind,
        @Nullable Struct nested) {
    /** What a field holds. */
    public enum Kind {
        NUMBER,
        BYTES,
        STRUCT,
        /** A flexible array, which starts here and has no size. */
        TAIL
    }

    public long getLong(MemorySegment struct) {
        return getLong(struct, 0);
    }

    /** Reads this field of the structure that starts at {@code base}. */
    public long getLong(MemorySegment memory, long base) {
        long at = base + offset;
        return switch (size) {
            case 1 -> Byte.toUnsignedLong(memory.get(JAVA_BYTE, at));
            case 2 -> memory.get(JAVA_CHAR_UNALIGNED, at);
            case 4 -> Integer.toUnsignedLong(memory.get(JAVA_INT_UNALIGNED, at));
            case 8 -> memory.get(JAVA_LONG_UNALIGNED, at);
            default -> throw new IllegalStateException(name + " is not a number");
        };
    }

    public int getInt(MemorySegment struct) {
        return (int) getLong(struct, 0);
    }

    public int getInt(MemorySegment memory, long base) {
        return (int) getLong(memory, base);
    }

    public void set(MemorySegment struct, long value) {
        set(struct, 0, value);
    }

    /** Writes the low bits of {@code value} to this field of the structure that starts at {@code base}. */
    public void set(MemorySegment memory, long base, long value) {
        long at = base + offset;
        switch (size) {
            case 1 -> memory.set(JAVA_BYTE, at, (byte) value);
            case 2 -> memory.set(JAVA_CHAR_UNALIGNED, at, (char) value);
            case 4 -> memory.set(JAVA_INT_UNALIGNED, at, (int) value);
            case 8 -> memory.set(JAVA_LONG_UNALIGNED, at, value);
            default -> throw new IllegalStateException(name + " is not a number");
        }
    }

    /** Reads this field from a little-endian copy of its structure, which is cheaper than a segment until fully compiled. */
    public long getLong(long[] words) {
        return getLong(words, 0);
    }

    public long getLong(long[] words, int base) {
        int at = base + offset;
        return words[at >> 3] >>> (at << 3) & lowBits();
    }

    public int getInt(long[] words) {
        return (int) getLong(words, 0);
    }

    public void set(long[] words, long value) {
        int shift = offset << 3;
        words[offset >> 3] = (words[offset >> 3] & ~(lowBits() << shift)) | (value & lowBits()) << shift;
    }

    private long lowBits() {
        return -1L >>> -(size << 3);
    }

    public byte[] getBytes(MemorySegment struct) {
        return slice(struct).toArray(JAVA_BYTE);
    }

    /** Writes {@code bytes} to the start of this field, which must be able to hold them. */
    public void setBytes(MemorySegment struct, byte[] bytes) {
        slice(struct).copyFrom(MemorySegment.ofArray(bytes));
    }

    /** The memory of this field, which is how a nested structure is reached. */
    public MemorySegment slice(MemorySegment struct) {
        return struct.asSlice(offset, size);
    }

    /** The offset of the first byte after this field. */
    public int end() {
        return offset + size;
    }
}
