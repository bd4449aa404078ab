package io.adverb.spark;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Real clusters of two executors. The checks themselves are in the package {@code jobs}, and run on the driver. */
@Timeout(value = 6, unit = TimeUnit.MINUTES)
class ClusterTest {
    private static final String QUICK_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC";

    @TempDir
    Path folder;

    @Test
    void onOneHost() throws Exception {
        String printed = check(
                List.of(),
                List.of(
                        "spark.network.maxRemoteBlockSizeFetchToMem=6m",
                        "spark.decommission.enabled=true",
                        "spark.storage.decommission.enabled=true",
                        "spark.storage.decommission.replicationReattemptInterval=1s"),
                "result.reduce",
                "result.sort",
                "result.join",
                "result.aggregateInOrder",
                "result.emptyBlocks",
                "result.blocksToDisk",
                "late.withinABlock",
                "late.betweenBlocks",
                "result.skewedSql",
                "result.unregisteringUnmaps",
                "fault.deletedFiles",
                "fault.corruptFiles",
                "damage.inTheData",
                "damage.inTheDataWithoutChecksums",
                "damage.inTheChecksumsAlone",
                "damage.inAHashThatTheCrcCovers",
                "fault.cancelledTask",
                "fault.decommissionedExecutor",
                "fault.killedExecutor");
        assertThat(printed).contains("uses device soft at 127.0.0.1");
    }

    @Test
    void onOneHostWithSparksOwnDefaults() throws Exception {
        check(
                List.of(),
                List.of("spark.shuffle.readHostLocalDisk=true"),
                "result.fromTheHostsFiles",
                "damage.inTheData",
                "damage.inAHashThatTheCrcCovers");
    }

    @Test
    void stockSparkGivesTheSameResults() throws Exception {
        String printed = check(
                List.of(),
                List.of("spark.shuffle.manager=sort"),
                "result.reduce",
                "result.sort",
                "result.join",
                "result.skewedSql");
        assertThat(printed).doesNotContain("Adverb's shuffle uses");
    }

    @Test
    @Tag("root")
    void acrossNamespacesWithAuthenticationAndEncryption() throws Exception {
        String printed = check(
                List.of("--namespaces"),
                List.of(
                        "spark.shuffle.readHostLocalDisk=true",
                        "spark.authenticate=true",
                        "spark.authenticate.secret=known to this test alone",
                        "spark.network.crypto.enabled=true",
                        "spark.io.encryption.enabled=true",
                        "spark.shuffle.detectCorrupt.useExtraMemory=true",
                        "spark.network.maxRemoteBlockSizeFetchToMem=200k",
                        "spark.dynamicAllocation.enabled=true",
                        "spark.dynamicAllocation.minExecutors=2"),
                "result.sort",
                "late.withinABlock",
                "late.betweenBlocks");
        assertThat(printed).contains("uses device soft at 10.77.0.1", "uses device soft at 10.77.0.2");
    }

    @Test
    @Tag("long")
    void acrossNamespacesAPausedExecutorIsKeptAndAKilledOneIsNot() throws Exception {
        check(List.of("--namespaces"), List.of(), "fault.pausedExecutor", "fault.killedExecutor");
    }

    private String check(List<String> placement, List<String> settings, String... checks) throws Exception {
        List<String> command = new ArrayList<>(List.of("./cluster"));
        command.addAll(placement);
        command.addAll(List.of("ClusterChecks", "--driver-java-options", QUICK_JVM));
        command.addAll(List.of("--conf", "spark.executor.extraJavaOptions=" + QUICK_JVM));
        command.addAll(List.of("--conf", "spark.locality.wait=0", "--conf", "spark.shuffle.io.retryWait=1s"));
        // Closing one shuffle's leases can turn a read of another's into a copy, and the checks count exactly.
        command.addAll(List.of("--conf", "spark.cleaner.referenceTracking=false"));
        settings.forEach(setting -> command.addAll(List.of("--conf", setting)));
        command.add("--");
        command.addAll(List.of(checks));
        Path log = folder.resolve("log");
        ProcessBuilder builder =
                new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile());
        builder.environment().put("SPARK_DIST_CLASSPATH", System.getProperty("java.class.path"));
        builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
        builder.environment().put("ADVERB_DEVICE", "soft");
        Process cluster = builder.start();
        try {
            cluster.waitFor(5, TimeUnit.MINUTES);
        } finally {
            cluster.descendants().forEach(ProcessHandle::destroyForcibly);
        }
        String printed = Files.readString(log);
        printed.lines().filter(line -> line.startsWith("passed ")).forEach(System.out::println);
        for (String check : checks) {
            assertThat(printed).contains("passed " + check + " ");
        }
        assertThat(cluster.waitFor()).as(printed).isZero();
        return printed;
    }
}
