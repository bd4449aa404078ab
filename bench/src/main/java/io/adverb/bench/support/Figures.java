package io.adverb.bench.support;

/** How a measuring process reports. */
public final class Figures {
    private Figures() {}

    /** Prints one figure, as a line of JSON. */
    public static void print(String field, double value) {
        System.out.println("{\"" + field + "\": " + value + "}");
    }

    /** Reads a time that was given in seconds. */
    public static long nanos(String seconds) {
        return Math.round(Double.parseDouble(seconds) * 1e9);
    }
}
