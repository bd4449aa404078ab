package io.adverb.messaging;

import io.adverb.Device;
import io.adverb.ProtectionDomain;
import io.adverb.Region;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The memory that a program has from {@link Messenger#allocate}. It lies in a domain without connections, and a peer gets a
 * key only for the range of one message, until it has read that.
 */
final class SendMemory {
    private final Device device;
    private final Map<MemorySegment.Scope, Region> regions = new HashMap<>(0);
    private @Nullable ProtectionDomain domain;

    SendMemory(Device device) {
        this.device = device;
    }

    Region allocate(long bytes) {
        if (domain == null) {
            domain = device.createDomain();
        }
        regions.keySet().removeIf(scope -> !scope.isAlive());
        Region region = domain.allocate(bytes);
        regions.put(region.segment().scope(), region);
        return region;
    }

    boolean holds(MemorySegment data) {
        return regions.containsKey(data.scope());
    }

    void close() {
        regions.values().forEach(BufferPool::close);
        regions.clear();
        if (domain != null) {
            domain.close();
        }
    }
}
