package io.adverb.run.verbs;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.adverb.run.program.ProcessMemory;
import io.adverb.run.program.RegisteredRanges;
import io.adverb.soft.memory.Memory;
import io.adverb.soft.memory.MemoryFault;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Reaches programs' registered memory. Each access is a system call, so packets pass through two buffers that all
 * regions share: one is filled ahead of a burst that is sent, and the other collects a burst that is received.
 * A run of short messages in one page likewise takes one call each way.
 */
final class BounceBuffers {
    /** Small enough to stay in a core's own cache. */
    private static final int BUFFER_BYTES = 128 << 10;

    /** From here, a system call costs less than a second copy. */
    private static final int LEAST_DIRECT_BYTES = 16 << 10;

    private static final int PAGE_BYTES = 4096;
    private static final int MOST_SHORT_BYTES = 512;
    private static final long NOWHERE = -1;

    private final MemorySegment fetched = Arena.ofAuto().allocate(BUFFER_BYTES, 4096);
    private final MemorySegment collected = Arena.ofAuto().allocate(BUFFER_BYTES, 4096);
    private final MemorySegment word = Arena.ofAuto().allocate(JAVA_LONG);

    // Offsets in the region that was last prefetched.
    private long fetchedFrom;
    private long fetchedEnd;
    private long burstEnd;

    private @Nullable Region collecting;
    private long collectedFrom;
    private int collectedBytes;

    /** Where the request that is being posted has its data, and where the receive last taken wants it. */
    private long sendAddress = NOWHERE;

    private long receiveAddress = NOWHERE;

    // The part of a page that has been read for the sends of one fetch.
    private final MemorySegment ahead = Arena.ofAuto().allocate(PAGE_BYTES, PAGE_BYTES);
    private @Nullable Region aheadIn;
    private long aheadFrom;
    private long aheadEnd;

    /** The page in which a receive has landed in this turn, which shows that it can be written. */
    private long provenPage = NOWHERE;

    private @Nullable Region provenIn;

    /** Returns the memory of a range, which requests address from {@code base}. */
    Memory memoryOf(ProcessMemory process, RegisteredRanges.Range range, long base) {
        return new Region(process, range, base);
    }

    /** Lets a send's data be read together with that of the sends that the program posted with it. */
    void expectSend(long address) {
        sendAddress = address;
    }

    /** Forgets what was read ahead, which the program may change before it posts again. */
    void endSends() {
        sendAddress = NOWHERE;
        aheadIn = null;
    }

    /** Lets a receive's data wait for those after it: the program may not look before the completion. */
    void expectReceive(long address) {
        receiveAddress = address;
    }

    /** Comes before completions are published. */
    void endTurn() {
        flush();
        provenIn = null;
    }

    /** Writes what has been collected. This must be done before a completion is published or a region closes. */
    void flush() {
        Region region = collecting;
        collecting = null;
        if (region != null && !region.write(collectedFrom, collected, 0, collectedBytes, 0)) {
            region.failedUpTo.add(collectedFrom + collectedBytes);
        }
    }

    private final class Region implements Memory {
        /** Where writes that were put off and then failed ended. The message that goes on from there must fail. */
        final Set<Long> failedUpTo = new HashSet<>();

        private final ProcessMemory process;
        private final RegisteredRanges.Range range;
        private final long address;

        private final long base;

        Region(ProcessMemory process, RegisteredRanges.Range range, long base) {
            this.base = base;
            this.process = process;
            this.range = range;
            address = range.start();
        }

        @Override
        public void prefetch(long offset, long bytes) {
            fetchedFrom = offset;
            fetchedEnd = offset;
            burstEnd = offset + bytes;
        }

        @Override
        public void gather(long offset, MemorySegment to, long toOffset, int bytes) throws MemoryFault {
            if (base + offset == sendAddress && bytes <= MOST_SHORT_BYTES && readAhead(offset, bytes)) {
                MemorySegment.copy(ahead, offset - aheadFrom, to, toOffset, bytes);
                return;
            }
            if (offset < fetchedFrom || offset + bytes > fetchedEnd) {
                if (to.isNative() && (offset + bytes >= burstEnd || bytes >= LEAST_DIRECT_BYTES)) {
                    check(read(offset, to, toOffset, bytes) == bytes);
                    return;
                }
                fetchedFrom = offset;
                fetchedEnd = offset + read(offset, fetched, 0, Math.clamp(burstEnd - offset, bytes, BUFFER_BYTES));
                check(offset + bytes <= fetchedEnd);
            }
            MemorySegment.copy(fetched, offset - fetchedFrom, to, toOffset, bytes);
        }

        @Override
        public void scatter(long offset, MemorySegment from, long fromOffset, int bytes, boolean last)
                throws MemoryFault {
            boolean isShortReceive = last && base + offset == receiveAddress && bytes <= MOST_SHORT_BYTES;
            receiveAddress = NOWHERE;
            if (isShortReceive
                    && provenIn == this
                    && pageOf(offset) == provenPage
                    && pageOf(offset + bytes - 1) == provenPage) {
                collect(offset, from, fromOffset, bytes);
                return;
            }
            place(offset, from, fromOffset, bytes, last);
            if (isShortReceive) {
                provenIn = this;
                provenPage = pageOf(offset);
            }
        }

        private void collect(long offset, MemorySegment from, long fromOffset, int bytes) {
            if (collecting != this
                    || offset != collectedFrom + collectedBytes
                    || collectedBytes + bytes > BUFFER_BYTES) {
                flush();
                collecting = this;
                collectedFrom = offset;
                collectedBytes = 0;
            }
            MemorySegment.copy(from, fromOffset, collected, collectedBytes, bytes);
            collectedBytes += bytes;
            aheadIn = null;
        }

        private void place(long offset, MemorySegment from, long fromOffset, int bytes, boolean last)
                throws MemoryFault {
            if (collecting != this
                    || offset != collectedFrom + collectedBytes
                    || collectedBytes + bytes > BUFFER_BYTES) {
                flush();
                check(failedUpTo.isEmpty() || !failedUpTo.remove(offset));
                if (from.isNative() && (last || bytes >= LEAST_DIRECT_BYTES)) {
                    check(write(offset, from, fromOffset, bytes, last ? tailBytes(offset + bytes) : 0));
                    return;
                }
            }
            collect(offset, from, fromOffset, bytes);
            if (last) {
                collecting = null;
                check(write(collectedFrom, collected, 0, collectedBytes, tailBytes(offset + bytes)));
            }
        }

        @Override
        public long compareAndSwap(long offset, long expected, long replacement) throws MemoryFault {
            long original = readWord(offset);
            if (original == expected) {
                writeWord(offset, replacement);
            }
            return original;
        }

        @Override
        public long fetchAndAdd(long offset, long addend) throws MemoryFault {
            long original = readWord(offset);
            writeWord(offset, original + addend);
            return original;
        }

        /** Reads on to the end of the page, and returns whether some bytes are among what has been read. */
        private boolean readAhead(long offset, int bytes) {
            if (aheadIn != this || offset < aheadFrom || offset + bytes > aheadEnd) {
                long toPageEnd = PAGE_BYTES - (address + offset) % PAGE_BYTES;
                aheadEnd = offset + read(offset, ahead, 0, toPageEnd);
                aheadFrom = offset;
                aheadIn = this;
            }
            return offset + bytes <= aheadEnd;
        }

        private long pageOf(long offset) {
            return (address + offset) / PAGE_BYTES;
        }

        private long readWord(long offset) throws MemoryFault {
            check(read(offset, word, 0, Long.BYTES) == Long.BYTES);
            return word.get(JAVA_LONG, 0);
        }

        private void writeWord(long offset, long value) throws MemoryFault {
            word.set(JAVA_LONG, 0, value);
            check(write(offset, word, 0, Long.BYTES, 0));
        }

        /** Programs poll on a message's last byte or word, so the aligned word that holds it is written apart. */
        private int tailBytes(long endOffset) {
            return (int) ((address + endOffset - 1) & (Long.BYTES - 1)) + 1;
        }

        private long read(long offset, MemorySegment to, long toOffset, long bytes) {
            flush();
            return range.isIntact(offset, bytes) ? process.read(address + offset, to, toOffset, bytes) : 0;
        }

        boolean write(long offset, MemorySegment from, long fromOffset, int bytes, int tailBytes) {
            aheadIn = null;
            return range.isIntact(offset, bytes) && process.write(address + offset, from, fromOffset, bytes, tailBytes);
        }

        private void check(boolean succeeded) throws MemoryFault {
            if (!succeeded) {
                throw new MemoryFault("registered memory is no longer mapped", process.isGone());
            }
        }
    }
}
