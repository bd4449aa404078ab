package io.adverb.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A process that a {@link Run} has started. It is killed when its time is up, so no wait on it is endless. */
final class Program {
    private static final Pattern FIGURE = Pattern.compile("\"(\\w+)\": (-?\\d[-+.\\dE]*)");
    private static final long GRACE_SECONDS = 3;

    private final Process process;
    private final BufferedReader lines;
    private final StringBuilder printed = new StringBuilder();

    Program(List<String> command, long limitSeconds) throws IOException {
        process = new ProcessBuilder(command).redirectErrorStream(true).start();
        lines = process.inputReader(UTF_8);
        CompletableFuture.delayedExecutor(limitSeconds, TimeUnit.SECONDS).execute(this::kill);
    }

    long pid() {
        return process.pid();
    }

    boolean isAlive() {
        return process.isAlive();
    }

    /** Reads on until a line holds a match. */
    MatchResult awaitLine(String regex) throws IOException, InterruptedException {
        Pattern pattern = Pattern.compile(regex);
        for (String line = readLine(); line != null; line = readLine()) {
            Matcher matcher = pattern.matcher(line);
            if (matcher.find()) {
                return matcher;
            }
        }
        throw failure();
    }

    /** Waits for a successful end, and returns all that was printed. */
    String finish() throws IOException, InterruptedException {
        while (readLine() != null) {
            // It is kept in "printed".
        }
        if (process.waitFor() != 0) {
            throw failure();
        }
        return printed.toString();
    }

    /** Waits for a successful end, and returns the numbers in the JSON that was printed. */
    Map<String, Double> figures() throws IOException, InterruptedException {
        Map<String, Double> figures = new HashMap<>();
        FIGURE.matcher(finish()).results().forEach(pair -> figures.put(pair.group(1), Double.valueOf(pair.group(2))));
        return figures;
    }

    /** Lets the process clear up, and then makes sure that it is gone. */
    void stop() {
        List<ProcessHandle> descendants = process.descendants().toList();
        process.destroy();
        process.onExit()
                .completeOnTimeout(process, GRACE_SECONDS, TimeUnit.SECONDS)
                .join();
        descendants.forEach(ProcessHandle::destroyForcibly);
        process.destroyForcibly().onExit().join();
    }

    private void kill() {
        if (process.isAlive()) {
            process.descendants().forEach(ProcessHandle::destroyForcibly);
            process.toHandle().destroyForcibly();
        }
    }

    private @Nullable String readLine() throws IOException {
        String line = lines.readLine();
        if (line != null) {
            printed.append(line).append('\n');
        }
        return line;
    }

    private IOException failure() throws InterruptedException {
        return new IOException("a process ended with status " + process.waitFor() + ": "
                + printed.toString().strip());
    }
}
