package io.adverb.spark;

import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.Map;
import org.apache.spark.SparkEnv;
import org.apache.spark.network.buffer.FileSegmentManagedBuffer;
import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.BlockManagerId;
import org.jspecify.annotations.Nullable;
import scala.Function2;
import scala.Tuple2;
import scala.Tuple3;
import scala.collection.Seq;
import scala.jdk.javaapi.CollectionConverters;

/**
 * Opens one task's blocks where they are compressed by LZ4 and not encrypted, which is Spark's default.
 *
 * <p>Spark's fetcher offers a stream that keeps a second checksum, which it needs only to say where a block was damaged.
 * This reads the block's buffer or file instead. If LZ4's own check fails, the fetcher reads the rest of its stream, which
 * is then all of it, so its diagnosis is the same.
 */
final class BlockDecoder implements Function2<BlockId, InputStream, InputStream> {
    private final SparkEnv env;
    private final LeaseBlockClient client;

    /** About how much the task reads of each map that ran here. */
    private final Map<Long, Long> localBytes = new HashMap<>();

    private volatile @Nullable Lz4Stream newest;

    BlockDecoder(
            SparkEnv env,
            LeaseBlockClient client,
            Seq<Tuple2<BlockManagerId, Seq<Tuple3<BlockId, Object, Object>>>> blocksByExecutor) {
        this.env = env;
        this.client = client;
        for (var blocks : CollectionConverters.asJava(blocksByExecutor)) {
            if (blocks._1().executorId().equals(env.executorId())) {
                for (var block : CollectionConverters.asJava(blocks._2())) {
                    localBytes.merge(BlockRange.of(block._1()).mapId(), (Long) block._2(), Long::sum);
                }
            }
        }
    }

    @Override
    public InputStream apply(BlockId id, InputStream offered) {
        ByteBuf fetched = client.bufferJustOpened(id.name());
        if (fetched != null) {
            return new Lz4Stream(_ -> fetched, offered);
        }
        // For a short block, opening the files again would cost more than it saves.
        if (localBytes.getOrDefault(BlockRange.of(id).mapId(), 0L) >= 2 * FileWindow.BYTES) {
            try {
                if (env.blockManager().getLocalBlockData(id) instanceof FileSegmentManagedBuffer local) {
                    close();
                    Lz4Stream stream = new Lz4Stream(
                            new FileWindow(
                                    local.getFile().toPath(), local.getOffset(), local.getLength(), client.allocator()),
                            offered);
                    newest = stream;
                    return stream;
                }
            } catch (IOException | OutOfMemoryError e) {
                // The fetcher's stream has the file open already, and needs no buffer outside the heap.
                ShuffleTransport.LOG.debug("Cannot open {} a second time", id, e);
            }
        }
        return env.serializerManager().wrapStream(id, offered);
    }

    /** Frees the file that a task has left half read. */
    void close() {
        Lz4Stream stream = newest;
        try {
            if (stream != null) {
                stream.close();
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
