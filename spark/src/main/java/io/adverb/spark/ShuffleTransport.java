package io.adverb.spark;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.codahale.metrics.Gauge;
import com.codahale.metrics.MetricRegistry;
import io.adverb.Device;
import io.adverb.messaging.Messenger;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.SecurityManager;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.metrics.source.Source;
import org.apache.spark.network.shuffle.BlockStoreClient;
import org.apache.spark.shuffle.IndexShuffleBlockResolver;
import org.apache.spark.util.TaskCompletionListener;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One executor's device and messenger, with the side that serves its map output and its connections to the others. */
final class ShuffleTransport implements AutoCloseable {
    static final Logger LOG = LoggerFactory.getLogger(ShuffleTransport.class.getPackageName());

    private static final long INDEX_BUDGET_BYTES = 32 << 20;
    private static final Duration CLOSE_GRACE = Duration.ofSeconds(2);

    private final ShuffleSettings settings;
    private final ExecutorDirectory directory;
    private final BlockStoreClient sparkClient;
    private final BlockBuffers buffers;
    private final Device device;
    private final Messenger messenger;
    private final MapOutputs outputs;
    private final Map<String, RemoteExecutor> executors = new ConcurrentHashMap<>();

    /** If this throws, Spark ends the executor's process. */
    static ShuffleTransport open(SparkEnv env, ShuffleSettings settings, IndexShuffleBlockResolver resolver) {
        ExecutorDirectory directory = new ExecutorDirectory(env);
        try {
            return new ShuffleTransport(env, settings, resolver, directory);
        } catch (RuntimeException e) {
            try {
                directory.reportFailure(env.executorId(), e.toString());
            } catch (Exception unreported) {
                // Spark's RPC throws undeclared exceptions.
                e.addSuppressed(unreported);
            }
            throw e;
        }
    }

    private ShuffleTransport(
            SparkEnv env, ShuffleSettings settings, IndexShuffleBlockResolver resolver, ExecutorDirectory directory) {
        this.settings = settings;
        buffers = new BlockBuffers(settings.allocator());
        this.directory = directory;
        sparkClient = env.blockManager().blockStoreClient();
        InetAddress address = resolve(env.blockManager().blockManagerId().host());
        byte[] secret = secretOf(directory.applicationToken(), env.securityManager());
        device = Device.openFor(address);
        messenger = Messenger.open(settings.messenger().device(device).secret(secret));
        outputs = new MapOutputs(
                messenger, (shuffleId, mapId) -> MapFiles.of(resolver, shuffleId, mapId), INDEX_BUDGET_BYTES);
        InetSocketAddress listening = messenger
                .listen(new InetSocketAddress(address, 0), outputs::onRequest)
                .localAddress();
        directory.register(env.executorId(), listening);
        env.metricsSystem().registerSource(metrics());
        LOG.info(
                "Adverb's shuffle uses device {} at {}, port {}",
                device.name(),
                address.getHostAddress(),
                listening.getPort());
    }

    /**
     * Returns what peers must prove that they hold. The token keeps applications apart where they have no secret, or share
     * one, as on a standalone cluster.
     */
    static byte[] secretOf(String applicationToken, SecurityManager security) {
        return (applicationToken + (security.isAuthenticationEnabled() ? security.getSecretKey() : "")).getBytes(UTF_8);
    }

    /** Returns a client whose fetches end with the task. */
    LeaseBlockClient clientFor(TaskContext context) {
        LeaseBlockClient client = new LeaseBlockClient(this::executor, settings, buffers, sparkClient);
        context.addTaskCompletionListener((TaskCompletionListener) _ -> client.close());
        return client;
    }

    BlockBuffers buffers() {
        return buffers;
    }

    void withdraw(int shuffleId) {
        outputs.withdraw(shuffleId);
    }

    /** Nothing of ours needs delivering, so peers that do not answer are not waited for. */
    @Override
    public void close() {
        Thread closing = Thread.ofVirtual().name("adverb-shuffle-close").start(() -> {
            try (device) {
                messenger.close();
            } catch (RuntimeException e) {
                LOG.debug("Adverb's shuffle did not close cleanly", e);
            }
        });
        try {
            if (!closing.join(CLOSE_GRACE)) {
                closing.interrupt();
                closing.join(CLOSE_GRACE);
            }
        } catch (InterruptedException e) {
            closing.interrupt();
            Thread.currentThread().interrupt();
        }
    }

    private RemoteExecutor executor(String executorId) {
        return executors.computeIfAbsent(
                executorId,
                id -> new RemoteExecutor(
                        id,
                        () -> messenger.connect(directory.find(id)),
                        () -> directory.isAlive(id),
                        settings.timeout()));
    }

    private Source metrics() {
        MetricRegistry registry = new MetricRegistry();
        for (String name : messenger.counters().keySet()) {
            registry.register(name, (Gauge<Long>) () -> messenger.counters().getOrDefault(name, 0L));
        }
        registry.register("leased_files", (Gauge<Long>) outputs::leasedFiles);
        return new Source() {
            @Override
            public String sourceName() {
                return "AdverbShuffle";
            }

            @Override
            public MetricRegistry metricRegistry() {
                return registry;
            }
        };
    }

    /** Takes the address that Spark's own clients would connect to. */
    @SuppressWarnings("AddressSelection")
    private static InetAddress resolve(String host) {
        try {
            return InetAddress.getByName(host);
        } catch (UnknownHostException e) {
            throw new UncheckedIOException(
                    "this executor's host name, " + host + ", has no address: set SPARK_LOCAL_IP to its address", e);
        }
    }
}
