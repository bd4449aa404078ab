package io.adverb.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.PrintWriter;
import java.io.StringWriter;

/** How a command ended and what it printed. */
public record Outcome(int status, String out, String err) {
    /** Runs {@code adverb} in this process, which is much quicker than starting a {@link Child}. */
    public static Outcome ofAdverb(String... args) {
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        int status = Main.run(new PrintWriter(out), new PrintWriter(err), args);
        return new Outcome(status, out.toString(), err.toString());
    }

    /** Asserts that the status is 0, and returns the standard output. */
    public String assertSuccess() {
        assertThat(status).as("the status of %s", this).isZero();
        return out;
    }

    /** Asserts the status, and that standard error is one line that holds each of the phrases. */
    public void assertFailure(int expectedStatus, String... phrases) {
        assertThat(status).as("the status of %s", this).isEqualTo(expectedStatus);
        assertThat(err).hasLineCount(1).doesNotContain("Exception").contains(phrases);
    }
}
