package io.adverb.interop.run;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import io.adverb.cli.Child;
import io.adverb.run.preload.PreloadLibrary;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;

/** The preloaded library gives Linux's answers, disturbs nothing else, and works beside other tools. */
@Tag("root")
class PreloadTest {
    private static final String SANITIZE = "-fsanitize=address,undefined";

    /** Lines of shell, each of which prints "ok" last. PROBE stands for the program. */
    private static final String CALLS = """
            PROBE signals
            PROBE waits
            ulimit -n 8192 && PROBE descriptors
            PROBE daemonize
            PROBE forks
            PROBE remaps
            PROBE heap_shrinks
            PROBE discards
            PROBE reuses
            PROBE closes
            PROBE refusals
            PROBE draining
            PROBE dead_peer
            PROBE memlock holds
            PROBE starts
            PROBE port_spaces
            env -i PROBE traffic
            sh -c 'for i in $(seq 150); do sleep 0.01 & for j in 1 2 3 4 5; do [ -f /etc/passwd ] || exit; done; done; echo ok'
            cd /sys/class/infiniband/rxe* && test $(/bin/pwd) = /sys/class/infiniband/rxe0 && grep -q ACTIVE ports/*/state && echo ok
            cd /sys//class/./net && grep -q CA ../infiniband/rxe0/node_type && test ! -e ../infiniband/rxe1 && echo ok
            ! (echo 0 >/sys/class/infiniband/rxe0/node_type) 2>/dev/null && ls -l /dev/infiniband | grep -c ^crw | grep -qx 2 && echo ok
            ibstat | grep -q 'State: Active' && ibstatus | grep -q 'link_layer:.*Ethernet' && echo ok
            rdma link | grep -q '^link rxe0/1 state ACTIVE .* netdev lo' && rdma -j dev | grep -q '"ifname":"rxe0"' && echo ok
            PROBE hold 'rdma res | grep -q "pd 1 cq 1 qp 2 cm_id 1 mr 1 ctx 1" && rdma -j res show qp | grep -q "RC.*RTS"'
            PROBE hold 'rdma res show cm_id | grep -q "state LISTEN ps TCP .* src-addr 0.0.0.0:7999"'
            """;

    private static final String BESIDE_TOOLS = """
            gdb -q -batch -ex 'break write_to' -ex run -ex 'shell sleep 1' -ex delete -ex continue --args PROBE traffic | grep -x ok
            strace -f -o /dev/null PROBE forks
            valgrind -q --undef-value-errors=no --error-exitcode=9 PROBE traffic
            unshare --user --map-root-user PROBE memlock holds
            unshare --user --map-root-user --pid --fork --net PROBE traffic
            bwrap --ro-bind / / --dev /dev --proc /proc --unshare-all --clearenv PROBE traffic
            bwrap --ro-bind / / --dev /dev --proc /proc --tmpfs $TMPDIR --unshare-all sh -c 'ibv_devices | grep -q rxe0 && echo ok'
            bwrap --ro-bind / / --tmpfs /proc --tmpfs $TMPDIR true 2>&1 | grep -q "cannot see the run's folder" && echo ok
            LD_PRELOAD=$(echo /usr/lib/*/rsocket/librspreload.so) python3 rsockets.py
            """;

    private final NamespaceHost host = new NamespaceHost("preload");

    @AfterEach
    void removeHost() {
        host.close();
    }

    @TestFactory
    Stream<DynamicTest> callsUnderTheSanitizers() {
        RunShell session = new RunShell(host::start, "127.0.0.1", "--enforce-memlock");
        Path library = Unprivileged.FOLDER.resolve("sanitized.so");
        PreloadLibrary.compile(library, List.of("-g", SANITIZE, "-fno-sanitize-recover=all"));
        session.run("cp --remove-destination " + library + " $LD_PRELOAD");
        String probe = CProbe.built(SANITIZE);
        return tests(
                session,
                "export ASAN_OPTIONS=detect_leaks=0 PATH=$PATH:/usr/sbin; ",
                CALLS.replace("env -i", "env -i ASAN_OPTIONS=detect_leaks=0"),
                probe);
    }

    @TestFactory
    Stream<DynamicTest> callsAndTools() throws IOException {
        Unprivileged.copyResource("rsockets.py");
        String sanitized = "ASAN_OPTIONS=detect_leaks=0 %s traffic\nsetarch -R %s traffic\n"
                .formatted(CProbe.built(SANITIZE), CProbe.built("-fsanitize=thread"));
        RunShell session = new RunShell(host::start, "127.0.0.1", "--enforce-memlock");
        return tests(session, "PATH=$PATH:/usr/sbin; ", CALLS + BESIDE_TOOLS + sanitized, CProbe.built());
    }

    private static Stream<DynamicTest> tests(RunShell session, String setUp, String lines, String probe) {
        return lines.lines()
                .map(line -> dynamicTest(
                        line,
                        () -> assertThat(session.run(setUp + line.replace("PROBE", probe)))
                                .endsWith("ok\n")))
                .onClose(session::close);
    }

    /** These are the capabilities of a default Docker container, which lack CAP_SYS_PTRACE. */
    @Test
    void rootRunsProgramsAsOtherUsersWithoutTracingThem() {
        String capabilities =
                "--bounding-set=-all,+chown,+dac_override,+fsetid,+fowner,+mknod,+net_raw,+setgid,+setuid,"
                        + "+setfcap,+setpcap,+net_bind_service,+sys_chroot,+kill,+audit_write";
        String script = "$0 drop && $0 drop_first && setpriv --reuid=1 --regid=1 --clear-groups"
                + " sh -c '$0 remaps && $0 discards' $0";
        assertThat(finish(
                        "sh -c 'umask 077 && exec \"$@\"' sh",
                        Unprivileged.adverbWith(capabilities, "run", "sh", "-c", script, CProbe.built())))
                .isEqualTo("ok\nok\nok\nok\n");
    }

    @Test
    void aRunWorksInsideBubblewrapAndAnotherRunWithAnyTemporaryFolder() {
        String deep = Unprivileged.FOLDER + "/" + "deep".repeat(40);
        String script = "mkdir $0 && TMPDIR=$0 exec " + System.getProperty("java.home") + "/bin/java @build/jvm.options"
                + " -jar build/adverb.jar run --name inner sh -c 'ls /sys/class/infiniband && $0 traffic' "
                + CProbe.built();
        assertThat(finish(
                        "bwrap --dev-bind / / --unshare-pid --proc /proc",
                        Unprivileged.adverb("run", "sh", "-c", script, deep)))
                .isEqualTo("inner\nok\n");
    }

    @Test
    void theTemporaryFolderMayForbidPrograms() {
        String wrapper = "unshare --mount sh -c 'mount -t tmpfs -o noexec none /mnt && exec \"$@\"' sh";
        String[] command = Unprivileged.adverb("run", CProbe.built(), "traffic");
        Arrays.asList(command).replaceAll(word -> word.startsWith("TMPDIR=") ? "TMPDIR=/mnt" : word);
        assertThat(finish(wrapper, command)).isEqualTo("ok\n");
    }

    @Test
    void aStaticProgramFailsWithItsCause() throws IOException {
        Files.writeString(
                Unprivileged.FOLDER.resolve("static.c"),
                "#include <unistd.h>\nint main(void) { return -access(\"/dev/infiniband\", 0); }");
        Child.run(new ProcessBuilder("gcc", "-static", "static.c", "-o", "static")
                        .directory(Unprivileged.FOLDER.toFile()))
                .assertSuccess();
        host.start(Unprivileged.adverb("run", "./static")).finish().assertFailure(1, "./static is linked statically");
    }

    private String finish(String wrapper, String... command) {
        List<String> line = new ArrayList<>(List.of("sh", "-c", "exec " + wrapper + " \"$@\"", "sh"));
        line.addAll(List.of(command));
        try (Child child = host.start(line.toArray(String[]::new))) {
            return child.finish().assertSuccess();
        }
    }
}
