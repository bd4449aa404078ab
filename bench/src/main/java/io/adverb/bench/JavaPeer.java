package io.adverb.bench;

import io.adverb.bench.peers.PipeKind;
import io.adverb.bench.peers.PipeMain;
import io.adverb.cli.support.Sizes;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/** Another way for two JVMs to talk, as a ping-pong or a one-way stream. */
record JavaPeer(PipeKind kind, boolean isPingPong, int sizeBytes, Placement placement) implements Contender {
    static JavaPeer latency(PipeKind kind, int sizeBytes) {
        return new JavaPeer(kind, true, sizeBytes, Placement.LOOPBACK);
    }

    static JavaPeer stream(PipeKind kind, int sizeBytes) {
        return new JavaPeer(kind, false, sizeBytes, Placement.LOOPBACK);
    }

    JavaPeer on(Placement other) {
        return new JavaPeer(kind, isPingPong, sizeBytes, other);
    }

    @Override
    public String label() {
        return kind.label() + " " + Sizes.format(sizeBytes) + placement.suffix;
    }

    @Override
    public Map<String, Double> run(Run run) throws IOException, InterruptedException {
        Placement.Ends ends = placement.prepare(run);
        List<String> java = Run.java(PipeMain.class, kind.jvmFlags());
        String address = run.start(ends.far(), java, kind, sizeBytes, ends.farAddress())
                .awaitLine("^ready (.+)")
                .group(1);
        return run.start(ends.near(), java, kind, sizeBytes, address, isPingPong, run.fixedWarmUpSeconds(), run.seconds)
                .figures();
    }
}
