package io.adverb.conformance;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The cases that a device is known to fail, and how. Each line of the file has a case's name, words that its failure
 * must contain, and the cause, with tabs between them. Empty lines and those that start with # are passed over.
 */
final class Differences {
    static final Differences NONE = new Differences(List.of());

    private static final Duration BRIEF_PATIENCE = Duration.ofSeconds(2);

    private record Entry(String caseName, String symptom, String cause) {}

    private final List<Entry> entries;

    private Differences(List<Entry> entries) {
        this.entries = entries;
    }

    /** Reads a file, or throws {@link IllegalArgumentException} with what is wrong with it. */
    static Differences read(Path file) {
        List<String> names = Case.upTo(Tier.HEAVY).stream().map(Case::name).toList();
        List<Entry> entries = new ArrayList<>();
        for (String line : linesOf(file)) {
            if (!line.isBlank() && !line.startsWith("#")) {
                String[] parts = line.split("\t", -1);
                if (parts.length != 3 || !names.contains(parts[0]) || parts[1].isBlank()) {
                    throw new IllegalArgumentException(file + " has the line '" + line
                            + "': write a case's name, words from its failure and the cause, with tabs between them");
                }
                entries.add(new Entry(parts[0], parts[1], parts[2]));
            }
        }
        return new Differences(entries);
    }

    /**
     * Runs a case. A listed one often waits for what never comes, so it waits briefly. If it then fails in another way, and
     * may only have been slow, it is run again.
     */
    Case.Outcome run(Case chosen, Supplier<Rig> rigs) throws Exception {
        if (entries.stream().anyMatch(entry -> entry.caseName.equals(chosen.name()))) {
            long startNanos = System.nanoTime();
            try {
                return chosen.run(rigs, BRIEF_PATIENCE);
            } catch (Exception | AssertionError failure) {
                if (causeOf(chosen, failure) != null || System.nanoTime() - startNanos < BRIEF_PATIENCE.toNanos()) {
                    throw failure;
                }
            }
        }
        return chosen.run(rigs);
    }

    /** Returns the cause of a failure, or null if the case is not known to fail in this way. */
    @Nullable
    String causeOf(Case failed, Throwable failure) {
        // Something else went wrong too, as the case was closing its objects.
        if (failure.getSuppressed().length > 0) {
            return null;
        }
        return entries.stream()
                .filter(entry -> entry.caseName.equals(failed.name())
                        && String.valueOf(failure.getMessage()).contains(entry.symptom))
                .map(Entry::cause)
                .findFirst()
                .orElse(null);
    }

    private static List<String> linesOf(Path file) {
        try {
            return Files.readAllLines(file);
        } catch (IOException e) {
            throw new IllegalArgumentException(file + " cannot be read: name a file of known differences", e);
        }
    }
}
