package io.adverb.soft.link.shm;

import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;

/** The writing end of a ring. See {@link Layout}. */
final class RingWriter {
    static final long FULL = -1;

    /** A burst is shown to the reader at this length, so that both can work at once. */
    private static final int BURST_BYTES = 8 << 10;

    final MemorySegment memory;
    private final long secret;

    /** Where the open burst starts, and where its next record goes, as positions in the stream. */
    private long start;

    private long end = Layout.BURST_HEADER_BYTES;

    /** How far the writer may go before it must wrap, or look at the reader's position again. */
    private long limit = Layout.RING_BYTES;

    /** Lays out a zeroed file. */
    RingWriter(MemorySegment memory, long secret) {
        this.memory = memory;
        // Positions are even, so no stamp is 0.
        this.secret = secret | 1;
        memory.set(JAVA_LONG, Layout.MAGIC, Layout.MAGIC_AND_VERSION);
        memory.set(JAVA_LONG, Layout.SECRET, this.secret);
    }

    /** Returns where a record's body of up to this length can go, or {@link #FULL}. */
    long reserve(int bodyBytes) {
        if (end + Layout.RECORD_HEADER_BYTES + bodyBytes > limit && !makeRoom(Layout.RECORD_HEADER_BYTES + bodyBytes)) {
            return FULL;
        }
        return (long) Layout.offsetOf(end) + Layout.RECORD_HEADER_BYTES;
    }

    void commit(int kind, int bodyBytes) {
        memory.set(JAVA_INT_UNALIGNED, Layout.offsetOf(end), kind << Layout.KIND_SHIFT | bodyBytes);
        end += Layout.RECORD_HEADER_BYTES + bodyBytes;
        if (end - start >= BURST_BYTES) {
            publish();
        }
    }

    /** Shows the reader every committed record. */
    void publish() {
        int burstBytes = (int) (end - start);
        if (burstBytes > Layout.BURST_HEADER_BYTES) {
            seal(burstBytes, Layout.nextLine(end));
        }
    }

    /** Returns the reader's sleep number, read after all that was published. The reader does the mirror image. */
    int sleepNumber() {
        VarHandle.fullFence();
        return (int) Layout.INT.getOpaque(memory, (long) Layout.SLEEP_NUMBER);
    }

    int generation(int owner) {
        return memory.get(JAVA_INT_UNALIGNED, Layout.generationOffset(owner));
    }

    /** The new generation is visible before anything that the caller does next to the lent memory. */
    void recall(int owner) {
        Layout.INT.setVolatile(memory, Layout.generationOffset(owner), generation(owner) + 1);
        VarHandle.storeStoreFence();
    }

    private void seal(int length, long nextStart) {
        long offset = Layout.offsetOf(start);
        memory.set(JAVA_INT_UNALIGNED, offset + Layout.BURST_LENGTH, length);
        Layout.LONG.setRelease(memory, offset, secret + start);
        start = nextStart;
        end = nextStart + Layout.BURST_HEADER_BYTES;
    }

    private boolean makeRoom(int recordBytes) {
        publish();
        long consumed = (long) Layout.LONG.getAcquire(memory, (long) Layout.CONSUMED);
        if (consumed > start || consumed < 0) {
            return false;
        }
        long freeUntil = consumed + Layout.RING_BYTES;
        long nextLap = Layout.nextLap(start);
        if (end + recordBytes > nextLap && nextLap <= freeUntil) {
            seal(Layout.SKIP, nextLap);
        }
        limit = Math.min(freeUntil, Layout.nextLap(start));
        return end + recordBytes <= limit;
    }
}
