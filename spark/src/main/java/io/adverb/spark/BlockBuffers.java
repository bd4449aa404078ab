package io.adverb.spark;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;

/**
 * An executor's buffers for blocks. Netty gives long buffers back to the system at once, and faulting them in again takes
 * as long as filling them, so each is kept for a second or two. A new one displaces as much as is idle.
 */
final class BlockBuffers {
    private static final int LEAST_KEPT_BYTES = 256 << 10;

    private final ByteBufAllocator allocator;
    private final Executor later;

    /** The buffer has one reference of this object's, and is idle when it has no other. */
    private static final class Kept {
        final ByteBuf buffer;
        boolean wasTakenLately;

        Kept(ByteBuf buffer) {
            this.buffer = buffer;
        }

        boolean isIdle() {
            return buffer.refCnt() == 1;
        }

        ByteBuf take(int bytes) {
            wasTakenLately = true;
            return buffer.retainedSlice(0, bytes);
        }
    }

    /** The first that fits is taken, so that those which are not needed grow old. */
    private final List<Kept> kept = new ArrayList<>();

    private boolean isTrimming;

    BlockBuffers(ByteBufAllocator allocator) {
        this(allocator, CompletableFuture.delayedExecutor(1, TimeUnit.SECONDS));
    }

    BlockBuffers(ByteBufAllocator allocator, Executor later) {
        this.allocator = allocator;
        this.later = later;
    }

    /** Returns a buffer with exactly this many readable bytes, which the caller fills and releases. */
    ByteBuf take(int bytes) {
        try {
            return tryTake(bytes);
        } catch (OutOfMemoryError e) {
            releaseIdle(Long.MAX_VALUE, _ -> true);
            return tryTake(bytes);
        }
    }

    private ByteBuf tryTake(int bytes) {
        return bytes < LEAST_KEPT_BYTES ? allocator.buffer(bytes, bytes).writerIndex(bytes) : takeKept(bytes);
    }

    private synchronized ByteBuf takeKept(int bytes) {
        for (Kept one : kept) {
            int spareBytes = one.buffer.capacity() - bytes;
            if (one.isIdle() && spareBytes >= 0 && spareBytes <= bytes / 4) {
                return one.take(bytes);
            }
        }
        // A shuffle's blocks are mostly of about one length, so a little more will fit the next one too.
        int capacity = bytes > Integer.MAX_VALUE / 2 ? bytes : bytes + bytes / 16;
        releaseIdle(capacity, _ -> true);
        kept.add(new Kept(allocator.buffer(capacity, capacity)));
        if (!isTrimming) {
            isTrimming = true;
            later.execute(this::trim);
        }
        return kept.getLast().take(bytes);
    }

    private synchronized void trim() {
        releaseIdle(Long.MAX_VALUE, one -> !one.wasTakenLately);
        kept.forEach(one -> one.wasTakenLately = false);
        isTrimming = !kept.isEmpty();
        if (isTrimming) {
            later.execute(this::trim);
        }
    }

    private synchronized void releaseIdle(long wantedBytes, Predicate<Kept> mayGo) {
        long releasedBytes = 0;
        for (Iterator<Kept> all = kept.iterator(); releasedBytes < wantedBytes && all.hasNext(); ) {
            Kept one = all.next();
            if (one.isIdle() && mayGo.test(one)) {
                all.remove();
                releasedBytes += one.buffer.capacity();
                one.buffer.release();
            }
        }
    }
}
