package io.adverb.bench;

import java.util.function.DoublePredicate;

/** What a row should show. */
record Target(String text, DoublePredicate isMet) {
    static final Target REPORT = new Target("", value -> true);

    static Target atMost(double bound) {
        return new Target("<= " + Table.number(bound), value -> value <= bound);
    }

    static Target atLeast(double bound) {
        return new Target(">= " + Table.number(bound), value -> value >= bound);
    }

    String verdict(double value) {
        return text.isEmpty() ? "" : isMet.test(value) ? "met" : "MISSED";
    }
}
