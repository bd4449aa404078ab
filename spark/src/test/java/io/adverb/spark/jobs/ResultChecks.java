package io.adverb.spark.jobs;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.summingLong;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.Serializable;
import java.lang.ref.Reference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.apache.spark.Aggregator;
import org.apache.spark.HashPartitioner;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.executor.ShuffleReadMetrics;
import org.apache.spark.rdd.ShuffledRDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import scala.Tuple2;
import scala.math.Ordering;
import scala.reflect.ClassTag;

/** Jobs whose results must equal what plain Java computes, and whose remote bytes must all go by one-sided reads. */
record ResultChecks(JavaSparkContext spark, TaskLog tasks) {
    static final int MAPS = 6;
    static final int RECORDS_PER_MAP = 5000;

    static Stream<Tuple2<Integer, Long>> recordsOf(int map) {
        Random random = new Random(map);
        return Stream.generate(() -> new Tuple2<>(random.nextInt(10_000), (long) random.nextInt()))
                .limit(RECORDS_PER_MAP);
    }

    static Stream<Tuple2<Integer, Long>> allRecords() {
        return IntStream.range(0, MAPS).boxed().flatMap(ResultChecks::recordsOf);
    }

    static Map<Integer, Long> sums() {
        return allRecords().collect(groupingBy(Tuple2::_1, summingLong(Tuple2::_2)));
    }

    /** The maps take long enough for both executors to get some. */
    static JavaPairRDD<Integer, Long> records(JavaSparkContext spark) {
        return spark.parallelize(IntStream.range(0, MAPS).boxed().toList(), MAPS)
                .flatMapToPair(map -> {
                    Thread.sleep(50);
                    return recordsOf(map).iterator();
                });
    }

    void reduce() throws Exception {
        assertThat(oneSided(() ->
                        new HashMap<>(records(spark).reduceByKey(Long::sum, 5).collectAsMap())))
                .isEqualTo(sums());
    }

    void sort() throws Exception {
        List<Tuple2<Long, Integer>> sorted = oneSided(
                () -> records(spark).mapToPair(Tuple2::swap).sortByKey(true, 4).collect());
        assertThat(sorted.stream().map(Tuple2::_1).toList())
                .isEqualTo(allRecords().map(Tuple2::_2).sorted().toList());
        assertThat(tally(sorted.stream().map(Tuple2::swap))).isEqualTo(tally(allRecords()));
        assertThat(tasks.total(ShuffleReadMetrics::recordsRead)).isEqualTo(MAPS * RECORDS_PER_MAP);
        assertThat(tasks.total(ShuffleReadMetrics::totalBlocksFetched)).isEqualTo(MAPS * 4);
        assertThat(tasks.total(ShuffleReadMetrics::localBytesRead)).isPositive();
    }

    void join() throws Exception {
        Map<Integer, Long> sums = sums();
        List<Tuple2<Integer, Tuple2<Long, Long>>> joined = oneSided(() ->
                records(spark).join(records(spark).reduceByKey(Long::sum, 3), 4).collect());
        assertThat(tally(joined.stream()))
                .isEqualTo(tally(allRecords().map(r -> new Tuple2<>(r._1(), new Tuple2<>(r._2(), sums.get(r._1()))))));
    }

    /** By default Spark opens the files of another executor on the same host. */
    void fromTheHostsFiles() throws Exception {
        assertThat(new HashMap<>(records(spark).reduceByKey(Long::sum, 5).collectAsMap()))
                .isEqualTo(sums());
        assertThat(tasks.fetchFailures()).isEmpty();
        assertThat(tasks.total(ShuffleReadMetrics::localBlocksFetched)).isEqualTo(MAPS * 5);
    }

    /** Counting tells a value from a combiner. No public transformation both aggregates and orders. */
    void aggregateInOrder() throws Exception {
        List<Tuple2<Integer, Long>> counts = new TreeMap<>(allRecords().collect(groupingBy(Tuple2::_1, counting())))
                .entrySet().stream()
                        .map(count -> new Tuple2<>(count.getKey(), count.getValue()))
                        .toList();
        ClassTag<Integer> keys = ClassTag.apply(Integer.class);
        ClassTag<Long> values = ClassTag.apply(Long.class);
        for (boolean combinesInMaps : List.of(false, true)) {
            ShuffledRDD<Integer, Long, Long> counted = new ShuffledRDD<Integer, Long, Long>(
                            records(spark).rdd(), new HashPartitioner(1), keys, values, values)
                    .setAggregator(new Aggregator<>(new One(), new Add(true), new Add(false)))
                    .setMapSideCombine(combinesInMaps)
                    .setKeyOrdering(Ordering.comparatorToOrdering(Comparator.<Integer>naturalOrder()));
            assertThat(oneSided(() -> counted.toJavaRDD().collect())).isEqualTo(counts);
        }
    }

    /** Nine reducers get nothing. Every map writes to the other three, so some block is remote wherever they run. */
    void emptyBlocks() throws Exception {
        Map<Integer, Long> counts = oneSided(() -> new HashMap<>(records(spark)
                .filter(r -> r._1() % 12 < 3)
                .groupByKey(12)
                .mapValues(group ->
                        StreamSupport.stream(group.spliterator(), false).count())
                .collectAsMap()));
        assertThat(counts)
                .isEqualTo(allRecords().filter(r -> r._1() % 12 < 3).collect(groupingBy(Tuple2::_1, counting())));
    }

    /** The cluster fetches at most 6 MiB to memory. */
    void blocksToDisk() throws Exception {
        List<Integer> seeds = List.of(0, 1, 2, 3);
        Map<Integer, Integer> hashes = oneSided(() -> new HashMap<>(spark.parallelize(seeds, seeds.size())
                .mapToPair(seed -> new Tuple2<>(seed, noise(seed)))
                .partitionBy(new HashPartitioner(1))
                .mapValues(Arrays::hashCode)
                .collectAsMap()));
        assertThat(hashes).isEqualTo(seeds.stream().collect(toMap(seed -> seed, seed -> Arrays.hashCode(noise(seed)))));
        assertThat(tasks.total(ShuffleReadMetrics::remoteBytesReadToDisk)).isGreaterThan(9 << 20);
    }

    /** A skewed partition is read by ranges of maps, and the small ones by ranges of partitions. */
    void skewedSql() throws Exception {
        SparkSession sql = SparkSession.builder()
                .config("spark.sql.shuffle.partitions", 16)
                .config("spark.sql.autoBroadcastJoinThreshold", -1)
                .config("spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes", "32k")
                .config("spark.sql.adaptive.advisoryPartitionSizeInBytes", "32k")
                .config("spark.sql.adaptive.coalescePartitions.minPartitionSize", "16k")
                .getOrCreate();
        Dataset<Row> query = sql.sql("""
                SELECT l.id, r.id * 7 FROM (SELECT id, IF(id % 10 = 0, id DIV 40, 0) AS k FROM range(0, 40000, 1, 6)) l
                JOIN range(0, 1000, 1, 4) r ON l.k = r.id""");
        List<Row> rows = oneSided(query::collectAsList);
        assertThat(tally(rows.stream().map(row -> List.of(row.getLong(0), row.getLong(1)))))
                .isEqualTo(tally(LongStream.range(0, 40_000)
                        .mapToObj(id -> List.of(id, id % 10 == 0 ? id / 40 * 7 : 0))));
        assertThat(query.queryExecution().executedPlan().toString()).contains("skew=true", "coalesced and skewed");
    }

    void unregisteringUnmaps() throws Exception {
        JavaPairRDD<Integer, Long> kept = records(spark).reduceByKey(Long::sum, 4);
        oneSided(kept::count);
        try {
            assertThat(ClusterProbe.sum(spark, ResultChecks::countMappings)).isPositive();
        } finally {
            // Spark unregisters a shuffle that has been collected.
            Reference.reachabilityFence(kept);
        }
        for (int shuffleId = spark.sc().newShuffleId() - 1; shuffleId >= 0; shuffleId--) {
            spark.env().blockManager().master().removeShuffle(shuffleId, true);
        }
        assertThat(ClusterProbe.counter(spark, "leased_files")).isZero();
        ClusterChecks.await("no file is mapped", () -> ClusterProbe.sum(spark, ResultChecks::countMappings) == 0);
    }

    /** Spark's count of remote bytes must be the messengers' count of bytes read straight from files, unless Spark's own shuffle runs. */
    private <T> T oneSided(Callable<T> job) throws Exception {
        if (spark.getConf().get("spark.shuffle.manager").equals("sort")) {
            return job.call();
        }
        long readBefore = ClusterProbe.counter(spark, "lease_bytes_read");
        tasks.clear();
        T result = job.call();
        assertThat(tasks.fetchFailures()).isEmpty();
        assertThat(ClusterProbe.counter(spark, "lease_bytes_read") - readBefore)
                .isPositive()
                .isEqualTo(tasks.total(ShuffleReadMetrics::remoteBytesRead));
        return result;
    }

    private static long countMappings() throws Exception {
        return Files.readAllLines(Path.of("/proc/self/maps")).stream()
                .filter(line -> line.contains("/shuffle_"))
                .count();
    }

    private static <T> Map<T, Long> tally(Stream<T> items) {
        return items.collect(groupingBy(item -> item, counting()));
    }

    static byte[] noise(int seed) {
        byte[] bytes = new byte[(9 << 20) + seed];
        new Random(seed).nextBytes(bytes);
        return bytes;
    }

    private record One() implements scala.Function1<Long, Long>, Serializable {
        @Override
        public Long apply(Long value) {
            return 1L;
        }
    }

    private record Add(boolean countsOne) implements scala.Function2<Long, Long, Long>, Serializable {
        @Override
        public Long apply(Long count, Long other) {
            return count + (countsOne ? 1 : other);
        }
    }
}
