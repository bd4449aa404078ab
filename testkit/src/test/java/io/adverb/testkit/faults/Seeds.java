package io.adverb.testkit.faults;

import io.adverb.testkit.network.Network;

/** Runs a story for many seeds, and names the one that fails. */
final class Seeds {
    interface Story {
        void run(Network network) throws Exception;
    }

    private Seeds() {}

    static void run(int count, Story story) {
        for (long seed = 0; seed < count; seed++) {
            try (Network network = new Network(seed)) {
                story.run(network);
            } catch (Exception | AssertionError e) {
                throw new AssertionError("seed " + seed + " failed: " + e, e);
            }
        }
    }
}
