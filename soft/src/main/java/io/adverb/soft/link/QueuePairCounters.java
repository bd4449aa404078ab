package io.adverb.soft.link;

import java.util.Map;

/** One queue pair's counts, each of which also adds to its device's. */
public final class QueuePairCounters {
    private final Counters own = new Counters();
    private final Counters device;

    public QueuePairCounters(Counters device) {
        this.device = device;
    }

    public void increment(Counter counter) {
        add(counter, 1);
    }

    public void add(Counter counter, long amount) {
        own.add(counter, amount);
        device.add(counter, amount);
    }

    /** Returns every count under its name in lower case. */
    public Map<String, Long> snapshot() {
        return own.snapshot(Counter.OF_QUEUE_PAIRS);
    }
}
