package io.adverb.bench;

import java.io.IOException;
import java.util.Map;

/** Something to run and measure. Make it a record, so that rows which name the same one share its runs. */
interface Contender {
    /** Says what is measured, in a few words. */
    String label();

    /**
     * Runs once, and returns figures by their {@link Metric#field}.
     *
     * @throws Unavailable if this machine lacks what it takes
     */
    Map<String, Double> run(Run run) throws IOException, InterruptedException;
}
