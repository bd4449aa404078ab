package io.adverb.interop.nic;

import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.cli.Child;
import io.adverb.cli.Main;
import io.adverb.interop.run.NamespaceHost;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * The ibverbs provider on a stand-in driver, {@code habits.c}, over the device of {@code adverb run}. That device's sysfs
 * is a folder of plain files, which a line of shell makes like another machine's.
 */
@Tag("root")
class DriverHabitsTest {
    private static final String SET_UP = """
            export HABITS=$1 LD_PRELOAD="$2 $LD_PRELOAD" && shift 2
            device=$(echo $TMPDIR/adverb-run-*)/sys/class/infiniband/rxe0 && port=$device/ports/1
            gid() { echo $2 >$port/gids/$1 && echo "$3" >$port/gid_attrs/types/$1 && echo lo >$port/gid_attrs/ndevs/$1; }
            empty() { for index in $(seq 0 $1); do echo 0000:0000:0000:0000:0000:0000:0000:0000 >$port/gids/$index; done; }
            case $HABITS in
                *infiniband*) echo InfiniBand >$port/link_layer && rm -r $port/gids/* $port/gid_attrs
                    echo fe80:0000:0000:0000:0000:0000:0000:0007 >$port/gids/0 ;;
                *iwarp*) echo '4: RNIC' >$device/node_type ;;
                *efa_types*) echo '7: unspecified' >$device/node_type ;;
            esac
            """;

    private static final String LOCAL_GID = "0000:0000:0000:0000:0000:ffff:0a09:0001";

    @TempDir
    static Path folder;

    private static Path library;

    private final NamespaceHost host = new NamespaceHost("habits");

    @BeforeAll
    static void compile() throws IOException {
        Path source = folder.resolve("habits.c");
        try (var resource = DriverHabitsTest.class.getResourceAsStream("habits.c")) {
            Files.copy(resource, source);
        }
        library = folder.resolve("habits.so");
        Child.run(new ProcessBuilder(
                        "gcc",
                        "-shared",
                        "-fPIC",
                        "-o",
                        "" + library,
                        "" + source,
                        "-Wl,--no-as-needed",
                        "-libverbs",
                        "-lrdmacm"))
                .assertSuccess();
    }

    @AfterEach
    void removeHost() {
        host.close();
    }

    @Test
    void theQuickSuitePassesUnderAllHabitsAtOnce() {
        assertThat(probe("mlx5_scatter mlx5_queues hns_inline irdma_entry bnxt default_tos infiniband", "quickSuite"))
                .containsPattern("[3-9]\\d passed, .*, 0 failed\nquickSuite: 0");
    }

    @Test
    void mlx5CopiesNothingToClosedOrRenamedMemory() {
        assertThat(probe(
                        "mlx5_scatter",
                        "closeAfterAReceive",
                        "closeBeforeAMessage",
                        "receiveAtAddressZero",
                        "closeAfterAReadAndAnAtomic"))
                .isEqualTo("""
                        closeAfterAReceive: SUCCESS
                        closeBeforeAMessage: false
                        receiveAtAddressZero: 102030405060708
                        closeAfterAReadAndAnAtomic: READ FETCH_AND_ADD
                        """);
    }

    @Test
    void hnsCopiesNothingToClosedOrRenamedMemory() {
        assertThat(probe(
                        "hns_scatter",
                        "closeAfterAReceive",
                        "closeBeforeAMessage",
                        "closeUnderASharedReceive",
                        "receiveFromAStaleBatch",
                        "receiveAtAddressZero"))
                .contains("closeAfterAReceive: SUCCESS", "closeBeforeAMessage: false")
                .containsPattern("closeUnderASharedReceive: false, .* holds a receive into a closed region")
                .contains("receiveFromAStaleBatch: the region is closed")
                .containsPattern("receiveAtAddressZero: .* cannot receive into a region of registerAt");
    }

    @Test
    void anEmptyRequestCarriesNothingOfAnEarlierOne() {
        assertThat(probe("irdma_entry", "emptyAfterFull")).isEqualTo("emptyAfterFull: 0 0 0\n");
    }

    @Test
    void theAdministratorsTrafficClassAppliesUnlessOneIsSet() {
        assertThat(probe("default_tos", "trafficClass")).isEqualTo("trafficClass: 106 0\n");
    }

    @Test
    void aDatagramWithoutAHeaderIsAnsweredByLid() {
        assertThat(probe("infiniband", "replyByLid")).isEqualTo("replyByLid: 7 SUCCESS\n");
    }

    @Test
    void bnxtIsNeitherResizedNorBelievedAboutWindows() {
        assertThat(probe("bnxt", "risky")).isEqualTo("risky: []\n");
    }

    @Test
    void mlx5sDepthIsTheOneThatItGrants() {
        assertThat(probe("mlx5_queues", "deepest"))
                .containsPattern("deepest: 6545, sendDepth is 6545, .* 512 inline bytes .* takes 2722");
    }

    @Test
    void aQueuePairThatNeverWasReadyFlushesItsSends() {
        assertThat(probe("mlx5_queues", "sendAfterFailingEarly")).isEqualTo("sendAfterFailingEarly: FLUSHED\n");
    }

    @Test
    void theDefaultsAndLimitsFitASmallDevice() {
        assertThat(probe("hns_inline few_entries", "longestInline", "fewPieces"))
                .contains("longestInline: 32 32")
                .containsPattern("fewPieces: 3, the read has 2 pieces, and .* reads into 1");
    }

    @Test
    void hiddenRequestsGuardMemoryConfirmSendsAndNoticeSilence() {
        assertThat(probe(
                        "mlx5_queues irdma_entry",
                        "ownMemory",
                        "closeAfterAnUnsignalledSend",
                        "idleUntilThePeerIsSilent"))
                .isEqualTo("""
                        ownMemory: [16, 16, 0, 32, REMOTE_ACCESS_ERROR, REMOTE_ACCESS_ERROR]
                        closeAfterAnUnsignalledSend: 8
                        idleUntilThePeerIsSilent: false TIMED_OUT 0
                        """);
    }

    @Test
    void aCloseWaitsForTheFlushesThatTellWhatWasLost() {
        assertThat(probe("late_flush", "leaveWhileFilling", "closeAfterThePeerLeft"))
                .contains("leaveWhileFilling: [1 FLUSHED, 2 FLUSHED]")
                .containsPattern("closeAfterThePeerLeft: no refusal \\| .* with 1 request that may not have arrived");
    }

    /** The server may abort before the client's handshake is over, which is then refused. */
    @Test
    void aCloseIsToldFromAnAbortThoughTheFirstPacketIsLost() {
        assertThat(probe("first_lost", "leaveAtOnce"))
                .matches("leaveAtOnce: \\[clean, clean, (REFUSED|ABORTED), ABORTED]\n");
    }

    @Test
    void aCloseIsCleanThoughItsDisconnectionRequestIsLost() {
        assertThat(probe("last_lost", "leaveUnheard")).isEqualTo("leaveUnheard: [clean, TIMED_OUT]\n");
    }

    @Test
    void aPeerTimeoutHoldsThoughItIsSetAfterConnecting() {
        assertThat(probe("", "timeoutSetAfterConnecting"))
                .endsWith(": no end, no end, the peer stopped answering, the peer stopped answering\n");
    }

    @Test
    void iwarpConnectsAndRefusesWhatItLacksByName() {
        assertIwarpWorks(probe("iwarp", "everyIwarpVerb", "whatIwarpLacks", "rejections"));
    }

    @Test
    void efaRefusesConnectionsByName() {
        assertThat(probe("efa_types", "onlyDatagrams"))
                .containsPattern("DATAGRAM \\| .*RELIABLE_CONNECTIONS.* \\| .*RELIABLE_CONNECTIONS");
    }

    @ParameterizedTest
    @CsvSource({
        "'', empty 40 && gid 41 " + LOCAL_GID + " 'RoCE v2', ibverbs:rxe0 ibverbs:rxe0",
        "'', empty 40 && gid 0 " + LOCAL_GID + " 'IB/RoCE v1', soft soft",
        "'', empty 40 && gid 0 fe80:0000:0000:0000:0000:0000:0000:0009 'RoCE v2', soft soft",
        "infiniband, rm -r $device/device/net, soft soft",
        "iwarp, true, soft soft"
    })
    void onlyAPortThatCanCarryAnyConnectionIsChosen(String habits, String change, String chosen) {
        host.start("sh", "-c", "ip address add 10.9.0.1/32 dev lo && ip address add fe80::9/64 dev lo")
                .finish()
                .assertSuccess();
        assertThat(underRun(habits, change, Child.javaCommand(HabitProbes.class, "soft", "127.0.0.1", "choice")))
                .isEqualTo("choice: " + chosen + "\n");
    }

    @Test
    void theDoctorSaysThatARoceCardTakesThePort() {
        String card = "mv $device ${device%rxe0}mlx5_0 && echo mlx5_0 >${device%/rxe0}_verbs/uverbs0/ibdev";
        assertThat(underRun("", card + " && { \"$@\"; exit 0; }", Child.javaCommand(Main.class, "doctor")))
                .containsPattern("advice +UDP port 4791 +mlx5_0 takes the RoCE packets that arrive on lo");
    }

    @Test
    void aLoneSoftwareDeviceWorksWhereTheKernelCannotSteer() {
        List<String> command =
                new ArrayList<>(List.of("env", "HABITS=no_steering", "LD_PRELOAD=" + library, "ADVERB_LINK=udp"));
        command.addAll(Child.javaCommand(HabitProbes.class, "soft", "127.0.0.1", "aSecondDevice"));
        assertThat(run(command)).containsPattern("aSecondDevice: SUCCESS, .*4791");
    }

    static void assertIwarpWorks(String report) {
        assertThat(report)
                .contains("everyIwarpVerb: [8, 0, READY_TO_SEND, true, true, FLUSHED, FLUSHED]")
                .containsPattern("SEND_WITH_IMMEDIATE.* \\| .*WRITE_WITH_IMMEDIATE.* \\| .*DATAGRAMS.* \\| .*iWARP")
                .contains("rejections: [28:42, 8:0]");
    }

    private String probe(String habits, String... probes) {
        List<String> command = Child.javaCommand(HabitProbes.class, "ibverbs:rxe0", "127.0.0.1");
        command.addAll(List.of(probes));
        return underRun(habits, "true", command);
    }

    private String underRun(String habits, String change, List<String> program) {
        List<String> command = new ArrayList<>(List.of("env", "TMPDIR=" + folder));
        command.addAll(Child.javaCommand(
                Main.class,
                "run",
                "--",
                "bash",
                "-c",
                SET_UP + change + " && exec \"$@\"",
                "bash",
                habits,
                "" + library));
        command.addAll(program);
        return run(command);
    }

    private String run(List<String> command) {
        try (Child child = host.start(command.toArray(String[]::new))) {
            return child.withPatience(Duration.ofSeconds(110)).finish().assertSuccess();
        }
    }
}
