package io.adverb.spark;

import java.io.InputStream;
import org.apache.spark.Aggregator;
import org.apache.spark.InterruptibleIterator;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.internal.config.ConfigEntry;
import org.apache.spark.internal.config.package$;
import org.apache.spark.io.CompressionCodec$;
import org.apache.spark.io.LZ4CompressionCodec;
import org.apache.spark.serializer.SerializerInstance;
import org.apache.spark.shuffle.ShuffleReadMetricsReporter;
import org.apache.spark.shuffle.ShuffleReader;
import org.apache.spark.shuffle.checksum.RowBasedChecksum;
import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.BlockManagerId;
import org.apache.spark.storage.ShuffleBlockFetcherIterator;
import org.apache.spark.util.SystemClock;
import org.apache.spark.util.TaskCompletionListener;
import org.apache.spark.util.collection.ExternalSorter;
import scala.Function2;
import scala.Option;
import scala.Product2;
import scala.Tuple2;
import scala.Tuple3;
import scala.collection.AbstractIterator;
import scala.collection.Iterator;
import scala.collection.Seq;

/**
 * Puts Spark's fetcher, serializer, aggregator and sorter together over our client. Spark's BlockStoreShuffleReader cannot
 * be used, since it takes its client from the block manager.
 */
final class RecordReader<K, C> implements ShuffleReader<K, C> {
    private static final package$ SPARK = package$.MODULE$;

    private final SparkEnv env = SparkEnv.get();
    private final SparkConf conf = env.conf();
    private final ShuffleDependency<K, Object, C> dependency;
    private final Seq<Tuple2<BlockManagerId, Seq<Tuple3<BlockId, Object, Object>>>> blocksByExecutor;
    private final boolean wantsBatches;
    private final LeaseBlockClient client;
    private final LocalBlocks localBlocks;
    private final TaskContext context;
    private final ShuffleReadMetricsReporter metrics;

    RecordReader(
            ShuffleDependency<K, Object, C> dependency,
            Seq<Tuple2<BlockManagerId, Seq<Tuple3<BlockId, Object, Object>>>> blocksByExecutor,
            boolean wantsBatches,
            LeaseBlockClient client,
            LocalBlocks localBlocks,
            TaskContext context,
            ShuffleReadMetricsReporter metrics) {
        this.dependency = dependency;
        this.blocksByExecutor = blocksByExecutor;
        this.wantsBatches = wantsBatches;
        this.client = client;
        this.localBlocks = localBlocks;
        this.context = context;
        this.metrics = metrics;
    }

    @Override
    @SuppressWarnings("unchecked") // Values are of type C unless an aggregator turns them into it.
    public Iterator<Product2<K, C>> read() {
        BlockStreams streams = new BlockStreams(decoder());
        Iterator<Product2<K, Object>> records = new InterruptibleIterator<>(context, new Records(streams));
        Option<Aggregator<K, Object, C>> aggregator = dependency.aggregator().map(this::forReduceSide);
        Iterator<?> result;
        if (dependency.keyOrdering().isDefined()) {
            result = new ExternalSorter<>(
                            context,
                            aggregator,
                            Option.empty(),
                            dependency.keyOrdering(),
                            dependency.serializer(),
                            new RowBasedChecksum[0])
                    .insertAllAndUpdateMetrics(records);
        } else if (aggregator.isDefined()) {
            result = aggregator.get().combineValuesByKey(records, context);
        } else {
            return (Iterator<Product2<K, C>>) (Iterator<?>) records;
        }
        return new InterruptibleIterator<>(context, (Iterator<Product2<K, C>>) result);
    }

    /** Where the maps have combined, each value that arrives is a combiner already. */
    @SuppressWarnings("unchecked")
    private Aggregator<K, Object, C> forReduceSide(Aggregator<K, Object, C> given) {
        if (!dependency.mapSideCombine()) {
            return given;
        }
        return new Aggregator<>(
                value -> (C) value,
                (combiner, value) -> given.mergeCombiners().apply(combiner, (C) value),
                given.mergeCombiners());
    }

    private Iterator<Tuple2<BlockId, InputStream>> fetchBlocks(BlockStreams streams) {
        ShuffleBlockFetcherIterator fetcher = new ShuffleBlockFetcherIterator(
                context,
                client,
                env.blockManager(),
                env.mapOutputTracker(),
                blocksByExecutor.iterator(),
                streams,
                number(SPARK.REDUCER_MAX_SIZE_IN_FLIGHT()).longValue() << 20,
                number(SPARK.REDUCER_MAX_REQS_IN_FLIGHT()).intValue(),
                number(SPARK.REDUCER_MAX_BLOCKS_IN_FLIGHT_PER_ADDRESS()).intValue(),
                number(SPARK.MAX_REMOTE_BLOCK_SIZE_FETCH_TO_MEM()).longValue(),
                number(SPARK.SHUFFLE_MAX_ATTEMPTS_ON_NETTY_OOM()).intValue(),
                isSet(SPARK.SHUFFLE_DETECT_CORRUPT()),
                isSet(SPARK.SHUFFLE_DETECT_CORRUPT_MEMORY()),
                isSet(SPARK.SHUFFLE_CHECKSUM_ENABLED()),
                conf.get(SPARK.SHUFFLE_CHECKSUM_ALGORITHM()),
                metrics,
                wantsBatches && canJoinBlocks(),
                new SystemClock());
        // The listener that was added last runs first, so this comes before those that free blocks.
        context.addTaskCompletionListener((TaskCompletionListener) _ -> streams.end());
        return fetcher.toCompletionIterator();
    }

    private Function2<BlockId, InputStream, InputStream> decoder() {
        if (env.serializerManager().encryptionEnabled()
                || !isSet(SPARK.SHUFFLE_COMPRESS())
                || CompressionCodec$.MODULE$.createCodec(conf).getClass() != LZ4CompressionCodec.class) {
            return env.serializerManager()::wrapStream;
        }
        BlockDecoder decoder = new BlockDecoder(env.serializerManager(), client, localBlocks);
        context.addTaskCompletionListener((TaskCompletionListener) _ -> decoder.close());
        return decoder;
    }

    /** Whether adjacent blocks can be read as one stream. An encrypted block begins with its own initialization vector. */
    private boolean canJoinBlocks() {
        CompressionCodec$ codecs = CompressionCodec$.MODULE$;
        return dependency.serializer().supportsRelocationOfSerializedObjects()
                && !isSet(SPARK.IO_ENCRYPTION_ENABLED())
                && (!isSet(SPARK.SHUFFLE_COMPRESS())
                        || codecs.supportsConcatenationOfSerializedStreams(codecs.createCodec(conf)));
    }

    private Number number(ConfigEntry<Object> entry) {
        return (Number) conf.get(entry);
    }

    private boolean isSet(ConfigEntry<Object> entry) {
        return (Boolean) conf.get(entry);
    }

    /** The records of one block after another. A block's iterator closes its stream, and so frees it, at its end. */
    private final class Records extends AbstractIterator<Product2<K, Object>> {
        private final SerializerInstance serializer = dependency.serializer().newInstance();
        private final BlockStreams streams;
        private final Iterator<Tuple2<BlockId, InputStream>> blocks;
        private Iterator<Tuple2<Object, Object>> current = Iterator.empty();
        private boolean hasEnded;

        Records(BlockStreams streams) {
            this.streams = streams;
            blocks = fetchBlocks(streams);
        }

        @Override
        public boolean hasNext() {
            while (!hasEnded && !current.hasNext()) {
                streams.checkRunning();
                if (blocks.hasNext()) {
                    current = serializer.deserializeStream(blocks.next()._2()).asKeyValueIterator();
                } else {
                    hasEnded = true;
                    context.taskMetrics().mergeShuffleReadMetrics();
                }
            }
            return !hasEnded;
        }

        @Override
        @SuppressWarnings("unchecked")
        public Product2<K, Object> next() {
            Iterator<Tuple2<Object, Object>> source = hasNext() ? current : Iterator.empty();
            Product2<?, ?> record = source.next();
            metrics.incRecordsRead(1);
            return (Product2<K, Object>) record;
        }
    }
}
