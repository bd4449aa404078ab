package io.adverb.linux;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;

/** Waits of one length on 32-bit words that processes share. An address that is no longer mapped does no harm. */
public final class Futex {
    private static final int FUTEX_WAIT = 0;
    private static final int FUTEX_WAKE = 1;

    private final MemorySegment timeout;

    /** The timeout is under a second. */
    public Futex(long timeoutNanos) {
        timeout = Arena.ofAuto().allocateFrom(JAVA_LONG, 0, timeoutNanos);
    }

    /** Blocks while a word has a value, and returns false if the time ran out or the word cannot be waited on. */
    public boolean await(long address, int value) {
        try {
            long result = Syscall.FUTEX.call(address, FUTEX_WAIT, value, timeout.address());
            return result == 0 || result == -Errno.EAGAIN;
        } finally {
            Reference.reachabilityFence(timeout);
        }
    }

    public static void wakeAll(long address) {
        Syscall.FUTEX.call(address, FUTEX_WAKE, Integer.MAX_VALUE);
    }
}
