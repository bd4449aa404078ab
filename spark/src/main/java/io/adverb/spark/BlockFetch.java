package io.adverb.spark;

import static io.adverb.spark.ShuffleTransport.LOG;

import io.adverb.messaging.MessagingException;
import io.adverb.messaging.MessagingException.Reason;
import io.adverb.messaging.Peer;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.shuffle.BlockFetchingListener;
import org.apache.spark.network.shuffle.DownloadFile;
import org.apache.spark.network.shuffle.DownloadFileManager;
import org.apache.spark.network.shuffle.DownloadFileWritableChannel;
import org.jspecify.annotations.Nullable;

/**
 * One request of Spark's fetcher, on a thread of its own: asks the executor where the blocks lie, reads them, and hands
 * them over in order. An interrupt cancels it.
 */
final class BlockFetch implements Runnable {
    /** The longest single read. Each one that ends shows that the executor makes progress. */
    private static final int READ_BYTES = 8 << 20;

    /** A block that goes to disk passes through two buffers of this length. */
    private static final int DISK_PART_BYTES = 2 << 20;

    /** Shorter blocks share a buffer and a read, since waking this thread costs more than fetching one of them. */
    private static final int BATCH_BYTES = 512 << 10;

    private static final int READS_AHEAD_OF_DISK = 2;

    /** {@link RemoteExecutor#await} does the timing. */
    private static final Duration UNTIMED = Duration.ofDays(365);

    private final RemoteExecutor executor;
    private final List<String> blockIds;
    private final BlockFetchingListener listener;
    private final @Nullable DownloadFileManager files;
    private final ShuffleSettings settings;
    private final BlockBuffers buffers;
    private final BiFunction<String, LoadedBlock, ManagedBuffer> wrapper;

    private final ArrayDeque<Transfer> transfers = new ArrayDeque<>();
    private int delivered;

    /** A buffer, the blocks that lie in it end to end, and the reads that fill it. */
    private record Transfer(ByteBuf buffer, List<BlockLocation> blocks, List<CompletableFuture<@Nullable Void>> reads) {
        void abandon() {
            reads.forEach(read -> read.cancel(false));
            buffer.release();
        }
    }

    /** With a manager of files, the blocks go to disk. */
    BlockFetch(
            RemoteExecutor executor,
            List<String> blockIds,
            BlockFetchingListener listener,
            @Nullable DownloadFileManager files,
            ShuffleSettings settings,
            BlockBuffers buffers,
            BiFunction<String, LoadedBlock, ManagedBuffer> wrapper) {
        this.wrapper = wrapper;
        this.executor = executor;
        this.blockIds = blockIds;
        this.listener = listener;
        this.files = files;
        this.settings = settings;
        this.buffers = buffers;
    }

    @Override
    public void run() {
        try {
            fetchWithRetries();
        } catch (InterruptedException taskHasEnded) {
            // Nobody waits for the blocks.
        } catch (Throwable failure) {
            // The task waits for every block, so even an error must reach it. Spark's RPC throws undeclared exceptions.
            if (!Thread.currentThread().isInterrupted()) {
                List<String> missing = blockIds.subList(delivered, blockIds.size());
                // Spark asks again for blocks that found no memory. Any other failure ends the task, and is logged.
                for (String blockId : failure instanceof OutOfMemoryError ? missing : missing.subList(0, 1)) {
                    listener.onBlockFetchFailure(blockId, failure);
                }
            }
        }
    }

    /** An executor that cannot be reached may be paused, so it has the whole timeout, however many attempts that takes. */
    private void fetchWithRetries() throws IOException, InterruptedException {
        long startNanos = System.nanoTime();
        for (int retries = 0; ; retries++) {
            try {
                fetchTheRest();
                return;
            } catch (MessagingException e) {
                boolean isUnreachable = e.reason() == Reason.UNREACHABLE;
                boolean hasTime =
                        System.nanoTime() - startNanos < settings.timeout().toNanos();
                boolean hasRetries = retries < settings.io().maxIORetries();
                if (!(isUnreachable ? hasTime || hasRetries : e.reason() == Reason.DISCONNECTED && hasRetries)) {
                    throw new IOException("cannot read from executor " + executor.id + ": " + e.getMessage(), e);
                }
                executor.checkAlive();
                LOG.warn("Reading from executor {} failed, and will be tried again: {}", executor.id, e.getMessage());
                Thread.sleep(settings.io().ioRetryWaitTimeMs());
                executor.checkAlive();
            }
        }
    }

    private void fetchTheRest() throws IOException, InterruptedException {
        Peer peer = executor.peer();
        List<BlockLocation> locations = locate(peer, blockIds.subList(delivered, blockIds.size()));
        try {
            if (files == null) {
                fetchToMemory(peer, locations);
            } else {
                for (BlockLocation location : locations) {
                    deliver(fetchToDisk(peer, location, files));
                }
            }
        } finally {
            for (Transfer transfer; (transfer = transfers.poll()) != null; ) {
                transfer.abandon();
            }
        }
    }

    private List<BlockLocation> locate(Peer peer, List<String> wanted) throws IOException, InterruptedException {
        List<BlockRange> ranges = wanted.stream().map(BlockRange::named).toList();
        CompletableFuture<byte[]> reply = peer.callAsync(BlockRange.encode(ranges), UNTIMED);
        try {
            List<BlockLocation> locations = BlockLocation.decode(executor.await(reply));
            if (locations.size() != ranges.size()) {
                throw new IOException(
                        "executor " + executor.id + " located " + locations.size() + " blocks of " + ranges.size());
            }
            return locations;
        } finally {
            reply.cancel(false);
        }
    }

    private void fetchToMemory(Peer peer, List<BlockLocation> locations) throws IOException, InterruptedException {
        try {
            beginAll(peer, locations);
        } catch (OutOfMemoryError e) {
            // Spark asks again for the rest, and has room for them once it has read these.
            deliverAll();
            throw e;
        }
        deliverAll();
    }

    private void beginAll(Peer peer, List<BlockLocation> locations) throws IOException {
        List<BlockLocation> batch = new ArrayList<>();
        long batchBytes = 0;
        for (BlockLocation location : locations) {
            if (location.lengthBytes() > Integer.MAX_VALUE) {
                throw new IOException("a block of " + location.lengthBytes() + " bytes does not fit in a buffer: lower"
                        + " spark.network.maxRemoteBlockSizeFetchToMem, so that it goes to disk");
            }
            if (!batch.isEmpty() && batchBytes + location.lengthBytes() > BATCH_BYTES) {
                begin(peer, batch, (int) batchBytes);
                batch = new ArrayList<>();
                batchBytes = 0;
            }
            batch.add(location);
            batchBytes += location.lengthBytes();
        }
        begin(peer, batch, (int) batchBytes);
    }

    private void deliverAll() throws IOException, InterruptedException {
        while (!transfers.isEmpty()) {
            List<BlockLocation> blocks = transfers.element().blocks;
            ByteBuf buffer = finishOldest();
            try {
                for (BlockLocation block : blocks) {
                    ByteBuf bytes = buffer.readRetainedSlice((int) block.lengthBytes());
                    deliver(wrapper.apply(blockIds.get(delivered), new LoadedBlock(bytes, block.checksum())));
                }
            } finally {
                buffer.release();
            }
        }
    }

    private ManagedBuffer fetchToDisk(Peer peer, BlockLocation location, DownloadFileManager manager)
            throws IOException, InterruptedException {
        DownloadFile file = manager.createTempFile(settings.io());
        boolean isKept = false;
        try (DownloadFileWritableChannel channel = file.openForWriting()) {
            long begunBytes = 0;
            while (begunBytes < location.lengthBytes() || !transfers.isEmpty()) {
                while (begunBytes < location.lengthBytes() && transfers.size() < READS_AHEAD_OF_DISK) {
                    int bytes = (int) Math.min(DISK_PART_BYTES, location.lengthBytes() - begunBytes);
                    begin(peer, List.of(location.part(begunBytes, bytes)), bytes);
                    begunBytes += bytes;
                }
                writeAndRelease(finishOldest(), channel);
            }
            ManagedBuffer block = channel.closeAndRead();
            isKept = manager.registerTempFileToClean(file);
            return block;
        } finally {
            if (!isKept) {
                file.delete();
            }
        }
    }

    private void begin(Peer peer, List<BlockLocation> blocks, int bytes) {
        Transfer transfer = new Transfer(buffers.take(bytes), blocks, new ArrayList<>(1));
        try {
            readAll(peer, transfer, bytes);
            transfers.add(transfer);
        } catch (RuntimeException | Error e) {
            transfer.abandon();
            throw e;
        }
    }

    private static void readAll(Peer peer, Transfer transfer, int bytes) {
        List<BlockLocation> blocks = transfer.blocks;
        if (bytes <= READ_BYTES) {
            read(peer, blocks, transfer, 0, bytes);
            return;
        }
        // Only a single block is this long.
        for (long at = 0; at < bytes; at += READ_BYTES) {
            int partBytes = (int) Math.min(READ_BYTES, bytes - at);
            read(peer, List.of(blocks.getFirst().part(at, partBytes)), transfer, (int) at, partBytes);
        }
    }

    /** A cancelled read may go on for a while, so it holds the buffer until it ends. */
    private static void read(Peer peer, List<BlockLocation> blocks, Transfer transfer, int offset, int bytes) {
        ByteBuf buffer = transfer.buffer;
        CompletableFuture<@Nullable Void> read = peer.readInPlace(
                blocks.stream().map(BlockLocation::range).toList(),
                MemorySegment.ofBuffer(buffer.nioBuffer(offset, bytes)),
                UNTIMED);
        buffer.retain();
        var _ = read.whenComplete((_, _) -> buffer.release());
        transfer.reads.add(read);
    }

    /** The caller owns the buffer. */
    private ByteBuf finishOldest() throws IOException, InterruptedException {
        for (CompletableFuture<@Nullable Void> read : transfers.element().reads) {
            executor.await(read);
        }
        return transfers.remove().buffer;
    }

    /** The listener retains what it keeps. */
    private void deliver(ManagedBuffer block) {
        try {
            listener.onBlockFetchSuccess(blockIds.get(delivered), block);
            delivered++;
        } finally {
            block.release();
        }
    }

    private static void writeAndRelease(ByteBuf buffer, DownloadFileWritableChannel channel) throws IOException {
        try {
            for (ByteBuffer bytes = buffer.nioBuffer(); bytes.hasRemaining(); ) {
                channel.write(bytes);
            }
        } finally {
            buffer.release();
        }
    }
}
