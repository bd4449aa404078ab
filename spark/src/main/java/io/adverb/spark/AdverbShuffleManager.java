package io.adverb.spark;

import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.shuffle.BaseShuffleHandle;
import org.apache.spark.shuffle.ShuffleHandle;
import org.apache.spark.shuffle.ShuffleReadMetricsReporter;
import org.apache.spark.shuffle.ShuffleReader;
import org.apache.spark.shuffle.sort.SortShuffleManager;
import org.jspecify.annotations.Nullable;

/**
 * Spark's sort shuffle, with remote blocks fetched by one-sided reads. Name this class in {@code spark.shuffle.manager}.
 *
 * <p>It extends Spark's manager because Spark SQL copies every row for a manager of any other type.
 */
public final class AdverbShuffleManager extends SortShuffleManager {
    /** Null on the driver, which needs no device: it runs tasks only in local mode, where no block is remote. */
    private final @Nullable ShuffleTransport transport;

    /**
     * Called by Spark.
     *
     * @throws IllegalArgumentException if the application's settings cannot be honoured
     */
    public AdverbShuffleManager(SparkConf conf, boolean isDriver) {
        super(conf.setIfMissing("spark.shuffle.checksum.algorithm", StoredChecksums.ALGORITHM));
        SparkEnv env = SparkEnv.get();
        ShuffleSettings settings = ShuffleSettings.of(conf, env.securityManager());
        if (isDriver) {
            ExecutorDirectory.serve(env.rpcEnv());
            transport = null;
        } else {
            transport = ShuffleTransport.open(env, settings, shuffleBlockResolver());
        }
    }

    @Override
    @SuppressWarnings("unchecked") // The dependency fixes the types, and only Spark's caller knows them.
    public <K, C> ShuffleReader<K, C> getReader(
            ShuffleHandle handle,
            int startMapIndex,
            int endMapIndex,
            int startPartition,
            int endPartition,
            TaskContext context,
            ShuffleReadMetricsReporter metrics) {
        if (transport == null) {
            return super.getReader(handle, startMapIndex, endMapIndex, startPartition, endPartition, context, metrics);
        }
        SparkEnv env = SparkEnv.get();
        var blocksByExecutor = env.mapOutputTracker()
                .getMapSizesByExecutorId(handle.shuffleId(), startMapIndex, endMapIndex, startPartition, endPartition)
                .toList();
        return new RecordReader<>(
                ((BaseShuffleHandle<K, Object, C>) handle).dependency(),
                blocksByExecutor,
                canUseBatchFetch(startPartition, endPartition, context),
                transport.clientFor(context),
                new LocalBlocks(env.blockManager(), shuffleBlockResolver(), transport.buffers(), blocksByExecutor),
                context,
                metrics);
    }

    @Override
    public boolean unregisterShuffle(int shuffleId) {
        // The files go first, so that a late request cannot lease them again.
        try {
            return super.unregisterShuffle(shuffleId);
        } finally {
            if (transport != null) {
                transport.withdraw(shuffleId);
            }
        }
    }

    @Override
    public void stop() {
        try {
            if (transport != null) {
                transport.close();
            }
        } finally {
            super.stop();
        }
    }
}
