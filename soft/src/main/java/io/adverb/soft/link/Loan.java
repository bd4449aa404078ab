package io.adverb.soft.link;

import java.lang.foreign.MemorySegment;

/** A received packet's payload, where it lies in its sender's memory. A link reuses one for every packet. */
public interface Loan {
    MemorySegment memory();

    long offset();

    int bytes();

    /** Tells whether all that has been read from it so far was read before any recall. If not, the packet is lost. */
    boolean isStillGood();
}
