package io.adverb.soft.link;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;

/** A device's counts, guarded by its engine's lock. */
public final class Counters {
    private final long[] counts = new long[Counter.values().length];

    public void increment(Counter counter) {
        counts[counter.ordinal()]++;
    }

    public void add(Counter counter, long amount) {
        counts[counter.ordinal()] += amount;
    }

    public long get(Counter counter) {
        return counts[counter.ordinal()];
    }

    /** Returns every count under its name in lower case. */
    public Map<String, Long> snapshot() {
        Map<String, Long> named = new LinkedHashMap<>();
        for (Counter counter : Counter.values()) {
            named.put(counter.name().toLowerCase(Locale.ROOT), get(counter));
        }
        return Collections.unmodifiableMap(named);
    }
}
