package io.adverb.conformance;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DifferencesTest {
    private static final String CASE = "DeviceQueries.thePortDescribesItself";

    @TempDir
    Path folder;

    private final ByteArrayOutputStream text = new ByteArrayOutputStream();
    private final PrintStream out = new PrintStream(text, true, UTF_8);
    private final List<Duration> waits = new ArrayList<>();

    @Test
    void excusesAListedCaseThatFailsAsListed() throws IOException {
        assertThat(runFailing("# A note.\n\n" + CASE + "\tno port\tit has none\n"))
                .isZero();
        assertThat(text.toString(UTF_8)).contains("differs " + CASE + " it has none", "1 known to differ, 0 failed");
    }

    @Test
    void excusesNoOtherFailureAndNoOtherCase() throws IOException {
        assertThat(runFailing(CASE + "\tno cable\tit has none")).isOne();
        assertThat(runFailing("DeviceQueries.whatIsUnsupportedSaysSo\tno port\tit has none"))
                .isOne();
    }

    @Test
    void onlyAListedCaseWaitsBriefly() throws IOException {
        runFailing(CASE + "\tno port\tit has none");
        runFailing("");
        assertThat(waits).containsExactly(Duration.ofSeconds(2), Area.PATIENCE);
    }

    @Test
    void refusesAListThatIsMissingMalformedOrStale() throws IOException {
        for (Path file : List.of(folder.resolve("absent"), list(CASE + "\t\tall"), list("DeviceQueries.gone\ta\tb"))) {
            assertThat(ConformanceMain.run(List.of("soft", "127.0.0.1", "--known", file.toString()), out))
                    .isEqualTo(2);
            assertThat(text.toString(UTF_8)).contains(file.toString());
        }
        assertThat(ConformanceMain.run(List.of("soft", "127.0.0.1", "--known"), out))
                .isEqualTo(2);
    }

    private int runFailing(String lines) throws IOException {
        List<Case> cases = Case.upTo(Tier.QUICK).stream()
                .filter(found -> found.name().equals(CASE))
                .toList();
        return ConformanceMain.report(
                cases,
                () -> {
                    waits.add(Case.patience());
                    throw new AssertionError("there is no port");
                },
                Differences.read(list(lines)),
                out);
    }

    private Path list(String lines) throws IOException {
        return Files.writeString(Files.createTempFile(folder, "known", ".tsv"), lines);
    }
}
