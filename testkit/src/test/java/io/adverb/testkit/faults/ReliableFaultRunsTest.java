package io.adverb.testkit.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.Connection;
import io.adverb.ConnectionOptions;
import io.adverb.ConnectionParameters;
import io.adverb.Listener;
import io.adverb.QueuePair;
import io.adverb.QueuePair.State;
import io.adverb.QueuePairAttributes;
import io.adverb.QueuePairOptions;
import io.adverb.soft.link.Counter;
import io.adverb.testkit.conformance.Wiring;
import io.adverb.testkit.network.Host;
import io.adverb.testkit.network.Network;
import io.adverb.testkit.network.Node;
import io.adverb.testkit.network.Packet;
import io.adverb.testkit.network.Task;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** On a bad network, every reliable request runs exactly once, in order and with the right bytes, or is flushed. */
class ReliableFaultRunsTest {
    private static final Duration LONGEST_RUN = Duration.ofMinutes(10);

    private final Map<Counter, Long> totals = new EnumMap<>(Counter.class);
    private int flushedRuns;

    @Test
    void queuePairsJoinedByHand() {
        Seeds.run(400, network -> run(network, false));
        if (Seeds.areDefault()) {
            assertThat(flushedRuns).as("runs that ended in a flush").isBetween(20, 150);
            for (Counter repair : List.of(
                    Counter.DROPPED_BAD_ICRC,
                    Counter.DUPLICATE_REQUESTS,
                    Counter.SEQUENCE_NAKS_RECEIVED,
                    Counter.RNR_NAKS_RECEIVED,
                    Counter.RESPONSE_GAPS,
                    Counter.TAIL_REPAIRS,
                    Counter.ACK_TIMEOUTS)) {
                assertThat(totals.get(repair)).as("%s in all runs", repair).isGreaterThan(100);
            }
        }
    }

    @Test
    void connectionsMadeUnderFaults() {
        Seeds.run(150, network -> run(network, true));
    }

    @Test
    void aSeedRepeatsItsRunPacketForPacket() throws Exception {
        assertThat(packetsOf(5)).hasSizeGreaterThan(20).isEqualTo(packetsOf(5));
    }

    private List<String> packetsOf(long seed) throws Exception {
        try (Network network = new Network(seed)) {
            List<Packet> tap = network.tap();
            run(network, true);
            return tap.stream().map(Packet::toString).toList();
        }
    }

    private void run(Network network, boolean managed) throws Exception {
        RandomGenerator random = network.newRandom();
        int mtuBytes = 256 << random.nextInt(5);
        int queueBytes = Weather.oneOf(random, List.of(20_000, 208 << 10, 4 << 20));
        List<Node> nodes = Stream.generate(() -> network.addHost()
                        .mtuBytes(mtuBytes + 100)
                        .receiveQueueBytes(queueBytes)
                        .addNode())
                .limit(2)
                .toList();
        Function<Host, InetAddress> family = random.nextBoolean() ? Host::ipv4 : Host::ipv6;
        Weather.start(network, random);

        List<QueuePair> ends = new ArrayList<>();
        List<Traffic> streams = new ArrayList<>();
        // Connections between two devices share a window.
        for (int pairs = random.nextInt(4) == 0 ? 3 : 1; pairs > 0; pairs--) {
            List<QueuePair> pair =
                    managed ? connect(network, random, nodes, family) : wire(random, nodes, family, mtuBytes);
            ends.addAll(pair);
            streams.add(new Traffic(random, pair.get(0), pair.get(1)));
            if (random.nextBoolean()) {
                streams.add(new Traffic(random, pair.get(1), pair.get(0)));
            }
        }
        boolean mayFail = addMishap(network, random, nodes, ends);
        drive(network, random, streams);
        boolean failed = streams.stream().anyMatch(Traffic::hasFailed);
        assertThat(failed && !mayFail)
                .as("a failure on a network that heals in time")
                .isFalse();
        flushedRuns += failed ? 1 : 0;

        // Packets that were held back arrive now, and must change nothing.
        network.faults().heal();
        network.runFor(Duration.ofMillis(100));
        assertThat(ends).allMatch(end -> mayFail || end.state() == State.READY_TO_SEND, "is still ready");
        ends.forEach(end -> end.modify(QueuePairAttributes.to(State.ERROR)));
        streams.forEach(Traffic::checkEnd);
        for (Node node : nodes) {
            assertThat(node.count(Counter.INTERNAL_ERRORS)
                            + node.count(Counter.DROPPED_MALFORMED)
                            + node.count(Counter.ERROR_NAKS_SENT))
                    .as("faults of the adapter's own making")
                    .isZero();
            Arrays.stream(Counter.values()).forEach(counter -> totals.merge(counter, node.count(counter), Long::sum));
        }
    }

    /** Schedules one larger misfortune, and returns whether requests may fail by it. */
    private static boolean addMishap(Network network, RandomGenerator random, List<Node> nodes, List<QueuePair> ends) {
        Host one = nodes.get(0).host();
        Host other = nodes.get(1).host();
        int kind = random.nextInt(10);
        switch (kind) {
            case 0 -> Weather.partitionSoon(network, random, one, other, Duration.ofSeconds(random.nextInt(1, 60)));
            case 1 -> {
                QueuePair victim = Weather.oneOf(random, ends);
                network.after(Duration.ofNanos(random.nextLong(3_000_000)), () -> {
                    if (victim instanceof Connection connection) {
                        connection.disconnect();
                    } else {
                        victim.modify(QueuePairAttributes.to(State.ERROR));
                    }
                });
            }
            case 2, 3 -> Weather.partitionSoon(network, random, one, other, Duration.ofMillis(random.nextInt(1, 500)));
            default -> {}
        }
        return kind < 2;
    }

    private static void drive(Network network, RandomGenerator random, List<Traffic> streams) {
        long deadlineNanos = network.nowNanos() + LONGEST_RUN.toNanos();
        long longestNapNanos = 0;
        for (int progress = -1; !streams.stream().allMatch(Traffic::isDone); ) {
            assertThat(network.nowNanos()).as("the time, in a run that hangs").isLessThan(deadlineNanos);
            streams.forEach(Traffic::turn);
            int before = progress;
            progress = streams.stream().mapToInt(Traffic::progress).sum();
            longestNapNanos = progress > before ? 50_000 : Math.min(longestNapNanos * 3 / 2, 500_000_000);
            network.runFor(Duration.ofNanos(random.nextLong(longestNapNanos)));
        }
    }

    private static List<QueuePair> wire(
            RandomGenerator random, List<Node> nodes, Function<Host, InetAddress> family, int mtuBytes) {
        Wiring wiring = new Wiring();
        wiring.pathMtuBytes = mtuBytes;
        wiring.psn = Weather.firstPsn(random);
        wiring.readDepth = Weather.oneOf(random, List.of(1, 2, 16, 128));
        wiring.ackTimeout = Duration.ofMillis(250);
        wiring.rnrDelay = Duration.ofNanos(random.nextLong(10_000, 2_000_000));
        wiring.rateMegabitsPerSecond = random.nextInt(5) == 0 ? 2500 : 0;
        List<QueuePair> pair = nodes.stream()
                .map(node -> node.device().defaultDomain().createQueuePair(queues(random)))
                .toList();
        wiring.join(
                pair.get(0),
                family.apply(nodes.get(0).host()),
                pair.get(1),
                family.apply(nodes.get(1).host()));
        return pair;
    }

    private static List<QueuePair> connect(
            Network network, RandomGenerator random, List<Node> nodes, Function<Host, InetAddress> family)
            throws Exception {
        Supplier<ConnectionOptions> options = () -> ConnectionOptions.defaults()
                .timeout(Duration.ofMinutes(2))
                .queues(queues(random))
                .parameters(ConnectionParameters.defaults()
                        .incomingReadDepth(random.nextInt(1, 8))
                        .outgoingReadDepth(random.nextInt(1, 8)));
        Node server = nodes.get(1);
        try (Listener listener = server.device().listen(new InetSocketAddress(family.apply(server.host()), 0))) {
            Task<Connection> accepted = network.fork(() -> listener.accept(options.get()));
            return List.of(nodes.get(0).device().connect(listener.address(), options.get()), accepted.join());
        }
    }

    private static QueuePairOptions queues(RandomGenerator random) {
        List<Integer> depths = List.of(1, 2, 3, 7, 64);
        return QueuePairOptions.defaults()
                .sendDepth(Weather.oneOf(random, depths))
                .receiveDepth(Weather.oneOf(random, depths))
                .maxPieces(Step.MOST_PIECES)
                .inlineBytes(Step.INLINE_BYTES);
    }
}
