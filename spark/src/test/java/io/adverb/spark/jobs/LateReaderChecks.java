package io.adverb.spark.jobs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.HashPartitioner;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.util.TaskCompletionListener;
import scala.Tuple2;

/**
 * A task fails once by its own fault, and a listener reads on, as the thread that feeds a pipe does. That must be refused,
 * and not be taken for a failed fetch.
 */
record LateReaderChecks(JavaSparkContext spark, TaskLog tasks) {
    private static final int RECORDS_PER_BLOCK = 100;
    private static final int RECORD_BYTES = 10_000;

    void withinABlock() throws Exception {
        failAfter(2);
    }

    /** The last block is remote. If it went to disk, its file has been deleted. */
    void betweenBlocks() throws Exception {
        failAfter(3 * RECORDS_PER_BLOCK);
    }

    private void failAfter(int records) throws Exception {
        Path report = Files.createTempFile("late", null);
        String reportName = report.toString();
        JavaPairRDD<Integer, byte[]> blocks = spark.parallelize(List.of(0, 1, 2, 3), 4)
                .flatMapToPair(LateReaderChecks::recordsOf)
                .partitionBy(new HashPartitioner(1));
        try {
            List<Long> counts = spark.parallelize(List.of(0), 1)
                    .mapPartitions(
                            _ -> List.of(new Reducer(records, reportName)).iterator())
                    .zipPartitions(blocks, (reducer, all) -> reducer.next().count(all))
                    .collect();
            assertThat(counts).containsExactly(4L * RECORDS_PER_BLOCK);
            assertThat(tasks.fetchFailures()).isEmpty();
            assertThat(report).content().contains("the task has ended");
        } finally {
            Files.delete(report);
        }
    }

    private static Iterator<Tuple2<Integer, byte[]>> recordsOf(int seed) {
        byte[] noise = ResultChecks.noise(seed);
        return IntStream.range(0, RECORDS_PER_BLOCK)
                .mapToObj(
                        at -> new Tuple2<>(seed, Arrays.copyOfRange(noise, at * RECORD_BYTES, (at + 1) * RECORD_BYTES)))
                .iterator();
    }

    /** It is made before the shuffle's reader, so its listener runs after the reader's own. */
    private static final class Reducer {
        private final int failsAfter;
        private Iterator<?> records;

        Reducer(int failsAfter, String reportName) {
            boolean fails = TaskContext.get().attemptNumber() == 0;
            this.failsAfter = fails ? failsAfter : -1;
            if (fails) {
                TaskContext.get().addTaskCompletionListener((TaskCompletionListener) _ -> readOn(reportName));
            }
        }

        Iterator<Long> count(Iterator<?> given) {
            records = given;
            long count = 0;
            while (records.hasNext()) {
                records.next();
                if (++count == failsAfter) {
                    throw new IllegalStateException("a passing fault of the job's own");
                }
            }
            return List.of(count).iterator();
        }

        private void readOn(String reportName) {
            Throwable refusal =
                    catchThrowable(() -> IntStream.range(0, RECORDS_PER_BLOCK).forEach(_ -> records.next()));
            try {
                Files.writeString(Path.of(reportName), String.valueOf(refusal));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }
}
