package io.adverb.interop.nic;

import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.cli.Child;
import io.adverb.interop.lab.Family;
import io.adverb.interop.lab.InLab;
import io.adverb.interop.lab.Lab;
import io.adverb.interop.run.Unprivileged;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Both providers on a real kernel's device, in the guest and without privilege. */
@InLab
@Timeout(300)
class OnSoftRoceTest {
    /** Under emulation, the optimising compiler takes more time than it saves. */
    private static final String QUICK_START = "-XX:TieredStopAtLevel=1";

    private static final Duration PATIENCE = Duration.ofSeconds(280);
    private static final List<String> PROVIDERS = List.of("ibverbs", "uverbs");
    private static final String GUEST = Family.IPV4.guest();

    /** The guest's own /tmp hides this machine's. */
    private static final String FOLDER = "/run/host" + Unprivileged.FOLDER;

    @Test
    void bothPassTheProbesAndTheQuickSuite(Lab lab) {
        List<String> probes =
                new ArrayList<>(List.of("uverbs choice", "uverbs refusedScatter", "ibverbs suite Endings.eitherSide"));
        for (String provider : PROVIDERS) {
            Stream.of("lockedMemory", "suite --quick --known known-on-rxe.tsv", "fewDescriptors")
                    .forEach(probe -> probes.add(provider + " " + probe));
        }
        String script = "cd $(mktemp -d) && chmod a+rx . && cp %s/%s %1$s/*.tsv . && ulimit -l 8192 && ulimit -n 256"
                        .formatted(FOLDER, ProbeJar.FILE.getFileName())
                + " && exec setpriv --reuid=65534 --regid=65534 --clear-groups "
                + ProbeJar.command(QUICK_START, GUEST, probes);

        String report =
                lab.guest("bash", "-c", script).withPatience(PATIENCE).finish().assertSuccess();

        assertThat(report)
                .contains("choice: [ibverbs:rxe0, ibverbs:rxe0, soft]")
                .containsPattern("\n1 passed, .*, 0 failed\nibverbs suite: status 0")
                .containsPattern("refusedScatter: .* of a shared mapping");
        for (String provider : PROVIDERS) {
            assertThat(report)
                    .containsPattern(provider + " lockedMemory: LIMIT_REACHED .* cannot register 16777216 bytes: the"
                            + " locked-memory limit is 8388608 bytes, of which 1048576 are in use; .*ulimit -l")
                    .containsPattern("[3-9]\\d passed, 0 refused .*, 0 failed\n" + provider + " suite: status 0")
                    .containsPattern(provider + " fewDescriptors: ([5-9]|1\\d) refusals, 0 descriptors lost");
        }
    }

    @Test
    @Tag("long")
    void aReadDepthThatLinuxRoundsUpIsServedAndAnIdleConnectionNoticesSilence(Lab lab) {
        lab.java(SilentPeer.class, Family.IPV4.host()).awaitOutput("listening");
        String script = "cd $(mktemp -d) && cp %s/%s . && exec ".formatted(FOLDER, ProbeJar.FILE.getFileName())
                + ProbeJar.command(QUICK_START, Family.IPV4.host(), List.of("ibverbs silentPeer"));
        Child client = lab.guest("bash", "-c", script).withPatience(PATIENCE);
        client.awaitOutput("^idle");
        lab.loseOneIn(1);
        assertThat(client.finish().assertSuccess()).contains("silentPeer: TIMED_OUT, 0 completions");
    }

    /** Each provider meets each peer, and is once the client and once the server. */
    @ParameterizedTest
    @CsvSource({"ibverbs:rxe0, true", "uverbs:rxe0, false"})
    @Tag("long")
    void pingsWithRping(String device, boolean asClient, Lab lab) {
        if (asClient) {
            Child server = lab.guestServer("rping", "-s", "-S", "5000", "-a", GUEST);
            assertVerified(ping(lab, device, GUEST));
            server.finish().assertSuccess();
        } else {
            Child server = serve(lab, device);
            assertThat(lab.guest("rping", "-c", "-V", "-S", "5000", "-C", "3", "-a", GUEST)
                            .finish()
                            .err())
                    .doesNotContain("mismatch", "wait for", "failed");
            assertVerified(server);
        }
    }

    @ParameterizedTest
    @CsvSource({"ibverbs:rxe0, false", "uverbs:rxe0, true"})
    void pingsWithTheSoftwareAdapter(String device, boolean asClient, Lab lab) {
        if (asClient) {
            Child server = lab.adverb("ping", "--serve", Family.IPV6.host(), "--count", "3");
            server.awaitOutput("listening .* device soft");
            assertVerified(ping(lab, device, Family.IPV6.host()));
            assertVerified(server);
        } else {
            Child server = serve(lab, device);
            assertVerified(lab.adverb("ping", GUEST, "--size", "5000", "--count", "3"));
            assertVerified(server);
        }
    }

    private static Child serve(Lab lab, String device) {
        Child server = ping(lab, device, "--serve");
        server.awaitOutput("listening .* device " + device);
        return server;
    }

    private static Child ping(Lab lab, String device, String target) {
        String[] command = Unprivileged.adverb("ping", "--device", device, "--size", "5000", "--count", "3", target);
        // A JVM makes many small reads, and each takes long on the host's files.
        String copy = "mkdir -p -m 777 $0 && cp -an /run/host$0/build $0 && exec \"$@\"";
        Stream<String> inGuest = Stream.concat(
                Stream.of("sh", "-c", copy, Unprivileged.FOLDER.toString()),
                Arrays.stream(command)
                        .flatMap(word -> word.endsWith("/bin/java") ? Stream.of(word, QUICK_START) : Stream.of(word)));
        return lab.guest(inGuest.toArray(String[]::new)).withPatience(PATIENCE);
    }

    private static void assertVerified(Child ping) {
        assertThat(ping.finish().assertSuccess()).contains("3 pings verified");
    }
}
