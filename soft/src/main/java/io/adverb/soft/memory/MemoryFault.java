package io.adverb.soft.memory;

/** Memory could not be used: a key, a range or a right was wrong, or the memory is gone. It fails one request. */
public final class MemoryFault extends Exception {
    public MemoryFault(String why) {
        // Peers can cause these at will, so they carry no stack trace.
        super(why, null, false, false);
    }
}
