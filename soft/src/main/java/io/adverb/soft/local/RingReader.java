package io.adverb.soft.local;

import static io.adverb.soft.local.RingLayout.FIRST_SLOT;
import static io.adverb.soft.local.RingLayout.LINE_BYTES;
import static io.adverb.soft.local.RingLayout.MOST_COPIED_BYTES;
import static io.adverb.soft.local.RingLayout.STAMP;
import static io.adverb.soft.local.RingLayout.slotBytes;

import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;

/** The reading end of a ring. Its users believe nothing in a slot: they read each field once, and check it. */
final class RingReader {
    final MemorySegment memory;
    final ByteBuffer fields;

    /** Where the next slot is, in the stream and in the file. */
    long position;

    int offset;

    private final long fileAddress;
    private final int start;
    private final int end;

    /** Read only so that a payload's line comes from the writer's core together with the stamp's, and not after it. */
    @SuppressWarnings("UnusedVariable")
    private long prefetched;

    RingReader(SharedMapping mapping, int start, int mostBytes, long firstPosition) {
        end = start + mostBytes;
        this.start = start;
        memory = mapping.memory();
        fields = mapping.fields();
        fileAddress = memory.address();
        offset = start + FIRST_SLOT;
        position = firstPosition;
    }

    /** Returns where in this process the next slot is. */
    long address() {
        return fileAddress + offset;
    }

    /** Tells whether a slot waits. A thread without the queue pair's monitor may ask too, and may be told wrong. */
    boolean hasSlot() {
        int at = offset;
        long stamp = fields.getLong(at + STAMP);
        // The next page may have no memory behind it.
        if ((at + LINE_BYTES) % RingLayout.PAGE_BYTES != 0) {
            prefetched = fields.getLong(at + LINE_BYTES);
        }
        VarHandle.acquireFence();
        return stamp == position;
    }

    /** Tells whether the slot can have a payload of this length and leave a line for the next. */
    boolean canHold(int kind, int payloadBytes) {
        return payloadBytes >= 0 && payloadBytes <= MOST_COPIED_BYTES && offset + slotBytes(kind, payloadBytes) < end;
    }

    /** Moves past a slot that {@link #canHold} has passed. */
    void advance(int slotBytes) {
        position += slotBytes;
        offset += slotBytes;
    }

    void wrap() {
        position += LINE_BYTES;
        offset = start + FIRST_SLOT;
    }
}
