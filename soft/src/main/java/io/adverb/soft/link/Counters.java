package io.adverb.soft.link;

import java.util.Collections;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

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
        return snapshot(EnumSet.allOf(Counter.class));
    }

    Map<String, Long> snapshot(Set<Counter> chosen) {
        Map<String, Long> named = new LinkedHashMap<>();
        for (Counter counter : chosen) {
            named.put(counter.name().toLowerCase(Locale.ROOT), get(counter));
        }
        return Collections.unmodifiableMap(named);
    }
}
