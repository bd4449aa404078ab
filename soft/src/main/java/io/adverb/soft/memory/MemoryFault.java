package io.adverb.soft.memory;

/** Memory could not be used: a key, a range or a right was wrong, or the memory is gone. It fails one request. */
public final class MemoryFault extends Exception {
    /** Whether the memory was that of another process, which has ended. */
    public final boolean isOwnerGone;

    public MemoryFault(String why) {
        this(why, false);
    }

    public MemoryFault(String why, boolean isOwnerGone) {
        // Peers can cause these at will, so they carry no stack trace.
        super(why, null, false, false);
        this.isOwnerGone = isOwnerGone;
    }
}
