package io.adverb.uverbs.kernel;

import io.adverb.linux.Errno;
import io.adverb.linux.ErrnoException;
import io.adverb.spi.PoolDriver;
import io.adverb.spi.RegionDriver;
import io.adverb.spi.Rights;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A region pool made of ordinary registrations, since Linux keeps fast registration to itself. Pages that follow each
 * other are registered where they are. Scattered ones are first lined up at addresses that the pool has reserved.
 */
final class KernelPool extends KernelObject implements PoolDriver {
    private static final class Entry {
        final Context.Keys keys = new Context.Keys();

        @Nullable
        KernelRegion region;

        /** The remote address: as far into a page as the memory is, and otherwise 0, which tells a peer nothing. */
        long address;

        /** Where scattered pages are lined up, or 0 until that is first needed. */
        long reserved;

        long linedUpBytes;
    }

    private final KernelDomain domain;
    private final Entry[] entries;
    private final int pageBytes;
    private final long mostBytes;
    private final int rights;

    KernelPool(KernelDomain domain, int entryCount, int pageBytes, int maxPages, int rights) {
        super(domain.device, "region pool");
        this.domain = domain;
        this.pageBytes = pageBytes;
        this.rights = Rights.changeMemory(rights) ? rights | Rights.LOCAL_WRITE : rights;
        mostBytes = (long) pageBytes * maxPages;
        entries = new Entry[entryCount];
        Arrays.setAll(entries, _ -> new Entry());
        domain.pools.add(this);
    }

    @Override
    public synchronized int map(int index, RegionDriver source, long[] pageOffsets, int pageCount) {
        KernelRegion region = (KernelRegion) source;
        if (region.deregistered) {
            throw new IllegalStateException("the region is closed: map an open one");
        }
        Entry entry = entries[index];
        long first = region.memoryAddress + pageOffsets[0];
        try {
            if (runLength(pageOffsets, 0, pageCount) < pageCount) {
                first = lineUp(entry, region, pageOffsets, pageCount);
            }
            entry.address = first & (Pages.BYTES - 1);
            domain.register(first, (long) pageCount * pageBytes, entry.address, rights, entry.keys);
        } catch (RuntimeException failure) {
            unmap(entry);
            throw failure;
        }
        entry.region = region;
        return entry.keys.remoteKey;
    }

    @Override
    public synchronized long address(int index) {
        return entries[index].address;
    }

    @Override
    public synchronized void release(int index) {
        unmap(entries[index]);
    }

    /** A released key is dead already. */
    @Override
    public void recycle(int index) {}

    /** Ends the mappings of a region that has been closed. */
    synchronized void revoke(KernelRegion region) {
        for (Entry entry : entries) {
            if (entry.region == region) {
                unmap(entry);
            }
        }
    }

    @Override
    synchronized void destroy() {
        for (Entry entry : entries) {
            unmap(entry);
            if (entry.reserved != 0) {
                Pages.unmap(entry.reserved, mostBytes);
                entry.reserved = 0;
            }
        }
        domain.pools.remove(this);
    }

    private long lineUp(Entry entry, KernelRegion region, long[] pageOffsets, int pageCount) {
        if (pageBytes < Pages.BYTES) {
            throw cannotScatter();
        }
        try {
            if (entry.reserved == 0) {
                entry.reserved = Pages.reserve(mostBytes);
            }
            entry.linedUpBytes = (long) pageCount * pageBytes;
            int page = 0;
            while (page < pageCount) {
                int run = runLength(pageOffsets, page, pageCount);
                long target = entry.reserved + (long) page * pageBytes;
                Pages.alias(region.memoryAddress + pageOffsets[page], (long) run * pageBytes, target);
                page += run;
            }
            return entry.reserved;
        } catch (ErrnoException failure) {
            throw failure.errno() == Errno.EINVAL
                    ? cannotScatter()
                    : Failures.translate(device.name(), "line up " + pageCount + " scattered pages", failure);
        }
    }

    private UnsupportedOperationException cannotScatter() {
        return new UnsupportedOperationException(
                device.name() + " can scatter only whole pages, of " + Pages.BYTES
                        + " bytes, of a shared mapping: use a region from ProtectionDomain.allocate, or pages that follow each other");
    }

    /** Returns how many pages, from one on, follow each other in the region. */
    private int runLength(long[] pageOffsets, int from, int pageCount) {
        int end = from + 1;
        while (end < pageCount && pageOffsets[end] == pageOffsets[end - 1] + pageBytes) {
            end++;
        }
        return end - from;
    }

    private void unmap(Entry entry) {
        if (entry.region != null) {
            try {
                device.context.deregister(entry.keys.handle);
            } catch (ErrnoException failure) {
                if (failure.errno() != Errno.EIO) {
                    throw Failures.translate(device.name(), "end a mapping", failure);
                }
            }
            entry.region = null;
        }
        if (entry.linedUpBytes > 0) {
            Pages.clear(entry.reserved, entry.linedUpBytes);
            entry.linedUpBytes = 0;
        }
    }
}
