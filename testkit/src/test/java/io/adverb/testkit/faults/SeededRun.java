package io.adverb.testkit.faults;

import io.adverb.Access;
import io.adverb.ConnectionEvent;
import io.adverb.ConnectionId;
import io.adverb.PortSpace;
import io.adverb.ProtectionDomain;
import io.adverb.QueuePair;
import io.adverb.QueuePairOptions;
import io.adverb.Region;
import io.adverb.soft.link.Counter;
import io.adverb.spi.DeviceFactory;
import io.adverb.testkit.network.Host;
import io.adverb.testkit.network.Network;
import io.adverb.testkit.network.Node;
import io.adverb.testkit.network.Wiring;
import java.lang.foreign.Arena;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.IntSupplier;
import java.util.random.RandomGenerator;

/** One seed's story: programs work through faults, the network heals, and everything is checked and closed. */
abstract class SeededRun {
    static final Duration PATIENCE = Duration.ofMinutes(10);

    /** Longer than the connection manager repeats a message and then remembers it. */
    private static final Duration TIME_TO_FORGET = Duration.ofMinutes(1);

    final Network network;
    final RandomGenerator random;
    final int mtuBytes;
    final List<Node> nodes = new ArrayList<>();

    /** How many requests or messages the faults made fail or vanish, as the rules allow. */
    int casualties;

    private final boolean ipv6;
    private final ArrayDeque<AutoCloseable> owned = new ArrayDeque<>();

    SeededRun(Network network) {
        this.network = network;
        random = network.newRandom();
        mtuBytes = 256 << random.nextInt(5);
        ipv6 = random.nextBoolean();
        network.unreachableHints(random.nextBoolean());
    }

    static void check(boolean holds, String rule, Object... subjects) {
        if (!holds) {
            throw new AssertionError(
                    "it is not true that " + rule + (subjects.length == 0 ? "" : ": " + Arrays.toString(subjects)));
        }
    }

    abstract void play() throws InterruptedException;

    /** Closes every object, and checks that the adapters then let go of everything. */
    final void finish() throws Exception {
        network.faults().heal();
        while (!owned.isEmpty()) {
            owned.removeLast().close();
        }
        network.runFor(TIME_TO_FORGET);
        for (Node node : nodes) {
            check(node.count(Counter.INTERNAL_ERRORS) == 0, "no invariant broke");
            check(
                    node.count(Counter.DROPPED_MALFORMED) + node.count(Counter.CM_DROPPED_MALFORMED) == 0,
                    "no malformed packet was sent");
            check(node.count(Counter.ERROR_NAKS_SENT) == 0, "no valid request was refused");
            List<String> unclosed = DeviceFactory.unclosedObjects(node.device());
            check(unclosed.isEmpty(), "no object leaks", unclosed);
            List<String> held = node.holdings();
            check(held.isEmpty(), "the adapter leaks nothing", held);
        }
    }

    final Node addNode() {
        return addNode(network.addHost().mtuBytes(mtuBytes + 100));
    }

    final Node addNode(Host host) {
        nodes.add(host.addNode());
        return nodes.getLast();
    }

    final InetAddress addressOf(Node node) {
        return ipv6 ? node.host().ipv6() : node.host().ipv4();
    }

    final InetAddress group() {
        return InetAddress.ofLiteral(ipv6 ? "ff15::1" : "239.255.0.1");
    }

    final <T extends AutoCloseable> T own(T object) {
        owned.add(object);
        return object;
    }

    final Region region(ProtectionDomain domain, long bytes, Access... access) {
        // Memory of the garbage collector's is far cheaper to free than a region's own.
        return own(domain.register(Arena.ofAuto().allocate(bytes, Long.BYTES), access));
    }

    final QueuePair queuePair(Node node, QueuePairOptions options) {
        return own(node.device().defaultDomain().createQueuePair(options));
    }

    /** Returns attributes that outlast any short partition or pause. */
    final Wiring wiring() {
        Wiring wiring = new Wiring();
        wiring.pathMtuBytes = mtuBytes;
        wiring.psn = Weather.firstPsn(random);
        wiring.readDepth = Weather.oneOf(random, List.of(1, 2, 16, 128));
        wiring.ackTimeout = Duration.ofMillis(250);
        wiring.rnrDelay = Duration.ofNanos(random.nextLong(10_000, 2_000_000));
        wiring.rateMegabitsPerSecond = random.nextInt(5) == 0 ? 2500 : 0;
        return wiring;
    }

    /** Returns an ID on a channel of its own. */
    final ConnectionId id(Node node, PortSpace space) {
        return own(node.device().createConnectionEventChannel()).createId(space);
    }

    final ConnectionId listening(Node node, PortSpace space, int backlog) {
        ConnectionId id = id(node, space);
        id.bind(new InetSocketAddress(addressOf(node), 0));
        id.listen(backlog);
        return id;
    }

    final ConnectionId resolved(Node node, PortSpace space, ConnectionId listener) throws InterruptedException {
        ConnectionId id = id(node, space);
        id.resolveAddress(listener.localAddress());
        await(id, ConnectionEvent.Type.ADDRESS_RESOLVED);
        id.resolveRoute();
        await(id, ConnectionEvent.Type.ROUTE_RESOLVED);
        return id;
    }

    static ConnectionEvent await(ConnectionId id, ConnectionEvent.Type type) throws InterruptedException {
        ConnectionEvent event = id.channel().poll(PATIENCE);
        check(event != null && event.type() == type, "the next event is the one expected", type, event);
        return event;
    }

    /** Gives programs turns at random times until they are done. A turn returns a count that grows as they get on. */
    final void drive(IntSupplier turn, BooleanSupplier done) {
        long deadlineNanos = network.nowNanos() + PATIENCE.toNanos();
        long longestNapNanos = 0;
        for (int progress = -1; !done.getAsBoolean(); ) {
            check(network.nowNanos() < deadlineNanos, "the run ends without a hang");
            int before = progress;
            progress = turn.getAsInt();
            longestNapNanos = progress > before ? 50_000 : Math.min(longestNapNanos * 2, 1_000_000_000);
            network.runFor(Duration.ofNanos(random.nextLong(longestNapNanos)));
        }
    }
}
