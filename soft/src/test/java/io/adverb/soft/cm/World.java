package io.adverb.soft.cm;

import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.soft.cm.message.Mad;
import java.net.InetAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.SplittableRandom;
import java.util.function.Predicate;

/** Connection managers on a network in seeded virtual time. */
final class World {
    private static final long LATENCY_NANOS = 50_000;

    private record Event(long nanos, long order, Runnable action) {}

    final SplittableRandom random;
    long nowNanos;
    double loss;
    double duplication;
    long jitterNanos;
    Predicate<Mad> drop = _ -> false;

    private final List<CmNode> nodes = new ArrayList<>();
    private final PriorityQueue<Event> events =
            new PriorityQueue<>(Comparator.comparingLong(Event::nanos).thenComparingLong(Event::order));
    private long scheduled;

    World(long seed) {
        random = new SplittableRandom(seed);
    }

    CmNode add(String... addresses) {
        CmNode node = new CmNode(this, nodes.size() + 1, addresses);
        nodes.add(node);
        return node;
    }

    /** Loses the next message of a kind. */
    void dropNext(Mad.Kind kind) {
        boolean[] dropped = {false};
        drop = drop.or(message -> {
            boolean now = !dropped[0] && message.kind() == kind;
            dropped[0] |= now;
            return now;
        });
    }

    void after(long delayNanos, Runnable action) {
        events.add(new Event(nowNanos + delayNanos, scheduled++, action));
    }

    CmNode nodeAt(InetAddress address) {
        return nodes.stream()
                .filter(node -> node.link.owns(address))
                .findFirst()
                .orElse(null);
    }

    /** Carries a packet, which does something on arrival, to a node's socket. */
    void carry(CmNode to, Runnable arrival) {
        int copies = random.nextDouble() < duplication ? 2 : 1;
        for (int i = 0; i < copies; i++) {
            if (to != null && random.nextDouble() >= loss) {
                after(LATENCY_NANOS + random.nextLong(jitterNanos + 1), () -> to.enqueue(arrival));
            }
        }
    }

    void runMillis(long millis) {
        long endNanos = nowNanos + Duration.ofMillis(millis).toNanos();
        while (true) {
            long next = events.isEmpty() ? Long.MAX_VALUE : events.peek().nanos;
            for (CmNode node : nodes) {
                next = Math.min(next, node.deadlineNanos());
            }
            if (next > endNanos) {
                nowNanos = endNanos;
                return;
            }
            nowNanos = Math.max(nowNanos, next);
            if (!events.isEmpty() && events.peek().nanos <= nowNanos) {
                events.poll().action.run();
            }
            nodes.forEach(CmNode::turn);
        }
    }

    /** Closes every ID, lets the farewells finish, and checks that nothing is left. */
    void assertNothingLeaks() {
        nodes.forEach(CmNode::closeIds);
        runMillis(120_000);
        for (CmNode node : nodes) {
            if (!node.paused) {
                assertThat(node.link.held).as("claims and flows").isEmpty();
                assertThat(node.timers().deadlineNanos()).as("the next timer").isEqualTo(Long.MAX_VALUE);
            }
        }
    }
}
