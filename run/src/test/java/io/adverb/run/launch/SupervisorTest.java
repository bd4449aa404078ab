package io.adverb.run.launch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.adverb.DeviceOptions;
import io.adverb.linux.Descriptors;
import io.adverb.linux.RawFiles;
import io.adverb.linux.Spawn;
import io.adverb.run.NativeRun;
import io.adverb.testjvm.TestJvm;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SupervisorTest {
    private record Result(int status, String output) {}

    /** Arguments: "true" to wait for descendants, then the command. */
    static final class Launcher {
        public static void main(String[] arguments) {
            List<String> command = List.of(arguments).subList(1, arguments.length);
            boolean wait = Boolean.parseBoolean(arguments[0]);
            System.exit(
                    new NativeRun(command, List.of(), List.of(), wait, false, false, DeviceOptions.defaults()).run());
        }
    }

    @BeforeAll
    static void needsACompiler() {
        assumeTrue(System.getenv("CI") != null || Files.exists(Path.of("/usr/bin/cc")), "needs gcc");
    }

    @TempDir
    Path root;

    @Test
    void streamsArgumentsDescriptorsAndStatusPassThrough() throws Exception {
        String script = "cat; printf %s \"$1\" | od -An -tx1; echo to 7 >&7; ls -m /proc/$$/fd;"
                + " grep SigBlk /proc/self/status; exit 42";
        List<String> command = new ArrayList<>(
                List.of("sh", "-c", "echo input | LC_ALL=C \"$@\" \"$(printf '\\351\\303\\251')\" 7>&1", "sh"));
        command.addAll(supervised(false, "bash", "-c", script, "bash"));
        assertThat(finish(start(command)))
                .isEqualTo(new Result(42, "input\n e9 c3 a9\nto 7\n0, 1, 2, 7\nSigBlk:\t0000000000000000\n"));
    }

    @Test
    void whatIsOpenedJustBeforeACommandStartsIsKeptFromIt() {
        List<Integer> toClose = new Inheritance().privateDescriptors();
        var pipe = RawFiles.pipe();
        Descriptors.close(pipe.reader());
        Descriptors.close(pipe.writer());
        assertThat(toClose).contains(pipe.reader(), pipe.writer()).doesNotContain(0, 1, 2);
    }

    @Test
    void aNumberToCloseMayLieBeyondTheLimit() {
        assertThatCode(() -> new Spawn(List.of("true".getBytes(UTF_8)), List.of(), List.of(Integer.MAX_VALUE)).close())
                .doesNotThrowAnyException();
    }

    @Test
    @Tag("slow")
    void onATerminalEachInterruptComesOnceWhoeverSendsIt() throws Exception {
        List<String> command = new ArrayList<>(List.of("python3", "-c", """
                import os, pty, signal, sys
                pid, terminal = pty.fork()
                if pid == 0:
                    signal.signal(signal.SIGINT, signal.SIG_DFL)
                    os.execv(sys.argv[1], sys.argv[1:])
                signal.alarm(30)
                lines = open(terminal)
                def show(): print(lines.readline().strip().replace('^C', ''), end=' ', flush=True)
                show()
                for typed in False, True, False:
                    os.write(terminal, b'\\x03') if typed else os.kill(pid, signal.SIGINT)
                    show()
                os.kill(pid, signal.SIGTERM)
                show()
                os.wait()
                """));
        command.addAll(supervised(false, "python3", "-uc", """
                import signal, time
                wanted = {signal.SIGINT, signal.SIGTERM}
                signal.pthread_sigmask(signal.SIG_BLOCK, wanted)
                print('ready')
                while signal.sigwait(wanted) == signal.SIGINT:
                    time.sleep(0.2)
                    print('twice' if signal.sigpending() else 'once')
                print('end')
                """));
        assertThat(finish(start(command))).isEqualTo(new Result(0, "ready once once once end "));
    }

    @Test
    void aSignalReachesTheCommand() throws Exception {
        Process process = start(supervised(false, "sh", "-c", "echo; exec sleep 100"));
        assertThat(process.getInputStream().read()).isEqualTo('\n');
        process.toHandle().destroy();
        assertThat(finish(process)).isEqualTo(new Result(128 + 15, ""));
    }

    @Test
    @Tag("slow")
    void descendantsThatStayAreEndedWithAMessage() throws Exception {
        Result result = run(false, "sh", "-c", "trap '' TERM; sleep 1000 & exit 3");
        assertThat(result.status()).isEqualTo(3);
        assertThat(result.output())
                .matches("adverb: ending what the command left running: sleep \\(\\d+\\);.*--wait.*\n");
    }

    @Test
    @Tag("slow")
    void descendantsAreServedToTheEndIfWeWait() throws Exception {
        assertThat(run(true, "sh", "-c", "(sleep 3.5; ls -d /proc) &")).isEqualTo(new Result(0, "/proc\n"));
    }

    @Test
    @Tag("slow")
    void aMissingCommandIsNamed() throws Exception {
        assertThat(run(false, "no-such-command"))
                .isEqualTo(new Result(127, "adverb: no-such-command: command not found\n"));
    }

    @Test
    void aScriptWithoutAnInterpreterIsExplained() throws Exception {
        Path script = Files.writeString(root.resolve("script"), "true\n");
        assertThat(script.toFile().setExecutable(true)).isTrue();
        Result result = run(false, script.toString());
        assertThat(result.status()).isEqualTo(126);
        assertThat(result.output()).contains("#!/bin/sh");
    }

    @ParameterizedTest
    @CsvSource({
        "'#!/bin/sh^M', 126, CRLF, dos2unix",
        "'#!/usr/bin/env sh^M', 127, CRLF, dos2unix",
        "'#! /no/such/shell -e', 126, interpreter /no/such/shell is missing, install it"
    })
    @Tag("slow")
    void aScriptWhoseInterpreterIsMissingIsExplained(String firstLine, int status, String cause, String remedy)
            throws Exception {
        Path script = Files.writeString(root.resolve("my-job"), firstLine.replace("^M", "\r") + "\ntrue\n");
        assertThat(script.toFile().setExecutable(true)).isTrue();
        List<String> command = new ArrayList<>(List.of("env", "PATH=" + root + ":" + System.getenv("PATH")));
        command.addAll(supervised(false, "my-job"));
        Result result = finish(start(command));
        assertThat(result.output()).contains(cause, remedy).doesNotContain("command not found");
        assertThat(result.status()).isEqualTo(status);
    }

    @Test
    void aMissingLoaderIsNamed() throws Exception {
        Path source = Files.writeString(root.resolve("main.c"), "int main(void) { return 0; }\n");
        String program = root + "/program";
        assertThat(finish(
                        start(List.of("cc", "-Wl,--dynamic-linker=/no/such/ld.so", "-o", program, source.toString()))))
                .isEqualTo(new Result(0, ""));
        Result result = run(false, program);
        assertThat(result.output()).contains("loader /no/such/ld.so is missing", "rebuild");
        assertThat(result.status()).isEqualTo(126);
    }

    @Test
    void aClosedStreamStaysClosed() throws Exception {
        List<String> command = new ArrayList<>(List.of("sh", "-c", "exec \"$@\" <&-", "sh"));
        command.addAll(supervised(false, "sh", "-c", "test ! -e /proc/$$/fd/0"));
        assertThat(finish(start(command))).isEqualTo(new Result(0, ""));
    }

    @Test
    void childrenThatTheShellLeftUsAreNeitherAwaitedNorEnded() throws Exception {
        List<String> command =
                new ArrayList<>(List.of("sh", "-c", "sleep 100 >/dev/null 2>&1 & echo $!; exec \"$@\"", "sh"));
        command.addAll(supervised(false, "sh", "-c", "sleep 0.1 &"));
        Result result = finish(start(command));
        assertThat(result.output()).matches("\\d+\n");
        assertThat(ProcessHandle.of(Long.parseLong(result.output().strip())))
                .hasValueSatisfying(ProcessHandle::destroy);
    }

    /** musl's loader refuses to start a program if a preloaded library needs a function that only glibc has. */
    @Test
    void aProgramLinkedAgainstMuslRuns() throws Exception {
        assumeTrue(System.getenv("CI") != null || Files.exists(Path.of("/usr/bin/musl-gcc")), "needs musl-tools");
        Path source = Files.writeString(root.resolve("musl.c"), """
                #include <glob.h>
                #include <spawn.h>
                #include <stdlib.h>
                #include <sys/stat.h>
                #include <sys/wait.h>
                int main(void) {
                    glob_t found;
                    struct stat status;
                    pid_t child;
                    if (glob("/et[c]", 0, NULL, &found) || stat(found.gl_pathv[0], &status) || !S_ISDIR(status.st_mode))
                        return 1;
                    char *arguments[] = {"echo", realpath("/etc/.", NULL), NULL};
                    return posix_spawnp(&child, "echo", NULL, NULL, arguments, NULL) || wait(NULL) != child;
                }
                """);
        String program = root.resolve("musl").toString();
        assertThat(finish(start(List.of("musl-gcc", source.toString(), "-o", program))))
                .isEqualTo(new Result(0, ""));
        assertThat(run(false, program)).isEqualTo(new Result(0, "/etc\n"));
    }

    @Test
    void aMissingCompilerIsNamed() throws Exception {
        List<String> command = new ArrayList<>(supervised(false, "true"));
        // A copy of the classes has no library beside it.
        Path classes = Path.of(NativeRun.class
                .getProtectionDomain()
                .getCodeSource()
                .getLocation()
                .toURI());
        assertThat(finish(start(List.of("cp", "-rL", classes.toString(), root + "/copy")))
                        .status())
                .isZero();
        int classPath = command.indexOf("-cp") + 1;
        command.set(classPath, root + "/copy:" + command.get(classPath));
        command.addAll(0, List.of("env", "CC=no-such-compiler"));
        Result result = finish(start(command));
        assertThat(result.status()).isEqualTo(125);
        assertThat(result.output()).hasLineCount(1).contains("needs a C compiler", "gcc and libc6-dev");
        assertThat(root.toFile().list()).containsExactly("copy");
    }

    private Result run(boolean wait, String... command) throws Exception {
        return finish(start(supervised(wait, command)));
    }

    private List<String> supervised(boolean wait, String... command) {
        List<String> line = TestJvm.command(Launcher.class, wait);
        line.addAll(List.of(command));
        return line;
    }

    private static Process start(List<String> command) throws IOException {
        return new ProcessBuilder(command).redirectErrorStream(true).start();
    }

    private static Result finish(Process process) throws Exception {
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        return new Result(process.waitFor(), output);
    }
}
