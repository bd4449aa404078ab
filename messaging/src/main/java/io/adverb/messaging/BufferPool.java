package io.adverb.messaging;

import io.adverb.Access;
import io.adverb.ProtectionDomain;
import io.adverb.RdmaException;
import io.adverb.Region;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A messenger's registered buffers, under one budget. Each connection has a protection domain, so a buffer serves only
 * the connection that it was made for, and no peer sees another's bytes.
 *
 * <p>The budget has three shares, so that neither use can starve the other: large packet buffers for the first
 * connections, small ones for the rest, and buffers for long transfers, which are kept until another connection needs the
 * room.
 */
final class BufferPool {
    static final int WIDE_BYTES = 64 << 10;
    static final int NARROW_BYTES = 4 << 10;

    private static final int LEAST_BYTES = 16 << 10;
    private static final int RING_BYTES = 1 << 20;

    /** One connection's buffers. */
    final class Account {
        final ProtectionDomain domain;
        private final List<Buffer> idle = new ArrayList<>();
        private int taken;
        private boolean isClosed;

        Account(ProtectionDomain domain) {
            this.domain = domain;
        }

        /** Returns the connection's packet buffers, which its peer may read. */
        Buffer takeForPackets() {
            boolean isWide = wideLeft > 0;
            if (!isWide && narrowLeft == 0) {
                throw new RdmaException(
                        RdmaException.Reason.LIMIT_REACHED,
                        "the messenger has all the connections that its buffers allow: raise bufferBudgetBytes");
            }
            Region region = domain.allocate(isWide ? WIDE_BYTES : NARROW_BYTES, Access.REMOTE_READ);
            wideLeft -= isWide ? 1 : 0;
            narrowLeft -= isWide ? 0 : 1;
            registeredBytes += region.length();
            taken++;
            return new Buffer(this, region, Use.PACKETS);
        }

        /** Returns a buffer to pass long transfers through, smaller the less is free, or null. */
        @Nullable
        Buffer takeRing() {
            long bytes = Math.min(RING_BYTES, Long.highestOneBit((bulkBytes - bulkTakenBytes) / 4));
            return bytes < LEAST_BYTES ? null : take(Use.RING, bytes);
        }

        /** Returns a buffer for a whole message, or null. Slow handlers hold these, so they leave half for rings. */
        @Nullable
        Buffer takeForMessage(long lengthBytes) {
            long bytes = Math.max(LEAST_BYTES, Long.highestOneBit(lengthBytes - 1) << 1);
            return bulkTakenBytes + bytes > bulkBytes / 2 ? null : take(Use.MESSAGE, bytes);
        }

        /** Frees the idle buffers now, the others as they come back, and then the domain. */
        void close() {
            isClosed = true;
            List.copyOf(idle).forEach(Buffer::evict);
            closeDomainIfUnused();
        }

        private @Nullable Buffer take(Use use, long bytes) {
            Buffer buffer = reuse(use, bytes);
            if (buffer == null) {
                while (bulkTakenBytes + bulkIdleBytes + bytes > bulkBytes && oldest != null) {
                    oldest.evict();
                }
                try {
                    buffer = new Buffer(this, domain.allocate(bytes, Access.REMOTE_READ), use);
                } catch (RdmaException refused) {
                    // The system allows less than the budget. The transfer goes on through the packet buffers.
                    return null;
                }
                registeredBytes += bytes;
            }
            bulkTakenBytes += buffer.bytes;
            taken++;
            return buffer;
        }

        private @Nullable Buffer reuse(Use use, long bytes) {
            for (int index = idle.size() - 1; index >= 0; index--) {
                Buffer buffer = idle.get(index);
                if (buffer.use == use && (use == Use.RING ? buffer.bytes <= 2 * bytes : buffer.bytes == bytes)) {
                    buffer.unlink();
                    return buffer;
                }
            }
            return null;
        }

        private void closeDomainIfUnused() {
            if (isClosed && taken == 0) {
                domain.close();
            }
        }
    }

    private enum Use {
        PACKETS,
        RING,
        MESSAGE
    }

    /** A region, which while idle is in its account's list and in the pool's. */
    final class Buffer {
        final Region region;
        final int bytes;
        private final Account account;
        private final Use use;
        private @Nullable Buffer older;
        private @Nullable Buffer newer;

        private Buffer(Account account, Region region, Use use) {
            this.account = account;
            this.region = region;
            this.use = use;
            bytes = (int) region.length();
        }

        void giveBack() {
            account.taken--;
            if (use == Use.PACKETS) {
                wideLeft += bytes == WIDE_BYTES ? 1 : 0;
                narrowLeft += bytes == WIDE_BYTES ? 0 : 1;
            } else {
                bulkTakenBytes -= bytes;
            }
            if (use == Use.PACKETS || account.isClosed) {
                free();
                account.closeDomainIfUnused();
            } else {
                link();
            }
        }

        private void evict() {
            unlink();
            free();
        }

        private void free() {
            registeredBytes -= bytes;
            close(region);
        }

        private void link() {
            account.idle.add(this);
            bulkIdleBytes += bytes;
            older = newest;
            if (newest == null) {
                oldest = this;
            } else {
                newest.newer = this;
            }
            newest = this;
        }

        private void unlink() {
            account.idle.remove(this);
            bulkIdleBytes -= bytes;
            if (older == null) {
                oldest = newer;
            } else {
                older.newer = newer;
            }
            if (newer == null) {
                newest = older;
            } else {
                newer.older = older;
            }
            older = null;
            newer = null;
        }
    }

    private final long bulkBytes;
    private long wideLeft;
    private long narrowLeft;
    private long bulkTakenBytes;
    private long bulkIdleBytes;
    private long registeredBytes;
    private @Nullable Buffer oldest;
    private @Nullable Buffer newest;

    BufferPool(long budgetBytes) {
        wideLeft = budgetBytes / 16 / WIDE_BYTES;
        narrowLeft = budgetBytes / 8 * 5 / NARROW_BYTES;
        bulkBytes = budgetBytes - wideLeft * WIDE_BYTES - narrowLeft * NARROW_BYTES;
    }

    /** Closes a region that the program has seen, and may still be using in an I/O call. */
    static void close(Region region) {
        try {
            region.close();
        } catch (IllegalStateException e) {
            MessengerLoop.LOG.log(
                    System.Logger.Level.WARNING, "a message's memory is still in use, and is not freed", e);
        }
    }

    long registeredBytes() {
        return registeredBytes;
    }
}
