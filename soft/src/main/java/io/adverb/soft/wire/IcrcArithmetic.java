package io.adverb.soft.wire;

/** Polynomials modulo CRC-32's, in its reflected form: the top bit is the constant term. */
final class IcrcArithmetic {
    private static final int POLYNOMIAL = 0xedb88320;
    private static final int ONE = 0x80000000;

    /** Entry {@code 256 * n + b} is the state after byte b and n zero bytes. */
    private static final int[] SLICES = slices();

    /** Entry {@code 256 * n + b} is the state that four zero bytes turn into b at byte n. */
    private static final int[] UNDOING = undoing();

    private IcrcArithmetic() {}

    /** Returns the CRC's state after four more bytes, given little-endian. */
    static int update(int state, int bytes) {
        return advance(state ^ bytes, 0);
    }

    /** Returns the CRC's state after eight more bytes, given little-endian. */
    static int update(int state, long bytes) {
        return advance(state ^ (int) bytes, 4) ^ advance((int) (bytes >>> 32), 0);
    }

    /** Returns the CRC's state after sixteen more bytes. Only a quarter of the work has to wait for the state before. */
    static int update(int state, long first, long second) {
        int rest = advance((int) (first >>> 32), 8) ^ advance((int) second, 4) ^ advance((int) (second >>> 32), 0);
        return advance(state ^ (int) first, 12) ^ rest;
    }

    /** Returns the state that four zero bytes turn into this one. */
    static int beforeZeros(int state) {
        return UNDOING[state & 0xff]
                ^ UNDOING[256 + (state >>> 8 & 0xff)]
                ^ UNDOING[512 + (state >>> 16 & 0xff)]
                ^ UNDOING[768 + (state >>> 24)];
    }

    /** Returns the change to one word that changes the CRC by so much, given the words from that one to the end. */
    static int rewind(int difference, int words) {
        long product = carrylessProduct(difference, Inverses.BY_WORDS[words]) << 1;
        return (int) (product >>> 32) ^ advance((int) product, 0);
    }

    private static int advance(int word, int zeroBytes) {
        int base = 256 * zeroBytes;
        return SLICES[base + 768 + (word & 0xff)]
                ^ SLICES[base + 512 + (word >>> 8 & 0xff)]
                ^ SLICES[base + 256 + (word >>> 16 & 0xff)]
                ^ SLICES[base + (word >>> 24)];
    }

    /** Multiplies every fourth bit at a time, so that the carries of ordinary products fall in the gaps. */
    private static long carrylessProduct(int a, int b) {
        long product = 0;
        for (int shift = 0; shift < 4; shift++) {
            long sum = 0;
            for (int i = 0; i < 4; i++) {
                sum ^= (a & 0x11111111L << i) * (b & 0x11111111L << ((shift - i) & 3));
            }
            product |= sum & 0x1111111111111111L << shift;
        }
        return product;
    }

    private static int[] slices() {
        int[] table = new int[16 * 256];
        for (int value = 0; value < 256; value++) {
            int state = value;
            for (int bit = 0; bit < 8; bit++) {
                state = state >>> 1 ^ (POLYNOMIAL & -(state & 1));
            }
            table[value] = state;
        }
        for (int i = 256; i < table.length; i++) {
            table[i] = table[i - 256] >>> 8 ^ table[table[i - 256] & 0xff];
        }
        return table;
    }

    private static int[] undoing() {
        int[] table = new int[4 * 256];
        for (int index = 0; index < table.length; index++) {
            table[index] = wordEarlier((index & 0xff) << (8 * (index >> 8)));
        }
        return table;
    }

    /** Divides by x to the power of 32. */
    private static int wordEarlier(int state) {
        for (int bit = 0; bit < 32; bit++) {
            state = state < 0 ? (state ^ POLYNOMIAL) << 1 | 1 : state << 1;
        }
        return state;
    }

    /** Apart, so that only a process that meets an unexpected ID builds it. */
    private static final class Inverses {
        /** Entry n is x to the power of -32n. */
        static final int[] BY_WORDS = new int[IcrcCalculator.MAX_PACKET_BYTES / 4 + 8];

        static {
            int power = ONE;
            for (int words = 0; words < BY_WORDS.length; words++) {
                BY_WORDS[words] = power;
                power = wordEarlier(power);
            }
        }
    }
}
