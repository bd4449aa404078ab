package io.adverb.bench;

import java.io.IOException;
import java.util.Map;

/** The whole life of {@code ./adverb run} of a program that only looks at the device, once it has been built. */
record RunStart() implements Contender {
    @Override
    public String label() {
        return "adverb run ibv_devinfo";
    }

    @Override
    public Map<String, Double> run(Run run) throws IOException, InterruptedException {
        String devinfo = Run.tool("ibv_devinfo", "ibverbs-utils");
        run.start("./adverb", "--version").finish();
        long startNanos = System.nanoTime();
        run.start("./adverb", "run", "--", devinfo).finish();
        return Map.of("seconds", (System.nanoTime() - startNanos) / 1e9);
    }
}
