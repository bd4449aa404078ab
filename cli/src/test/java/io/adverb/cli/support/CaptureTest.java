package io.adverb.cli.support;

import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.Device;
import io.adverb.DeviceOptions;
import io.adverb.cli.Child;
import io.adverb.cli.Main;
import io.adverb.cli.Outcome;
import io.adverb.soft.wire.Icrc;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The server has the default link, so it would share memory if the client let it. */
@Tag("slow")
class CaptureTest {
    private static final String SENT = "4";
    private static final String RECEIVED = "0";

    private static Child server;
    private static String port;

    @TempDir
    Path folder;

    @BeforeAll
    static void serve() {
        server = Child.adverb("ping", "--serve", "--device", "soft", "--port", "0");
        port = server.awaitOutput("listening on \\S+:(\\d+),").group(1);
    }

    @AfterAll
    static void stop() {
        server.close();
    }

    @ParameterizedTest
    @CsvSource({"127.0.0.1, ip.dst", "::1, ipv6.dst"})
    void wiresharkDecodesBothDirections(String host, String addressField) throws IOException {
        Tshark.assumeInstalled();
        Path file = folder.resolve("ping.pcap");
        long startSeconds = Instant.now().getEpochSecond();

        ping(host, "--count", "3", "--size", "5001", "--pcap", file.toString()).assertSuccess();

        List<List<String>> packets = Tshark.read(
                file,
                false,
                "sll.pkttype",
                "infiniband.bth.opcode",
                "infiniband.reth.dmalen",
                addressField,
                "frame.time_epoch");
        assertThat(packets).allMatch(packet -> packet.get(3).equals(host));
        assertThat(packets)
                .map(packet -> packet.subList(0, 3))
                .containsSubsequence(
                        List.of(SENT, "100", ""), // the connection request
                        List.of(RECEIVED, "100", ""),
                        List.of(RECEIVED, "12", "5001"), // a read, and its two responses
                        List.of(SENT, "13", ""),
                        List.of(SENT, "15", ""),
                        List.of(RECEIVED, "6", "5001")); // a write
        assertThat(Double.parseDouble(packets.getFirst().get(4)))
                .isBetween((double) startSeconds, Instant.now().getEpochSecond() + 1.0);
        assertThat(ipPackets(file)).hasSameSizeAs(packets).allMatch(Icrc::isValid);
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)))
                .isEqualTo("rw-------");
    }

    @Test
    void showsFaultsAsTheyWentOnTheWire() throws IOException {
        Path file = folder.resolve("faults.pcap");

        ping("127.0.0.1", "--count", "1", "--faults", "corrupt@1", "--pcap", file.toString())
                .assertSuccess();

        assertThat(ipPackets(file)).map(Icrc::isValid).startsWith(false).containsOnlyOnce(false);
        assertThat(Outcome.ofAdverb("stat", "--pid", Long.toString(server.pid()))
                        .out())
                .containsPattern("dropped_bad_icrc 1\\b");
    }

    @Test
    void keepsTheNewestPacketsWithinItsLimit() throws IOException {
        Tshark.assumeInstalled();
        Path file = folder.resolve("long.pcap");
        Path older = folder.resolve("long.older.pcap");

        ping("127.0.0.1", "--count", "4", "--size", "1m", "--pcap", file.toString(), "--pcap-limit", "1m")
                .assertSuccess();

        assertThat(folder.toFile().list()).hasSize(2);
        assertThat(Files.size(file) + Files.size(older)).isBetween(384L << 10, 1L << 20);
        assertThat(Tshark.read(file, false, "infiniband.mad.attributeid"))
                .contains(List.of("0x0015")); // the disconnection
        assertThat(Tshark.read(older, false, "sll.pkttype")).hasSizeGreaterThan(50);

        Device.open(DeviceOptions.defaults().capture(file)).close();
        assertThat(folder.toFile().list()).containsExactly("long.pcap");
        assertThat(ipPackets(file)).isEmpty();
    }

    @Test
    void holdsEveryFinishedPingAfterAKill() {
        Tshark.assumeInstalled();
        Path file = folder.resolve("killed.pcap");
        try (Child client =
                Child.adverb("ping", "127.0.0.1", "--port", port, "--interval", "0.001", "--pcap", file.toString())) {
            client.awaitOutput("ping 20,");
            ping("127.0.0.1", "--pcap", file.toString()).assertFailure(1, "another device is writing it");
            client.signal("KILL");
            long pings = client.finish().out().lines().count();

            assertThat(Tshark.read(file, true, "infiniband.bth.opcode"))
                    .filteredOn(List.of("10")::equals) // each ping's write
                    .hasSizeGreaterThanOrEqualTo((int) pings);
        }
    }

    @Test
    void aCaptureThatCannotGoOnLeavesTheTrafficAlone() throws IOException {
        Path file = folder.resolve("blocked.pcap");
        List<String> command = new ArrayList<>(List.of("prlimit", "--fsize=200000"));
        command.addAll(Child.javaCommand(
                Main.class,
                "ping",
                "127.0.0.1",
                "--port",
                port,
                "--count",
                "3",
                "--size",
                "1m",
                "--pcap",
                file.toString()));

        Outcome outcome = Child.run(new ProcessBuilder(command));

        assertThat(outcome.assertSuccess()).contains("3 pings verified");
        assertThat(outcome.err()).containsOnlyOnce("has stopped");
        assertThat(ipPackets(file)).isNotEmpty().allMatch(Icrc::isValid);
    }

    @Test
    void refusesWhatItCannotWrite() {
        String file = folder.resolve("x.pcap").toString();
        ping("::1", "--pcap", folder.resolve("no/x.pcap").toString()).assertFailure(1, "folder does not exist");
        ping("::1", "--pcap", folder.toString()).assertFailure(1, "not a regular file");
        ping("::1", "--pcap", file, "--link", "shm").assertFailure(1, "choose the link auto or udp");
        ping("::1", "--pcap", file, "--pcap-limit", "1k").assertFailure(2, "at least 1 MiB");
        ping("::1", "--pcap-limit", "1m").assertFailure(2, "needs --pcap");
        try (Device _ = Device.open(DeviceOptions.defaults().capture(Path.of(file)))) {
            ping("::1", "--pcap", file).assertFailure(1, "another device is writing it");
        }
    }

    private static Outcome ping(String host, String... options) {
        List<String> arguments = new ArrayList<>(List.of("ping", host, "--port", port));
        arguments.addAll(List.of(options));
        return Outcome.ofAdverb(arguments.toArray(String[]::new));
    }

    /** Wireshark does not check ICRCs. */
    private static List<byte[]> ipPackets(Path file) throws IOException {
        ByteBuffer bytes = ByteBuffer.wrap(Files.readAllBytes(file)).position(24);
        List<byte[]> packets = new ArrayList<>();
        while (bytes.hasRemaining()) {
            byte[] packet = new byte[bytes.getInt(bytes.position() + 8) - 16];
            bytes.position(bytes.position() + 32).get(packet);
            packets.add(packet);
        }
        return packets;
    }
}
