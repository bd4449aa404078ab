package io.adverb.spark;

import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.buffer.NettyManagedBuffer;
import org.apache.spark.network.shuffle.BlockFetchingListener;
import org.apache.spark.network.shuffle.BlockStoreClient;
import org.apache.spark.network.shuffle.DownloadFileManager;
import org.apache.spark.network.shuffle.checksum.Cause;
import org.jspecify.annotations.Nullable;

/** Takes the place of Spark's TCP client under one task's fetcher, which decides what to ask for and when. */
final class LeaseBlockClient extends BlockStoreClient {
    private static final ThreadFactory THREADS =
            Thread.ofVirtual().name("adverb-shuffle-fetch").factory();

    private final Function<String, RemoteExecutor> executors;
    private final ShuffleSettings settings;
    private final BlockBuffers buffers;
    private final BlockStoreClient sparkClient;
    private final ExecutorService fetches = Executors.newThreadPerTaskExecutor(THREADS);

    /** The blocks that are not yet freed. The fetcher forgets one that it is opening just as its task ends. */
    private final Set<FetchedBlock> held = ConcurrentHashMap.newKeySet();

    /** Only the thread that calls the fetcher uses it. */
    private @Nullable FetchedBlock justOpened;

    private final class FetchedBlock extends NettyManagedBuffer {
        final String id;
        final LoadedBlock loaded;
        private final AtomicInteger references = new AtomicInteger(1);

        FetchedBlock(String id, LoadedBlock loaded) {
            super(loaded.bytes());
            this.id = id;
            this.loaded = loaded;
            held.add(this);
        }

        @Override
        public InputStream createInputStream() throws IOException {
            justOpened = this;
            return super.createInputStream();
        }

        @Override
        public ManagedBuffer retain() {
            references.incrementAndGet();
            return this;
        }

        @Override
        public ManagedBuffer release() {
            if (references.decrementAndGet() == 0) {
                free();
            }
            return this;
        }

        void free() {
            if (held.remove(this)) {
                loaded.bytes().release();
            }
        }
    }

    LeaseBlockClient(
            Function<String, RemoteExecutor> executors,
            ShuffleSettings settings,
            BlockBuffers buffers,
            BlockStoreClient sparkClient) {
        this.buffers = buffers;
        this.executors = executors;
        this.settings = settings;
        this.sparkClient = sparkClient;
    }

    @Override
    public void fetchBlocks(
            String host,
            int port,
            String executorId,
            String[] blockIds,
            BlockFetchingListener listener,
            @Nullable DownloadFileManager files) {
        // After the task has ended this throws, which unlike a failed block is not held against the other executor.
        fetches.execute(new BlockFetch(
                executors.apply(executorId), List.of(blockIds), listener, files, settings, buffers, FetchedBlock::new));
    }

    /** Returns a view of the block of which the fetcher has just made a stream, or null if that is in a file. */
    @Nullable
    LoadedBlock justOpened(String blockId) {
        FetchedBlock block = justOpened;
        justOpened = null;
        return block != null && block.id.equals(blockId)
                ? new LoadedBlock(block.loaded.bytes().retainedSlice(), block.loaded.checksum())
                : null;
    }

    /** Only checksums travel for this, so Spark's own service does it. */
    @Override
    public Cause diagnoseCorruption(
            String host,
            int port,
            String executorId,
            int shuffleId,
            long mapId,
            int reduceId,
            long checksum,
            String algorithm) {
        return sparkClient.diagnoseCorruption(host, port, executorId, shuffleId, mapId, reduceId, checksum, algorithm);
    }

    /** Cancels the fetches that are under way, and frees the blocks. The fetcher has finished with them. */
    @Override
    public void close() {
        fetches.shutdownNow();
        held.forEach(FetchedBlock::free);
    }
}
