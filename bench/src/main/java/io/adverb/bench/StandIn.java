package io.adverb.bench;

import io.adverb.bench.probes.OverC;
import io.adverb.cli.Main;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Compiles the stand-in NIC, and runs {@link OverC} on it. */
record StandIn() implements Contender {
    @Override
    public String label() {
        return "Adverb ibverbs and C on a stand-in NIC";
    }

    @Override
    public Map<String, Double> run(Run run) throws IOException, InterruptedException {
        String gcc = Run.tool("gcc", "gcc");
        if (!Files.exists(Path.of("/usr/include/infiniband/verbs.h"))) {
            throw new Unavailable("libibverbs' headers are missing: apt-get install libibverbs-dev");
        }
        Path folder = Files.createTempDirectory("adverb-stand-in");
        Path source = folder.resolve("stand_in.c");
        Path library = folder.resolve("stand_in.so");
        try (InputStream text = Objects.requireNonNull(OverC.class.getResourceAsStream("stand_in.c"))) {
            Files.copy(text, source);
            run.start(gcc, List.of("-O2", "-shared", "-fPIC", "-o"), library.toString(), source.toString())
                    .finish();
            List<String> probe = Run.java(OverC.class);
            return run.start(
                            Run.java(Main.class),
                            "run",
                            "--",
                            probe,
                            run.fixedWarmUpSeconds(),
                            run.seconds,
                            library.toString())
                    .figures();
        } finally {
            for (Path file : List.of(source, library, folder)) {
                Files.deleteIfExists(file);
            }
        }
    }
}
