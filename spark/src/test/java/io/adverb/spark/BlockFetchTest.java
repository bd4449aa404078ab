package io.adverb.spark;

import static io.adverb.spark.StoredChecksums.NONE;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.adverb.Device;
import io.adverb.DeviceOptions;
import io.adverb.Faults;
import io.adverb.LinkType;
import io.adverb.messaging.MessageHandler;
import io.adverb.messaging.Messenger;
import io.netty.buffer.AbstractByteBufAllocator;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.UnpooledByteBufAllocator;
import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.buffer.NioManagedBuffer;
import org.apache.spark.network.shuffle.BlockFetchingListener;
import org.apache.spark.network.shuffle.DownloadFile;
import org.apache.spark.network.shuffle.DownloadFileManager;
import org.apache.spark.network.shuffle.DownloadFileWritableChannel;
import org.apache.spark.network.util.TransportConf;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The two sides of a fetch, on real messengers in one process and without a cluster. */
class BlockFetchTest {
    private static final byte[] SECRET = secret("ours");

    @TempDir
    Path folder;

    private final ArrayDeque<AutoCloseable> opened = new ArrayDeque<>();
    private final BlockingQueue<Object> outcomes = new LinkedBlockingQueue<>();
    private final UnpooledByteBufAllocator allocator = new UnpooledByteBufAllocator(true);
    private BlockBuffers buffers = new BlockBuffers(allocator);
    private ShuffleSettings settings = ShuffleSettingsTest.settings("spark.shuffle.io.retryWait=0s");
    private Messenger server;
    private Messenger reader;
    private MapOutputs outputs;
    private volatile MessageHandler handler = request -> outputs.onRequest(request);
    private Consumer<String> onOpened = _ -> {};
    private Consumer<ManagedBuffer> onDelivered = _ -> {};
    private LeaseBlockClient client;
    private LinkType link = LinkType.AUTOMATIC;
    private volatile Thread fetchThread;

    @AfterEach
    void close() throws Exception {
        while (!opened.isEmpty()) {
            opened.pop().close();
        }
    }

    @ParameterizedTest
    @ValueSource(longs = {0, 1 << 20})
    void readsBlocksAndBatchesWithOrWithoutRoomForIndexes(long indexBudgetBytes) throws Exception {
        start(indexBudgetBytes, SECRET);
        byte[] data = writeMap(7, 100, 0, 9 << 20, 1);
        fetch(null, "shuffle_0_7_3", "shuffle_0_7_1", "shuffle_0_7_0_3");
        assertThat(next()).isEqualTo(Arrays.copyOfRange(data, data.length - 1, data.length));
        assertThat(next()).isEqualTo(new byte[0]);
        assertThat(next()).isEqualTo(Arrays.copyOf(data, data.length - 1));
        assertThat(reader.counters()).containsEntry("lease_bytes_read", (long) data.length);
        for (int reduceId : new int[] {-1, 4, Integer.MAX_VALUE - 1}) {
            assertThatIOException()
                    .isThrownBy(() -> outputs.locate(new BlockRange(0, 7, reduceId, reduceId + 1)))
                    .withMessageContaining("has no entry");
        }
    }

    /** Spark's diagnosis of a damaged block takes the checksum of what is left in its stream. */
    @Test
    void readingABlocksBufferLeavesItsStreamWhole() throws Exception {
        start(0, SECRET);
        byte[] data = writeMap(1, 3 << 20);
        onOpened = blockId -> {
            ByteBuf view = client.justOpened(blockId).bytes();
            outcomes.add(ByteBufUtil.getBytes(view.readSlice(view.readableBytes())));
            view.release();
        };
        fetch(null, "shuffle_0_1_0");
        assertThat(next()).isEqualTo(data);
        assertThat(next()).isEqualTo(data);
    }

    @Test
    void onlyALongBlockOfOneReducerComesWithItsStoredChecksum() throws Exception {
        start(0, SECRET);
        writeMap(1, 10, 300_000, 300_000, 300_000);
        Files.write(
                filesOf(0, 1).checksums(),
                ByteBuffer.allocate(24).putLong(5).putLong(6).putLong(7).array());
        List<Long> checksums = new CopyOnWriteArrayList<>();
        onOpened = blockId -> {
            LoadedBlock block = client.justOpened(blockId);
            checksums.add(block.checksum());
            block.bytes().release();
        };
        fetch(null, "shuffle_0_1_0", "shuffle_0_1_2", "shuffle_0_1_1_2", "shuffle_0_1_1_3", "shuffle_0_1_3");
        for (int block = 0; block < 5; block++) {
            assertThat(next()).isInstanceOf(byte[].class);
        }
        assertThat(checksums).containsExactly(NONE, 7L, 6L, NONE, NONE);
    }

    @Test
    void readsABlockOfMoreThanTwoGibibytesToDiskOnly() throws Exception {
        start(0, SECRET);
        long length = (2L << 30) + 12_345;
        Map<Long, Byte> marks =
                Map.of(0L, (byte) 1, (1L << 31) - 1, (byte) 2, 1L << 31, (byte) 3, length - 1, (byte) 4);
        try (RandomAccessFile data = new RandomAccessFile(filesOf(0, 1).data().toFile(), "rw")) {
            for (Map.Entry<Long, Byte> mark : marks.entrySet()) {
                data.seek(5 + mark.getKey());
                data.write(mark.getValue());
            }
        }
        writeIndex(1, 0, 5, 5 + length);
        fetch(null, "shuffle_0_1_1");
        assertThat(next()).asString().contains("spark.network.maxRemoteBlockSizeFetchToMem");
        SparseDownload download = new SparseDownload();
        fetch(download, "shuffle_0_1_1");
        assertThat(next()).isInstanceOf(byte[].class);
        assertThat(download.lengthBytes).isEqualTo(length);
        assertThat(download.marks).isEqualTo(marks);
    }

    @Test
    void mapsNoMoreThanTheBudgetHoweverManyMapsThereAre() throws Exception {
        settings = ShuffleSettingsTest.settings("spark.shuffle.adverb.leaseBudget=1m");
        start(100, SECRET);
        byte[][] maps = new byte[100][];
        for (int map = 0; map < maps.length; map++) {
            maps[map] = writeMap(map, 60_000);
        }
        fetch(
                null,
                IntStream.range(0, 100)
                        .mapToObj(map -> "shuffle_0_" + map + "_0")
                        .toArray(String[]::new));
        for (byte[] map : maps) {
            assertThat(next()).isEqualTo(map);
            assertThat(server.counters().get("lease_bytes")).isLessThanOrEqualTo(1 << 20);
        }
        assertThat(server.counters().get("lease_evictions")).isPositive();
    }

    @Test
    void servesAMapThatWasWrittenAgain() throws Exception {
        start(1 << 20, SECRET);
        for (int length : new int[] {10, 20}) {
            byte[] data = writeMap(1, length);
            fetch(null, "shuffle_0_1_0");
            assertThat(next()).isEqualTo(data);
        }
        assertThat(outputs.leasedFiles()).isOne();
    }

    @Test
    void failsOnAnIndexThatPassesTheEndOfItsData() throws Exception {
        start(1 << 20, SECRET);
        writeMap(1, 10);
        writeIndex(1, 0, 11);
        fetch(null, "shuffle_0_1_0");
        assertThat(next()).asString().contains("is corrupt");
    }

    @Test
    void givesNothingToAReaderWithAnotherSecret() throws Exception {
        start(0, secret("theirs"));
        writeMap(1, 10);
        fetch(null, "shuffle_0_1_0");
        assertThat(next()).isInstanceOf(IOException.class).asString().contains("secret");
        assertThat(outputs.leasedFiles()).isZero();
    }

    @Test
    void connectsAgainAfterALostConnection() throws Exception {
        start(0, SECRET);
        byte[] data = writeMap(1, 10);
        AtomicInteger requests = new AtomicInteger();
        handler = request -> {
            if (requests.incrementAndGet() > 1) {
                outputs.onRequest(request);
            } else {
                request.replyLater(new CompletableFuture<>());
                Thread.ofVirtual().start(request.peer()::close);
            }
        };
        fetch(null, "shuffle_0_1_0");
        assertThat(next()).isEqualTo(data);
        assertThat(requests).hasValue(2);
    }

    @Test
    void givesUpOnAnExecutorThatNeverAnswers() throws Exception {
        settings = ShuffleSettingsTest.settings("spark.network.timeout=3s");
        start(0, SECRET);
        handler = request -> request.replyLater(new CompletableFuture<>());
        fetch(null, "shuffle_0_1_0");
        assertThat(next()).asString().contains("has not answered for 3 s");
    }

    @Test
    void theEndOfATaskCancelsItsRequests() throws Exception {
        start(0, SECRET);
        CompletableFuture<byte[]> reply = new CompletableFuture<>();
        CompletableFuture<Boolean> asked = new CompletableFuture<>();
        handler = request -> {
            request.replyLater(reply, () -> reply.cancel(true));
            asked.complete(true);
        };
        fetch(null, "shuffle_0_1_0");
        asked.get(60, SECONDS);
        client.close();
        assertThat(reply.handle((_, _) -> reply.isCancelled()).get(60, SECONDS)).isTrue();
        assertThat(outcomes).isEmpty();
    }

    @Test
    void aReadThatOutlivesItsTaskKeepsItsBufferUntilItEnds() throws Exception {
        link = LinkType.UDP;
        start(0, SECRET);
        writeMap(1, 200_000);
        handler = request -> {
            reader.device().injectFaults(Faults.parse("loss=100%"));
            outputs.onRequest(request);
        };
        fetch(null, "shuffle_0_1_0");
        await(() -> reader.counters().get("lease_bytes") > 0);

        client.close();
        fetchThread.join();
        assertThat(allocator.metric().usedDirectMemory()).isPositive();
        reader.device().injectFaults(Faults.none());
        await(() -> allocator.metric().usedDirectMemory() == 0);
        assertThat(outcomes).isEmpty();
    }

    @Test
    void theBlocksThatFitAreDeliveredWhenMemoryRunsOut() throws Exception {
        OutOfMemoryError full = new OutOfMemoryError("no room for a third buffer");
        AtomicInteger allocations = new AtomicInteger();
        buffers = new BlockBuffers(new AbstractByteBufAllocator(true) {
            @Override
            protected ByteBuf newDirectBuffer(int bytes, int mostBytes) {
                if (allocations.incrementAndGet() > 2) {
                    throw full;
                }
                return allocator.directBuffer(bytes, mostBytes);
            }

            @Override
            protected ByteBuf newHeapBuffer(int bytes, int mostBytes) {
                return newDirectBuffer(bytes, mostBytes);
            }

            @Override
            public boolean isDirectBufferPooled() {
                return false;
            }
        });
        start(0, SECRET);
        byte[] data = writeMap(1, 600_000, 600_000, 600_000, 600_000);
        fetch(null, "shuffle_0_1_0", "shuffle_0_1_1", "shuffle_0_1_2", "shuffle_0_1_3");
        assertThat(next()).isEqualTo(Arrays.copyOf(data, 600_000));
        assertThat(next()).isEqualTo(Arrays.copyOfRange(data, 600_000, 1_200_000));
        assertThat(List.of(next(), next())).containsOnly(full);
    }

    @Test
    void theEndOfATaskFreesABlockThatItsFetcherHasForgotten() throws Exception {
        start(0, SECRET);
        byte[] data = writeMap(1, 1000);
        List<ManagedBuffer> kept = new CopyOnWriteArrayList<>();
        onDelivered = block -> kept.add(block.retain());
        fetch(null, "shuffle_0_1_0");
        assertThat(next()).isEqualTo(data);
        fetchThread.join();
        assertThat(allocator.metric().usedDirectMemory()).isPositive();

        client.close();
        await(() -> allocator.metric().usedDirectMemory() == 0);
        // A late release does not free it again, which would throw.
        kept.getFirst().release();
    }

    /** The test's timeout ends a wait in vain. */
    private static void await(BooleanSupplier condition) throws InterruptedException {
        while (!condition.getAsBoolean()) {
            Thread.sleep(1);
        }
    }

    private static byte[] secret(String secret) {
        return ShuffleTransport.secretOf(
                "token",
                ShuffleSettingsTest.security(
                        ShuffleSettingsTest.conf("spark.authenticate=true", "spark.authenticate.secret=" + secret)));
    }

    private void start(long indexBudgetBytes, byte[] readersSecret) {
        server = open(SECRET);
        reader = open(readersSecret);
        outputs = new MapOutputs(server, this::filesOf, indexBudgetBytes);
        InetSocketAddress address = server.listen(
                        new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), request -> handler.handle(request))
                .localAddress();
        RemoteExecutor executor = new RemoteExecutor(
                "1",
                () -> {
                    fetchThread = Thread.currentThread();
                    return reader.connect(address);
                },
                () -> true,
                settings.timeout());
        client = new LeaseBlockClient(_ -> executor, settings, buffers, null);
        opened.push(client);
    }

    private Messenger open(byte[] secret) {
        Device device =
                Device.open(DeviceOptions.defaults().name("soft").link(link).faults(Faults.none()));
        opened.push(device);
        Messenger messenger = Messenger.open(settings.messenger().device(device).secret(secret));
        opened.push(messenger);
        return messenger;
    }

    private MapFiles filesOf(int shuffleId, long mapId) {
        String name = shuffleId + "_" + mapId;
        return new MapFiles(
                folder.resolve(name + ".data"), folder.resolve(name + ".index"), folder.resolve(name + ".checksum"));
    }

    private byte[] writeMap(long mapId, int... lengths) throws IOException {
        long[] offsets = new long[lengths.length + 1];
        for (int i = 0; i < lengths.length; i++) {
            offsets[i + 1] = offsets[i] + lengths[i];
        }
        byte[] data = new byte[(int) offsets[lengths.length]];
        new Random(mapId + data.length).nextBytes(data);
        Files.deleteIfExists(filesOf(0, mapId).data());
        Files.write(filesOf(0, mapId).data(), data);
        writeIndex(mapId, offsets);
        return data;
    }

    private void writeIndex(long mapId, long... offsets) throws IOException {
        ByteBuffer index = ByteBuffer.allocate(offsets.length * Long.BYTES);
        index.asLongBuffer().put(offsets);
        Files.write(filesOf(0, mapId).index(), index.array());
    }

    private void fetch(DownloadFileManager files, String... blockIds) {
        BlockFetchingListener listener = new BlockFetchingListener() {
            @Override
            public void onBlockFetchSuccess(String blockId, ManagedBuffer block) {
                try (InputStream bytes = block.createInputStream()) {
                    onOpened.accept(blockId);
                    onDelivered.accept(block);
                    outcomes.add(bytes.readAllBytes());
                } catch (IOException e) {
                    outcomes.add(e);
                }
            }

            @Override
            public void onBlockFetchFailure(String blockId, Throwable cause) {
                outcomes.add(cause);
            }
        };
        client.fetchBlocks("unused", 0, "1", blockIds, listener, files);
    }

    /** Returns a block's bytes, or a failure. */
    private Object next() throws InterruptedException {
        return outcomes.poll(100, SECONDS);
    }

    /** A file that keeps only its length and the bytes that are not zero. */
    private static final class SparseDownload
            implements DownloadFileManager, DownloadFile, DownloadFileWritableChannel {
        private static final ByteBuffer ZEROS = ByteBuffer.allocate(1 << 20);

        final Map<Long, Byte> marks = new TreeMap<>();
        long lengthBytes;

        @Override
        public int write(ByteBuffer bytes) {
            int length = Math.min(bytes.remaining(), ZEROS.capacity());
            int zeros = bytes.slice(bytes.position(), length).mismatch(ZEROS.slice(0, length));
            if (zeros >= 0) {
                marks.put(lengthBytes + zeros, bytes.get(bytes.position() + zeros));
                length = zeros + 1;
            }
            bytes.position(bytes.position() + length);
            lengthBytes += length;
            return length;
        }

        @Override
        public ManagedBuffer closeAndRead() {
            return new NioManagedBuffer(ByteBuffer.allocate(0));
        }

        @Override
        public DownloadFile createTempFile(TransportConf conf) {
            return this;
        }

        @Override
        public DownloadFileWritableChannel openForWriting() {
            return this;
        }

        @Override
        public boolean registerTempFileToClean(DownloadFile file) {
            return true;
        }

        @Override
        public boolean delete() {
            return true;
        }

        @Override
        public String path() {
            return "sparse";
        }

        @Override
        public boolean isOpen() {
            return true;
        }

        @Override
        public void close() {}
    }
}
