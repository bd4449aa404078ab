package io.adverb.soft.link.shm;

import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.adverb.soft.link.Envelope;
import io.adverb.soft.link.Loan;
import io.adverb.soft.link.Receiver;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** The reading end of a ring, which believes nothing in it: each field is read once and checked. See {@link Layout}. */
final class RingReader implements Loan {
    /** The ring is not as its layout says. */
    static final class Corrupt extends Exception {
        Corrupt(String what) {
            super(what, null, false, false);
        }
    }

    final MemorySegment memory;
    private final long secret;
    private final IntFunction<@Nullable MemorySegment> chunks;
    private final Envelope envelope = new Envelope();
    private long position;

    private MemorySegment lentMemory = MemorySegment.NULL;
    private long lentOffset;
    private int lentBytes;
    private long generationOffset;
    private int generation;

    /** {@code chunks} gives the writer's lendable memory by number, or null. */
    RingReader(MemorySegment memory, IntFunction<@Nullable MemorySegment> chunks) throws Corrupt {
        if (memory.byteSize() != Layout.FILE_BYTES
                || memory.get(JAVA_LONG_UNALIGNED, Layout.MAGIC) != Layout.MAGIC_AND_VERSION) {
            throw new Corrupt("the ring has another layout");
        }
        this.memory = memory;
        this.chunks = chunks;
        secret = memory.get(JAVA_LONG_UNALIGNED, Layout.SECRET);
        envelope.holdsManyMtus = true;
    }

    /** Tells whether a burst waits. A thread that is not the reader may ask too, and at worst hears of one just read. */
    boolean hasBurst() {
        long at = position;
        return (long) Layout.LONG.getAcquire(memory, (long) Layout.offsetOf(at)) == secret + at;
    }

    /** Shows the receiver the burst that waits, and returns how many records it had. */
    int readBurst(Receiver receiver) throws Corrupt {
        int start = Layout.offsetOf(position);
        int length = memory.get(JAVA_INT_UNALIGNED, (long) start + Layout.BURST_LENGTH);
        if (length == Layout.SKIP) {
            moveTo(Layout.nextLap(position));
            return 1;
        }
        if (length <= Layout.BURST_HEADER_BYTES || length > Layout.FILE_BYTES - start || length % 4 != 0) {
            throw new Corrupt("a burst has a wrong length");
        }
        int records = 0;
        try {
            for (int at = start + Layout.BURST_HEADER_BYTES; at < start + length; records++) {
                at = readRecord(receiver, at, start + length);
            }
        } finally {
            // Even if the receiver threw, so that no packet is shown twice.
            moveTo(Layout.nextLine(position + length));
        }
        return records;
    }

    void setSleepNumber(int number) {
        Layout.INT.setOpaque(memory, (long) Layout.SLEEP_NUMBER, number);
    }

    @Override
    public MemorySegment memory() {
        return lentMemory;
    }

    @Override
    public long offset() {
        return lentOffset;
    }

    @Override
    public int bytes() {
        return lentBytes;
    }

    @Override
    public boolean isStillGood() {
        VarHandle.fullFence();
        return (int) Layout.INT.getOpaque(memory, generationOffset) == generation;
    }

    private int readRecord(Receiver receiver, int at, int end) throws Corrupt {
        int header = memory.get(JAVA_INT_UNALIGNED, at);
        int body = at + Layout.RECORD_HEADER_BYTES;
        int bodyBytes = header & ((1 << Layout.KIND_SHIFT) - 1);
        int kind = header >>> Layout.KIND_SHIFT;
        if (bodyBytes > end - body || bodyBytes % 4 != 0) {
            throw new Corrupt("a record has a wrong length");
        }
        if (kind == Layout.PACKET) {
            receiver.onPacket(memory, body, bodyBytes, envelope);
        } else if (kind == Layout.LOAN && bodyBytes >= Layout.LOAN_BYTES) {
            readLoan(receiver, body, bodyBytes - Layout.LOAN_BYTES);
        } else if (kind == Layout.ADDRESSES && bodyBytes == Layout.ADDRESSES_BYTES) {
            envelope.source.set(longAt(body), longAt(body + 8));
            envelope.destination.set(longAt(body + 16), longAt(body + 24));
        } else {
            throw new Corrupt("a record is of no known kind");
        }
        return body + bodyBytes;
    }

    private void readLoan(Receiver receiver, int packet, int packetBytes) throws Corrupt {
        int fields = packet + packetBytes;
        MemorySegment chunk = chunks.apply(intAt(fields + Layout.LOAN_CHUNK));
        lentOffset = longAt(fields + Layout.LOAN_OFFSET);
        lentBytes = intAt(fields + Layout.LOAN_LENGTH);
        if (chunk == null || lentBytes < Long.BYTES || lentOffset < 0 || lentOffset > chunk.byteSize() - lentBytes) {
            throw new Corrupt("a loan lies outside the memory that could be mapped");
        }
        lentMemory = chunk;
        generationOffset = Layout.generationOffset(intAt(fields + Layout.LOAN_OWNER));
        generation = intAt(fields + Layout.LOAN_GENERATION);
        envelope.loan = this;
        try {
            receiver.onPacket(memory, packet, packetBytes, envelope);
        } finally {
            envelope.loan = null;
        }
    }

    private void moveTo(long next) {
        position = next;
        Layout.LONG.setRelease(memory, (long) Layout.CONSUMED, next);
    }

    private int intAt(int offset) {
        return memory.get(JAVA_INT_UNALIGNED, offset);
    }

    private long longAt(int offset) {
        return memory.get(JAVA_LONG_UNALIGNED, offset);
    }
}
