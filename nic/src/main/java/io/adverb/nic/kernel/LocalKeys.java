package io.adverb.nic.kernel;

import io.adverb.spi.WorkRequest;

/** The local keys of the request in each place of a send queue, so that a closing region can wait for those that name it. */
final class LocalKeys {
    private final int places;
    private final int maxPieces;

    /** For each place: how many pieces its request has in the upper half, and the first one's key in the lower. */
    private final long[] firsts;

    /** Made for the first request with several pieces. */
    private int[] further = {};

    LocalKeys(int places, int maxPieces) {
        this.places = places;
        this.maxPieces = maxPieces;
        firsts = new long[places];
    }

    void enter(int place, int key) {
        firsts[place] = 1L << Integer.SIZE | Integer.toUnsignedLong(key);
    }

    void enter(int place, WorkRequest.Pieces pieces, int count) {
        firsts[place] = (long) count << Integer.SIZE | Integer.toUnsignedLong(pieces.key(0));
        if (count > 1 && further.length == 0) {
            further = new int[places * maxPieces];
        }
        for (int piece = 1; piece < count; piece++) {
            further[place * maxPieces + piece] = pieces.key(piece);
        }
    }

    boolean has(int place, int key) {
        int count = (int) (firsts[place] >>> Integer.SIZE);
        for (int piece = 0; piece < count; piece++) {
            if (key == (piece == 0 ? (int) firsts[place] : further[place * maxPieces + piece])) {
                return true;
            }
        }
        return false;
    }
}
