package io.adverb.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.testjvm.TestJvm;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** An example in a process of its own. */
final class ExampleProcess implements AutoCloseable {
    private final Process process;

    /** Takes the name of a class or of a source file, and its arguments. */
    ExampleProcess(String main, Object... args) throws IOException {
        ProcessBuilder builder = new ProcessBuilder(TestJvm.command(List.of(), main, args)).redirectErrorStream(true);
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
