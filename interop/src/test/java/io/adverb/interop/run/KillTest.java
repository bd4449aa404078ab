package io.adverb.interop.run;

import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.cli.Child;
import io.adverb.cli.Outcome;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Ends that are killed in mid-transfer. */
@Tag("root")
class KillTest {
    /** What {@code adverb run} holds. The heap is measured after a collection. */
    private record Holdings(long descriptors, long sharedMappings, long heapBytes) {}

    @Test
    void theOtherEndHearsAndNothingIsLeftAfterAHundredKills() throws Exception {
        Unprivileged.copyResource("kill-one-end.sh");
        try (NamespaceHost host = new NamespaceHost("kill");
                RunShell session = new RunShell(host::start, "127.0.0.1")) {
            session.run("bash kill-one-end.sh 1 10");
            Holdings before = holdings(session);
            session.run("bash kill-one-end.sh 11 110");
            Holdings after = holdings(session);
            assertThat(after.descriptors()).isLessThanOrEqualTo(before.descriptors());
            assertThat(after.sharedMappings()).isLessThanOrEqualTo(before.sharedMappings());
            assertThat(after.heapBytes()).isLessThan(before.heapBytes() + 200_000);
        }
    }

    @Test
    void killingAWholeRunIsHeardAndItsFolderIsClearedByTheNext() throws Exception {
        try (NamespaceHost host = new NamespaceHost("kill");
                RunShell survivor = new RunShell(host::start, "127.0.0.1")) {
            List<Path> folders = folders();
            DeviceSite.Job server = survivor.start("stdbuf -oL rping -s -d >doomed.log");
            survivor.run("until grep -qs rdma_listen doomed.log; do sleep 0.01; done");
            try (Child doomed =
                    host.start(Unprivileged.adverb("run", "sh", "-c", "until rping -c -a 127.0.0.1; do :; done"))) {
                survivor.run("until grep -q 'server received sink adv' doomed.log; do sleep 0.01; done");
                assertThat(folders()).hasSize(folders.size() + 1);
                List<ProcessHandle> programs = ProcessHandle.of(doomed.pid())
                        .orElseThrow()
                        .descendants()
                        .toList();
                doomed.signal("KILL");
                programs.forEach(ProcessHandle::destroyForcibly);
            }
            assertThat(server.finish().out()).contains("DISCONNECT EVENT");
            host.start(Unprivileged.adverb("run", "true")).finish().assertSuccess();
            assertThat(folders()).isEqualTo(folders);
        }
    }

    private static List<Path> folders() throws IOException {
        try (Stream<Path> files = Files.list(Unprivileged.FOLDER)) {
            return files.filter(file -> file.getFileName().toString().startsWith("adverb-run-"))
                    .sorted()
                    .toList();
        }
    }

    private static Holdings holdings(RunShell session) throws IOException {
        // Any call that is served comes after the release of what was closed before it.
        session.run("ibv_devices");
        Path process = Path.of("/proc/" + session.agentId());
        String jcmd = System.getProperty("java.home") + "/bin/jcmd";
        Outcome histogram = Child.run(new ProcessBuilder(jcmd, "" + session.agentId(), "GC.class_histogram"));
        try (Stream<Path> descriptors = Files.list(process.resolve("fd"))) {
            return new Holdings(
                    descriptors.count(),
                    Files.readAllLines(process.resolve("maps")).stream()
                            .filter(line -> line.contains("memfd"))
                            .count(),
                    Long.parseLong(histogram.assertSuccess().replaceFirst("(?s).*Total +\\d+ +(\\d+).*", "$1")));
        }
    }
}
