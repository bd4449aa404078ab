package io.adverb.cli;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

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
}
