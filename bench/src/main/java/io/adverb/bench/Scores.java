package io.adverb.bench;

import java.io.IOException;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** What each contender showed in each round, or why it did not. */
final class Scores {
    private final Map<Contender, List<Map<String, Double>>> rounds = new HashMap<>();
    private final Map<Contender, String> problems = new LinkedHashMap<>();
    private boolean hasFailure;

    /** Runs the contender, unless it has failed before, and closes the run. */
    void take(Contender contender, Run run) throws InterruptedException {
        try (run) {
            if (!problems.containsKey(contender)) {
                add(contender, contender.run(run));
            }
        } catch (Unavailable e) {
            problems.put(contender, "skipped: " + e.getMessage());
        } catch (IOException e) {
            problems.put(contender, "FAILED: " + e.getMessage());
            hasFailure = true;
        }
    }

    void add(Contender contender, Map<String, Double> figures) {
        rounds.computeIfAbsent(contender, first -> new ArrayList<>()).add(figures);
    }

    /** Returns one value for each round, or none if the contender ever failed. */
    double[] values(Contender contender, Metric metric) {
        return rounds.getOrDefault(contender, List.of()).stream()
                .filter(figures -> !problems.containsKey(contender))
                .mapToDouble(figures -> Objects.requireNonNull(figures.get(metric.field()), metric.field()))
                .map(value -> value / metric.scale())
                .toArray();
    }

    boolean hasFailure() {
        return hasFailure;
    }

    void printProblems(PrintWriter out) {
        problems.forEach((contender, problem) -> out.println(contender.label() + " " + problem));
    }
}
