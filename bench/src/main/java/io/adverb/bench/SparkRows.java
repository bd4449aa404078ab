package io.adverb.bench;

import static io.adverb.bench.Target.REPORT;
import static io.adverb.bench.Target.atMost;

import java.io.IOException;
import java.util.List;
import java.util.Map;

/** The rows for Spark. In each run, Adverb's reader and Spark's own take turns on one warm cluster. */
final class SparkRows {
    private static final String GROUP = "spark";
    private static final Metric READ = new Metric("read_ratio", "of Spark's");
    private static final Metric JOB = new Metric("job_ratio", "of Spark's");
    private static final Metric STOCK_READ = new Metric("stock_read_s", "s");
    private static final Metric STOCK_JOB = new Metric("stock_job_s", "s");

    private SparkRows() {}

    static List<Row> all() {
        SparkJob host = new SparkJob(false, "jobs", 1024, 16, 3);
        SparkJob namespaces = new SparkJob(true, "jobs", 1024, 16, 3);
        SparkJob wide = new SparkJob(false, "reads", 1024, 1000, 1);
        SparkJob twenty = new SparkJob(false, "memory", 256, 16, 20);
        return List.of(
                row("spark-host-read", READ, host, atMost(0.7)),
                row("spark-host-job", JOB, host, atMost(1)),
                row("spark-host-stock-read", STOCK_READ, host, REPORT),
                row("spark-host-stock-job", STOCK_JOB, host, REPORT),
                row("spark-veth-read", READ, namespaces, REPORT),
                row("spark-veth-job", JOB, namespaces, atMost(1.15)),
                row("spark-veth-stock-read", STOCK_READ, namespaces, REPORT),
                row("spark-veth-stock-job", STOCK_JOB, namespaces, REPORT),
                row("spark-wide-read", READ, wide, REPORT),
                row("spark-wide-stock-read", STOCK_READ, wide, REPORT),
                row("spark-memory-20-jobs", new Metric("resident_growth", "of job 5's"), twenty, atMost(1.05)));
    }

    private static Row row(String name, Metric metric, SparkJob job, Target target) {
        return new Row(GROUP, name, metric, job, null, target);
    }

    /** The arguments of the Spark module's ShuffleBenchmark. A script runs it, so that this module needs no Spark. */
    private record SparkJob(boolean usesNamespaces, String mode, int mebibytes, int width, int times)
            implements Contender {
        private static final String CLUSTER = "spark/cluster";
        private static final long LIMIT_SECONDS = 900;

        @Override
        public String label() {
            return "Spark " + mode + ", " + mebibytes + " MiB, " + width + " by " + width
                    + (usesNamespaces ? ", veth" : ", one host, readHostLocalDisk off");
        }

        @Override
        public Map<String, Double> run(Run run) throws IOException, InterruptedException {
            if (usesNamespaces) {
                // This tells a user who is not root that the row is unavailable.
                Namespace.create(run);
            }
            List<String> placement = usesNamespaces ? List.of("--namespaces") : List.of();
            return run.startWithin(
                            LIMIT_SECONDS, CLUSTER, placement, "ShuffleBenchmark", "--", mode, mebibytes, width, times)
                    .figures();
        }
    }
}
