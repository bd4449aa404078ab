package io.adverb.soft.link.shm;

import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.Access;
import io.adverb.Completion;
import io.adverb.Connection;
import io.adverb.ConnectionOptions;
import io.adverb.ConnectionRequest;
import io.adverb.Device;
import io.adverb.DeviceOptions;
import io.adverb.LinkType;
import io.adverb.Listener;
import io.adverb.Region;
import io.adverb.RemoteRegion;
import io.adverb.Status;
import java.lang.foreign.ValueLayout;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class SharedMemoryProcessTest {
    private static final Duration PATIENCE = Duration.ofSeconds(60);
    private static final int REGION_BYTES = 1 << 20;

    private final Device device = Device.open(DeviceOptions.defaults().link(LinkType.SHARED_MEMORY));
    private final Listener listener = device.listen(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0));
    private final Region region = device.defaultDomain().allocate(REGION_BYTES, Access.REMOTE_WRITE);
    private Process child;

    /** Echoes empty sends, or writes for ever. */
    public static void main(String[] arguments) throws Exception {
        Device device = Device.open(DeviceOptions.defaults());
        Region region = device.defaultDomain().allocate(REGION_BYTES);
        region.segment().fill((byte) 9);
        Connection connection = device.connect(
                new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), Integer.parseInt(arguments[1])),
                ConnectionOptions.defaults()
                        .connectTimeout(PATIENCE)
                        .beforeHandshake(early -> early.receive(0, region, 0, 0)));
        RemoteRegion remote = RemoteRegion.fromBytes(connection.peerPrivateData());
        while (true) {
            if (arguments[0].equals("echo")) {
                connection.receiveCompletions().take(PATIENCE).orThrow();
                connection.receive(0, region, 0, 0);
                connection.send(0, region, 0, 0);
            } else {
                connection.write(0, region, 0, REGION_BYTES, remote, 0);
            }
            connection.sendCompletions().take(PATIENCE).orThrow();
        }
    }

    @AfterEach
    void stop() throws InterruptedException {
        child.destroyForcibly().waitFor();
        device.close();
    }

    @Test
    void aSleepingPeerIsWokenByTheDoorbell() throws Exception {
        Connection connection = start("echo");
        int rounds = 300;
        for (int round = 0; round < rounds; round++) {
            connection.receive(0, region, 0, 0);
            // Pauses on both sides of the moment at which the peer stops spinning.
            LockSupport.parkNanos(round % 10 * 10_000L);
            connection.send(0, region, 0, 0);
            connection.receiveCompletions().take(PATIENCE).orThrow();
            connection.sendCompletions().take(PATIENCE).orThrow();
        }
        assertThat(connection.link()).isEqualTo(LinkType.SHARED_MEMORY);
        assertThat(device.counters()).containsEntry("ack_timeouts", 0L);
    }

    @Test
    void aPeerKilledInMidWriteEndsTheConnectionAndLeavesNothing() throws Exception {
        long mappedBefore = sharedMappings();
        Connection connection = start("write");
        connection.receive(1, region, 0, 0);
        assertThat(region.awaitChange(REGION_BYTES - 8, 0, PATIENCE)).isNotZero();
        child.destroyForcibly().waitFor();

        Completion flushed = connection.receiveCompletions().take(PATIENCE);
        assertThat(flushed.status()).isEqualTo(Status.FLUSHED);
        assertThat(region.segment().toArray(ValueLayout.JAVA_BYTE)).containsOnly(9);
        assertThat(sharedMappings()).isEqualTo(mappedBefore);
    }

    @Test
    void aPeerThatIsRefusedSharedMemorySendsOverUdp() throws Exception {
        // Too little for a ring or for the files that regions are carved from.
        start("write", "ulimit -f 512");

        assertThat(region.awaitChange(REGION_BYTES - 8, 0, PATIENCE)).isNotZero();
        assertThat(region.segment().toArray(ValueLayout.JAVA_BYTE)).containsOnly(9);
        assertThat(device.counters().get("packets_received")).isGreaterThanOrEqualTo(REGION_BYTES / 4096);
    }

    private Connection start(String role) throws Exception {
        return start(role, "true");
    }

    private Connection start(String role, String shellCommand) throws Exception {
        child = new ProcessBuilder(
                        "sh",
                        "-c",
                        shellCommand + " && exec \"$@\"",
                        "sh",
                        ProcessHandle.current().info().command().orElseThrow(),
                        "--enable-native-access=ALL-UNNAMED",
                        "-cp",
                        System.getProperty("java.class.path"),
                        getClass().getName(),
                        role,
                        Integer.toString(listener.localAddress().getPort()))
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        ConnectionRequest request = listener.poll(PATIENCE);
        return request.accept(
                ConnectionOptions.defaults().privateData(region.remote().toBytes()));
    }

    private static long sharedMappings() throws Exception {
        return Files.readAllLines(Path.of("/proc/self/maps")).stream()
                .filter(line -> line.contains("memfd:adverb"))
                .count();
    }
}
