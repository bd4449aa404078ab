package io.adverb.cli.perf;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedWriter;
import java.io.PrintWriter;
import java.io.StringWriter;
import org.junit.jupiter.api.Test;

class ProgressTest {
    private static final long TENTH_NANOS = 100_000_000;

    @Test
    void rewritesOneLineOnceASecondAndLeavesItEmpty() {
        assertThat(shownOfARun(true).split("\r\033\\[K", -1))
                .containsExactly(
                        "",
                        "warming up",
                        "measuring: 5%, 500 msg/s",
                        "measuring: 53%, 500 msg/s",
                        "measuring: 100%, 500 msg/s",
                        "");
    }

    @Test
    void writesNothingUnlessAPersonWatches() {
        assertThat(shownOfARun(false)).isEmpty();
    }

    /** The run overshoots its time, and only what is flushed is shown. */
    private static String shownOfARun(boolean isWatched) {
        StringWriter screen = new StringWriter();
        Progress progress = new Progress(new PrintWriter(new BufferedWriter(screen)), isWatched);
        progress.show("warming up");
        progress.show("warming up");
        for (long tenths = 1; tenths <= 20; tenths++) {
            progress.showRate(tenths * TENTH_NANOS, 19 * TENTH_NANOS, 50 * tenths);
        }
        progress.clear();
        return screen.toString();
    }
}
