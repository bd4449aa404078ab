package io.adverb.spi;

/** The entries of a region pool, by index. The API decides which entry is used and when it is recycled. */
public interface PoolDriver extends AutoCloseable {
    /** Makes whole pages of a region one remote range, and returns its key: not 0, and not one that it had lately. */
    int map(int entry, RegionDriver region, long[] pageOffsets, int pageCount);

    /** Returns the remote address of a mapped entry's first byte. */
    long address(int entry);

    /** Ends a mapping. Its key may keep working until the entry is mapped again or recycled. */
    void release(int entry);

    /** Makes sure that no key that a released entry has had still works. */
    void recycle(int entry);

    @Override
    void close();
}
