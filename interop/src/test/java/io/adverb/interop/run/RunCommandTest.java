package io.adverb.interop.run;

import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.cli.Child;
import io.adverb.cli.Outcome;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** {@code adverb run} as its user meets it. */
@Tag("root")
class RunCommandTest {
    private final NamespaceHost host = new NamespaceHost("user");

    @AfterEach
    void removeHost() {
        host.close();
    }

    @Test
    void nothingIsAddedToTheOutputOrLeftBehind() throws Exception {
        Outcome outcome = run("sh", "-c", "ibv_devices | grep -o rxe0; echo $TMPDIR/adverb-run-* >&2; exit 7");
        assertThat(outcome.status()).isEqualTo(7);
        assertThat(outcome.out()).isEqualTo("rxe0\n");
        assertThat(outcome.err()).hasLineCount(1).doesNotContain("*");
        assertThat(Unprivileged.FOLDER.resolve(outcome.err().strip())).doesNotExist();
    }

    @Test
    void theTerminalAndItsSignalsAreTheCommands() throws Exception {
        Files.writeString(Unprivileged.FOLDER.resolve("terminal.py"), """
                import os, pty, signal, sys
                # A build that runs in the background inherits an ignored SIGINT.
                signal.signal(signal.SIGINT, signal.SIG_DFL)
                pid, terminal = pty.fork()
                if pid == 0:
                    os.execvp(sys.argv[1], sys.argv[1:])
                while b'is a terminal' not in os.read(terminal, 1000): pass
                os.write(terminal, b'\\x03')
                print('killed by', os.WTERMSIG(os.waitpid(pid, 0)[1]))
                """);
        List<String> command = new ArrayList<>(List.of("python3", Unprivileged.FOLDER + "/terminal.py"));
        command.addAll(List.of(Unprivileged.adverb("run", "sh", "-c", "test -t 0 && echo is a terminal && exec cat")));
        assertThat(host.start(command.toArray(String[]::new)).finish().assertSuccess())
                .isEqualTo("killed by 2\n");
    }

    @Test
    void addressingByLidGetsAHint() {
        Outcome outcome = run("sh", "-c", "ibv_rc_pingpong & while kill -0 $!; do ibv_rc_pingpong localhost; done");
        assertThat(outcome.err())
                .contains("Failed to modify QP to RTR")
                .containsOnlyOnce("adverb: a program addressed its peer by LID");
    }

    @Test
    void theLimitOnLockedMemoryHoldsOnlyOnRequestAndIsExplainedOnce() {
        assertThat(run("--enforce-memlock", CProbe.built(), "memlock", "holds").err())
                .containsOnlyOnce("--enforce-memlock");
        run(CProbe.built(), "memlock", "lifted").assertSuccess();
        host.start(Unprivileged.adverbWith(
                        "--reuid=0", "run", "--enforce-memlock", CProbe.built(), "memlock", "lifted"))
                .finish()
                .assertSuccess();
    }

    @Test
    void aDeadProgramIsSilentOverUdpToo() {
        run("--link", "udp", CProbe.built(), "dead_peer").assertSuccess();
    }

    @Test
    void aForeignAddressIsRefused() {
        run("--address", "192.0.2.1", "true")
                .assertFailure(125, "192.0.2.1 is not an address of this host", "127.0.0.1");
    }

    @Test
    void ipv6Works() {
        try (RunShell session = new RunShell(host::start, "::1")) {
            new Tool("rping -s -a ::1 -V -C 3", "rping -c -a ::1 -V -v -C 3", "rdma-ping-2")
                    .assertWorks(session, session);
        }
    }

    @Test
    void aNativeProgramReachesAJavaProgram() {
        try (RunShell session = new RunShell(host::start, "127.0.0.1");
                Child java = host.start(
                        Unprivileged.adverb("ping", "--serve", "--device", "soft", "--count", "3", "127.0.0.1:7174"))) {
            java.awaitOutput("7174");
            assertThat(session.run("rping -c -a 127.0.0.1 -V -v -C 3")).contains("rdma-ping-2");
            java.finish().assertSuccess();
        }
    }

    @Test
    void aChannelCanBeWaitedOnInEveryWay() throws Exception {
        Unprivileged.copyResource("channel.py");
        assertThat(run("python3", "channel.py").assertSuccess())
                .isEqualTo("0 0 0\n1 1 1\nevent\n0 0 0\nEINTR\nEAGAIN\n");
    }

    @Test
    void dataGoesByUdpOnlyIfThatIsChosen() {
        assertThat(datagramsAfterPingPong("auto")).isLessThan(100);
        assertThat(datagramsAfterPingPong("udp")).isGreaterThanOrEqualTo(200);
    }

    private int datagramsAfterPingPong(String link) {
        try (RunShell session = new RunShell(host::start, "127.0.0.1", "--link=" + link)) {
            Tool.symmetric("ibv_rc_pingpong -g GID -p PORT -e -n 100", "100 iters in")
                    .assertWorks(session, session);
            return Integer.parseInt(session.run("awk '/^Udp: [0-9]/ { print $2 }' /proc/net/snmp")
                    .strip());
        }
    }

    @Test
    void theTraceShowsPathsAndCommands() {
        assertThat(run("--trace", "ibv_devinfo").err())
                .containsPattern("adverb: \\[\\d+] OPEN /dev/infiniband/uverbs0\n")
                .containsPattern("QUERY_PORT\\(response=\\w+ port_num=1\\) = 0 .*state=4");
    }

    private Outcome run(String... arguments) {
        List<String> line = new ArrayList<>(List.of("run"));
        line.addAll(List.of(arguments));
        try (Child child = host.start(Unprivileged.adverb(line.toArray(String[]::new)))) {
            return child.finish();
        }
    }
}
