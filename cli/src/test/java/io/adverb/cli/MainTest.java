package io.adverb.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class MainTest {
    @Test
    void showsItsVersion() {
        try (Child adverb = Child.adverb("--version")) {
            Outcome outcome = adverb.finish();
            assertThat(outcome.assertSuccess()).matches("adverb \\d+\\.\\d+\\.\\d+(-SNAPSHOT)?\n");
            assertThat(outcome.err()).isEmpty();
        }
    }

    @Test
    void helpThatWasAskedForGoesToStandardOutput() {
        Outcome asked = Outcome.ofAdverb("--help");
        assertThat(asked.assertSuccess()).contains("Usage: adverb", "Examples:");
        assertThat(Outcome.ofAdverb()).isEqualTo(new Outcome(2, "", asked.out()));
    }

    @Test
    void aWrongCommandLineGetsOneLineAndStatusTwo() {
        Outcome.ofAdverb("frobnicate").assertFailure(2, "unknown command 'frobnicate'", "adverb --help");
        Outcome.ofAdverb("--verison").assertFailure(2, "unknown option '--verison'", "'--version'");
    }

    @Test
    void whatWasTypedStaysText() {
        Outcome.ofAdverb("two\nlines\033[2J%s").assertFailure(2, "two\\x0alines\\x1b[2J%s");
        Outcome.ofAdverb("@pom.xml").assertFailure(2, "'@pom.xml'");
    }

    static Set<String> commands() {
        return Main.withEveryCommand().getSubcommands().keySet();
    }

    @ParameterizedTest
    @MethodSource("commands")
    void everyCommandHasHelpWithExamples(String command) {
        String help = Outcome.ofAdverb(command, "--help").assertSuccess();

        assertThat(help).startsWith("Usage: adverb " + command).containsPattern("\nExamples:\n.*adverb " + command);
        assertThat(Outcome.ofAdverb("help", command).assertSuccess()).isEqualTo(help);
        Outcome.ofAdverb(command, "--frobnicate").assertFailure(2, "adverb " + command + " --help");
    }

    @Test
    void runOffersOnlyTheLinksThatItTakes() {
        assertThat(Outcome.ofAdverb("run", "--help").assertSuccess())
                .contains("auto|udp|shm")
                .doesNotContain("portable");
        Outcome.ofAdverb("run", "--link", "tcp", "true").assertFailure(2, "[auto, udp, shm]");
        assertThat(Outcome.ofAdverb("ping", "--help").assertSuccess()).contains("auto|udp|shm|portable");
    }

    @ParameterizedTest
    @CsvSource({
        "127.0.0.1:4791, give 127.0.0.1",
        "[::1]:4791, give ::1",
        ":4791, such as",
        "127.0.0.1/8, such as",
        "1:2:3, such as"
    })
    void anAddressOptionTakesNoPort(String typed, String remedy) {
        Outcome.ofAdverb("run", "--address", typed, "true")
                .assertFailure(2, "--address", "an address without a port", remedy);
    }

    @Test
    void helpOnAnUnknownCommandIsAWrongCommandLine() {
        Outcome.ofAdverb("help", "pign").assertFailure(2, "unknown command 'pign'");
        Outcome.ofAdverb("pign", "--help").assertFailure(2, "unknown command 'pign'");
    }

    @Test
    void outputThatIsLostIsAFailure() {
        List<String> command = new ArrayList<>(List.of("sh", "-c", "exec \"$@\" >/dev/full", "sh"));
        command.addAll(Child.javaCommand(Main.class, "--version"));

        Child.run(new ProcessBuilder(command)).assertFailure(1, "cannot write to standard output");
    }

    @ParameterizedTest
    @CsvSource({
        "adverb d, devices doctor",
        "adverb ping --ser, --serve",
        "adverb perf wr, write-lat write-bw",
        "adverb run --link s, shm",
        "adverb run --link p, ''",
        "adverb ping --link p, portable"
    })
    void bashCompletesCommandsOptionsAndValues(String typed, String offered) {
        String script = Outcome.ofAdverb("completion", "bash").assertSuccess()
                + "COMP_LINE=$0 COMP_WORDS=($0); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _complete_adverb; echo ${COMPREPLY[*]}";

        assertThat(Child.run(new ProcessBuilder("bash", "-c", script, typed))
                        .assertSuccess()
                        .strip()
                        .split(" ", -1))
                .containsExactlyInAnyOrder(offered.split(" ", -1));
    }

    @ParameterizedTest
    @CsvSource({"'', false", "0, false", "1, true"})
    @Tag("slow")
    void anEmptyDebugVariableIsUnset(String value, boolean traces) {
        ProcessBuilder ping = new ProcessBuilder(Child.javaCommand(Main.class, "ping", "--device=firm", "localhost"));
        ping.environment().put("ADVERB_DEBUG", value);

        assertThat(Child.run(ping).err().contains("\tat io.adverb")).isEqualTo(traces);
    }

    @Test
    void anOptionOverridesItsVariableEvenWithTheDefaultValue() {
        ProcessBuilder ping = new ProcessBuilder(Child.javaCommand(Main.class, "ping", "--link=auto", "127.0.0.1:1"));
        ping.environment().put("ADVERB_LINK", "pigeon");

        Child.run(ping).assertFailure(1, "nothing listens");
    }
}
