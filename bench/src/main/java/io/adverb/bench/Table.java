package io.adverb.bench;

import java.io.PrintWriter;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.IntStream;

/** Prints rows as a Markdown table that also lines up in a terminal. */
final class Table {
    private static final List<String> HEADINGS =
            List.of("Row", "Median (least-most)", "Peer", "Peer's median", "Ratio", "Target", "");

    private Table() {}

    static void print(List<Row> rows, Scores scores, PrintWriter out) {
        List<List<String>> lines = new ArrayList<>(List.of(HEADINGS));
        rows.forEach(row -> lines.add(cells(row, scores)));
        int[] widths = IntStream.range(0, HEADINGS.size())
                .map(column -> lines.stream()
                        .mapToInt(line -> line.get(column).length())
                        .reduce(1, Math::max))
                .toArray();
        lines.add(1, Arrays.stream(widths).mapToObj("-"::repeat).toList());
        for (List<String> line : lines) {
            StringJoiner text = new StringJoiner(" | ", "| ", " |");
            for (int column = 0; column < widths.length; column++) {
                text.add(line.get(column)
                        + " ".repeat(widths[column] - line.get(column).length()));
            }
            out.println(text);
        }
    }

    static String number(double value) {
        return Double.isFinite(value)
                ? new BigDecimal(value, new MathContext(3)).stripTrailingZeros().toPlainString()
                : Double.toString(value);
    }

    /** A ratio is taken within each round, where the two runs were close in time. */
    private static List<String> cells(Row row, Scores scores) {
        String unit = " " + row.metric().unit();
        double[] ours = scores.values(row.subject(), row.metric());
        Contender peer = row.peer();
        if (peer == null) {
            return List.of(
                    row.name(), summary(ours, unit), "", "", "", row.target().text(), verdict(row, ours));
        }
        double[] theirs = scores.values(peer, row.metric());
        double[] ratios = IntStream.range(0, Math.min(ours.length, theirs.length))
                .mapToDouble(round -> ours[round] / theirs[round])
                .toArray();
        return List.of(
                row.name(),
                summary(ours, unit),
                peer.label(),
                summary(theirs, unit),
                summary(ratios, ""),
                row.target().text(),
                verdict(row, ratios));
    }

    private static String verdict(Row row, double[] values) {
        return values.length == 0 ? "not run" : row.target().verdict(median(values));
    }

    private static String summary(double[] values, String unit) {
        if (values.length == 0) {
            return "-";
        }
        double[] sorted = Arrays.stream(values).sorted().toArray();
        String spread = " (" + number(sorted[0]) + "-" + number(sorted[sorted.length - 1]) + ")";
        return number(median(values)) + unit + (values.length > 1 ? spread : "");
    }

    static double median(double[] values) {
        double[] sorted = Arrays.stream(values).sorted().toArray();
        return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
    }
}
