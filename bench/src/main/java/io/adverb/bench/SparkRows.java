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

    private static final int ROUNDS = 9;

    /** How a block gets from one executor to the other. */
    private enum Route {
        SHARED_MEMORY("one host, readHostLocalDisk off"),
        FILES("one host"),
        VETH("veth");

        final String label;

        Route(String label) {
            this.label = label;
        }
    }

    private SparkRows() {}

    static List<Row> all() {
        SparkJob host = new SparkJob(Route.SHARED_MEMORY, "jobs", 1024, 16, ROUNDS);
        SparkJob files = new SparkJob(Route.FILES, "jobs", 1024, 16, ROUNDS);
        SparkJob namespaces = new SparkJob(Route.VETH, "jobs", 1024, 16, ROUNDS);
        SparkJob wide = new SparkJob(Route.SHARED_MEMORY, "reads", 1024, 1000, 1);
        SparkJob twenty = new SparkJob(Route.SHARED_MEMORY, "memory", 256, 16, 20);
        return List.of(
                row("spark-host-read", READ, host, atMost(0.7)),
                row("spark-host-job", JOB, host, atMost(1)),
                row("spark-host-stock-read", STOCK_READ, host, REPORT),
                row("spark-host-stock-job", STOCK_JOB, host, REPORT),
                row("spark-files-read", READ, files, REPORT),
                row("spark-files-job", JOB, files, REPORT),
                row("spark-files-stock-read", STOCK_READ, files, REPORT),
                row("spark-files-stock-job", STOCK_JOB, files, REPORT),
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
    private record SparkJob(Route route, String mode, int mebibytes, int width, int times) implements Contender {
        private static final String CLUSTER = "spark/cluster";
        private static final long LIMIT_SECONDS = 900;

        @Override
        public String label() {
            return "Spark " + mode + ", " + mebibytes + " MiB, " + width + " by " + width + ", " + route.label;
        }

        @Override
        public Map<String, Double> run(Run run) throws IOException, InterruptedException {
            if (route == Route.VETH) {
                // This tells a user who is not root that the row is unavailable.
                Namespace.create(run);
            }
            List<String> placement = route == Route.VETH ? List.of("--namespaces") : List.of();
            return run.startWithin(
                            LIMIT_SECONDS,
                            CLUSTER,
                            placement,
                            "ShuffleBenchmark",
                            "--conf",
                            "spark.shuffle.readHostLocalDisk=" + (route == Route.FILES),
                            "--",
                            mode,
                            mebibytes,
                            width,
                            times)
                    .figures();
        }
    }
}
