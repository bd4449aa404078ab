package io.adverb.cli.perf;

import io.adverb.LinkType;
import org.HdrHistogram.Histogram;

/**
 * What a run measured.
 *
 * @param arrived messages that completed at the far end, and whose reply came if they have one
 * @param fewestArrived the same, on the connection that did worst
 */
record Result(
        LinkType link,
        long connectNanos,
        long warmUpNanos,
        long measuredNanos,
        long arrived,
        long lost,
        long fewestArrived,
        Histogram roundTripNanos) {}
