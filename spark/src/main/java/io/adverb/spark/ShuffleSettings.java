package io.adverb.spark;

import io.adverb.messaging.MessengerOptions;
import io.netty.buffer.ByteBufAllocator;
import java.time.Duration;
import java.util.List;
import java.util.function.LongFunction;
import org.apache.spark.SecurityManager;
import org.apache.spark.SparkConf;
import org.apache.spark.network.netty.SparkTransportConf;
import org.apache.spark.network.util.NettyUtils;
import org.apache.spark.network.util.TransportConf;
import scala.Option;
import scala.Tuple2;

/**
 * What an application's configuration means for this shuffle.
 *
 * @param io the settings under {@code spark.shuffle.io}
 * @param timeout how long an executor may make no progress
 */
record ShuffleSettings(TransportConf io, Duration timeout, MessengerOptions messenger) {
    private static final String PREFIX = "spark.shuffle.adverb.";
    private static final String LEASE_BUDGET = PREFIX + "leaseBudget";
    private static final String BUFFER_BUDGET = PREFIX + "bufferBudget";

    /** Some of Spark's sizes are in MiB where they have no unit, and no budget this small is of use in bytes. */
    private static final long MOST_AMBIGUOUS_SIZE = 65_535;

    /** Spark takes a timeout of 0 for none. */
    private static final Duration NO_TIMEOUT = Duration.ofDays(365);

    /** Throws {@link IllegalArgumentException}, naming the setting to change, if the shuffle cannot honour them. */
    static ShuffleSettings of(SparkConf conf, SecurityManager security) {
        if (conf.getBoolean("spark.shuffle.service.enabled", false)) {
            throw new IllegalArgumentException("Adverb's shuffle reads from executors, not from the external shuffle"
                    + " service: set spark.shuffle.service.enabled=false. Dynamic allocation works without it, by"
                    + " spark.dynamicAllocation.shuffleTracking.enabled=true");
        }
        if (!conf.getBoolean("spark.io.encryption.enabled", false)) {
            refuseClearText(security.isSslRpcEnabled(), "spark.ssl.rpc.enabled");
            for (String name :
                    new String[] {"spark.network.crypto.enabled", "spark.authenticate.enableSaslEncryption"}) {
                refuseClearText(conf.getBoolean(name, false), name);
            }
        }
        for (Tuple2<String, String> setting : conf.getAllWithPrefix(PREFIX)) {
            if (!List.of(LEASE_BUDGET, BUFFER_BUDGET).contains(PREFIX + setting._1())) {
                throw new IllegalArgumentException("there is no setting " + PREFIX + setting._1() + ": use "
                        + LEASE_BUDGET + " or " + BUFFER_BUDGET);
            }
        }
        TransportConf io = SparkTransportConf.fromSparkConf(conf, "shuffle", 0, Option.empty(), Option.empty());
        Duration timeout = io.connectionTimeoutMs() > 0 ? Duration.ofMillis(io.connectionTimeoutMs()) : NO_TIMEOUT;
        MessengerOptions options = MessengerOptions.defaults().peerTimeout(timeout);
        options = withBytes(conf, LEASE_BUDGET, options, options::leaseBudgetBytes);
        options = withBytes(conf, BUFFER_BUDGET, options, options::bufferBudgetBytes);
        return new ShuffleSettings(io, timeout, options);
    }

    /** Returns the pool of Spark's own fetches, whose limit and metrics then cover these too. */
    ByteBufAllocator allocator() {
        return NettyUtils.getSharedPooledByteBufAllocator(io.preferDirectBufsForSharedByteBufAllocators(), false);
    }

    private static void refuseClearText(boolean isEncryptionAsked, String name) {
        if (isEncryptionAsked) {
            throw new IllegalArgumentException(name + " asks for encryption on the network, but Adverb's shuffle sends"
                    + " blocks as they lie on disk: set spark.io.encryption.enabled=true, which encrypts them there");
        }
    }

    private static MessengerOptions withBytes(
            SparkConf conf, String name, MessengerOptions unset, LongFunction<MessengerOptions> setter) {
        try {
            if (!conf.contains(name)) {
                return unset;
            }
            long bytes = conf.getSizeAsBytes(name);
            if (bytes > 0
                    && bytes <= MOST_AMBIGUOUS_SIZE
                    && conf.get(name).strip().equals(Long.toString(bytes))) {
                throw new IllegalArgumentException("give it a unit, as in " + bytes + "m");
            }
            return setter.apply(bytes);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(name + " cannot be " + conf.get(name) + ": " + e.getMessage(), e);
        }
    }
}
