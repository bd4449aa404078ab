package io.adverb.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.adverb.cli.support.Sizes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.function.IntFunction;

/** Latency and bandwidth against message size: the rows that measure them, and their pictures, drawn by gnuplot. */
final class Plots {
    static final String GROUP = "sizes";

    private static final List<Integer> SIZES = List.of(64, 512, 4 << 10, 64 << 10, 1 << 20);

    /** Adverb on one link, and its peer there. */
    private record Pair(String link, String peerName, IntFunction<Contender> ours, IntFunction<Contender> peer) {}

    private record Plot(String name, String axis, Metric metric, List<Pair> pairs) {}

    private static final List<Plot> PLOTS = List.of(
            new Plot("latency", "One way, median (µs)", Metric.MEDIAN_LATENCY, pairs("send-lat", "tag_lat")),
            new Plot("bandwidth", "GB/s", Metric.BANDWIDTH, pairs("write-bw", "tag_bw")));

    private Plots() {}

    static List<Row> rows() {
        List<Row> rows = new ArrayList<>();
        for (Plot plot : PLOTS) {
            for (Pair pair : plot.pairs) {
                for (int size : SIZES) {
                    String name = pair.link + "-" + plot.name + "-" + size;
                    rows.add(new Row(
                            GROUP, name, plot.metric, pair.ours.apply(size), pair.peer.apply(size), Target.REPORT));
                }
            }
        }
        return rows;
    }

    static String gnuplot() {
        return Run.tool("gnuplot", "gnuplot-nox");
    }

    /** Writes an SVG file for each plot. */
    static void draw(Scores scores, Path folder) throws IOException, InterruptedException {
        Files.createDirectories(folder);
        for (Plot plot : PLOTS) {
            Process gnuplot = new ProcessBuilder(gnuplot())
                    .redirectOutput(folder.resolve(plot.name + ".svg").toFile())
                    .redirectError(ProcessBuilder.Redirect.INHERIT)
                    .start();
            try (var commands = gnuplot.outputWriter(UTF_8)) {
                commands.write(script(plot, scores));
            }
            if (gnuplot.waitFor() != 0) {
                throw new IOException("gnuplot could not draw the " + plot.name + "; its message is above");
            }
        }
    }

    private static List<Pair> pairs(String test, String ucxTest) {
        return List.of(
                new Pair(
                        "shm",
                        "UCX shared memory",
                        size -> Perf.of("shm", test, size),
                        size -> Ucx.sharedMemory(ucxTest, size)),
                new Pair("udp", "UCX TCP", size -> Perf.of("udp", test, size), size -> Ucx.tcp(ucxTest, size)));
    }

    private static String script(Plot plot, Scores scores) {
        List<String> curves = new ArrayList<>();
        StringBuilder data = new StringBuilder();
        for (Pair pair : plot.pairs) {
            String style = "'-' with yerrorlines linewidth 2 linecolor '" + (curves.isEmpty() ? "#0072b2" : "#d55e00");
            curves.add(style + "' pointtype 7 title 'Adverb " + pair.link + "'");
            curves.add(style + "' pointtype 6 dashtype 2 title '" + pair.peerName + "'");
            data.append(points(pair.ours, plot.metric, scores)).append(points(pair.peer, plot.metric, scores));
        }
        String ticks = SIZES.stream()
                .map(size -> "'" + Sizes.format(size) + "' " + size)
                .collect(joining(", "));
        return """
                set encoding utf8
                set terminal svg size 640,400 background 'white' font 'sans-serif,12'
                set logscale xy
                set xrange [40:1600000]
                set xtics (%s)
                set xlabel 'Message size'
                set ylabel '%s'
                set grid
                set key top left Left reverse
                plot %s
                %s""".formatted(ticks, plot.axis, String.join(", ", curves), data);
    }

    /** Each line has a size, the median, the least and the most. */
    private static String points(IntFunction<Contender> contender, Metric metric, Scores scores) {
        StringBuilder lines = new StringBuilder();
        for (int size : SIZES) {
            double[] values = scores.values(contender.apply(size), metric);
            if (values.length > 0) {
                DoubleSummaryStatistics spread = Arrays.stream(values).summaryStatistics();
                lines.append(size + " " + Table.median(values) + " " + spread.getMin() + " " + spread.getMax() + "\n");
            }
        }
        return lines + "e\n";
    }
}
