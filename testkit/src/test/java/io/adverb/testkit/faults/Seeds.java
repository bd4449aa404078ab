package io.adverb.testkit.faults;

import io.adverb.testkit.network.Network;

/** Runs a scenario for many seeds. {@code -Dseeds=N} runs more of them, and {@code -Dseed=N} only one. */
final class Seeds {
    interface Scenario {
        void run(Network network) throws Exception;
    }

    private Seeds() {}

    static boolean areDefault() {
        return Long.getLong("seed") == null && Long.getLong("seeds") == null;
    }

    static void run(int count, Scenario scenario) {
        long first = Long.getLong("seed", 0);
        long end = Long.getLong("seed") != null ? first + 1 : Long.getLong("seeds", count);
        for (long seed = first; seed < end; seed++) {
            try (Network network = new Network(seed)) {
                scenario.run(network);
            } catch (Exception | AssertionError e) {
                throw new AssertionError("seed " + seed + " failed; repeat it with -Dseed=" + seed + ": " + e, e);
            }
        }
    }
}
