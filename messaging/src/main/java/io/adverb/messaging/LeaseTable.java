package io.adverb.messaging;

import io.adverb.ProtectionDomain;
import io.adverb.RdmaException;
import io.adverb.Region;
import io.adverb.messaging.Alarms.Alarm;
import java.lang.foreign.MemorySegment;
import java.security.SecureRandom;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A messenger's leases, and the cache of their registrations. A read with a stale key would end its connection, so a
 * registration is revoked first, and dropped only when its reader has returned the key.
 */
final class LeaseTable {
    /** How long withdrawn memory waits for its keys. Readers renew such keys well within this time. */
    static final long GRACE_NANOS = TimeUnit.SECONDS.toNanos(5);

    /** Bounds the mappings and the regions, whatever their lengths. */
    private static final int MOST_ENTRIES = 16_384;

    private static final int EXTENTS_IN_BUDGET = 256;

    /** One extent, registered in one connection's domain. */
    static final class Entry {
        final Lessor lessor;
        final Lease lease;
        final Extent extent;
        final int bytes;

        /** Null while a file is being mapped. */
        @Nullable
        Region region;

        @Nullable
        MappingGroup group;

        boolean isRevoked;
        boolean isDropped;

        Entry(Lessor lessor, Lease lease, Extent extent) {
            this.lessor = lessor;
            this.lease = lease;
            this.extent = extent;
            bytes = lease.handle().lengthOf(extent);
        }
    }

    private final MessengerLoop loop;
    private final long budgetBytes;
    private final int extentShift;
    private final Map<UUID, Lease> leases = new HashMap<>();

    /** The entries that are not revoked, by when they were last asked for. */
    private final LinkedHashSet<Entry> live = new LinkedHashSet<>();

    private final ArrayDeque<MappingGroup> unused = new ArrayDeque<>();
    private @Nullable SecureRandom random;
    private long liveBytes;
    private long heldBytes;
    private int heldEntries;
    private long evictions;

    LeaseTable(MessengerLoop loop, long budgetBytes) {
        this.loop = loop;
        this.budgetBytes = budgetBytes;
        int shift = Long.SIZE - 1 - Long.numberOfLeadingZeros(budgetBytes / EXTENTS_IN_BUDGET);
        extentShift = Math.clamp(shift, LeaseHandle.LEAST_EXTENT_SHIFT, LeaseHandle.MOST_EXTENT_SHIFT);
    }

    long heldBytes() {
        return heldBytes;
    }

    long extentBytes() {
        return 1L << extentShift;
    }

    long evictions() {
        return evictions;
    }

    Lease offer(long lengthBytes, @Nullable MemorySegment memory, @Nullable LeasedFile file) {
        if (random == null) {
            random = new SecureRandom();
        }
        UUID id = new UUID(random.nextLong(), random.nextLong() << Byte.SIZE | extentShift);
        Lease lease = new Lease(this, new LeaseHandle(id, lengthBytes), memory, file);
        leases.put(id, lease);
        loop.beginServing();
        return lease;
    }

    @Nullable
    Lease find(UUID id) {
        return leases.get(id);
    }

    /** Returns a new entry, or null if the budget has no room now. A quarter is kept free, so that it usually has. */
    @Nullable
    Entry admit(Lessor lessor, Lease lease, Extent extent) {
        Entry entry = new Entry(lessor, lease, extent);
        if (heldBytes + entry.bytes > budgetBytes || heldEntries == MOST_ENTRIES) {
            return null;
        }
        while (!live.isEmpty()
                && (liveBytes + entry.bytes > budgetBytes / 4 * 3 || live.size() >= MOST_ENTRIES / 4 * 3)) {
            evictOldest();
        }
        live.add(entry);
        lease.entries.add(entry);
        liveBytes += entry.bytes;
        heldBytes += entry.bytes;
        heldEntries++;
        return entry;
    }

    /** Registers the target of a read in place, or returns null. It leaves an eighth of the budget to this side's leases. */
    @Nullable
    Region registerTarget(ProtectionDomain domain, MemorySegment target) {
        if (target.byteSize() > budgetBytes / 8 * 7 - heldBytes) {
            return null;
        }
        try {
            Region region = domain.register(target);
            heldBytes += region.length();
            return region;
        } catch (RdmaException | IllegalStateException refusedOrFreed) {
            return null;
        }
    }

    void closeTarget(Region region) {
        heldBytes -= region.length();
        region.close();
    }

    void touch(Entry entry) {
        live.addLast(entry);
    }

    void evictOldest() {
        if (!live.isEmpty()) {
            evictions++;
            revoke(live.getFirst());
        }
    }

    /** Deregisters an entry, and gives its room back once it is unmapped. */
    void drop(Entry entry) {
        if (entry.isDropped) {
            return;
        }
        entry.isDropped = true;
        retire(entry);
        entry.lessor.forget(entry);
        if (entry.region != null) {
            entry.region.close();
        }
        MappingGroup group = entry.group;
        if (group == null) {
            uncount(entry);
        } else {
            evict(group);
            release(group);
        }
        entry.lease.entries.remove(entry);
        if (entry.lease.entries.isEmpty() && entry.lease.released != null) {
            entry.lease.released.succeed(null);
        }
    }

    /** Ends one use of a group. One task unmaps them all, since several would only hold each other up. */
    void release(MappingGroup group) {
        if (--group.users == 0) {
            unused.add(group);
            if (unused.size() == 1) {
                loop.execute(() -> unmapFrom(group));
            }
        }
    }

    void withdraw(Lease lease) {
        Pending<@Nullable Void> released;
        synchronized (loop) {
            leases.remove(lease.handle().id);
            List.copyOf(lease.entries).forEach(this::revoke);
            loop.advanceAll();
            if (lease.memory == null || lease.entries.isEmpty()) {
                return;
            }
            if (lease.released == null) {
                lease.released = releaseWithinGrace(lease);
            }
            released = lease.released;
        }
        released.join();
    }

    void clear() {
        leases.clear();
    }

    private Pending<@Nullable Void> releaseWithinGrace(Lease lease) {
        Alarm grace = new Alarm(() -> List.copyOf(lease.entries).forEach(this::drop));
        loop.set(grace, GRACE_NANOS);
        return new Pending<@Nullable Void>(loop, false) {
            @Override
            void onSettled(boolean succeeded) {
                loop.cancel(grace);
            }
        };
    }

    private void revoke(Entry entry) {
        if (entry.region == null) {
            drop(entry);
        } else if (!entry.isRevoked) {
            retire(entry);
            entry.lessor.revoke(entry);
            if (entry.group != null) {
                evict(entry.group);
            }
        }
    }

    private void evict(MappingGroup group) {
        if (!group.isEvicted) {
            group.isEvicted = true;
            group.entries.forEach(this::revoke);
        }
    }

    /** Runs without the lock. */
    private void unmapFrom(MappingGroup first) {
        for (MappingGroup group = first; group != null; ) {
            group.arena.close();
            synchronized (loop) {
                unused.remove().entries.forEach(this::uncount);
                group = unused.peek();
            }
        }
    }

    private void retire(Entry entry) {
        entry.isRevoked = true;
        if (live.remove(entry)) {
            liveBytes -= entry.bytes;
        }
    }

    private void uncount(Entry entry) {
        heldBytes -= entry.bytes;
        heldEntries--;
    }
}
