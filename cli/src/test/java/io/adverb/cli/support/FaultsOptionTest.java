package io.adverb.cli.support;

import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.cli.Child;
import io.adverb.cli.Main;
import io.adverb.cli.Outcome;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class FaultsOptionTest {
    /** Each end delays what it sends, so a round trip holds both delays only if the second process was told. */
    @Test
    @Tag("slow")
    void reachesBothOfPerfsProcessesAndKeepsThemOffSharedMemory() {
        String result = perf("read-lat", "--faults", "delay=20ms", "--json").assertSuccess();

        assertThat(result).contains("\"link\": \"udp\"");
        String least = Pattern.compile("\"min_us\": ([\\d.]+)")
                .matcher(result)
                .results()
                .findFirst()
                .orElseThrow()
                .group(1);
        assertThat(Double.parseDouble(least)).isGreaterThan(39_000);
    }

    @Test
    void everyByteSurvivesEveryFaultFromTheEnvironment() {
        try (Child server =
                withFaults("loss=2%, duplicate=2%, reorder=2%, corrupt=2%", "ping", "--serve", "--port", "0")) {
            String port = server.awaitOutput("listening on \\S+:(\\d+),").group(1);

            Outcome.ofAdverb("ping", "127.0.0.1", "--port", port, "--count", "10", "--size", "256k")
                    .assertSuccess();

            assertThat(Outcome.ofAdverb("stat", "--pid", Long.toString(server.pid()))
                            .out())
                    .contains("injected_losses", "injected_duplicates", "injected_reorderings", "injected_corruptions")
                    .contains("packets_resent")
                    .doesNotContain("shared_memory");

            Outcome.ofAdverb("ping", "127.0.0.1", "--port", port, "--count", "100", "--faults", "qp-error@20")
                    .assertFailure(1, "qp-error was injected");
        }
    }

    @Test
    void refusesByName() {
        perf("send-lat", "--faults", "los=1%").assertFailure(2, "--faults", "'los=1%'", "use loss,");
        perf("send-lat", "--faults", "loss=1%", "--link", "shm").assertFailure(1, "choose the link auto or udp");
        try (Child child = withFaults("delay=2", "ping", "127.0.0.1")) {
            child.finish().assertFailure(1, "ADVERB_FAULTS: 'delay=2'");
        }
    }

    private static Outcome perf(String test, String... options) {
        return Outcome.ofAdverb(
                ("perf " + test + " --warmup 0 --seconds 0.3 " + String.join(" ", options)).split(" ", -1));
    }

    private static Child withFaults(String faults, String... arguments) {
        ProcessBuilder builder = new ProcessBuilder(Child.javaCommand(Main.class, arguments));
        builder.environment().put("ADVERB_FAULTS", faults);
        return Child.start(builder);
    }
}
