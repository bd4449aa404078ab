package io.adverb.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine;

/** Shows that each kind of contender runs and that the sums are right. It says nothing about speed. */
class CompareTest {
    private final StringWriter out = new StringWriter();

    @Test
    @Tag("slow")
    void runsARowBesideItsPeer() {
        runs("local-lat");
    }

    @ParameterizedTest
    @Tag("long")
    @ValueSource(
            strings = {
                "send-lat",
                "waiting-lat",
                "shm-ring-rate",
                "shm-aeron-rate",
                "cold-start",
                "pool",
                "messaging-rate",
                "netty-udp-echo"
            })
    void runs(String row) {
        assertThat(compare(row, "--rounds=1", "--seconds=0.1", "--warmup=0.1"))
                .as("%s", out)
                .isZero();

        assumeFalse(out.toString().contains("skipped") && System.getenv("CI") == null, out::toString);
        assertThat(out.toString()).containsPattern("\\| " + row + " +\\| \\d").doesNotContain("not run");
    }

    @Test
    @Tag("long")
    void runsAcrossAVethPair() {
        runs("veth-write-bw");
    }

    @Test
    @Tag("long")
    void runsUnderLossAndWithManySenders() {
        runs("nftables-10-percent");
        runs("eight-senders-stock-slowest");
    }

    @Test
    @Tag("long")
    void runsOnASlowPathAndOnALongOne() {
        runs("shaped-100-shared");
        runs("long-10-ms-lossy-resent");
    }

    @Test
    void refusesAnUnknownRow() {
        assertThat(compare("sned-lat")).isEqualTo(2);
        assertThat(out.toString()).contains("no row or group 'sned-lat'");
    }

    @Test
    void drawsEachCurve(@TempDir Path folder) throws Exception {
        assumeTrue(System.getenv("CI") != null || Files.exists(Path.of("/usr/bin/gnuplot")), "gnuplot is missing");
        Scores scores = new Scores();
        Plots.rows().stream()
                .flatMap(row -> row.contenders().stream())
                .forEach(contender -> scores.add(contender, Map.of("p50_us", 2.0, "gb_per_s", (double)
                        contender.label().length())));

        Plots.draw(scores, folder);

        assertThat(folder.resolve("bandwidth.svg"))
                .content(UTF_8)
                .contains("Adverb shm", "UCX TCP", "64 KiB", "</svg>");
    }

    @Test
    void namesEachRowOnce() {
        assertThat(Rows.all()).extracting(Row::name).doesNotHaveDuplicates();
    }

    @Test
    void judgesTheMedianOfEachRoundsRatio() {
        Contender ours = Perf.of("udp", "send-bw", 64);
        Contender peer = Ucx.tcp("tag_bw", 64);
        Scores scores = new Scores();
        for (double[] round : new double[][] {{2e6, 1e6}, {9e6, 1e6}, {6e6, 2e6}}) {
            scores.add(ours, Map.of("msg_per_s", round[0]));
            scores.add(peer, Map.of("msg_per_s", round[1]));
        }

        Row row = new Row("group", "rate", Metric.MESSAGE_RATE, ours, peer, Target.atLeast(4));
        Table.print(List.of(row), scores, new PrintWriter(out, true));

        assertThat(out.toString().replaceAll(" +", " "))
                .contains("| rate | 6 M/s (2-9) | UCX TCP tag_bw 64 B | 1 M/s (1-2) | 3 (2-9) | >= 4 | MISSED |");
    }

    private int compare(String... args) {
        PrintWriter writer = new PrintWriter(out, true);
        return new CommandLine(new Compare()).setOut(writer).setErr(writer).execute(args);
    }
}
