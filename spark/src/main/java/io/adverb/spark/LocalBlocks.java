package io.adverb.spark;

import io.netty.buffer.ByteBuf;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.HashMap;
import java.util.Map;
import org.apache.spark.network.buffer.FileSegmentManagedBuffer;
import org.apache.spark.shuffle.IndexShuffleBlockResolver;
import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.BlockManager;
import org.apache.spark.storage.BlockManagerId;
import org.jspecify.annotations.Nullable;
import scala.Option;
import scala.Tuple2;
import scala.Tuple3;
import scala.collection.Seq;
import scala.jdk.javaapi.CollectionConverters;

/** Loads one task's long blocks from the files of this executor, and of those on its host whose folders Spark has learned. */
final class LocalBlocks {
    /** A longer block is left to Spark's stream, which needs no room for all of it. */
    private static final int MOST_BYTES = 8 << 20;

    private record Share(String executorId, long aboutBytes) {}

    private final BlockManager blockManager;
    private final IndexShuffleBlockResolver resolver;
    private final BlockBuffers buffers;

    /** What the task reads of each map that ran on this host. */
    private final Map<Long, Share> shares = new HashMap<>();

    LocalBlocks(
            BlockManager blockManager,
            IndexShuffleBlockResolver resolver,
            BlockBuffers buffers,
            Seq<Tuple2<BlockManagerId, Seq<Tuple3<BlockId, Object, Object>>>> blocksByExecutor) {
        this.blockManager = blockManager;
        this.resolver = resolver;
        this.buffers = buffers;
        for (var blocks : CollectionConverters.asJava(blocksByExecutor)) {
            if (blocks._1().host().equals(blockManager.blockManagerId().host())) {
                for (var block : CollectionConverters.asJava(blocks._2())) {
                    shares.merge(
                            BlockRange.of(block._1()).mapId(),
                            new Share(blocks._1().executorId(), (Long) block._2()),
                            (one, other) -> new Share(one.executorId, one.aboutBytes + other.aboutBytes));
                }
            }
        }
    }

    /** Returns null if Spark's stream should be read. That has the file open already, and reports what is wrong with it. */
    @Nullable
    LoadedBlock load(BlockId id) {
        BlockRange range = BlockRange.of(id);
        Share share = shares.get(range.mapId());
        if (share == null || share.aboutBytes < StoredChecksums.LEAST_BLOCK_BYTES) {
            return null;
        }
        boolean isOwn = share.executorId.equals(blockManager.executorId());
        Option<String[]> folders = isOwn
                ? Option.empty()
                : blockManager
                        .hostLocalDirManager()
                        .flatMap(known -> known.getCachedHostLocalDirsFor(share.executorId));
        try {
            if ((isOwn || folders.isDefined())
                    && resolver.getBlockData(id, folders) instanceof FileSegmentManagedBuffer segment
                    && segment.getLength() <= MOST_BYTES) {
                long checksum = StoredChecksums.read(
                        MapFiles.checksumsOf(resolver, range.shuffleId(), range.mapId(), folders),
                        range,
                        segment.getLength());
                return new LoadedBlock(read(segment), checksum);
            }
        } catch (IOException | OutOfMemoryError e) {
            ShuffleTransport.LOG.debug("Cannot load {}", id, e);
        }
        return null;
    }

    private ByteBuf read(FileSegmentManagedBuffer segment) throws IOException {
        ByteBuf block = buffers.take((int) segment.getLength());
        try (FileChannel channel = FileChannel.open(segment.getFile().toPath())) {
            for (ByteBuffer rest = block.nioBuffer().slice(); rest.hasRemaining(); ) {
                if (channel.read(rest, segment.getOffset() + rest.position()) < 0) {
                    throw new EOFException(segment + " ends early");
                }
            }
            return block.retain();
        } finally {
            block.release();
        }
    }
}
