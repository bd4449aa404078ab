package io.adverb.examples;

/** One line on standard error, drawn again for each further per cent. */
final class ProgressBar implements AutoCloseable {
    private static final int COLUMNS = 50;

    private final long totalBytes;
    private int shownPerCent = -1;

    ProgressBar(long totalBytes) {
        this.totalBytes = totalBytes;
        show(0);
    }

    void show(long doneBytes) {
        int perCent = totalBytes == 0 ? 100 : (int) (100 * doneBytes / totalBytes);
        if (perCent != shownPerCent) {
            shownPerCent = perCent;
            int filled = COLUMNS * perCent / 100;
            System.err.printf("\r[%s%s] %3d%%", "#".repeat(filled), " ".repeat(COLUMNS - filled), perCent);
        }
    }

    @Override
    public void close() {
        System.err.println();
    }
}
