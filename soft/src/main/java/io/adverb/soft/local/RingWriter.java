package io.adverb.soft.local;

import static io.adverb.soft.local.RingLayout.FIRST_SLOT;
import static io.adverb.soft.local.RingLayout.LINE_BYTES;
import static io.adverb.soft.local.RingLayout.OPCODE;
import static io.adverb.soft.local.RingLayout.PAGE_BYTES;
import static io.adverb.soft.local.RingLayout.STAMP;
import static io.adverb.soft.local.RingLayout.WRAP;
import static io.adverb.soft.local.RingLayout.slotBytes;

import io.adverb.linux.SealedFile;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;

/** The writing end of a ring. It takes one page, and more only while the reader lags or a slot needs it. */
final class RingWriter {
    final MemorySegment memory;
    final ByteBuffer fields;

    /** Where the next slot goes, in the stream and in the file. */
    long position;

    int offset;

    /** How far the reader is known to have come. */
    long consumed;

    private final SealedFile file;
    private final long fileAddress;
    private final int start;
    private final int mostBytes;
    private int capacityBytes = PAGE_BYTES;

    /** The offset up to which slots fit with no further thought. */
    private int limit;

    /** The positions of the first slot of this lap and of the one before. */
    private long lapPosition;

    private long previousLapPosition;
    private boolean wasFull;

    /** The ring's first page is reserved already. */
    RingWriter(SealedFile file, SharedMapping mapping, int start, int mostBytes, long firstPosition) {
        this.file = file;
        this.start = start;
        this.mostBytes = mostBytes;
        memory = mapping.memory();
        fields = mapping.fields();
        fileAddress = memory.address();
        offset = start + FIRST_SLOT;
        position = firstPosition;
        consumed = firstPosition;
        lapPosition = firstPosition;
    }

    /** Tells whether a position that the reader reports is news. One of another connection's is out of range. */
    boolean isNews(long reported) {
        return reported > consumed && reported <= position;
    }

    /** Takes in a position that the reader reported, and that was read with acquire semantics. */
    boolean onConsumed(long reported) {
        boolean news = isNews(reported);
        if (news) {
            consumed = reported;
        }
        return news;
    }

    /** Returns how much of a payload a slot can hold, having grown for it if memory allows. */
    int fit(int payloadBytes) {
        int overheadBytes = FIRST_SLOT + 2 * LINE_BYTES;
        if (payloadBytes + overheadBytes > capacityBytes) {
            growTo(Integer.highestOneBit(payloadBytes + overheadBytes) * 2);
        }
        return Math.min(payloadBytes, capacityBytes - overheadBytes);
    }

    /** Returns where in this process the next slot goes. */
    long address() {
        return fileAddress + offset;
    }

    int roomBytes() {
        return limit - offset;
    }

    boolean hasRoom(int slotBytes) {
        return offset + slotBytes <= limit;
    }

    /** Grows or wraps if need be, and tells whether a slot now fits at the {@link #offset}. */
    boolean makeRoom(int slotBytes) {
        if (consumed >= lapPosition) {
            boolean crowded = wasFull || 2 * (position - consumed + slotBytes) > capacityBytes;
            if (crowded && offset + slotBytes > lastOffset()) {
                growTo(capacityBytes * 2);
            }
            limit = lastOffset();
            if (!hasRoom(slotBytes)) {
                wasFull = false;
                wrap();
            }
        }
        if (consumed < lapPosition) {
            limit = Math.min(lastOffset(), offsetOf(consumed));
        }
        wasFull |= !hasRoom(slotBytes);
        return hasRoom(slotBytes);
    }

    /** Shows the reader the slot at the {@link #offset}. */
    void publish(int slotBytes) {
        VarHandle.releaseFence();
        fields.putLong(offset + STAMP, position);
        advance(slotBytes);
    }

    void advance(int slotBytes) {
        position += slotBytes;
        offset += slotBytes;
    }

    boolean isGrown() {
        return capacityBytes > PAGE_BYTES;
    }

    boolean isEmpty() {
        return consumed == position;
    }

    /** Takes an empty ring a step back towards one page: first its reader to the start, and then the memory. */
    void shrink() {
        if (!isGrown() || !isEmpty()) {
            return;
        }
        if (offset > start + PAGE_BYTES - LINE_BYTES) {
            wrap();
        } else {
            file.discard((long) start + PAGE_BYTES, (long) mostBytes - PAGE_BYTES);
            capacityBytes = PAGE_BYTES;
            wasFull = false;
        }
        limit = 0;
    }

    /** Tells whether the slot that the reader is to take next, if any, still has its stamp. */
    boolean isIntact() {
        return isEmpty() || fields.getLong(offsetOf(consumed) + STAMP) == consumed;
    }

    /** The last line is kept for the slot that wraps. */
    private int lastOffset() {
        return start + capacityBytes - LINE_BYTES;
    }

    private int offsetOf(long unconsumed) {
        return start + FIRST_SLOT + (int) (unconsumed - (unconsumed < lapPosition ? previousLapPosition : lapPosition));
    }

    private void wrap() {
        fields.putInt(offset + OPCODE, WRAP);
        publish(LINE_BYTES);
        previousLapPosition = lapPosition;
        lapPosition = position;
        offset = start + FIRST_SLOT;
    }

    private void growTo(int wantedBytes) {
        int bytes = Math.min(wantedBytes, mostBytes);
        if (bytes > capacityBytes && file.tryReserve((long) start + capacityBytes, (long) bytes - capacityBytes)) {
            capacityBytes = bytes;
        }
    }
}
