package io.adverb.linux;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** A reusable call of {@code ppoll}, for one thread at a time. It holds no descriptor of its own. */
public final class Poll {
    public static final int IN = 0x1;
    public static final int OUT = 0x4;
    public static final int ERR = 0x8;
    public static final int HUP = 0x10;

    /** The timeout that never ends. */
    public static final long FOREVER = Long.MAX_VALUE;

    private static final long NANOS_PER_SECOND = 1_000_000_000;
    private static final int TIMESPEC_BYTES = 16;
    private static final int POLLFD_BYTES = 8;

    /** A timespec, then the pollfd entries. Not a segment, whose accesses cost the JIT compiler far more. */
    private ByteBuffer memory = allocate(4);

    private long address = MemorySegment.ofBuffer(memory).address();
    private int size;

    /** Watches a descriptor for the given events, and returns its index. */
    public int add(int descriptor, int events) {
        if (entry(size) == memory.capacity()) {
            memory = allocate(2 * size).put(0, memory, 0, memory.capacity());
            address = MemorySegment.ofBuffer(memory).address();
        }
        memory.putInt(entry(size), descriptor);
        memory.putShort(entry(size) + 4, (short) events);
        memory.putShort(entry(size) + 6, (short) 0);
        return size++;
    }

    /** Forgets all but the first {@code count} descriptors. */
    public void truncate(int count) {
        size = Math.min(size, count);
    }

    /** Forgets every descriptor. */
    public void clear() {
        size = 0;
    }

    /**
     * Waits for an event. A timeout of zero or less only looks.
     *
     * @return how many descriptors have events; 0 after the timeout or a signal
     */
    public int await(long timeoutNanos) {
        long nanos = Math.max(timeoutNanos, 0);
        memory.putLong(0, nanos / NANOS_PER_SECOND);
        memory.putLong(8, nanos % NANOS_PER_SECOND);
        long timeout = timeoutNanos == FOREVER ? 0 : address;
        try {
            long result = Syscall.PPOLL.call(address + TIMESPEC_BYTES, size, timeout);
            return result == -Errno.EINTR ? 0 : (int) ErrnoException.check("ppoll", result);
        } finally {
            Reference.reachabilityFence(memory);
        }
    }

    /** Returns the events that the last wait found for an index. */
    public int events(int index) {
        return memory.getShort(entry(index) + 6);
    }

    private static int entry(int index) {
        return TIMESPEC_BYTES + index * POLLFD_BYTES;
    }

    private static ByteBuffer allocate(int entries) {
        return Arena.ofAuto()
                .allocate(entry(entries), Long.BYTES)
                .asByteBuffer()
                .order(ByteOrder.nativeOrder());
    }
}
