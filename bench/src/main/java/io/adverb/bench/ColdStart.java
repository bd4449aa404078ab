package io.adverb.bench;

import io.adverb.bench.probes.FirstMessage;
import java.io.IOException;
import java.util.Map;

/** The whole life of a JVM that exchanges one message, with no start-up cache beyond the JDK's own. */
record ColdStart() implements Contender {
    @Override
    public String label() {
        return "Adverb FirstMessage";
    }

    @Override
    public Map<String, Double> run(Run run) throws IOException, InterruptedException {
        String server = Probe.startFarEnd(run, Placement.LOOPBACK.prepare(run));
        // Only the client is meant to be cold, so the server has one client first.
        run.start(Run.java(FirstMessage.class), server).finish();
        long startNanos = System.nanoTime();
        run.start(Run.java(FirstMessage.class), server).finish();
        return Map.of("seconds", (System.nanoTime() - startNanos) / 1e9);
    }
}
