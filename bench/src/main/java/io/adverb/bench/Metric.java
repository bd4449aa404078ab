package io.adverb.bench;

/** One of the figures that contenders report, which is shown divided by the scale. */
record Metric(String field, String unit, double scale) {
    static final Metric MEDIAN_LATENCY = new Metric("p50_us", "us");
    static final Metric MEAN_LATENCY = new Metric("mean_us", "us");
    static final Metric MESSAGE_RATE = new Metric("msg_per_s", "M/s", 1e6);
    static final Metric BANDWIDTH = new Metric("gb_per_s", "GB/s");

    Metric(String field, String unit) {
        this(field, unit, 1);
    }
}
