package io.adverb.bench;

import io.adverb.bench.probes.EchoServer;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/**
 * A program of ours that measures something itself, in a JVM of its own. Its arguments are the seconds of warm-up and of
 * measurement, the port of an {@link EchoServer} if it has one, and then its own.
 */
record Probe(Class<?> main, boolean hasFarEnd, List<String> arguments, List<String> jvmFlags) implements Contender {
    static Probe alone(Class<?> main, String... arguments) {
        return new Probe(main, false, List.of(arguments), List.of());
    }

    static Probe withFarEnd(Class<?> main, String... arguments) {
        return new Probe(main, true, List.of(arguments), List.of());
    }

    /** Returns the port. */
    static String startFarEnd(Run run) throws IOException, InterruptedException {
        return run.start(Run.java(EchoServer.class)).awaitLine("^ready (\\d+)").group(1);
    }

    Probe flags(List<String> flags) {
        return new Probe(main, hasFarEnd, arguments, flags);
    }

    @Override
    public String label() {
        return ("Adverb " + main.getSimpleName() + " " + String.join(" ", arguments)).strip();
    }

    @Override
    public Map<String, Double> run(Run run) throws IOException, InterruptedException {
        List<String> port = hasFarEnd ? List.of(startFarEnd(run)) : List.of();
        List<String> java = Run.java(main, jvmFlags.toArray(String[]::new));
        return run.start(java, run.fixedWarmUpSeconds(), run.seconds, port, arguments)
                .figures();
    }
}
