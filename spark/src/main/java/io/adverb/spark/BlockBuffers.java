package io.adverb.spark;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;

/**
 * An executor's buffers for blocks. Netty gives long buffers back to the system at once, and faulting them in again takes
 * as long as filling them, so these are kept while blocks keep coming. A new one displaces as much as is idle.
 */
final class BlockBuffers {
    private static final int LEAST_KEPT_BYTES = 256 << 10;

    private final ByteBufAllocator allocator;
    private final Executor later;

    /** Each has one reference of this list's, and is idle when it has no other. */
    private final List<ByteBuf> kept = new ArrayList<>();

    private boolean isTrimming;
    private boolean wasUsed;

    BlockBuffers(ByteBufAllocator allocator) {
        this(allocator, CompletableFuture.delayedExecutor(1, TimeUnit.SECONDS));
    }

    BlockBuffers(ByteBufAllocator allocator, Executor later) {
        this.allocator = allocator;
        this.later = later;
    }

    /** Returns a buffer with exactly this many readable bytes, which the caller fills and releases. */
    ByteBuf take(int bytes) {
        return bytes < LEAST_KEPT_BYTES ? allocator.buffer(bytes, bytes).writerIndex(bytes) : takeKept(bytes);
    }

    private synchronized ByteBuf takeKept(int bytes) {
        wasUsed = true;
        for (ByteBuf buffer : kept) {
            if (isIdle(buffer) && buffer.capacity() >= bytes && buffer.capacity() - bytes <= bytes / 4) {
                return buffer.retainedSlice(0, bytes);
            }
        }
        // A shuffle's blocks are mostly of about one length, so a little more will fit the next one too.
        int capacity = Math.clamp(bytes + bytes / 16L, bytes, Math.max(bytes, Integer.MAX_VALUE - 8));
        releaseIdle(capacity);
        ByteBuf fresh = allocator.buffer(capacity, capacity);
        kept.add(fresh);
        if (!isTrimming) {
            isTrimming = true;
            later.execute(this::trim);
        }
        return fresh.retainedSlice(0, bytes);
    }

    private synchronized void trim() {
        if (!wasUsed) {
            releaseIdle(Long.MAX_VALUE);
        }
        wasUsed = false;
        isTrimming = !kept.isEmpty();
        if (isTrimming) {
            later.execute(this::trim);
        }
    }

    private void releaseIdle(long wantedBytes) {
        long releasedBytes = 0;
        for (Iterator<ByteBuf> buffers = kept.iterator(); releasedBytes < wantedBytes && buffers.hasNext(); ) {
            ByteBuf buffer = buffers.next();
            if (isIdle(buffer)) {
                buffers.remove();
                releasedBytes += buffer.capacity();
                buffer.release();
            }
        }
    }

    private static boolean isIdle(ByteBuf buffer) {
        return buffer.refCnt() == 1;
    }
}
