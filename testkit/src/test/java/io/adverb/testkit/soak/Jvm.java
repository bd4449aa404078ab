package io.adverb.testkit.soak;

import io.adverb.linux.Syscall;
import io.adverb.testjvm.TestJvm;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Further JVMs with this one's class path, and what they have in common. */
public final class Jvm {
    interface Task {
        void run() throws Exception;
    }

    private static final int SIGCONT = 18;
    private static final int SIGSTOP = 19;

    private static final List<Process> KEPT = new ArrayList<>();

    private Jvm() {}

    /** Keeps the collector from closing the input of a process that is to end with this one. */
    static Process keep(Process process) {
        KEPT.add(process);
        return process;
    }

    /** The launcher is a command that ends by running its arguments, or empty. */
    public static ProcessBuilder of(List<String> launcher, Class<?> main, Object... arguments) {
        List<String> command = new ArrayList<>(launcher);
        command.addAll(TestJvm.command(List.of("-Xmx32m", "-XX:+ExitOnOutOfMemoryError"), main.getName(), arguments));
        return new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT);
    }

    public static void setPaused(Process process, boolean paused) {
        Syscall.KILL.call(process.pid(), paused ? SIGSTOP : SIGCONT);
    }

    /** Makes a task whose failure ends this JVM and its children. */
    static Runnable task(Task task) {
        return () -> {
            try {
                task.run();
            } catch (Exception | AssertionError e) {
                System.err.print("FAILED: ");
                e.printStackTrace();
                ProcessHandle.current().children().forEach(ProcessHandle::destroyForcibly);
                Runtime.getRuntime().halt(1);
            }
        };
    }

    /** Returns when the JVM that started this one has gone, or has closed its input. */
    public static void awaitParent() throws IOException {
        System.in.readAllBytes();
    }
}
