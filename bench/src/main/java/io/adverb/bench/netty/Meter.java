package io.adverb.bench.netty;

import io.adverb.bench.support.Figures;
import java.util.concurrent.TimeUnit;
import org.HdrHistogram.Histogram;

/** Times a client's round trips, one after another, and ends the process with its figures. */
final class Meter {
    private final Histogram roundTripNanos = new Histogram(TimeUnit.HOURS.toNanos(1), 3);
    private final long warmAtNanos;
    private final long wantedNanos;
    private long lastNanos = System.nanoTime();
    private long measuredNanos;
    private long measuredBytes;

    Meter(long warmUpNanos, long wantedNanos) {
        warmAtNanos = lastNanos + warmUpNanos;
        this.wantedNanos = wantedNanos;
    }

    /** Notes a reply, which confirms that some more bytes have reached the server. */
    void onReply(long bytes) {
        long beganNanos = lastNanos;
        lastNanos = System.nanoTime();
        if (beganNanos - warmAtNanos < 0) {
            return;
        }
        roundTripNanos.recordValue(lastNanos - beganNanos);
        measuredNanos += lastNanos - beganNanos;
        measuredBytes += bytes;
        if (measuredNanos >= wantedNanos) {
            Figures.print("gb_per_s", (double) measuredBytes / (double) measuredNanos);
            Figures.print("p50_us", (double) roundTripNanos.getValueAtPercentile(50) / 2e3);
            Figures.print("mean_us", roundTripNanos.getMean() / 2e3);
            System.exit(0);
        }
    }
}
