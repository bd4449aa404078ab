package io.adverb.soft.link.shm;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.Access;
import io.adverb.Connection;
import io.adverb.ConnectionOptions;
import io.adverb.Device;
import io.adverb.DeviceOptions;
import io.adverb.LinkType;
import io.adverb.Listener;
import io.adverb.Region;
import io.adverb.RemoteRegion;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Other programs make files and sockets meanwhile, so this looks at what the two ends had. */
class KilledPairTest {
    private static final Duration PATIENCE = Duration.ofSeconds(60);
    private static final DeviceOptions SHARING = DeviceOptions.defaults().link(LinkType.SHARED_MEMORY);
    private static final InetAddress LOOPBACK = InetAddress.ofLiteral("127.0.0.1");
    private static final int REGION_BYTES = 1 << 20;

    private final List<Process> ends = new ArrayList<>();

    /** The ends' temporary, home and working folder. */
    @TempDir
    Path folder;

    /** Serves and prints its port; or, given a port, says when it has written there, and writes on. */
    public static void main(String[] arguments) throws InterruptedException {
        Device device = Device.open(SHARING);
        if (arguments.length == 0) {
            Listener listener = device.listen(new InetSocketAddress(LOOPBACK, 0));
            System.out.println(listener.localAddress().getPort());
            accept(device, listener).awaitDisconnect(PATIENCE);
            return;
        }
        Connection connection = device.connect(new InetSocketAddress(LOOPBACK, Integer.parseInt(arguments[0])));
        Region source = device.defaultDomain().allocate(REGION_BYTES);
        write(connection, source);
        System.out.println(connection.link());
        while (true) {
            write(connection, source);
        }
    }

    @AfterEach
    void killBoth() {
        // Both first, so that neither has time to clear up after the other.
        ends.forEach(Process::destroyForcibly);
        ends.forEach(end -> end.onExit().join());
    }

    @Test
    void leavesNoFileOrSocketAndANewPairCanHaveItsPort() throws Exception {
        String port = start();
        assertThat(start(port)).isEqualTo("SHARED_MEMORY");
        Set<String> held = new HashSet<>();
        Set<String> sharedFiles = new HashSet<>();
        for (Process end : ends) {
            held.addAll(opened(end));
            sharedFiles.addAll(mappedToShare(end));
        }
        assertThat(sharedFiles).anyMatch(name -> name.startsWith("/memfd:adverb-ring"));
        assertThat(socketsAmong("unix", held)).anyMatch(line -> line.contains(" @adverb/"));
        assertThat(socketsAmong("udp", held)).isNotEmpty();

        killBoth();

        assertThat(folder).isEmptyDirectory();
        assertThat(held).noneMatch(name -> name.startsWith("/dev/shm/"));
        assertThat(sharedFiles).allMatch(name -> name.startsWith("/memfd:"));
        assertThat(Path.of("/dev/shm")).isDirectoryNotContaining("glob:**adverb*");
        assertThat(socketsAmong("unix", held)).isEmpty();
        assertThat(socketsAmong("udp", held)).isEmpty();
        try (Device server = Device.open(SHARING);
                Device client = Device.open(SHARING)) {
            Listener listener = server.listen(new InetSocketAddress(LOOPBACK, Integer.parseInt(port)));
            FutureTask<Connection> accepted = new FutureTask<>(() -> accept(server, listener));
            Thread.ofPlatform().start(accepted);
            write(
                    client.connect(listener.localAddress()),
                    client.defaultDomain().allocate(REGION_BYTES));
            assertThat(accepted.get().link()).isEqualTo(LinkType.SHARED_MEMORY);
        }
    }

    /** Starts an end, and returns the line that it prints. */
    private String start(String... arguments) throws IOException {
        List<String> command = new ArrayList<>(List.of(
                ProcessHandle.current().info().command().orElseThrow(),
                "--enable-native-access=ALL-UNNAMED",
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-XX:-UsePerfData",
                "-Djava.io.tmpdir=" + folder,
                "-Duser.home=" + folder,
                "-cp",
                System.getProperty("java.class.path"),
                getClass().getName()));
        command.addAll(List.of(arguments));
        ProcessBuilder builder =
                new ProcessBuilder(command).directory(folder.toFile()).redirectError(ProcessBuilder.Redirect.INHERIT);
        List.of("TMPDIR", "XDG_RUNTIME_DIR", "HOME")
                .forEach(name -> builder.environment().put(name, folder.toString()));
        ends.add(builder.start());
        return ends.getLast().inputReader().readLine();
    }

    private static Connection accept(Device device, Listener listener) throws InterruptedException {
        Region target = device.defaultDomain().allocate(REGION_BYTES, Access.REMOTE_WRITE);
        return listener.accept(
                ConnectionOptions.defaults().privateData(target.remote().toBytes()));
    }

    private static void write(Connection connection, Region source) throws InterruptedException {
        connection.write(0, source, 0, REGION_BYTES, RemoteRegion.fromBytes(connection.peerPrivateData()), 0);
        connection.sendCompletions().take(PATIENCE).orThrow();
    }

    /** Leaves out the standard streams, which are the test's too. */
    private static Set<String> opened(Process process) throws IOException {
        Set<String> names = new HashSet<>();
        try (Stream<Path> descriptors = Files.list(Path.of("/proc/" + process.pid(), "fd"))) {
            for (Path descriptor : descriptors.toList()) {
                try {
                    if (Integer.parseInt(descriptor.getFileName().toString()) > 2) {
                        names.add(Files.readSymbolicLink(descriptor).toString());
                    }
                } catch (NoSuchFileException closedMeanwhile) {
                    // Such as a class file.
                }
            }
        }
        return names;
    }

    private static List<String> mappedToShare(Process process) throws IOException {
        return Files.readAllLines(Path.of("/proc/" + process.pid(), "maps")).stream()
                .filter(mapping -> mapping.contains(" rw-s "))
                .map(mapping -> mapping.substring(mapping.indexOf('/')))
                .toList();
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
