package io.adverb.spark;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.ShuffleBlockBatchId;
import org.apache.spark.storage.ShuffleBlockId;

/** What one map wrote for adjacent reducers, up to but without the end. A request is a list of these. */
record BlockRange(int shuffleId, long mapId, int startReduceId, int endReduceId) {
    private static final int BYTES = 3 * Integer.BYTES + Long.BYTES;

    static BlockRange named(String blockId) {
        return of(BlockId.apply(blockId));
    }

    static BlockRange of(BlockId blockId) {
        return switch (blockId) {
            case ShuffleBlockId id -> new BlockRange(id.shuffleId(), id.mapId(), id.reduceId(), id.reduceId() + 1);
            case ShuffleBlockBatchId id ->
                new BlockRange(id.shuffleId(), id.mapId(), id.startReduceId(), id.endReduceId());
            default -> throw new IllegalArgumentException(blockId + " is not the output of a map");
        };
    }

    static byte[] encode(List<BlockRange> ranges) {
        ByteBuffer encoded = ByteBuffer.allocate(ranges.size() * BYTES);
        for (BlockRange range : ranges) {
            encoded.putInt(range.shuffleId)
                    .putLong(range.mapId)
                    .putInt(range.startReduceId)
                    .putInt(range.endReduceId);
        }
        return encoded.array();
    }

    static List<BlockRange> decode(byte[] bytes) {
        List<BlockRange> ranges = new ArrayList<>();
        for (ByteBuffer encoded = ByteBuffer.wrap(bytes); encoded.hasRemaining(); ) {
            ranges.add(new BlockRange(encoded.getInt(), encoded.getLong(), encoded.getInt(), encoded.getInt()));
        }
        return ranges;
    }
}
