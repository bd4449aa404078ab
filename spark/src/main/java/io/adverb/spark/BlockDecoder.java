package io.adverb.spark;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import org.apache.spark.serializer.SerializerManager;
import org.apache.spark.storage.BlockId;
import org.jspecify.annotations.Nullable;
import scala.Function2;

/**
 * Opens one task's blocks where they are compressed by LZ4 and not encrypted, which is Spark's default.
 *
 * <p>Spark's fetcher offers a stream that keeps a second checksum, which it needs only to say where a block was damaged.
 * This reads the block's buffer or file instead. If LZ4's own check fails, the fetcher reads the rest of its stream, which
 * is then all of it, so its diagnosis is the same.
 */
final class BlockDecoder implements Function2<BlockId, InputStream, InputStream> {
    private final SerializerManager serializers;
    private final LeaseBlockClient fetched;
    private final LocalBlocks local;
    private @Nullable Lz4Stream newest;

    BlockDecoder(SerializerManager serializers, LeaseBlockClient fetched, LocalBlocks local) {
        this.serializers = serializers;
        this.fetched = fetched;
        this.local = local;
    }

    @Override
    public InputStream apply(BlockId id, InputStream offered) {
        close();
        LoadedBlock block = load(id);
        if (block == null) {
            return serializers.wrapStream(id, offered);
        }
        newest = new Lz4Stream(block.bytes(), StoredChecksums.matches(block.bytes(), block.checksum()), offered);
        return newest;
    }

    private @Nullable LoadedBlock load(BlockId id) {
        LoadedBlock block = fetched.justOpened(id.name());
        return block != null ? block : local.load(id);
    }

    /** Frees the block that a task has left half read. */
    void close() {
        try {
            if (newest != null) {
                newest.close();
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
