package io.adverb.linux;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;

/** A timer that one thread waits for, and that any thread can set without waking that one. */
public final class TimerFd implements AutoCloseable {
    private static final int CLOCK_MONOTONIC = 1;
    private static final long NANOS_PER_SECOND = 1_000_000_000;
    private static final long FIRST_EXPIRY = 16;
    private static final long EXPIRY_COUNT = 32;

    /** An itimerspec with no interval, then the word that a wait reads. */
    private final MemorySegment memory = Arena.ofAuto().allocate(JAVA_LONG, 5);

    private final int descriptor;
    private boolean closed;

    /** Makes a timer that is not set. */
    public TimerFd() {
        descriptor = (int) ErrnoException.check(
                "timerfd_create", Syscall.TIMERFD_CREATE.call(CLOCK_MONOTONIC, Descriptors.O_CLOEXEC));
    }

    /** Replaces the setting, and an expiry that nobody has waited for. After {@link #close} it does nothing. */
    public synchronized void expireIn(long nanos) {
        if (!closed) {
            // Zero would stop the timer.
            long positiveNanos = Math.max(nanos, 1);
            memory.set(JAVA_LONG, FIRST_EXPIRY, positiveNanos / NANOS_PER_SECOND);
            memory.set(JAVA_LONG, FIRST_EXPIRY + Long.BYTES, positiveNanos % NANOS_PER_SECOND);
            ErrnoException.check("timerfd_settime", Syscall.TIMERFD_SETTIME.call(descriptor, 0, memory.address()));
        }
    }

    /** Blocks until the timer expires or a signal comes. It must return before {@link #close} is called. */
    public void await() {
        try {
            Syscall.READ.call(descriptor, memory.address() + EXPIRY_COUNT, Long.BYTES);
        } finally {
            Reference.reachabilityFence(memory);
        }
    }

    @Override
    public synchronized void close() {
        if (!closed) {
            closed = true;
            Descriptors.close(descriptor);
        }
    }
}
