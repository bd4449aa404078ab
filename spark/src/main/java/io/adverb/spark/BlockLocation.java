package io.adverb.spark;

import io.adverb.messaging.LeaseHandle;
import io.adverb.messaging.LeaseRange;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * Where a {@link BlockRange} lies in a leased file, and what {@link StoredChecksums} has for it. A reply is a list of these,
 * in the order of the request.
 */
record BlockLocation(LeaseHandle file, long offset, long lengthBytes, long checksum) {
    private static final int BYTES = LeaseHandle.BYTES + 3 * Long.BYTES;

    LeaseRange range() {
        return new LeaseRange(file, offset, lengthBytes);
    }

    BlockLocation part(long offsetInBlock, long bytes) {
        return new BlockLocation(file, offset + offsetInBlock, bytes, StoredChecksums.NONE);
    }

    static byte[] encode(List<BlockLocation> locations) {
        ByteBuffer encoded = ByteBuffer.allocate(locations.size() * BYTES);
        for (BlockLocation location : locations) {
            encoded.put(location.file.toBytes())
                    .putLong(location.offset)
                    .putLong(location.lengthBytes)
                    .putLong(location.checksum);
        }
        return encoded.array();
    }

    static List<BlockLocation> decode(byte[] bytes) {
        List<BlockLocation> locations = new ArrayList<>();
        byte[] handle = new byte[LeaseHandle.BYTES];
        for (ByteBuffer encoded = ByteBuffer.wrap(bytes); encoded.hasRemaining(); ) {
            encoded.get(handle);
            locations.add(new BlockLocation(
                    LeaseHandle.fromBytes(handle), encoded.getLong(), encoded.getLong(), encoded.getLong()));
        }
        return locations;
    }
}
