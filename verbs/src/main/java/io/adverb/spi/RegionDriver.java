package io.adverb.spi;

/** A memory region. */
public interface RegionDriver extends AutoCloseable {
    int localKey();

    int remoteKey();

    /** Asks for a callback when a peer next writes to the region, and returns false if the device cannot tell. */
    boolean arm();

    /**
     * Deregisters; on return the device no longer touches the memory. The memory's scope may be closed already.
     *
     * @throws InUseException if a window is bound to the region
     */
    @Override
    void close();
}
