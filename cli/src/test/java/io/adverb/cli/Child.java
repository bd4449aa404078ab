package io.adverb.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.adverb.testjvm.TestJvm;
import java.io.IOException;
import java.io.Reader;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** A process that a test has started. Each wait has a limit, and closing kills the process if it still runs. */
public final class Child implements AutoCloseable {
    private final List<String> command;
    private final Process process;
    private final StringWriter out = new StringWriter();
    private final StringWriter err = new StringWriter();
    private final List<Thread> readers;
    private Duration patience = Duration.ofSeconds(60);

    private Child(ProcessBuilder builder) throws IOException {
        command = List.copyOf(builder.command());
        process = builder.start();
        readers = List.of(collect(process.inputReader(UTF_8), out), collect(process.errorReader(UTF_8), err));
    }

    /** Starts the process and collects what it prints. */
    public static Child start(ProcessBuilder builder) {
        try {
            return new Child(builder);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Runs the process to its end. */
    public static Outcome run(ProcessBuilder builder) {
        try (Child child = start(builder)) {
            return child.finish();
        }
    }

    /** Starts {@code adverb} in a JVM of its own, from the tests' class path. */
    public static Child adverb(String... args) {
        return start(new ProcessBuilder(javaCommand(Main.class, args)));
    }

    /** Returns the command that runs a class from the tests' class path. */
    public static List<String> javaCommand(Class<?> main, String... args) {
        List<String> command = TestJvm.command(main);
        command.addAll(List.of(args));
        return command;
    }

    /** Changes the limit of each wait, which is a minute at first. */
    public Child withPatience(Duration limit) {
        patience = limit;
        return this;
    }

    public long pid() {
        return process.pid();
    }

    public boolean isAlive() {
        return process.isAlive();
    }

    /** Writes to the standard input. */
    public void type(String text) {
        try {
            process.getOutputStream().write(text.getBytes(UTF_8));
            process.getOutputStream().flush();
        } catch (IOException e) {
            throw new AssertionError("Cannot write to " + this, e);
        }
    }

    /** Sends a signal, named as {@code kill} names it. */
    public void signal(String name) {
        run(new ProcessBuilder("sh", "-c", "kill -" + name + " " + pid())).assertSuccess();
    }

    /** Waits until the standard output or error holds a match, and returns the first. */
    public MatchResult awaitOutput(String regex) {
        Pattern pattern = Pattern.compile(regex, Pattern.MULTILINE);
        await(
                "print /" + regex + "/",
                () -> hasEnded() || pattern.matcher(printed()).find());
        return pattern.matcher(printed())
                .results()
                .findFirst()
                .orElseThrow(() -> new AssertionError("Ended without printing /" + regex + "/: " + this));
    }

    /** Ends the standard input and waits for the process to end. */
    public Outcome finish() {
        try {
            process.getOutputStream().close();
        } catch (IOException e) {
            throw new AssertionError("Did not read its input: " + this, e);
        }
        await("end", this::hasEnded);
        return new Outcome(process.exitValue(), out.toString(), err.toString());
    }

    @Override
    public void close() {
        process.descendants().forEach(ProcessHandle::destroyForcibly);
        process.destroyForcibly().onExit().join();
    }

    @Override
    public String toString() {
        return String.join(" ", command).replaceFirst("-cp \\S+", "-cp ...") + "\n" + printed();
    }

    private String printed() {
        return out.toString() + err;
    }

    private boolean hasEnded() {
        return !process.isAlive() && readers.stream().noneMatch(Thread::isAlive);
    }

    private void await(String what, BooleanSupplier condition) {
        long start = System.nanoTime();
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() - start > patience.toNanos()) {
                throw new AssertionError("Did not " + what + " in " + patience.toSeconds() + " s: " + this);
            }
            try {
                Thread.sleep(10);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new AssertionError("Interrupted while waiting for this to " + what + ": " + this, e);
            }
        }
    }

    private static Thread collect(Reader stream, StringWriter text) {
        return Thread.ofPlatform().daemon().start(() -> {
            try (stream) {
                stream.transferTo(text);
            } catch (IOException e) {
                text.write("[cut off: " + e.getMessage() + "]");
            }
        });
    }
}
