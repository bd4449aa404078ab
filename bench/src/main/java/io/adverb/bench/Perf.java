package io.adverb.bench;

import io.adverb.cli.Main;
import io.adverb.cli.support.Sizes;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** {@code adverb perf} against {@code adverb perf serve}. In the first round a second, untimed run checks the data. */
record Perf(String link, String test, int sizeBytes, String options, String sharedOptions, Placement placement)
        implements Contender {
    static Perf of(String link, String test, int sizeBytes) {
        return new Perf(link, test, sizeBytes, "", "", Placement.LOOPBACK);
    }

    /** Adds options for the client, separated by spaces. */
    Perf with(String more) {
        return new Perf(link, test, sizeBytes, options + " " + more, sharedOptions, placement);
    }

    Perf onBothEnds(String more) {
        return new Perf(link, test, sizeBytes, options, sharedOptions + " " + more, placement);
    }

    Perf on(Placement other) {
        return new Perf(link, test, sizeBytes, options, sharedOptions, other);
    }

    @Override
    public String label() {
        return "Adverb " + link + " " + test + " " + Sizes.format(sizeBytes) + options + sharedOptions
                + placement.suffix;
    }

    @Override
    public Map<String, Double> run(Run run) throws IOException, InterruptedException {
        Placement.Ends ends = placement.prepare(run);
        List<String> adverb = Run.java(Main.class);
        List<String> shared = List.of(("--device soft --link " + link + sharedOptions).split(" "));
        String far = run.start(ends.far(), adverb, "perf", "serve", ends.farAddress() + ":0", shared)
                .awaitLine("Serving on (\\S+)\\.")
                .group(1);
        List<String> client =
                List.of(("perf " + test + " " + far + " --json --size " + sizeBytes + options).split(" "));
        List<Object> warmUp = run.warmUpSeconds == null ? List.of() : List.of("--warmup", run.warmUpSeconds);

        Map<String, Double> figures = run.start(ends.near(), adverb, client, shared, warmUp, "--seconds", run.seconds)
                .figures();
        if (run.isFirstRound && !options.contains("--verify")) {
            run.start(ends.near(), adverb, client, shared, "--verify", "--warmup", 0, "--seconds", 0.3)
                    .finish();
        }
        double meanRate = get(figures, "msg_per_s") / get(figures, "active");
        figures.put("slowest_share", get(figures, "slowest_connection_msg_per_s") / meanRate);
        figures.put("connections_per_s", get(figures, "connections") / get(figures, "connect_seconds"));
        return figures;
    }

    private static double get(Map<String, Double> figures, String field) {
        return Objects.requireNonNull(figures.get(field), field);
    }
}
