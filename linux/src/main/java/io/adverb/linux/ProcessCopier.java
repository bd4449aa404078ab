package io.adverb.linux;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;

/** Copies to and from another process's memory, for one thread at a time. It allocates nothing for a copy. */
public final class ProcessCopier {
    private static final int IOVEC_BYTES = 16;

    /** Our range, then up to two of theirs. */
    private final MemorySegment ranges = Arena.ofAuto().allocate(3 * IOVEC_BYTES, Long.BYTES);

    /** Returns how many bytes were read before any fault, or a negated errno if none were. */
    public long read(int threadId, long from, MemorySegment into, long offset, long bytes) {
        setRange(1, from, bytes);
        return copy(Syscall.PROCESS_VM_READV, threadId, 1, into, offset, bytes);
    }

    /** Returns how many bytes were written before any fault, or a negated errno if none were. */
    public long write(int threadId, long to, MemorySegment from, long offset, long bytes) {
        setRange(1, to, bytes);
        return copy(Syscall.PROCESS_VM_WRITEV, threadId, 1, from, offset, bytes);
    }

    /** Like {@link #write}, but the last {@code tailBytes} are copied only after all the others. */
    public long writeTailLast(int threadId, long to, MemorySegment from, long offset, long bytes, int tailBytes) {
        setRange(1, to, bytes - tailBytes);
        setRange(2, to + bytes - tailBytes, tailBytes);
        return copy(Syscall.PROCESS_VM_WRITEV, threadId, 2, from, offset, bytes);
    }

    private long copy(Syscall call, int threadId, int remoteRanges, MemorySegment local, long offset, long bytes) {
        if (!local.isNative() || offset < 0 || bytes < 0 || bytes > local.byteSize() - offset) {
            throw new IndexOutOfBoundsException("the range is not within a native segment");
        }
        setRange(0, local.address() + offset, bytes);
        try {
            return call.call(threadId, ranges.address(), 1, ranges.address() + IOVEC_BYTES, remoteRanges, 0);
        } finally {
            Reference.reachabilityFence(local);
            Reference.reachabilityFence(ranges);
        }
    }

    private void setRange(int index, long address, long bytes) {
        ranges.setAtIndex(JAVA_LONG, 2L * index, address);
        ranges.setAtIndex(JAVA_LONG, 2L * index + 1, bytes);
    }
}
