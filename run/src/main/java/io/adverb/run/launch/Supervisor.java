package io.adverb.run.launch;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import io.adverb.linux.Errno;
import io.adverb.linux.Poll;
import io.adverb.linux.Procfs;
import io.adverb.linux.Signals;
import io.adverb.linux.Spawn;
import io.adverb.linux.Syscall;
import io.adverb.run.program.EventLoop;
import io.adverb.run.program.Log;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Runs a command with the library preloaded, and stays until the last of its descendants has gone. This takes over the
 * process's signals and reaps all its children.
 */
public final class Supervisor {
    /**
     * How the command ended.
     *
     * @param signal the signal that killed it, or 0
     * @param status its exit status as a shell would give it
     */
    public record Ending(int signal, int status) {}

    private static final long SECOND_NANOS = 1_000_000_000;
    private static final long GRACE_NANOS = 3 * SECOND_NANOS;
    private static final long KILL_INTERVAL_NANOS = SECOND_NANOS;
    private static final int ENOEXEC = 8;
    private static final int PR_SET_CHILD_SUBREAPER = 36;
    private static final int WAIT_FOR_ALL = 0x40000000;
    private static final int WNOHANG = 1;

    private final EventLoop loop;
    private final Log log;
    private final boolean waitForDescendants;
    private final TerminalWitness terminal = new TerminalWitness();

    /** A shell that became this process may have left it children, which are not ours to wait for or to end. */
    private final List<ProcessHandle> strangers =
            hasChildren() ? ProcessHandle.current().children().toList() : List.of();

    private int commandId;
    private boolean hasDescendants = true;
    private @Nullable Ending ending;

    public Supervisor(EventLoop loop, Log log, boolean waitForDescendants) {
        this.loop = loop;
        this.log = log;
        this.waitForDescendants = waitForDescendants;
    }

    /**
     * Runs the command, and the loop on this thread, to the end.
     *
     * @throws LaunchException if the command cannot be started
     */
    public Ending run(List<String> command, Inheritance inheritance, Path library) {
        Syscall.PRCTL.call(PR_SET_CHILD_SUBREAPER, 1);
        Signals.restoreDefault(Signals.CHLD);
        SignalRelay.install(signal -> loop.execute(() -> onSignal(signal)));
        try (terminal;
                Spawn spawn = new Spawn(
                        Inheritance.bytesOf(command),
                        Inheritance.environmentWith(library),
                        inheritance.privateDescriptors())) {
            commandId = checked(spawn.start(), command.getFirst());
            // The JVM would print its threads. The terminal sends this signal to the command anyway.
            Signals.ignore(Signals.QUIT);
            terminal.start();
            Thread.ofPlatform().name("adverb-reaper").daemon().start(this::reap);
            while (hasDescendants || ending == null) {
                loop.turn(Poll.FOREVER);
            }
            return ending;
        }
    }

    private static boolean hasChildren() {
        return Syscall.WAIT4.call(-1, 0, WAIT_FOR_ALL | WNOHANG) != -Errno.ECHILD;
    }

    private void reap() {
        MemorySegment status = Arena.global().allocate(JAVA_INT);
        boolean hasEnded = false;
        long reaped;
        do {
            reaped = Syscall.WAIT4.call(-1, status.address(), WAIT_FOR_ALL);
            if (reaped == commandId && !hasEnded) {
                hasEnded = true;
                int signal = status.get(JAVA_INT, 0) & 0x7f;
                Ending end = new Ending(signal, signal == 0 ? status.get(JAVA_INT, 0) >> 8 : 128 + signal);
                loop.execute(() -> onEnded(end));
            }
        } while (reaped != -Errno.ECHILD
                && !(hasEnded && !strangers.isEmpty() && descendants().isEmpty()));
        loop.execute(() -> hasDescendants = false);
    }

    private static int checked(int processId, String program) {
        if (processId == -Errno.ENOENT) {
            String obstacle = Obstacles.ofInterpreter(program);
            throw obstacle == null
                    ? new LaunchException(LaunchException.NOT_FOUND, program + ": command not found")
                    : new LaunchException(LaunchException.CANNOT_EXECUTE, obstacle);
        } else if (processId == -ENOEXEC) {
            throw new LaunchException(
                    LaunchException.CANNOT_EXECUTE,
                    program + ": not a program for this machine; if it is a script, start it with #!/bin/sh");
        } else if (processId < 0) {
            throw new LaunchException(
                    LaunchException.CANNOT_EXECUTE, program + ": cannot be run (" + Errno.describe(processId) + ")");
        }
        return processId;
    }

    private void onEnded(Ending end) {
        ending = end;
        terminal.close();
        if (!waitForDescendants) {
            loop.schedule(GRACE_NANOS, this::endDescendants);
        }
    }

    private void onSignal(int signal) {
        if (ending != null) {
            signalDescendants(signal);
        } else if (signal != Signals.INT || !terminal.hasAlsoInterrupted(commandId)) {
            Signals.send(commandId, signal);
        }
    }

    private void endDescendants() {
        String names = descendants().stream()
                .map(id -> Procfs.read(id + "/comm").strip() + " (" + id + ")")
                .collect(Collectors.joining(", "));
        if (!names.isEmpty()) {
            log.say("ending what the command left running: " + names + "; pass --wait to let it finish");
        }
        signalDescendants(Signals.TERM);
        loop.schedule(KILL_INTERVAL_NANOS, this::killDescendants);
    }

    private void killDescendants() {
        signalDescendants(Signals.KILL);
        loop.schedule(KILL_INTERVAL_NANOS, this::killDescendants);
    }

    private void signalDescendants(int signal) {
        descendants().forEach(id -> Signals.send(id, signal));
    }

    private List<Integer> descendants() {
        Set<ProcessHandle> others = new HashSet<>(strangers);
        strangers.forEach(stranger -> stranger.descendants().forEach(others::add));
        return ProcessHandle.current()
                .descendants()
                .filter(process -> !others.contains(process) && !terminal.isWitness(process))
                .map(process -> (int) process.pid())
                .toList();
    }
}
