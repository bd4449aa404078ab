package io.adverb.soft.memory;

import io.adverb.Window;
import io.adverb.spi.InUseException;
import io.adverb.spi.Rights;
import java.util.Objects;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * A device's keys, and every check of them. A key is a random 24-bit index and an 8-bit tag, which binding a window
 * changes. It is looked up again for each packet or slot, so a key stops working the moment it is withdrawn.
 * Changes need the engine's lock, and look-ups none: see {@link Grant}.
 */
public final class Keys {
    private static final int TAG_BITS = 8;

    private final RandomGenerator random;
    private final KeyObserver observer;
    private final IdTable<Grant> grants;

    public Keys(RandomGenerator random, KeyObserver observer) {
        this.observer = observer;
        this.random = random;
        grants = new IdTable<>(random, Integer.SIZE - TAG_BITS);
    }

    /** Registers memory, which peers reach through one queue pair alone if that is given. */
    public RegionGrant register(
            Domain domain,
            @Nullable Object onlyQueuePair,
            Memory memory,
            long address,
            long bytes,
            int rights,
            Runnable onWrite) {
        if (Rights.changeMemory(rights) && (rights & Rights.LOCAL_WRITE) == 0) {
            throw new IllegalArgumentException("remote writes and atomics need the right to write locally too");
        }
        RegionGrant region = new RegionGrant(domain, memory, onlyQueuePair, onWrite);
        region.address = address;
        region.lengthBytes = bytes;
        region.rights = rights;
        issue(region);
        region.open(observer);
        return region;
    }

    public void deregister(RegionGrant region) {
        if (region.boundWindows > 0) {
            throw new InUseException("the region has " + region.boundWindows
                    + " windows bound to it: invalidate, unbind or close those first");
        }
        region.close(observer);
        withdraw(region);
    }

    public WindowGrant createWindow(Domain domain, Window.Type type) {
        WindowGrant window = new WindowGrant(domain, type);
        issue(window);
        return window;
    }

    public void destroy(WindowGrant window) {
        window.unbind(observer);
        withdraw(window);
    }

    public int map(PoolGrant entry, RegionGrant region, long[] pageOffsets, int pageCount) {
        entry.map(region, pageOffsets, pageCount);
        issue(entry);
        entry.open(observer);
        return entry.key;
    }

    public void unmap(PoolGrant entry) {
        entry.close(observer);
        entry.unmap();
        withdraw(entry);
    }

    /** The region must grant binding (C10-73) and cover the range (C10-75), as in Linux's rxe_check_bind_mw. */
    void bind(Domain domain, Object queuePair, int newKey, int regionKey, long address, long bytes, int rights)
            throws MemoryFault {
        if (!(grants.get(newKey >>> TAG_BITS) instanceof WindowGrant window) || window.domain != domain) {
            throw new MemoryFault("the domain has no such window");
        }
        RegionGrant region =
                bytes == 0 ? null : local(domain, queuePair, regionKey, address, bytes, Rights.WINDOW_BIND);
        window.bind(observer, queuePair, newKey, region, address, bytes, rights);
    }

    /** A type 1 window cannot be invalidated (o10-37.2.26, in Linux's rxe_check_invalidate_mw). */
    void invalidate(Domain domain, int key) throws MemoryFault {
        if (!(grants.get(key >>> TAG_BITS) instanceof WindowGrant window)
                || window.key != key
                || window.domain != domain
                || window.type != Window.Type.TYPE_2) {
            throw new MemoryFault(name(key) + " is not a type 2 window's in this domain");
        }
        window.unbind(observer);
    }

    RegionGrant local(Domain domain, Object queuePair, int key, long address, long bytes, int rights)
            throws MemoryFault {
        RegionGrant region = findLocal(domain, queuePair, key, address, bytes, rights);
        if (region != null) {
            return region;
        }
        find(domain, queuePair, key, address, bytes, rights);
        throw new MemoryFault(name(key) + " is only for peers");
    }

    @Nullable
    RegionGrant findLocal(Domain domain, Object queuePair, int key, long address, long bytes, int rights) {
        return grants.candidate(key >>> TAG_BITS) instanceof RegionGrant region
                        && region.admit(queuePair)
                        && region.key == key
                        && region.allows(domain, address, bytes, rights)
                ? region
                : null;
    }

    Grant remote(Domain domain, Object queuePair, int key, long address, long bytes, int rights) throws MemoryFault {
        Grant grant = find(domain, queuePair, key, address, bytes, rights);
        Object onlyThrough = grant.onlyThrough();
        if (onlyThrough != null && !onlyThrough.equals(queuePair)) {
            throw new MemoryFault(name(key)
                    + (grant instanceof RegionGrant
                            ? " belongs to another connection"
                            : " was bound through another queue pair"));
        }
        return grant;
    }

    /** The answer may be stale, so the key is still to be checked. */
    long startOf(int key) {
        return grants.candidate(key >>> TAG_BITS) instanceof Grant grant ? grant.address : 0;
    }

    private Grant find(Domain domain, Object queuePair, int key, long address, long bytes, int rights)
            throws MemoryFault {
        // A pool entry outlives its region, so both must be open.
        if (!(grants.candidate(key >>> TAG_BITS) instanceof Grant grant)
                || !grant.admit(queuePair)
                || grant.key != key
                || !Objects.requireNonNull(grant.region()).admit(queuePair)) {
            throw new MemoryFault(name(key) + " is unknown or has been withdrawn");
        }
        if (!grant.allows(domain, address, bytes, rights)) {
            throw explain(grant, domain, address, bytes, rights);
        }
        return grant;
    }

    private static MemoryFault explain(Grant grant, Domain domain, long address, long bytes, int rights) {
        if (grant.domain != domain) {
            return new MemoryFault(name(grant.key) + " belongs to another protection domain");
        }
        if (!grant.covers(address, bytes)) {
            return new MemoryFault(name(grant.key) + " covers " + grant.lengthBytes + " bytes at 0x"
                    + Long.toHexString(grant.address) + ", not " + bytes + " at 0x" + Long.toHexString(address));
        }
        return new MemoryFault(
                name(grant.key) + (rights == Rights.LOCAL_WRITE ? " is read-only" : " lacks " + Rights.named(rights)));
    }

    private static String name(int key) {
        return "key 0x" + Integer.toHexString(key);
    }

    private void issue(Grant grant) {
        grant.key = grants.add(grant) << TAG_BITS | random.nextInt() >>> (Integer.SIZE - TAG_BITS);
    }

    private void withdraw(Grant grant) {
        if (grant.equals(grants.get(grant.key >>> TAG_BITS))) {
            grants.remove(grant.key >>> TAG_BITS);
        }
    }
}
