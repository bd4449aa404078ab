package io.adverb;

import io.adverb.spi.IntMap;
import io.adverb.spi.PoolDriver;
import io.adverb.spi.Rights;
import java.util.ArrayDeque;

/**
 * Short-lived keys for storage code that exposes a buffer for each I/O. A mapping makes scattered pages of a region one
 * contiguous remote range under a fresh key, and allocates nothing. Peers may use those pages from {@link #map} until
 * {@link #release} on the software adapter; on other devices, until the next flush or until the region is closed.
 */
public final class RegionPool implements AutoCloseable {
    /** What {@link #map} returns when no entry is free. No key has this value. */
    public static final int EMPTY = 0;

    private static final class Entry {
        final int index;
        int mappings;
        long lengthBytes;

        Entry(int index) {
            this.index = index;
        }
    }

    private final ProtectionDomain domain;
    private final RegionPoolOptions options;
    private final PoolDriver driver;
    private final Lifetime lifetime;
    private final Object lock = new Object();
    private final IntMap<Entry> mapped;
    private final ArrayDeque<Entry> clean;

    /** Released entries that may be mapped again. */
    private final ArrayDeque<Entry> reusable;

    /** Released entries that have reached the remap limit. */
    private final ArrayDeque<Entry> dirty;

    RegionPool(ProtectionDomain domain, RegionPoolOptions options) {
        this.domain = domain;
        this.options = options;
        mapped = new IntMap<>(options.entries);
        clean = new ArrayDeque<>(options.entries);
        reusable = new ArrayDeque<>(options.entries);
        dirty = new ArrayDeque<>(options.entries);
        for (int index = 0; index < options.entries; index++) {
            clean.add(new Entry(index));
        }
        driver = domain.driver.createPool(options.entries, options.pageBytes, options.maxPages, options.rights);
        lifetime = domain.adopt(Lifetime.Kind.REGION_POOL, this, this::close);
    }

    /**
     * Maps pages of a region, in the order given. The region needs no remote rights of its own.
     *
     * @param pageOffsets where each page starts in the region, as multiples of the page size; read only during the call
     * @return the mapping's key, or {@link #EMPTY} if every entry is mapped or waits for a flush
     */
    public int map(Region region, long[] pageOffsets, int pageCount) {
        Registration registration = region.current();
        checkPages(registration, pageOffsets, pageCount);
        synchronized (lock) {
            lifetime.checkOpen();
            ArrayDeque<Entry> source = reusable.isEmpty() ? clean : reusable;
            Entry entry = source.peekLast();
            if (entry == null) {
                return EMPTY;
            }
            int key = driver.map(entry.index, registration.driver(), pageOffsets, pageCount);
            source.removeLast();
            entry.mappings++;
            entry.lengthBytes = (long) pageCount * options.pageBytes;
            mapped.put(key, entry);
            return key;
        }
    }

    /** Returns the remote address of a mapping's first byte, without allocating. */
    public long address(int key) {
        synchronized (lock) {
            return driver.address(entryOf(key).index);
        }
    }

    /** Returns what a peer needs to reach a mapping. */
    public RemoteRegion remote(int key) {
        synchronized (lock) {
            return new RemoteRegion(address(key), key, entryOf(key).lengthBytes);
        }
    }

    /** Ends a mapping and gives its entry back. If that reaches the watermark, the pool flushes. */
    public void release(int key) {
        synchronized (lock) {
            Entry entry = entryOf(key);
            driver.release(entry.index);
            mapped.remove(key);
            (entry.mappings < options.remapLimit ? reusable : dirty).add(entry);
            if (dirty.size() < options.dirtyWatermark) {
                return;
            }
            recycleReleased();
        }
        options.onFlush.run();
    }

    /** Recycles every released entry, so that no released key works on any device, and then calls back. */
    public void flush() {
        synchronized (lock) {
            lifetime.checkOpen();
            recycleReleased();
        }
        options.onFlush.run();
    }

    /** Ends every mapping. The pages are the program's again. */
    @Override
    public void close() {
        try (HeapReserve _ = HeapReserve.lend()) {
            lifetime.close(() -> {
                synchronized (lock) {
                    driver.close();
                    lifetime.markClosed();
                }
            });
        }
    }

    @Override
    public String toString() {
        return "RegionPool[" + options.entries + " entries]";
    }

    private void checkPages(Registration region, long[] pageOffsets, int pageCount) {
        if (region.domain() != domain) {
            throw new IllegalArgumentException("the region is in another protection domain: use one of the pool's");
        }
        if (Rights.changeMemory(options.rights) && !region.isWritable()) {
            throw new IllegalArgumentException(
                    "the region is read-only: map it in a pool that grants only REMOTE_READ");
        }
        Arguments.range("pageCount", pageCount, 1, Math.min(options.maxPages, pageOffsets.length));
        long regionBytes = region.memory().byteSize();
        for (int page = 0; page < pageCount; page++) {
            long offset = pageOffsets[page];
            Arguments.within("the region", offset, options.pageBytes, regionBytes);
            if ((offset & (options.pageBytes - 1)) != 0) {
                throw new IllegalArgumentException(
                        "page " + page + " starts at " + offset + ": use a multiple of " + options.pageBytes);
            }
        }
    }

    private Entry entryOf(int key) {
        lifetime.checkOpen();
        Entry entry = mapped.get(key);
        if (entry == null) {
            throw new IllegalArgumentException(
                    "the key is not mapped in this pool: use a key from map, until its release");
        }
        return entry;
    }

    private void recycleReleased() {
        recycle(dirty);
        recycle(reusable);
    }

    private void recycle(ArrayDeque<Entry> released) {
        for (Entry entry = released.peek(); entry != null; entry = released.peek()) {
            driver.recycle(entry.index);
            entry.mappings = 0;
            clean.add(released.remove());
        }
    }
}
