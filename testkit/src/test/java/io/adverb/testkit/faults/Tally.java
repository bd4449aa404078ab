package io.adverb.testkit.faults;

import io.adverb.soft.link.Counter;
import io.adverb.testkit.network.Network;
import io.adverb.testkit.network.Node;
import java.io.PrintStream;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Plays seeds, and adds up what happened in them, to show that the faults did. */
final class Tally {
    static final List<Counter> REPAIRS = List.of(
            Counter.DROPPED_BAD_ICRC,
            Counter.DUPLICATE_REQUESTS,
            Counter.SEQUENCE_NAKS_RECEIVED,
            Counter.RNR_NAKS_RECEIVED,
            Counter.RESPONSE_GAPS,
            Counter.TAIL_REPAIRS,
            Counter.ACK_TIMEOUTS,
            Counter.DROPPED_DAMAGED_MESSAGE,
            Counter.CM_MESSAGES_RESENT,
            Counter.CM_REQUESTS_OVER_BACKLOG,
            Counter.LIVENESS_PROBES_SENT);

    final Map<Scenario, Long> runs = new EnumMap<>(Scenario.class);
    final Map<Scenario, Long> runsWithCasualties = new EnumMap<>(Scenario.class);
    final Map<Counter, Long> counts = new EnumMap<>(Counter.class);

    /** Throws {@link AssertionError} if the run breaks a rule. */
    void play(long seed) {
        Scenario scenario = Scenario.of(seed);
        runs.merge(scenario, 1L, Long::sum);
        try (Network network = new Network(seed)) {
            SeededRun run = scenario.play(network);
            runsWithCasualties.merge(scenario, run.casualties > 0 ? 1L : 0L, Long::sum);
            for (Node node : run.nodes) {
                counts.merge(Counter.PACKETS_SENT, node.count(Counter.PACKETS_SENT), Long::sum);
                REPAIRS.forEach(counter -> counts.merge(counter, node.count(counter), Long::sum));
            }
        } catch (Exception | AssertionError e) {
            throw new AssertionError("seed " + seed + " (" + scenario + "): " + e, e);
        }
    }

    void print(PrintStream out) {
        runs.forEach((scenario, count) -> out.printf(
                Locale.ROOT,
                "%-26s %,13d runs, of which %,d lost or flushed something%n",
                scenario,
                count,
                runsWithCasualties.getOrDefault(scenario, 0L)));
        counts.forEach((counter, count) -> out.printf(Locale.ROOT, "%-26s %,13d%n", counter, count));
    }
}
