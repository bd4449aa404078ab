package io.adverb.spark.jobs;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.executor.ShuffleReadMetrics;
import org.apache.spark.scheduler.ExecutorDecommissionInfo;
import org.apache.spark.scheduler.cluster.CoarseGrainedSchedulerBackend;
import org.apache.spark.util.LongAccumulator;
import scala.Option;
import scala.Tuple2;

/** Jobs whose one reducer finds the other executor harmed. They must show the harm, and still give the right result. */
record FaultChecks(JavaSparkContext spark, TaskLog tasks) {
    private interface Harm extends Serializable {
        void inflict(ExecutorProcess victim, int shuffleId) throws Exception;
    }

    /** The reducer waits for blocks when the executor dies. */
    void killedExecutor() throws Exception {
        reduceDespite((victim, shuffleId) -> victim.stopAndThen("KILL", 2));
        assertThat(tasks.fetchFailures()).singleElement().asString().contains("is lost");
    }

    void pausedExecutor() throws Exception {
        reduceDespite((victim, shuffleId) -> victim.stopAndThen("CONT", 30));
        assertThat(tasks.fetchFailures()).isEmpty();
        assertThat(tasks.total(ShuffleReadMetrics::fetchWaitTime)).isGreaterThan(25_000);
    }

    void deletedFiles() throws Exception {
        reduceDespite((victim, shuffleId) -> {
            for (Path file : victim.dataFiles(shuffleId)) {
                Files.delete(file);
            }
        });
        assertThat(tasks.fetchFailures()).singleElement().asString().contains("NoSuchFileException");
    }

    void corruptFiles() throws Exception {
        reduceDespite(FaultChecks::corrupt);
        assertThat(tasks.fetchFailures()).singleElement().asString().contains("corrupted due to DISK_ISSUE");
    }

    /** The task must end while the executor that it waits for is still stopped. */
    void cancelledTask() throws Exception {
        List<ExecutorProcess> executors = List.copyOf(ExecutorProcess.all(spark).values());
        CompletableFuture<Void> job = CompletableFuture.runAsync(() -> {
            spark.setJobGroup("doomed", "is cancelled", true);
            reduceDespite((victim, shuffleId) -> victim.signal("STOP"));
        });
        try {
            ClusterChecks.await("one is stopped", () -> executors.stream().anyMatch(ExecutorProcess::isStopped));
            // Nothing shows that the reducer has begun to wait.
            Thread.sleep(Duration.ofSeconds(1));
            spark.cancelJobGroup("doomed");
            ClusterChecks.await("the task has ended", () -> tasks.killed() == 1);
            assertThat(job).failsWithin(Duration.ofSeconds(30));
        } finally {
            for (ExecutorProcess executor : executors) {
                executor.signal("CONT");
            }
        }
        assertThat(tasks.fetchFailures()).isEmpty();
    }

    /** The retired executor's blocks move to the other, from which its successor reads them. */
    void decommissionedExecutor() throws Exception {
        LongAccumulator mapRuns = spark.sc().longAccumulator();
        JavaPairRDD<Integer, Long> sums = ResultChecks.records(spark)
                .mapPartitionsToPair(records -> {
                    mapRuns.add(1);
                    return records;
                })
                .reduceByKey(Long::sum, 8);
        sums.count();
        Map.Entry<String, ExecutorProcess> retired =
                ExecutorProcess.all(spark).entrySet().iterator().next();
        ((CoarseGrainedSchedulerBackend) spark.sc().schedulerBackend())
                .decommissionExecutor(
                        retired.getKey(), new ExecutorDecommissionInfo("a test", Option.empty()), false, false);
        ClusterChecks.await(
                "it has left", () -> ProcessHandle.of(retired.getValue().pid()).isEmpty());
        ClusterProbe.awaitExecutors(spark);
        tasks.clear();
        JavaPairRDD<Integer, Long> slowly = sums.mapPartitionsToPair(records -> {
            Thread.sleep(100);
            return records;
        });
        assertThat(new HashMap<>(slowly.collectAsMap())).isEqualTo(ResultChecks.sums());
        assertThat(mapRuns.value()).isEqualTo(ResultChecks.MAPS);
        assertThat(tasks.total(ShuffleReadMetrics::remoteBlocksFetched)).isGreaterThanOrEqualTo(ResultChecks.MAPS);
    }

    /** Zipping makes the harm part of the reducer's task, just before it starts to fetch. */
    private void reduceDespite(Harm harm) {
        Map<String, ExecutorProcess> executors = ExecutorProcess.all(spark);
        JavaPairRDD<Integer, Long> sums = ResultChecks.records(spark).reduceByKey(Long::sum, 1);
        int shuffleId = ((ShuffleDependency<?, ?, ?>) sums.rdd().dependencies().head()).shuffleId();
        List<Tuple2<Integer, Long>> result = spark.parallelize(List.of(0), 1)
                .mapPartitions(_ -> {
                    TaskContext task = TaskContext.get();
                    if (task.stageAttemptNumber() == 0 && task.attemptNumber() == 0) {
                        Map<String, ExecutorProcess> others = new HashMap<>(executors);
                        others.remove(SparkEnv.get().executorId());
                        harm.inflict(others.values().iterator().next(), shuffleId);
                    }
                    return Collections.<Integer>emptyIterator();
                })
                .zipPartitions(sums, (_, records) -> records)
                .collect();
        assertThat(result.stream().collect(toMap(Tuple2::_1, Tuple2::_2))).isEqualTo(ResultChecks.sums());
    }

    private static void corrupt(ExecutorProcess executor, int shuffleId) throws IOException {
        for (Path file : executor.dataFiles(shuffleId)) {
            try (RandomAccessFile data = new RandomAccessFile(file.toFile(), "rw")) {
                data.seek(data.length() / 2);
                data.writeLong(0x0123456789abcdefL);
            }
        }
    }
}
