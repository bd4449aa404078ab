package io.adverb.run.program;

import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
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
            if (!discarding.isEmpty() && isBeingDiscarded(start + offset, start + offset + bytes)) {
                return false;
            }
            if (lostPages == null) {
                return true;
            }
            int lost = lostPages.nextSetBit(pageOf(start + offset));
            return lost < 0 || lost > pageOf(start + offset + bytes - 1);
        }

        private boolean isBeingDiscarded(long from, long to) {
            return discarding.entrySet().stream()
                    .filter(discard -> serial < discard.getKey())
                    .flatMap(discard -> discard.getValue().stream())
                    .anyMatch(span -> span.overlaps(from, to));
        }

        private void lose(long from, long to) {
            lostPages = lostPages == null ? new BitSet() : lostPages;
            lostPages.set(pageOf(Math.max(from, start)), pageOf(Math.min(to, end) - 1) + 1);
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

    /** By ticket, the pages that calls of {@code madvise} now in progress will discard unless they fail. */
    private final Map<Long, List<AddressSpan>> discarding = new HashMap<>();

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

    /** Returns a number that tells today's ranges from later ones, or 0 if none has any of these addresses. */
    public long ticketFor(long start, long bytes) {
        return overlapping(start, start + bytes).findAny().isPresent() ? ++lastSerial : 0;
    }

    /** Takes pages from the ranges that are older than a ticket. */
    public void onUnmapped(long start, long bytes, long ticket) {
        overlapping(start, start + bytes)
                .filter(range -> range.serial < ticket)
                .forEach(range -> range.lose(start, start + bytes));
    }

    public void beginDiscard(long ticket, List<AddressSpan> spans) {
        discarding.put(ticket, spans);
    }

    /** The pages below {@code reached} are lost, and the others can be used again. */
    public void endDiscard(long ticket, long reached) {
        for (AddressSpan span : discarding.getOrDefault(ticket, List.of())) {
            onUnmapped(span.start(), Math.min(span.end(), reached) - span.start(), ticket);
        }
        discarding.remove(ticket);
    }

    private Stream<Range> overlapping(long start, long end) {
        if (start < 0 || end <= start) {
            return Stream.empty();
        }
        return byLength.entrySet().stream()
                .flatMap(peers ->
                        peers.getValue().subSet(new Range(start - peers.getKey(), 0, 0), new Range(end, 0, 0)).stream())
                .filter(range -> range.end > start);
    }

    private Set<Range> peersOf(Range range) {
        return byLength.computeIfAbsent(2 * Long.highestOneBit(range.end - range.start), _ -> new TreeSet<>(BY_START));
    }
}
