package io.adverb.fuzz;

import java.util.Arrays;
import java.util.List;

/** A fuzzer's bytes, read as choices. Past their end, every choice is the first. */
public final class Input {
    private static final long[] EDGES = {
        -1,
        0x7f,
        0xff,
        0x100,
        0xffff,
        0x1_0000,
        0x7f_ffff,
        0xff_ffff,
        Integer.MAX_VALUE,
        1L << 31,
        1L << 32,
        Long.MAX_VALUE,
        Long.MIN_VALUE,
        -8
    };

    private final byte[] bytes;
    private int next;

    Input(byte[] bytes) {
        this.bytes = bytes;
    }

    boolean hasMore() {
        return next < bytes.length;
    }

    public int below(int bound) {
        return (int) (number(bound <= 256 ? 1 : 2) % bound);
    }

    /** Is true for about one byte in so many, and never for zero. */
    public boolean oneIn(int many) {
        return below(many) == many - 1;
    }

    <T> T oneOf(List<T> choices) {
        return choices.get(below(choices.size()));
    }

    /** Returns a number near the right one, at an edge of some width, or anywhere. */
    public long insteadOf(long right) {
        return switch (below(6)) {
            case 0 -> right + below(17) - 8;
            case 1 -> right ^ 1L << below(Long.SIZE);
            case 2 -> right + (short) number(2);
            case 3 -> below(32);
            case 4 -> EDGES[below(EDGES.length)];
            default -> number(Long.BYTES);
        };
    }

    public long mostly(long right) {
        return oneIn(16) ? insteadOf(right) : right;
    }

    byte[] bytes(int count) {
        byte[] taken = new byte[count];
        for (int index = 0; index < count; index++) {
            taken[index] = (byte) number(1);
        }
        return taken;
    }

    /** Returns a copy with another length, or with a few of its first bytes changed. */
    byte[] damage(byte[] packet, int headerBytes) {
        byte[] copy = packet.clone();
        for (int edits = 1 + below(3); edits > 0 && copy.length > 0; edits--) {
            int at = below(headerBytes) % copy.length;
            switch (below(8)) {
                case 0 -> copy = Arrays.copyOf(copy, Math.max(0, copy.length + 4 * (below(16) - 8)));
                case 1 -> copy = Arrays.copyOf(copy, copy.length + 256 * below(8));
                case 2, 3 -> copy[at] = (byte) (copy[at] + below(9) - 4);
                case 4 -> copy[at] = (byte) (copy[at] ^ 1 << below(Byte.SIZE));
                default -> copy[at] = (byte) number(1);
            }
        }
        return copy;
    }

    private long number(int width) {
        long value = 0;
        for (int index = 0; index < width; index++) {
            value = value << Byte.SIZE | (hasMore() ? Byte.toUnsignedInt(bytes[next++]) : 0);
        }
        return value;
    }
}
