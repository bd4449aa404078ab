package io.adverb.cli.perf;

import java.io.PrintWriter;

/** One line that is rewritten as the run goes on, if a person is watching. */
final class Progress {
    private static final String ERASE_LINE = "\r\033[K";
    private static final long NANOS_PER_SECOND = 1_000_000_000;

    private final PrintWriter terminal;
    private final boolean isWatched;
    private String shown = "";
    private long shownSecond = -1;

    Progress(PrintWriter terminal, boolean isWatched) {
        this.terminal = terminal;
        this.isWatched = isWatched;
    }

    void show(String text) {
        if (isWatched && !text.equals(shown)) {
            shown = text;
            terminal.print(ERASE_LINE);
            terminal.print(text);
            terminal.flush();
        }
    }

    /** Changes only once a second, to take little from the measured time. */
    void showRate(long elapsedNanos, long wantedNanos, long messages) {
        long second = elapsedNanos / NANOS_PER_SECOND;
        if (isWatched && second != shownSecond) {
            shownSecond = second;
            long percent = Math.min(100, Math.round(100.0 * elapsedNanos / wantedNanos));
            show("measuring: " + percent + "%, " + Math.round(1e9 * messages / elapsedNanos) + " msg/s");
        }
    }

    void clear() {
        show("");
    }
}
