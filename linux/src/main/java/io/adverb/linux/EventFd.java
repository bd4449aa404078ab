package io.adverb.linux;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.atomic.AtomicInteger;

/** A flag that can be polled. Any thread may use it, even during or after {@link #close}. */
public final class EventFd implements AutoCloseable {
    private static final MemorySegment ONE = Arena.global().allocateFrom(JAVA_LONG, 1);
    private static final MemorySegment DISCARDED = Arena.global().allocate(JAVA_LONG);
    private static final int CLOSED = Integer.MIN_VALUE;

    private final int descriptor;

    /** The calls in progress, plus CLOSED. The last one out closes, so that none can hit a reused number. */
    private final AtomicInteger users = new AtomicInteger();

    /** Makes a flag that is clear. */
    public EventFd() {
        descriptor = (int) ErrnoException.check(
                "eventfd", Syscall.EVENTFD2.call(0, Descriptors.O_CLOEXEC | Descriptors.O_NONBLOCK));
    }

    public int descriptor() {
        return descriptor;
    }

    /** Makes the descriptor readable. */
    public void signal() {
        transfer(Syscall.WRITE, ONE);
    }

    /** Makes the descriptor unreadable, and returns whether it had been signalled. */
    public boolean clear() {
        return transfer(Syscall.READ, DISCARDED);
    }

    private boolean transfer(Syscall call, MemorySegment word) {
        int seen;
        do {
            seen = users.get();
            if (seen < 0) {
                return false;
            }
        } while (!users.compareAndSet(seen, seen + 1));
        try {
            return call.call(descriptor, word.address(), Long.BYTES) > 0;
        } finally {
            if (users.decrementAndGet() == CLOSED) {
                Descriptors.close(descriptor);
            }
        }
    }

    @Override
    public void close() {
        int seen;
        do {
            seen = users.get();
        } while (!users.compareAndSet(seen, seen | CLOSED));
        if (seen == 0) {
            Descriptors.close(descriptor);
        }
    }
}
