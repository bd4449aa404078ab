package io.adverb.soft.link;

/**
 * What a flow can do while it goes through shared memory. Its packets may then hold several path MTUs, and still take one
 * PSN for each. It may also lend a payload: the receiver copies it from where it lies.
 */
public interface Lender {
    /** The payload that is copied into a packet. The receiver starts on one while the next is being copied. */
    int USUAL_COPIED_BYTES = 16 << 10;

    /** The longest such payload, which pays where each copy is a system call. */
    int MOST_COPIED_BYTES = 64 << 10;

    /** A shorter payload is cheaper to copy twice. */
    int LEAST_LENT_BYTES = 2 << 10;

    /** Tells whether the receiver can read this range of the process. Call it before reserving. */
    boolean canLend(long address, int bytes);

    /**
     * Commits the reserved packet, which is only headers, with a payload that must stay as it is until it is acknowledged
     * or recalled.
     *
     * @param owner any number that stands for the memory in {@link Link#recall}
     */
    void commitLoan(long address, int bytes, int owner);

    /** Recalls every loan made to this receiver: none that it has yet to finish copying will count. */
    void recallAll();
}
