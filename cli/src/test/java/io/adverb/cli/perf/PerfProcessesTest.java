package io.adverb.cli.perf;

import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.cli.Child;
import io.adverb.cli.Main;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@code adverb perf} with a far end of its own. */
@Tag("slow")
class PerfProcessesTest {
    private static final String[] ENDLESS = {"perf", "send-lat", "--wait", "--warmup", "0", "--seconds", "600"};

    @Test
    void startsItsOwnFarEndAndEndsIt() throws Exception {
        try (Child first = Child.adverb("perf", "send-lat", "--warmup", "0", "--seconds", "0.5", "--json")) {
            ProcessHandle second = awaitSecond(first);

            assertThat(JsonFields.parse(first.finish().assertSuccess())).containsEntry("host", "null");
            assertThat(second.isAlive()).isFalse();
        }
    }

    @Test
    void leavesNothingBehindWhenKilled() throws Exception {
        try (Child first = Child.adverb(ENDLESS)) {
            ProcessHandle second = awaitSecond(first);
            try {
                first.signal("KILL");

                while (isRunning(second)) {
                    Thread.sleep(10);
                }
            } finally {
                second.destroyForcibly();
            }
        }
    }

    @Test
    void reportsAFarEndThatDies() throws Exception {
        try (Child first = Child.adverb(ENDLESS)) {
            awaitSecond(first).destroyForcibly();

            first.finish().assertFailure(1, "adverb perf: ");
        }
    }

    /** One packet in 20 is dropped on arrival. A ping-pong has two chances of that. */
    @ParameterizedTest
    @Tag("root")
    @CsvSource({
        "send-lat --type ud, 0.0975",
        "write-lat --type uc, 0.0975",
        "send-bw --type ud --batch 1 --depth 8, 0.05",
        "write-bw --type uc --size 100 --batch 1 --depth 8, 0.05",
        "send-bw --size 100, 0"
    })
    void countsLostMessages(String arguments, double lostShare) {
        String lossy = "ip link set lo up && nft 'add table ip loss;"
                + " add chain ip loss in { type filter hook input priority 0; };"
                + " add rule ip loss in udp dport 4791 numgen random mod 20 0 drop' && exec \"$@\"";
        List<String> command = new ArrayList<>(List.of("unshare", "--net", "sh", "-c", lossy, "sh"));
        String perf = "perf --link udp --verify --wait --json --warmup 0.2 --seconds 2 " + arguments;
        command.addAll(Child.javaCommand(Main.class, perf.split(" ", -1)));

        Map<String, String> json =
                JsonFields.parse(Child.run(new ProcessBuilder(command)).assertSuccess());

        double lost = JsonFields.number(json, "lost");
        double sent = lost + JsonFields.number(json, "messages");
        double deviation = Math.sqrt(sent * lostShare * (1 - lostShare));
        assertThat(lost).isBetween(sent * lostShare - 6 * deviation, sent * lostShare + 6 * deviation);
    }

    private static ProcessHandle awaitSecond(Child first) throws InterruptedException {
        while (true) {
            assertThat(first.isAlive()).as("%s runs", first).isTrue();
            Optional<ProcessHandle> second = ProcessHandle.of(first.pid()).stream()
                    .flatMap(ProcessHandle::children)
                    .findAny();
            // Until it has become a JVM it is the JDK's helper for starting processes.
            if (second.flatMap(child -> child.info().command()).orElse("").endsWith("java")) {
                return second.orElseThrow();
            }
            Thread.sleep(10);
        }
    }

    /** In a container nobody may collect an orphan's status, and the JDK counts such a zombie as alive. */
    private static boolean isRunning(ProcessHandle process) throws IOException {
        try {
            return !Files.readString(Path.of("/proc/" + process.pid() + "/stat"))
                    .contains(") Z ");
        } catch (NoSuchFileException gone) {
            return false;
        }
    }
}
