package io.adverb.bench;

import io.adverb.LinkType;
import io.adverb.bench.plain.PlainMain;
import io.adverb.bench.plain.PlainWork;
import io.adverb.cli.support.Sizes;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** A program outside the command, on default options, whose JVMs have only the native-access flag. */
record Plain(LinkType link, PlainWork work, int sizeBytes, int buffers, int idleConnections, Placement placement)
        implements Contender {
    private static final int USUAL_BUFFERS = 256;

    static Plain of(LinkType link, PlainWork work, int sizeBytes) {
        return new Plain(link, work, sizeBytes, USUAL_BUFFERS, 0, Placement.LOOPBACK);
    }

    Plain through(int otherBuffers) {
        return new Plain(link, work, sizeBytes, otherBuffers, idleConnections, placement);
    }

    Plain among(int idle) {
        return new Plain(link, work, sizeBytes, buffers, idle, placement);
    }

    Plain on(Placement other) {
        return new Plain(link, work, sizeBytes, buffers, idleConnections, other);
    }

    @Override
    public String label() {
        return "Adverb " + link.shortName() + " plain "
                + work.name().toLowerCase(Locale.ROOT).replace('_', '-') + " "
                + Sizes.format(sizeBytes) + (buffers == USUAL_BUFFERS ? "" : " x " + buffers)
                + (idleConnections == 0 ? "" : " among " + idleConnections) + placement.suffix;
    }

    @Override
    public Map<String, Double> run(Run run) throws IOException, InterruptedException {
        Placement.Ends ends = placement.prepare(run);
        List<String> java = new ArrayList<>(List.of("env", "ADVERB_LINK=" + link.shortName()));
        java.addAll(Run.plainJava(PlainMain.class));
        List<Object> shape = List.of(work, sizeBytes, buffers, idleConnections, ends.farAddress());
        String port =
                run.start(ends.far(), java, shape).awaitLine("^ready (\\d+)").group(1);
        return run.start(ends.near(), java, shape, port, run.fixedWarmUpSeconds(), run.seconds, System.nanoTime())
                .figures();
    }
}
