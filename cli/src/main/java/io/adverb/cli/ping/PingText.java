package io.adverb.cli.ping;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;

/**
 * The data of a ping, as rping makes it: a numbered label, a run through the characters from 'A' to 'z' that starts one
 * later in each ping, and a final zero. An rping server writes back only as far as the first zero.
 */
final class PingText {
    private static final int ALPHABET = 'z' - 'A' + 1;
    private static final int BLOCK_BYTES = 64 * ALPHABET;
    private static final MemorySegment LETTERS = letters();

    private PingText() {}

    /** Fills all of the target with the text of a ping, numbered from 0. */
    static void write(long ping, MemorySegment target) {
        long textBytes = target.byteSize() - 1;
        for (long at = 0; at < textBytes; ) {
            MemorySegment piece = pieceAt(ping, at, textBytes);
            target.asSlice(at).copyFrom(piece);
            at += piece.byteSize();
        }
        target.set(ValueLayout.JAVA_BYTE, textBytes, (byte) 0);
    }

    /** Returns the offset of the first byte that is not as {@link #write} leaves it, or -1 if there is none. */
    static long mismatch(long ping, MemorySegment data) {
        long textBytes = data.byteSize() - 1;
        for (long at = 0; at < textBytes; ) {
            MemorySegment piece = pieceAt(ping, at, textBytes);
            long wrong = data.asSlice(at, piece.byteSize()).mismatch(piece);
            if (wrong >= 0) {
                return at + wrong;
            }
            at += piece.byteSize();
        }
        return data.get(ValueLayout.JAVA_BYTE, textBytes) == 0 ? -1 : textBytes;
    }

    /** The label comes first. Each later piece is a whole number of alphabets, so all start with the same letter. */
    private static MemorySegment pieceAt(long ping, long offset, long textBytes) {
        MemorySegment piece = offset == 0
                ? MemorySegment.ofArray(("rdma-ping-" + (int) ping + ": ").getBytes(US_ASCII))
                : LETTERS.asSlice(ping % ALPHABET, BLOCK_BYTES);
        return piece.asSlice(0, Math.min(piece.byteSize(), textBytes - offset));
    }

    private static MemorySegment letters() {
        byte[] letters = new byte[BLOCK_BYTES + ALPHABET];
        for (int i = 0; i < letters.length; i++) {
            letters[i] = (byte) ('A' + i % ALPHABET);
        }
        return MemorySegment.ofArray(letters);
    }
}
