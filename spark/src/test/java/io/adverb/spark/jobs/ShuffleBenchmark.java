package io.adverb.spark.jobs;

import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.apache.spark.HashPartitioner;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.rdd.PartitionPruningRDD;
import scala.Function1;
import scala.Tuple2;

/**
 * Shuffles random records of 1 KiB from N maps to N reducers, and prints figures as JSON. The arguments are a mode, the
 * MiB, N, and how often.
 */
public final class ShuffleBenchmark {
    private static final int RECORD_BYTES = 1024;

    /** Until these are done, the compilers take a third of two cores. */
    private static final int WARM_UP_ROUNDS = 2;

    private static final int WARM_UP_READS = 3;
    private static final int SLICES = 10;

    /** Memory is compared with what it was after this many jobs, by when the pools have filled. */
    private static final int SETTLING_JOBS = 5;

    private final JavaSparkContext spark;
    private final Map<String, List<Double>> samples = new TreeMap<>();

    private ShuffleBenchmark(JavaSparkContext spark) {
        this.spark = spark;
    }

    public static void main(String[] args) throws InterruptedException {
        SparkConf conf = new SparkConf()
                .setAppName("shuffle")
                .set("spark.shuffle.manager", EitherShuffleManager.class.getName())
                .set("spark.serializer", "org.apache.spark.serializer.KryoSerializer")
                .set("spark.locality.wait", "0");
        int mebibytes = Integer.parseInt(args[1]);
        int width = Integer.parseInt(args[2]);
        int times = Integer.parseInt(args[3]);
        if (args[0].equals("memory")) {
            // A heap that is resident from the start leaves the growth to what lies outside it.
            conf.set("spark.executor.extraJavaOptions", "-Xms1g -XX:+AlwaysPreTouch");
        }
        try (JavaSparkContext spark = new JavaSparkContext(conf)) {
            ClusterProbe.awaitExecutors(spark);
            ShuffleBenchmark benchmark = new ShuffleBenchmark(spark);
            switch (args[0]) {
                case "jobs" -> benchmark.jobs(mebibytes, width, times);
                case "reads" -> benchmark.reads(mebibytes, width, times);
                case "memory" -> benchmark.memory(mebibytes, width, times);
                default -> throw new IllegalArgumentException("the mode is jobs, reads or memory");
            }
            if (!conf.getBoolean("spark.shuffle.readHostLocalDisk", true)
                    && ClusterProbe.counter(spark, "lease_bytes_read") < ((long) mebibytes << 20) / 4) {
                throw new AssertionError("the blocks did not go by one-sided reads");
            }
            benchmark.print();
        }
    }

    /** Times whole jobs, and then the reading alone, which a second count does. */
    private void jobs(int mebibytes, int width, int rounds) {
        for (int round = -WARM_UP_ROUNDS; round < rounds; round++) {
            for (boolean usesAdverb : turns(round)) {
                Shuffle shuffle = new Shuffle(mebibytes, width);
                shuffle.count(usesAdverb, "job");
                for (int read = 0; read < (round < 0 ? WARM_UP_READS : 1); read++) {
                    shuffle.count(usesAdverb, "read");
                }
                shuffle.remove();
            }
            System.err.println("round " + round + ": " + samples);
            if (round < 0) {
                samples.clear();
            }
        }
    }

    /**
     * Times only the reading of one shuffle. The readers take turns at each tenth of the reducers, since the machine's speed
     * drifts within a whole read. Reading one tenth warms them up.
     */
    private void reads(int mebibytes, int width, int rounds) {
        Shuffle shuffle = new Shuffle(mebibytes, width);
        turns(0).forEach(usesAdverb -> shuffle.countSlice(usesAdverb, 0));
        for (int round = 0; round < rounds; round++) {
            Map<String, Double> seconds = new TreeMap<>();
            long count = 0;
            for (int slice = 0; slice < SLICES; slice++) {
                for (boolean usesAdverb : turns(slice)) {
                    long startNanos = System.nanoTime();
                    count += shuffle.countSlice(usesAdverb, slice);
                    seconds.merge(field(usesAdverb, "read"), (System.nanoTime() - startNanos) / 1e9, Double::sum);
                }
                System.err.println("after slice " + slice + ": " + seconds);
            }
            if (count != 2 * shuffle.recordCount) {
                throw new AssertionError("records were lost");
            }
            seconds.forEach(this::add);
        }
    }

    private void memory(int mebibytes, int width, int jobs) {
        double settledMib = 0;
        double mib = 0;
        for (int job = 1; job <= jobs; job++) {
            Shuffle shuffle = new Shuffle(mebibytes, width);
            shuffle.count(true, "job");
            shuffle.remove();
            mib = ClusterProbe.sum(spark, ShuffleBenchmark::residentKib) / 1024.0 / 2;
            System.err.printf("after job %d, an executor has %.0f MiB resident%n", job, mib);
            settledMib = job <= SETTLING_JOBS ? mib : settledMib;
        }
        add("resident_mib", mib);
        add("resident_growth", mib / settledMib);
    }

    private static List<Boolean> turns(int round) {
        return List.of(round % 2 == 0, round % 2 != 0);
    }

    private static String field(boolean usesAdverb, String part) {
        return (usesAdverb ? "adverb_" : "stock_") + part + "_s";
    }

    private static long residentKib() throws IOException {
        return Files.readAllLines(Path.of("/proc/self/status")).stream()
                .filter(line -> line.startsWith("VmRSS"))
                .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
                .sum();
    }

    private void add(String field, double value) {
        samples.computeIfAbsent(field, _ -> new ArrayList<>()).add(value);
    }

    private double median(String field) {
        List<Double> sorted = samples.get(field).stream().sorted().toList();
        return (sorted.get(sorted.size() / 2) + sorted.get((sorted.size() - 1) / 2)) / 2;
    }

    /** A ratio is taken within each round, since the machine's speed drifts between them. */
    private void print() {
        System.err.println(samples);
        for (String part : List.of("job", "read")) {
            List<Double> stock = samples.getOrDefault(field(false, part), List.of());
            for (int round = 0; round < stock.size(); round++) {
                add(part + "_ratio", samples.get(field(true, part)).get(round) / stock.get(round));
            }
        }
        samples.keySet().forEach(field -> System.out.println("{\"" + field + "\": " + median(field) + "}"));
    }

    private record InSlice(int slice) implements Function1<Object, Object>, Serializable {
        @Override
        public Object apply(Object reducer) {
            return (int) reducer % SLICES == slice;
        }
    }

    private final class Shuffle {
        final JavaPairRDD<Integer, byte[]> records;
        final long recordCount;

        Shuffle(int mebibytes, int width) {
            int perMap = Math.ceilDiv(mebibytes * ((1 << 20) / RECORD_BYTES), width);
            recordCount = (long) perMap * width;
            records = spark.parallelize(IntStream.range(0, width).boxed().toList(), width)
                    .flatMapToPair(map -> {
                        SplittableRandom random = new SplittableRandom(map);
                        return IntStream.range(0, perMap)
                                .mapToObj(key -> {
                                    byte[] value = new byte[RECORD_BYTES];
                                    random.nextBytes(value);
                                    return new Tuple2<>(key + map, value);
                                })
                                .iterator();
                    })
                    .partitionBy(new HashPartitioner(width));
        }

        void count(boolean usesAdverb, String part) {
            spark.setLocalProperty(EitherShuffleManager.USES_ADVERB, String.valueOf(usesAdverb));
            long startNanos = System.nanoTime();
            if (records.count() != recordCount) {
                throw new AssertionError("records were lost");
            }
            add(field(usesAdverb, part), (System.nanoTime() - startNanos) / 1e9);
        }

        long countSlice(boolean usesAdverb, int slice) {
            spark.setLocalProperty(EitherShuffleManager.USES_ADVERB, String.valueOf(usesAdverb));
            return PartitionPruningRDD.create(records.rdd(), new InSlice(slice)).count();
        }

        void remove() {
            int shuffleId =
                    ((ShuffleDependency<?, ?, ?>) records.rdd().dependencies().head()).shuffleId();
            spark.env().blockManager().master().removeShuffle(shuffleId, true);
            while (ClusterProbe.counter(spark, "lease_bytes") > 0) {
                // The unmapping must not fall into the next job's time.
            }
        }
    }
}
