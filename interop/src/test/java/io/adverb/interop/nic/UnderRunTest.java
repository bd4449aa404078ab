package io.adverb.interop.nic;

import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.cli.Outcome;
import io.adverb.interop.run.NamespaceHost;
import io.adverb.interop.run.Unprivileged;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Both providers on the device of {@code adverb run}. Its sysfs is a folder of plain files, which the tests change to
 * stand for other machines.
 */
@Tag("root")
class UnderRunTest {
    private static final String SET_UP = """
            class=$(echo $TMPDIR/adverb-run-*)/sys/class
            adverb() { %s/bin/java @build/jvm.options -XX:AOTCache=build/adverb.aot -jar build/adverb.jar "$@"; }
            ping() { adverb ping --serve 127.0.0.1 --count 1 "$@" | { head -1 && adverb ping 127.0.0.1 --count 1 "$@" && cat; }; }
            become_mlx5() { mv $class/infiniband/rxe0 $class/infiniband/mlx5_0; echo mlx5_0 >$class/infiniband_verbs/uverbs0/ibdev; }
            """.formatted(System.getProperty("java.home"));

    /** The dynamic linker then fails to load them, as it does where they are not installed. */
    private static final List<String> WITHOUT_LIBRARIES = List.of(
            "unshare",
            "--mount",
            "sh",
            "-ec",
            "for file in /usr/lib/*/libibverbs.so.1 /usr/lib/*/librdmacm.so.1; do mount --bind /dev/null $file; done; exec \"$@\"",
            "sh");

    private final NamespaceHost host = new NamespaceHost("nic");

    @AfterEach
    void removeHost() {
        host.close();
    }

    @Test
    void bothPassTheQuickSuite() {
        List<String> probes = List.of("ibverbs suite --quick", "uverbs suite --quick");
        assertThat(run(ProbeJar.command("-XX:TieredStopAtLevel=1", "127.0.0.1", probes))
                        .assertSuccess())
                .containsPattern("[3-9]\\d passed, 0 refused .*, 0 failed\nibverbs suite: status 0")
                .containsPattern("[3-9]\\d passed, 0 refused .*, 0 failed\nuverbs suite: status 0");
    }

    /** Only the optimising compiler rids a system call of its garbage. */
    @Test
    void postingAndPollingAllocateNothingOnceWarm() {
        assertThat(run(ProbeJar.command("", "127.0.0.1", List.of("ibverbs garbage", "uverbs garbage")))
                        .assertSuccess())
                .isEqualTo("ibverbs garbage: 0\nuverbs garbage: 0\n");
    }

    @Test
    void devicesAreListedInOrderOfPreferenceAndTheDoctorChecksThem() {
        assertThat(run("adverb devices && ulimit -l 64 && adverb doctor").assertSuccess())
                .containsSubsequence("ibverbs:rxe0, GUID", "Gb/s", "uverbs:rxe0, GUID", "Gb/s", "soft, GUID")
                .containsPattern("ok +default device +ibverbs:rxe0")
                .containsPattern("ok +libraries +libibverbs and librdmacm serve rxe0")
                .containsPattern("ok +permissions +/dev/infiniband/rdma_cm")
                .containsPattern("advice +locked memory +.* 64 KiB in all\n +Remedy: .*ulimit -l unlimited")
                .containsPattern("ok +ports +rxe0 port 1 is active");
    }

    @Test
    void withoutLibibverbsAllElseWorksAndNothingIsPrinted() {
        Outcome outcome = run(WITHOUT_LIBRARIES, "adverb devices && adverb doctor && ping");
        assertThat(outcome.assertSuccess())
                .doesNotContain("ibverbs:")
                .containsSubsequence("uverbs:rxe0, GUID", "soft, GUID", "device uverbs:rxe0", "1 ping verified")
                .containsPattern("ok +libraries +libibverbs.so.1 is missing, and uverbs:rxe0 needs none");
        assertThat(outcome.err()).isEmpty();
    }

    @Test
    void aNamedDeviceIsNeverReplaced() {
        run(WITHOUT_LIBRARIES, "ADVERB_DEVICE=ibverbs:rxe0 adverb ping 127.0.0.1")
                .assertFailure(1, "libibverbs.so.1 cannot be loaded", "install rdma-core");
        run("adverb ping --device uverbs:rxe1 127.0.0.1").assertFailure(1, "'uverbs:rxe1'", "uverbs:rxe0");
    }

    @Test
    void aDeviceWhosePortIsDownIsPassedOver() {
        assertThat(run("echo '1: DOWN' >$class/infiniband/rxe0/ports/1/state; adverb doctor")
                        .out())
                .containsPattern("ok +default device +soft");
    }

    @ParameterizedTest
    @CsvSource({
        "infiniband_verbs, verbs commands",
        "infiniband_verbs/uverbs0, rxe's queues",
        "misc/rdma_cm, the connection manager"
    })
    void anUnknownAbiVersionIsRefused(String folder, String part) {
        run("echo 99 >$class/" + folder + "/abi_version; adverb ping --device uverbs:rxe0 127.0.0.1")
                .assertFailure(1, "ABI version 99 of " + part, "use the ibverbs provider");
    }

    @Test
    void anotherDriverAnswersQueriesAndIsSentToIbverbs() {
        Outcome outcome = run(
                WITHOUT_LIBRARIES,
                "become_mlx5; adverb devices; adverb doctor; echo status $?; adverb ping --device uverbs:mlx5_0 127.0.0.1");
        assertThat(outcome.out())
                .containsSubsequence("uverbs:mlx5_0, GUID", "port 1: active", "queue pairs", "status 1")
                .containsPattern("ok +default device +soft")
                .containsPattern("problem +libraries +.* mlx5_0 can only be queried\n +Remedy: install rdma-core");
        assertThat(outcome.err()).containsPattern("adverb ping: uverbs:mlx5_0 can only be queried.*use ibverbs:mlx5_0");
    }

    private Outcome run(String script) {
        return run(List.of(), script);
    }

    private Outcome run(List<String> wrapper, String script) {
        List<String> command = new ArrayList<>(wrapper);
        command.addAll(List.of(Unprivileged.adverb("run", "--", "bash", "-c", SET_UP + script)));
        try (var child = host.start(command.toArray(String[]::new))) {
            return child.withPatience(Duration.ofSeconds(110)).finish();
        }
    }
}
