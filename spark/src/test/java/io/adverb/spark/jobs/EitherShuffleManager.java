package io.adverb.spark.jobs;

import org.apache.spark.SparkConf;
import org.apache.spark.TaskContext;
import org.apache.spark.internal.config.ConfigEntry;
import org.apache.spark.internal.config.package$;
import org.apache.spark.shuffle.ShuffleHandle;
import org.apache.spark.shuffle.ShuffleManager;
import org.apache.spark.shuffle.ShuffleReadMetricsReporter;
import org.apache.spark.shuffle.ShuffleReader;
import org.apache.spark.shuffle.ShuffleWriteMetricsReporter;
import org.apache.spark.shuffle.ShuffleWriter;
import org.apache.spark.shuffle.sort.SortShuffleManager;

/**
 * Lets each job choose between Spark's shuffle and Adverb's, so that the two can take turns on one warm cluster. Each has
 * its own default checksum, which Spark's classes look up in the executor's settings, so an executor must have one core.
 */
public final class EitherShuffleManager extends SortShuffleManager {
    static final String USES_ADVERB = "uses.adverb";

    private static final ConfigEntry<String> CHECKSUM = package$.MODULE$.SHUFFLE_CHECKSUM_ALGORITHM();

    private final SparkConf executorConf;
    private final String stockChecksum;
    private final String adverbChecksum;
    private final ShuffleManager adverb;

    public EitherShuffleManager(SparkConf conf, boolean isDriver) {
        super(conf.clone());
        executorConf = conf;
        SparkConf adverbConf = conf.clone().set("spark.shuffle.manager", "io.adverb.spark.AdverbShuffleManager");
        // Spark's loader sees the jars of --jars, and this class's does not.
        adverb = ShuffleManager.create(adverbConf, isDriver);
        stockChecksum = conf.get(CHECKSUM);
        adverbChecksum = adverbConf.get(CHECKSUM);
    }

    @Override
    public <K, V> ShuffleWriter<K, V> getWriter(
            ShuffleHandle handle, long mapId, TaskContext context, ShuffleWriteMetricsReporter metrics) {
        return choosesAdverb(context)
                ? adverb.getWriter(handle, mapId, context, metrics)
                : super.getWriter(handle, mapId, context, metrics);
    }

    @Override
    public <K, C> ShuffleReader<K, C> getReader(
            ShuffleHandle handle,
            int startMap,
            int endMap,
            int startPartition,
            int endPartition,
            TaskContext context,
            ShuffleReadMetricsReporter metrics) {
        return choosesAdverb(context)
                ? adverb.getReader(handle, startMap, endMap, startPartition, endPartition, context, metrics)
                : super.getReader(handle, startMap, endMap, startPartition, endPartition, context, metrics);
    }

    @Override
    public boolean unregisterShuffle(int shuffleId) {
        return super.unregisterShuffle(shuffleId) && adverb.unregisterShuffle(shuffleId);
    }

    @Override
    public void stop() {
        adverb.stop();
        super.stop();
    }

    private boolean choosesAdverb(TaskContext context) {
        boolean usesAdverb = Boolean.parseBoolean(context.getLocalProperty(USES_ADVERB));
        executorConf.set(CHECKSUM.key(), usesAdverb ? adverbChecksum : stockChecksum);
        return usesAdverb;
    }
}
