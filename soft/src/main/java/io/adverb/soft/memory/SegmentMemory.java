package io.adverb.soft.memory;

import io.adverb.linux.Restricted;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.VarHandle;

/** Memory in this process. A closed arena throws {@link IllegalStateException}, a truncated file {@link InternalError}. */
public final class SegmentMemory implements Memory {
    static final String TRUNCATED = "the mapped file has been truncated, or its disk is full";

    private static final VarHandle WORD = ValueLayout.JAVA_LONG.varHandle();

    private final MemorySegment segment;
    private final boolean mapped;

    public SegmentMemory(MemorySegment segment) {
        this(segment, segment.isMapped());
    }

    private SegmentMemory(MemorySegment segment, boolean mapped) {
        this.segment = segment;
        this.mapped = mapped;
    }

    /**
     * Reaches memory by its address, as a NIC does, so that sends from it can finish while its arena closes. The API
     * deregisters it before it is freed.
     */
    public static SegmentMemory untilDeregistered(MemorySegment segment) {
        MemorySegment unscoped = Restricted.memoryAt(segment.address(), segment.byteSize());
        return new SegmentMemory(segment.isReadOnly() ? unscoped.asReadOnly() : unscoped, segment.isMapped());
    }

    /** Copies inline data, which may be any memory of the caller's. */
    public static void copyInline(MemorySegment from, long fromOffset, MemorySegment to, long bytes)
            throws MemoryFault {
        try {
            MemorySegment.copy(from, fromOffset, to, 0, bytes);
            raiseLateFault(from.isMapped());
        } catch (IllegalStateException | InternalError e) {
            throw gone(e);
        }
    }

    @Override
    public long nativeAddress(long offset) {
        return segment.address() + offset;
    }

    @Override
    public boolean neverFaults() {
        return !mapped;
    }

    @Override
    public void gather(long offset, MemorySegment to, long toOffset, int bytes) throws MemoryFault {
        try {
            MemorySegment.copy(segment, offset, to, toOffset, bytes);
            raiseLateFault(mapped);
        } catch (IllegalStateException | InternalError e) {
            throw gone(e);
        }
    }

    @Override
    public void scatter(long offset, MemorySegment from, long fromOffset, int bytes, boolean last) throws MemoryFault {
        try {
            if (last) {
                scatterInOrder(offset, from, fromOffset, bytes);
            } else {
                MemorySegment.copy(from, fromOffset, segment, offset, bytes);
            }
            raiseLateFault(mapped);
        } catch (IllegalStateException | InternalError e) {
            throw gone(e);
        }
    }

    @Override
    public void scatterWhole(long offset, MemorySegment from, long fromOffset, int bytes) throws MemoryFault {
        scatter(offset, from, fromOffset, bytes, false);
    }

    @Override
    public long compareAndSwap(long offset, long expected, long replacement) throws MemoryFault {
        try {
            return mapped
                    ? MappedAtomics.compareAndSwap(segment, offset, expected, replacement)
                    : (long) WORD.compareAndExchange(segment, offset, expected, replacement);
        } catch (IllegalStateException | IllegalArgumentException | InternalError e) {
            throw gone(e);
        }
    }

    @Override
    public long fetchAndAdd(long offset, long addend) throws MemoryFault {
        try {
            return mapped
                    ? MappedAtomics.fetchAndAdd(segment, offset, addend)
                    : (long) WORD.getAndAdd(segment, offset, addend);
        } catch (IllegalStateException | IllegalArgumentException | InternalError e) {
            throw gone(e);
        }
    }

    /** Programs poll on the end of a write, so its last word, or else its last byte, is stored after the rest. */
    private void scatterInOrder(long offset, MemorySegment from, long fromOffset, int bytes) {
        boolean endsInWord = bytes >= Long.BYTES && (segment.address() + offset + bytes) % Long.BYTES == 0;
        int body = bytes - (endsInWord ? Long.BYTES : 1);
        MemorySegment.copy(from, fromOffset, segment, offset, body);
        VarHandle.releaseFence();
        if (endsInWord) {
            WORD.setOpaque(segment, offset + body, from.get(ValueLayout.JAVA_LONG_UNALIGNED, fromOffset + body));
        } else {
            segment.set(ValueLayout.JAVA_BYTE, offset + body, from.get(ValueLayout.JAVA_BYTE, fromOffset + body));
        }
    }

    /**
     * Compiled code skips an access that faults and throws only when the thread next enters the JVM, by which time bad
     * bytes could have been sent. A cheap native method brings that moment forward.
     */
    static void raiseLateFault(boolean mayHaveFaulted) {
        if (mayHaveFaulted) {
            long _ = Runtime.getRuntime().maxMemory();
        }
    }

    private static MemoryFault gone(Throwable cause) {
        return new MemoryFault(cause instanceof InternalError ? TRUNCATED : String.valueOf(cause.getMessage()));
    }
}
