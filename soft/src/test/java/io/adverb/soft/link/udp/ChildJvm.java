package io.adverb.soft.link.udp;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.linux.Syscall;
import io.adverb.testjvm.TestJvm;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** Another JVM with this one's class path. */
final class ChildJvm implements AutoCloseable {
    private static final int SIGCONT = 18;
    private static final int SIGSTOP = 19;

    private final Process process;
    private final BufferedReader output;

    /** The launcher is a command that ends by running its arguments, such as {@code unshare -n}, or empty. */
    ChildJvm(List<String> launcher, Class<?> main, Object... arguments) {
        List<String> command = new ArrayList<>(launcher);
        command.addAll(TestJvm.command(List.of("-Xmx256m"), main.getName(), arguments));
        ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true);
        // The JVM would announce these on the output.
        builder.environment().keySet().removeAll(List.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"));
        try {
            process = builder.start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        output = process.inputReader(UTF_8);
    }

    long pid() {
        return process.pid();
    }

    String readLine() throws IOException {
        return output.readLine();
    }

    void writeLine(String line) throws IOException {
        process.getOutputStream().write((line + "\n").getBytes(UTF_8));
        process.getOutputStream().flush();
    }

    void assertSucceeds() throws InterruptedException {
        String printed = output.lines().collect(Collectors.joining("\n"));
        assertThat(process.waitFor()).as(printed).isZero();
    }

    void pause() throws IOException {
        Syscall.KILL.call(pid(), SIGSTOP);
        while (!Files.readString(Path.of("/proc/" + pid() + "/stat")).contains(") T ")) {
            Thread.onSpinWait();
        }
    }

    void resume() {
        Syscall.KILL.call(pid(), SIGCONT);
    }

    /** Kills the process and waits until it has gone. */
    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
