package io.adverb.spark.jobs;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.zip.CRC32C;
import org.apache.spark.HashPartitioner;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaSparkContext;
import scala.Tuple2;

/**
 * Long blocks, which are checked against their stored CRC, and otherwise frame by frame. Each check changes the files of
 * both executors after a first reading, so the one reducer finds both local and remote blocks changed.
 */
record DamageChecks(JavaSparkContext spark, TaskLog tasks) {
    private static final List<Integer> SEEDS = List.of(0, 1, 2, 3);
    private static final int FIRST_FRAMES_HASH = 17;

    private interface Change {
        void apply(Path data, Path checksums) throws IOException;
    }

    void inTheData() throws Exception {
        readAfter((data, _) -> flipBit(data, (int) Files.size(data) / 2));
        assertThat(tasks.fetchFailures()).isNotEmpty().allMatch(why -> why.contains("corrupted due to DISK_ISSUE"));
    }

    void inTheDataWithoutChecksums() throws Exception {
        readAfter((data, checksums) -> {
            flipBit(data, (int) Files.size(data) / 2);
            Files.delete(checksums);
        });
        assertThat(tasks.fetchFailures()).isNotEmpty();
    }

    void inTheChecksumsAlone() throws Exception {
        readAfter((_, checksums) -> flipBit(checksums, Long.BYTES - 1));
        assertThat(tasks.fetchFailures()).isEmpty();
    }

    /** Only a reader that relies on the CRC gets past a frame with a wrong hash. */
    void inAHashThatTheCrcCovers() throws Exception {
        readAfter((data, checksums) -> {
            assertThat(checksums).hasBinaryContent(crcOf(data));
            flipBit(data, FIRST_FRAMES_HASH);
            Files.write(checksums, crcOf(data));
        });
        assertThat(tasks.fetchFailures()).isEmpty();
    }

    private void readAfter(Change change) throws Exception {
        JavaPairRDD<Integer, byte[]> blocks = spark.parallelize(SEEDS, SEEDS.size())
                .mapToPair(seed -> new Tuple2<>(seed, block(seed)))
                .partitionBy(new HashPartitioner(1));
        blocks.count();
        int shuffleId =
                ((ShuffleDependency<?, ?, ?>) blocks.rdd().dependencies().head()).shuffleId();
        for (ExecutorProcess executor : ExecutorProcess.all(spark).values()) {
            List<Path> files = executor.dataFiles(shuffleId);
            assertThat(files).isNotEmpty();
            for (Path data : files) {
                change.apply(data, executor.checksumsOf(data));
            }
        }
        assertThat(new HashMap<>(blocks.mapValues(Arrays::hashCode).collectAsMap()))
                .isEqualTo(SEEDS.stream().collect(toMap(seed -> seed, seed -> Arrays.hashCode(block(seed)))));
    }

    private static byte[] block(int seed) {
        return Arrays.copyOf(ResultChecks.noise(seed), 1 << 20);
    }

    private static void flipBit(Path file, int offset) throws IOException {
        try (RandomAccessFile bytes = new RandomAccessFile(file.toFile(), "rw")) {
            bytes.seek(offset);
            int flipped = bytes.read() ^ 1;
            bytes.seek(offset);
            bytes.write(flipped);
        }
    }

    private static byte[] crcOf(Path data) throws IOException {
        CRC32C crc = new CRC32C();
        crc.update(Files.readAllBytes(data));
        return ByteBuffer.allocate(Long.BYTES).putLong(crc.getValue()).array();
    }
}
