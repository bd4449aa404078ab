package io.adverb.bench;

import io.adverb.bench.probes.EchoServer;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A program of ours that measures something itself, in a JVM of its own. Its arguments are the seconds of warm-up and of
 * measurement, the address of an {@link EchoServer} if it has one, and then its own.
 */
record Probe(Class<?> main, @Nullable Placement farEnd, List<String> arguments, List<String> jvmFlags)
        implements Contender {
    static Probe alone(Class<?> main, String... arguments) {
        return new Probe(main, null, List.of(arguments), List.of());
    }

    static Probe withFarEnd(Class<?> main, String... arguments) {
        return new Probe(main, Placement.LOOPBACK, List.of(arguments), List.of());
    }

    /** Returns its address and port. */
    static String startFarEnd(Run run, Placement.Ends ends) throws IOException, InterruptedException {
        return ends.farAddress() + ":"
                + run.start(ends.far(), Run.java(EchoServer.class), ends.farAddress())
                        .awaitLine("^ready (\\d+)")
                        .group(1);
    }

    Probe flags(List<String> flags) {
        return new Probe(main, farEnd, arguments, flags);
    }

    Probe on(Placement placement) {
        return new Probe(main, placement, arguments, jvmFlags);
    }

    @Override
    public String label() {
        return ("Adverb " + main.getSimpleName() + " " + String.join(" ", arguments)).strip()
                + (farEnd == null ? "" : farEnd.suffix);
    }

    @Override
    public Map<String, Double> run(Run run) throws IOException, InterruptedException {
        Placement.Ends ends =
                Objects.requireNonNullElse(farEnd, Placement.LOOPBACK).prepare(run);
        List<String> server = farEnd == null ? List.of() : List.of(startFarEnd(run, ends));
        List<String> java = Run.java(main, jvmFlags.toArray(String[]::new));
        return run.start(ends.near(), java, run.fixedWarmUpSeconds(), run.seconds, server, arguments)
                .figures();
    }
}
