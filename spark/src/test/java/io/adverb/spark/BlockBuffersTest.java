package io.adverb.spark;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.UnpooledByteBufAllocator;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class BlockBuffersTest {
    private static final int MIB = 1 << 20;

    private final UnpooledByteBufAllocator allocator = new UnpooledByteBufAllocator(true);
    private final ArrayDeque<Runnable> timers = new ArrayDeque<>();
    private final BlockBuffers buffers = new BlockBuffers(allocator, timers::add);

    @AfterEach
    void everyBufferGoesInTheEnd() {
        for (int tick = 0; tick < 2 && !timers.isEmpty(); tick++) {
            timers.remove().run();
        }
        assertThat(usedBytes()).isZero();
    }

    @Test
    void aBufferIsUsedAgainOnlyWhenEveryViewOfItIsReleased() {
        ByteBuf first = buffers.take(MIB).setInt(0, 1);
        ByteBuf view = first.retainedSlice(0, 4);
        first.release();
        ByteBuf second = buffers.take(MIB).setInt(0, 2);
        assertThat(view.getInt(0)).isOne();

        view.release();
        ByteBuf third = buffers.take(MIB + 1000);
        assertThat(third.getInt(0)).isOne();
        assertThat(third.readableBytes()).isEqualTo(MIB + 1000);
        second.release();
        third.release();
    }

    @Test
    void blocksOfAnyLengthsKeepLittleMoreThanWasInUseAtOnce() {
        Random random = new Random(1);
        List<ByteBuf> held = new ArrayList<>();
        long peakBytes = 0;
        for (int step = 0; step < 400; step++) {
            if (held.size() > random.nextInt(8)) {
                held.remove(random.nextInt(held.size())).release();
            } else {
                held.add(buffers.take((int) Math.pow(2, random.nextDouble(16, 22))));
            }
            peakBytes = Math.max(
                    peakBytes, held.stream().mapToLong(ByteBuf::capacity).sum());
            // Short buffers are not kept, and so displace none that are.
            assertThat(usedBytes()).isLessThanOrEqualTo(peakBytes / 4 * 5 + MIB);
        }
        held.forEach(ByteBuf::release);
    }

    @Test
    void idleBuffersGoOnceNoBlockHasComeForAWhile() {
        ByteBuf slow = buffers.take(MIB);
        buffers.take(2 * MIB).release();
        timers.remove().run();
        assertThat(usedBytes()).isGreaterThan(3 * MIB);
        timers.remove().run();
        assertThat(usedBytes()).isBetween((long) MIB, 2L * MIB);

        slow.release();
        timers.remove().run();
        assertThat(usedBytes()).isZero();
        assertThat(timers).isEmpty();
        buffers.take(MIB).release();
        assertThat(timers).hasSize(1);
    }

    @Test
    void shortBlocksDoNotKeepTheBuffersOfLongOnes() {
        ByteBuf held = buffers.take(8 * MIB);
        buffers.take(MIB).release();
        held.release();
        for (int tick = 0; tick < 2; tick++) {
            buffers.take(MIB).release();
            timers.remove().run();
        }
        assertThat(usedBytes()).isBetween((long) MIB, 2L * MIB);
    }

    private long usedBytes() {
        return allocator.metric().usedDirectMemory();
    }
}
