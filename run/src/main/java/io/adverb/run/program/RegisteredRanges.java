package io.adverb.run.program;

import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * The addresses that a process has registered, and which of their pages it has unmapped since. Linux pins the pages
 * themselves; we know only addresses, which must not be used once they lead to other memory.
 */
public final class RegisteredRanges {
    private static final int PAGE_SHIFT = 12;

    /** The addresses of one region. */
    public final class Range implements AutoCloseable {
        private final long start;
        private final long end;
        private final long serial;
        private @Nullable BitSet lostPages;

        private Range(long start, long end, long serial) {
            this.start = start;
            this.end = end;
            this.serial = serial;
        }

        public long start() {
            return start;
        }

        /** Tells whether some bytes of the range still lie in the pages that were registered. */
        public boolean isIntact(long offset, long bytes) {
            if (lostPages == null) {
                return true;
            }
            int lost = lostPages.nextSetBit(pageOf(start + offset));
            return lost < 0 || lost > pageOf(start + offset + bytes - 1);
        }

        private void lose(long from, long to) {
            if (from < end && to > start) {
                lostPages = lostPages == null ? new BitSet() : lostPages;
                lostPages.set(pageOf(Math.max(from, start)), pageOf(Math.min(to, end) - 1) + 1);
            }
        }

        private int pageOf(long address) {
            return (int) ((address >> PAGE_SHIFT) - (start >> PAGE_SHIFT));
        }

        @Override
        public void close() {
            if (peersOf(this).remove(this)) {
                page.countRegistered(start, end, -1);
                pinnedBytes -= wholePagesBytes(start, end - start);
            }
        }
    }

    private static final Comparator<Range> BY_START = (one, other) ->
            one.start != other.start ? Long.compare(one.start, other.start) : Long.compare(one.serial, other.serial);

    /** By the power of two above their length, so that a search for those that cover an address is short. */
    private final Map<Long, TreeSet<Range>> byLength = new HashMap<>();

    private final SharedPage page;
    private long lastSerial;
    private long pinnedBytes;

    RegisteredRanges(SharedPage page) {
        this.page = page;
    }

    public Range add(long start, long bytes) {
        Range range = new Range(start, start + bytes, ++lastSerial);
        peersOf(range).add(range);
        page.countRegistered(start, range.end, 1);
        pinnedBytes += wholePagesBytes(start, bytes);
        return range;
    }

    /** Returns what Linux would have pinned with one more range. A page counts once for each region that touches it. */
    public long pinnedBytesWith(long start, long bytes) {
        return pinnedBytes + wholePagesBytes(start, bytes);
    }

    private static long wholePagesBytes(long start, long bytes) {
        return (((start + bytes - 1) >>> PAGE_SHIFT) - (start >>> PAGE_SHIFT) + 1) << PAGE_SHIFT;
    }

    public void onUnmapped(long start, long bytes) {
        long end = start + bytes;
        if (start >= 0 && end > start) {
            byLength.forEach((longest, ranges) -> ranges.subSet(new Range(start - longest, 0, 0), new Range(end, 0, 0))
                    .forEach(range -> range.lose(start, end)));
        }
    }

    private Set<Range> peersOf(Range range) {
        return byLength.computeIfAbsent(2 * Long.highestOneBit(range.end - range.start), _ -> new TreeSet<>(BY_START));
    }
}
