package io.adverb.spark.jobs;

import java.time.Duration;
import java.util.concurrent.Callable;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;

/**
 * Runs the checks that its arguments name, all on one cluster since starting one is slow, and prints a line for each.
 * A check is a method of one of the classes that the switch names.
 */
public final class ClusterChecks {
    private ClusterChecks() {}

    public static void main(String[] names) throws Exception {
        boolean hasFailed = false;
        try (JavaSparkContext spark = new JavaSparkContext(new SparkConf().setAppName("checks"))) {
            TaskLog tasks = new TaskLog(spark);
            for (String name : names) {
                long startNanos = System.nanoTime();
                ClusterProbe.awaitExecutors(spark);
                tasks.clear();
                String[] parts = name.split("\\.", 2);
                Object checks = switch (parts[0]) {
                    case "fault" -> new FaultChecks(spark, tasks);
                    case "damage" -> new DamageChecks(spark, tasks);
                    case "late" -> new LateReaderChecks(spark, tasks);
                    default -> new ResultChecks(spark, tasks);
                };
                try {
                    checks.getClass().getDeclaredMethod(parts[1]).invoke(checks);
                    System.out.println(
                            "passed " + name + " in " + (System.nanoTime() - startNanos) / 1_000_000 + " ms");
                } catch (ReflectiveOperationException e) {
                    hasFailed = true;
                    System.out.println("failed " + name);
                    e.printStackTrace(System.out);
                }
            }
        }
        System.exit(hasFailed ? 1 : 0);
    }

    static void await(String what, Callable<Boolean> condition) throws Exception {
        long endNanos = System.nanoTime() + Duration.ofSeconds(90).toNanos();
        while (!condition.call()) {
            if (System.nanoTime() > endNanos) {
                throw new AssertionError("waited in vain until " + what);
            }
            Thread.sleep(100);
        }
    }
}
