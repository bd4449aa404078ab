package io.adverb.testkit.local;

import static io.adverb.testkit.local.PeerProgram.FILLING;
import static io.adverb.testkit.local.PeerProgram.PATIENCE;
import static io.adverb.testkit.local.PeerProgram.REGION_BYTES;
import static io.adverb.testkit.local.VirtualClockLink.LOOPBACK;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.Connection;
import io.adverb.Device;
import io.adverb.DeviceOptions;
import io.adverb.LinkType;
import io.adverb.Listener;
import io.adverb.RdmaException;
import io.adverb.Region;
import io.adverb.RemoteRegion;
import io.adverb.Status;
import io.adverb.testkit.soak.Jvm;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The local transport between real processes, which sleep, are stopped, run short and are killed. */
class LocalProcessesTest {
    private final Device device = Device.open(DeviceOptions.defaults().link(LinkType.AUTOMATIC));
    private final Region region = PeerProgram.allocate(device);
    private final List<Process> children = new ArrayList<>();
    private Process child;

    /** The children's temporary, home and working folder. */
    @TempDir
    Path folder;

    @AfterEach
    void stop() {
        killChildren();
        device.close();
    }

    @Test
    void allocatedMemoryIsReadWhileItsOwnerIsStoppedAndNeverOnceWithdrawn() throws Exception {
        Connection connection = accept("sleep", LinkType.SHARED_MEMORY);
        RemoteRegion remote = PeerProgram.offered(connection);
        stopChild();
        region.segment().fill((byte) 0);
        connection.read(1, region, 0, REGION_BYTES, remote, 0);
        connection.sendCompletions().take(PATIENCE).orThrow();
        assertRegionIsFilled();

        Jvm.setPaused(child, false);
        child.getOutputStream().write('\n');
        child.getOutputStream().flush();
        assertThat(child.inputReader().readLine()).isEqualTo("withdrawn");
        stopChild();
        connection.read(2, region, 0, 8, remote, 0);
        assertThat(connection.sendCompletions().poll(_ -> {}, 1, Duration.ofMillis(100)))
                .isZero();
        Jvm.setPaused(child, false);
        assertThat(connection.sendCompletions().take(PATIENCE).status()).isEqualTo(Status.REMOTE_ACCESS_ERROR);
    }

    @Test
    void oneSidedWorkIsServedWhileTheProgramSleeps() throws Exception {
        Connection connection = accept("sleep", LinkType.SHARED_MEMORY);
        RemoteRegion remote = PeerProgram.offered(connection);
        for (long round = 0; round < 10; round++) {
            region.segment().set(JAVA_LONG, 0, round);
            connection.write(1, region, 0, 8, remote, 0);
            connection.fetchAndAdd(2, region, 8, remote, 0, 100);
            connection.read(3, region, 16, 8, remote, 0);
            for (int request = 0; request < 3; request++) {
                connection.sendCompletions().take(PATIENCE).orThrow();
            }
            assertThat(region.segment().asSlice(8, 16).toArray(JAVA_LONG)).containsExactly(round, round + 100);
            LockSupport.parkNanos(round * 3_000_000);
        }
    }

    @Test
    void aPeerIsWokenWheneverItFallsAsleep() throws Exception {
        Connection connection = accept("echo", LinkType.SHARED_MEMORY);
        for (int round = 0; round < 300; round++) {
            connection.receive(0, region, 0, 0);
            // Pauses on both sides of the moment at which the peer stops spinning.
            LockSupport.parkNanos(round % 10 * 10_000L);
            connection.send(0, region, 0, 0);
            connection.receiveCompletions().take(PATIENCE).orThrow();
            connection.sendCompletions().take(PATIENCE).orThrow();
        }
        assertThat(connection.counters()).containsEntry("sends_finished", 300L);
    }

    @Test
    void aPeerKilledInMidWriteEndsTheConnectionAndLeavesNothing() throws Exception {
        long mappedBefore = RingFiles.mappings();
        Connection connection = accept("write", LinkType.SHARED_MEMORY);
        connection.receive(1, region, 0, 0);
        region.segment().set(JAVA_LONG, 0, 0);
        assertThat(region.awaitChange(0, 0, PATIENCE)).isNotZero();
        killChildren();

        assertThat(connection.receiveCompletions().take(PATIENCE).status()).isEqualTo(Status.FLUSHED);
        assertThat(connection.awaitDisconnect(PATIENCE)).isTrue();
        assertThat(connection.endCause()).isInstanceOf(RdmaException.class);
        while (RingFiles.mappings() > mappedBefore) {
            Thread.sleep(1);
        }
        assertThat(region.segment().asSlice(8).toArray(JAVA_BYTE)).containsOnly(FILLING);
    }

    /** Other programs make files and sockets meanwhile, so this looks at what the two ends had. */
    @Test
    @Tag("slow")
    void twoKilledEndsLeaveNoFileOrSocketAndTheirPortIsFree() throws Exception {
        String port =
                start(List.of(), PeerProgram.class, "listen").inputReader().readLine();
        assertThat(start(List.of(), PeerProgram.class, "write", port)
                        .inputReader()
                        .readLine())
                .isEqualTo("SHARED_MEMORY");
        Set<String> held = new HashSet<>();
        for (Process end : children) {
            RingFiles.opened(end.toHandle()).forEach((descriptor, name) -> held.add(descriptor > 2 ? name : ""));
        }
        assertThat(held).anyMatch(name -> name.startsWith("/memfd:adverb-rings"));
        assertThat(socketsAmong("unix", held)).anyMatch(line -> line.contains(" @adverb/"));
        assertThat(socketsAmong("udp", held)).isNotEmpty();

        killChildren();

        assertThat(folder).isEmptyDirectory();
        assertThat(held).noneMatch(name -> name.startsWith("/dev/shm/"));
        assertThat(socketsAmong("unix", held)).isEmpty();
        assertThat(socketsAmong("udp", held)).isEmpty();
        accept(Integer.parseInt(port), List.of(), "sleep", LinkType.SHARED_MEMORY);
    }

    @Test
    void aPeerThatMayNotMakeLargeFilesIsReachedOverUdp() throws Exception {
        accept(0, limitedBy("ulimit -f 512"), "sleep", LinkType.UDP);
    }

    @Test
    void aShortageFailsOnlyWhatIsBeingSetUp() throws Exception {
        assertSucceeds(start(limitedBy("ulimit -n 256"), ShortageProgram.class));
    }

    @ParameterizedTest
    @ValueSource(strings = {"shm", "udp"})
    @Tag("slow")
    void aStackOverflowLeavesNoLockHeldAndBlocksNeitherTheBackgroundThreadNorTheExit(String link) throws Exception {
        assertSucceeds(start(List.of(), OverflowProgram.class, link));
    }

    private Connection accept(String role, LinkType link) throws Exception {
        return accept(0, List.of(), role, link);
    }

    /** Returns when the child has written all of its region to this side's. */
    private Connection accept(int port, List<String> launcher, String role, LinkType link) throws Exception {
        Listener listener = device.listen(new InetSocketAddress(LOOPBACK, port));
        start(launcher, PeerProgram.class, role, listener.localAddress().getPort());
        Connection connection = listener.poll(PATIENCE).accept(PeerProgram.offering(region));
        assertThat(child.inputReader().readLine()).isEqualTo(link.toString());
        assertThat(connection.link()).isEqualTo(link);
        assertRegionIsFilled();
        return connection;
    }

    private Process start(List<String> launcher, Class<?> main, Object... arguments) throws IOException {
        ProcessBuilder builder = Jvm.of(launcher, main, arguments).directory(folder.toFile());
        List.of("TMPDIR", "XDG_RUNTIME_DIR", "HOME")
                .forEach(name -> builder.environment().put(name, folder.toString()));
        builder.environment().remove("ADVERB_LINK");
        child = builder.start();
        children.add(child);
        return child;
    }

    private void stopChild() throws IOException {
        Jvm.setPaused(child, true);
        while (!Files.readString(Path.of("/proc/" + child.pid() + "/stat")).contains(") T ")) {
            Thread.onSpinWait();
        }
    }

    /** All first, so that none has time to clear up after another. */
    private void killChildren() {
        children.forEach(Process::destroyForcibly);
        children.forEach(process -> process.onExit().join());
    }

    private void assertRegionIsFilled() {
        assertThat(region.segment().toArray(JAVA_BYTE)).containsOnly(FILLING);
    }

    private static void assertSucceeds(Process program) throws InterruptedException {
        assertThat(program.waitFor(PATIENCE)).as("it exits").isTrue();
        assertThat(program.exitValue()).isZero();
    }

    private static List<String> limitedBy(String limit) {
        return List.of("sh", "-c", limit + " && exec \"$@\"", "sh");
    }

    /** Returns the lines of one of the kernel's tables whose inodes are those of sockets that were held. */
    private static List<String> socketsAmong(String table, Set<String> held) throws IOException {
        int inodeColumn = table.equals("unix") ? 6 : 9;
        return Files.readAllLines(Path.of("/proc/net", table), ISO_8859_1).stream()
                .filter(line -> Arrays.stream(line.strip().split(" +"))
                        .skip(inodeColumn)
                        .limit(1)
                        .anyMatch(inode -> held.contains("socket:[" + inode + "]")))
                .toList();
    }
}
