package io.adverb.testkit.network;

import java.util.function.Predicate;

/** One fault. It strikes every packet that its predicate chooses, unless it is narrowed here. */
public final class Rule {
    private final Predicate<SimulatedPacket> chosen;
    private long toSpare;
    private long mostHits = Long.MAX_VALUE;
    private long hits;

    Rule(Predicate<SimulatedPacket> chosen) {
        this.chosen = chosen;
    }

    /** Spares the next so many chosen packets. */
    public Rule skip(int packets) {
        toSpare = packets;
        return this;
    }

    public Rule times(int packets) {
        mostHits = packets;
        return this;
    }

    public Rule once() {
        return times(1);
    }

    /** Returns how many packets it has struck, so that a test can show that its fault happened. */
    public long hits() {
        return hits;
    }

    boolean strikes(SimulatedPacket packet) {
        if (hits >= mostHits || !chosen.test(packet) || toSpare-- > 0) {
            return false;
        }
        hits++;
        return true;
    }
}
