package io.adverb.fuzz;

import io.adverb.soft.link.Counter;
import io.adverb.testkit.network.Network;
import io.adverb.testkit.network.Node;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** One input, acted out step by step on fresh adapters. Their network is simulated, so no address leads anywhere. */
abstract class Play implements AutoCloseable {
    /** The states that any input has reached, which show how deep the inputs go. */
    static final Set<String> REACHED = new TreeSet<>();

    final Network network = new Network(1);
    final Input input;

    Play(Input input) {
        this.input = input;
    }

    abstract void step();

    /** Throws {@link AssertionError} if harm was done. */
    abstract void judge();

    @Override
    public void close() {
        network.close();
    }

    final void passTime() {
        network.runFor(Duration.ofNanos(10_000L << input.below(20)));
    }

    static void check(boolean holds, String harm) {
        if (!holds) {
            throw new AssertionError(harm);
        }
    }

    static void checkInvariants(Node node) {
        check(node.count(Counter.INTERNAL_ERRORS) == 0, "an invariant of the adapter broke");
    }

    /** Call it once the programs have closed everything. */
    final void checkNothingIsHeld(List<Node> nodes) {
        network.runFor(Duration.ofMinutes(10));
        for (Node node : nodes) {
            checkInvariants(node);
            check(node.holdings().isEmpty(), "the adapter still holds " + node.holdings());
        }
    }
}
