package io.adverb.soft.roce;

import io.adverb.soft.queue.Limits;

/**
 * What the latest atomics found, so that a repeated request is answered without being carried out again. These are the
 * responder resources of Linux's rxe_resp.c (find_resource).
 */
final class AtomicResults {
    private int[] psns = {};
    private long[] originals = {};
    private long saved;

    void save(int psn, long original) {
        if (saved == 0) {
            psns = new int[Limits.READ_DEPTH];
            originals = new long[Limits.READ_DEPTH];
        }
        int slot = (int) (saved++ % Limits.READ_DEPTH);
        psns[slot] = psn;
        originals[slot] = original;
    }

    /** Returns the slot of the newest result with a PSN, or -1. An older one would be from before the PSNs wrapped. */
    int find(int psn) {
        for (long index = saved - 1; index >= Math.max(0, saved - Limits.READ_DEPTH); index--) {
            int slot = (int) (index % Limits.READ_DEPTH);
            if (psns[slot] == psn) {
                return slot;
            }
        }
        return -1;
    }

    long original(int slot) {
        return originals[slot];
    }
}
