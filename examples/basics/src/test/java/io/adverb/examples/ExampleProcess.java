package io.adverb.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** An example in a process of its own. */
final class ExampleProcess implements AutoCloseable {
    private final Process process;

    /** Takes the name of a class or of a source file, and its arguments. */
    ExampleProcess(String main, Object... args) throws IOException {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "--enable-native-access=ALL-UNNAMED",
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-cp",
                System.getProperty("java.class.path"),
                main));
        Stream.of(args).map(Object::toString).forEach(command::add);
        ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true);
        builder.environment().put("ADVERB_DEVICE", "soft");
        process = builder.start();
        // A test's timeout cannot interrupt a read from a pipe.
        var _ = process.onExit()
                .completeOnTimeout(process, 90, TimeUnit.SECONDS)
                .thenRun(() -> process.toHandle().destroyForcibly());
    }

    String nextLine() throws IOException {
        return process.inputReader(UTF_8).readLine();
    }

    String port() throws IOException {
        String line = nextLine();
        assertThat(line).matches("listening on port \\d+");
        return line.substring(line.lastIndexOf(' ') + 1);
    }

    /** Waits for the program to end with a status, and returns the rest of what it printed. */
    String finish(int status) throws IOException, InterruptedException {
        String printed = process.inputReader(UTF_8).readAllAsString();
        assertThat(process.waitFor())
                .as("the status, after printing: %s", printed)
                .isEqualTo(status);
        return printed;
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
