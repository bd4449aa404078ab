package io.adverb.messaging;

import io.adverb.Region;
import io.adverb.messaging.BufferPool.Buffer;
import org.jspecify.annotations.Nullable;

/**
 * Registered memory through which long transfers pass, reserved and released in the same order. It borrows from the pool
 * while it is in use. When the pool has nothing, it uses a scrap of the connection's own, so that peers which stall with
 * the pool's buffers can slow the others down but not stop them.
 */
final class BufferRing {
    /** Copied in less time than the peer spins before it sleeps. */
    private static final int MOST_PART_BYTES = 64 << 10;

    private final BufferPool.Account account;
    private final Region scrap;
    private final int scrapOffset;
    private final int scrapBytes;
    private @Nullable Buffer borrowed;
    private int head;
    private int usedBytes;
    private int reservedOffset;

    BufferRing(BufferPool.Account account, Region scrap, int scrapOffset, int scrapBytes) {
        this.account = account;
        this.scrap = scrap;
        this.scrapOffset = scrapOffset;
        this.scrapBytes = scrapBytes;
    }

    /** Returns the region of all that is reserved now. */
    Region region() {
        return borrowed == null ? scrap : borrowed.region;
    }

    /** Returns where in the region the latest reservation begins. */
    int offset() {
        return reservedOffset;
    }

    /**
     * Reserves up to the wanted bytes, and returns how many. 0 means that something must be released first.
     *
     * @param hasMore whether other reservations wait, which the scrap could only take one at a time
     */
    int reserve(long wantedBytes, boolean hasMore) {
        if (usedBytes == 0) {
            borrowed = hasMore || wantedBytes > scrapBytes ? account.takeRing() : null;
            head = 0;
            if (borrowed == null) {
                reservedOffset = scrapOffset;
                usedBytes = (int) Math.min(wantedBytes, scrapBytes);
                return usedBytes;
            }
        }
        if (borrowed == null) {
            return 0;
        }
        // One part is filled while the others are emptied.
        int partBytes = Math.min(MOST_PART_BYTES, borrowed.bytes / 4);
        int bytes = (int) Math.min(wantedBytes, Math.min(partBytes, borrowed.bytes - head));
        if (bytes > borrowed.bytes - usedBytes) {
            return 0;
        }
        reservedOffset = head;
        head = (head + bytes) % borrowed.bytes;
        usedBytes += bytes;
        return bytes;
    }

    /** Takes back the latest reservation. */
    void unreserve(int bytes) {
        head = reservedOffset;
        release(bytes);
    }

    /** Releases the oldest bytes. */
    void release(int bytes) {
        usedBytes -= bytes;
        if (usedBytes == 0 && borrowed != null) {
            borrowed.giveBack();
            borrowed = null;
        }
    }

    void close() {
        release(usedBytes);
    }
}
