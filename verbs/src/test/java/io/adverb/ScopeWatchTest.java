package io.adverb;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryType;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class ScopeWatchTest {
    private static final int SLICES = 50_000;
    private static final int BYTES = 2 * SLICES + 2;

    @Test
    @Tag("slow")
    void memoryThatCannotBeClosedLeavesNothingBehind() {
        for (MemorySegment whole : List.of(
                Arena.global().allocate(BYTES),
                Arena.ofAuto().allocate(BYTES),
                MemorySegment.ofBuffer(ByteBuffer.allocateDirect(BYTES)))) {
            assertThat(bytesKeptForEach(index -> whole.asSlice(2L * index, 1))).isLessThan(10);
        }
    }

    @Test
    @Tag("slow")
    void aSliceCostsAHookOnlyIfNoneOfItsBytesWasWatchedBefore() {
        try (Arena arena = Arena.ofShared()) {
            MemorySegment whole = arena.allocate(BYTES);
            assertThat(bytesKeptForEach(index -> whole.asSlice(index, 1))).isLessThan(100);
            assertThat(bytesKeptForEach(index -> whole.asSlice(index, 1))).isLessThan(10);
            assertThat(bytesKeptForEach(index -> whole.asSlice(SLICES - 1 + index, 2)))
                    .isLessThan(10);
        }
    }

    @Test
    void anActionRunsBeforeALaterAllocationNextToAnEarlierOneIsFreed() {
        MemorySegment heap = Arena.ofAuto().allocate(16);
        List<String> order = new ArrayList<>();
        try (Arena arena = Arena.ofShared()) {
            ScopeWatch watch = ScopeWatch.of(arena.scope());
            MemorySegment earlier = heap.asSlice(0, 8).reinterpret(arena, _ -> order.add("earlier freed"));
            watch.add(earlier.asSlice(8), () -> {});
            watch.add(earlier, () -> {});
            watch.add(heap.asSlice(8).reinterpret(arena, _ -> order.add("later freed")), () -> order.add("action"));
        }
        assertThat(order).containsExactly("action", "later freed", "earlier freed");
    }

    private static long bytesKeptForEach(IntFunction<MemorySegment> slices) {
        Runnable action = () -> {};
        long before = liveBytes();
        for (int index = 0; index < SLICES; index++) {
            MemorySegment slice = slices.apply(index);
            ScopeWatch watch = ScopeWatch.of(slice.scope());
            if (watch != null) {
                watch.add(slice, action);
                watch.remove(action);
            }
        }
        try {
            return (liveBytes() - before) / SLICES;
        } finally {
            Reference.reachabilityFence(slices);
        }
    }

    /** The serial collector leaves some dead objects in place, except at every fourth full collection. */
    private static long liveBytes() {
        long least = Long.MAX_VALUE;
        for (int collection = 0; collection < 4; collection++) {
            System.gc();
            least = Math.min(least, bytesAfterCollection());
        }
        return least;
    }

    /** Unlike the heap's present use, this leaves out the allocation buffers that other threads have taken since. */
    private static long bytesAfterCollection() {
        return ManagementFactory.getMemoryPoolMXBeans().stream()
                .filter(pool -> pool.getType() == MemoryType.HEAP)
                .mapToLong(pool -> pool.getCollectionUsage().getUsed())
                .sum();
    }
}
