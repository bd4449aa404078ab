package io.adverb.soft.memory;

import org.jspecify.annotations.Nullable;

/** What a key stands for: a range of addresses, rights to it and the memory behind it. */
public abstract sealed class Grant permits RegionGrant, WindowGrant, PoolGrant {
    final Domain domain;
    int key;
    int rights;
    long address;
    long lengthBytes;

    Grant(Domain domain) {
        this.domain = domain;
    }

    public final int key() {
        return key;
    }

    public abstract Memory memory();

    /** Returns where in {@link #memory} one of this grant's addresses lies. */
    public long offsetOf(long at) {
        return at - address;
    }

    /** Tells whoever waits on the region behind this grant that a peer has changed it. */
    public final void onWritten() {
        RegionGrant region = region();
        if (region != null) {
            region.notifyWrite();
        }
    }

    /** Returns the region behind it, or null while the key grants nothing. */
    abstract @Nullable RegionGrant region();

    /** Tells whether a peer may use the key through this queue pair. */
    boolean isReachableThrough(Object queuePair) {
        return true;
    }

    final boolean allows(Domain user, long at, long bytes, int wanted) {
        return domain == user && covers(at, bytes) && (rights & wanted) == wanted;
    }

    final boolean covers(long at, long bytes) {
        long offset = at - address;
        return offset >= 0 && bytes <= lengthBytes && offset <= lengthBytes - bytes;
    }
}
