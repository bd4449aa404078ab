package io.adverb.messaging;

import java.util.Objects;

/**
 * A part of a lease, for a {@linkplain Peer#read(java.util.List, java.lang.foreign.MemorySegment, java.time.Duration) read} of
 * many at once.
 *
 * @param handle the lease's handle
 * @param offset where in the lease it begins
 * @param length its length in bytes
 */
public record LeaseRange(LeaseHandle handle, long offset, long length) {
    /** Throws {@link IndexOutOfBoundsException} if the range is not within the lease. */
    public LeaseRange {
        Objects.checkFromIndexSize(offset, length, handle.length());
    }
}
