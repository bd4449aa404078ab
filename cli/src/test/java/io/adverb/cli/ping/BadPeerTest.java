package io.adverb.cli.ping;

import static io.adverb.cli.ping.PingServers.ping;
import static io.adverb.cli.ping.PingServers.portOf;
import static io.adverb.cli.ping.PingServers.serve;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.adverb.Access;
import io.adverb.Connection;
import io.adverb.Device;
import io.adverb.Listener;
import io.adverb.Region;
import io.adverb.RejectedException;
import io.adverb.RemoteRegion;
import io.adverb.cli.Child;
import io.adverb.cli.Outcome;
import io.adverb.cli.ping.PingChannel.Disconnected;
import java.io.IOException;
import java.lang.foreign.ValueLayout;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** One server meets every kind of bad client, and must still answer a good one after each. */
class BadPeerTest {
    private static final Duration PATIENCE = Duration.ofSeconds(30);
    private static final InetAddress LOOPBACK = InetAddress.ofLiteral("127.0.0.1");

    private static Child server;
    private static InetSocketAddress address;

    @AutoClose
    private final Device device = Device.open("soft");

    private final Region data = device.defaultDomain().allocate(64, Access.REMOTE_READ);

    @BeforeAll
    static void startServer() {
        server = serve("127.0.0.1");
        address = new InetSocketAddress(LOOPBACK, portOf(server));
    }

    @AfterEach
    void aGoodClientIsStillServed() {
        ping("--count 1 127.0.0.1:" + address.getPort()).assertSuccess();
    }

    @AfterAll
    static void stopServer() {
        server.close();
    }

    @Test
    void damagedData() throws Exception {
        PingText.write(0, data.segment());
        data.segment().set(ValueLayout.JAVA_BYTE, 40, (byte) '!');
        offerAndBeDropped(data.remote(), "ping 1 arrived wrong from byte 40");
    }

    @Test
    void aWrongKey() throws Exception {
        RemoteRegion right = data.remote();
        try (PingChannel channel = new PingChannel(device, options -> device.connect(address, options))) {
            assertThatThrownBy(() -> {
                        channel.offer(new RemoteRegion(right.address(), ~right.key(), right.length()));
                        channel.receive(PATIENCE);
                    })
                    .hasMessageContaining("key 0x%x is unknown", ~right.key());
        }
        server.awaitOutput("^adverb ping: 127.0.0.1:\\d+: .*REMOTE_ACCESS_ERROR");
    }

    @Test
    void anAbsurdSize() throws Exception {
        offerAndBeDropped(new RemoteRegion(0, 1, 0), "a ping of 0 B");
        offerAndBeDropped(new RemoteRegion(0, 1, 0xffff_ffffL), "a ping of 4294967295 B");
    }

    @Test
    void tooLittleRoomForTheEcho() throws Exception {
        PingText.write(0, data.segment());
        try (PingChannel channel = new PingChannel(device, options -> device.connect(address, options))) {
            channel.offer(data.remote());
            channel.receive(PATIENCE);
            channel.offer(data.remote().slice(0, 63));
            server.awaitOutput("offered 63 B for the echo of 64 B");
        } catch (Disconnected dropped) {
            server.awaitOutput("offered 63 B for the echo of 64 B");
        }
    }

    @Test
    void anotherProtocol() throws InterruptedException {
        for (int length : new int[] {15, 64}) {
            try (Connection connection = device.connect(address)) {
                assertThat(connection.send(0, data, 0, length)).isTrue();
                assertThat(connection.awaitDisconnect(PATIENCE)).isTrue();
                server.awaitOutput(":" + connection.localAddress().getPort() + ": .* not 16 bytes long");
                connection.disconnect();
            }
        }
    }

    @Test
    void aClientThatSaysNothing() throws InterruptedException {
        try (Connection silent = device.connect(address)) {
            aGoodClientIsStillServed();
            assertThat(silent.isConnected()).isTrue();
        }
    }

    @Test
    @Tag("slow")
    void oneClientTooMany() throws InterruptedException {
        try (Child crowded = serve("127.0.0.1")) {
            InetSocketAddress full = new InetSocketAddress(LOOPBACK, portOf(crowded));
            for (int count = 0; count < 256; count++) {
                device.connect(full);
            }
            assertThatThrownBy(() -> device.connect(full)).isInstanceOf(RejectedException.class);
            crowded.awaitOutput("refused, because 256 clients are being served");
        }
    }

    @Test
    void datagramsOfJunk() throws IOException {
        Random random = new Random(1);
        try (DatagramSocket socket = new DatagramSocket(0, LOOPBACK)) {
            for (int length = 0; length < 300; length++) {
                byte[] junk = new byte[length];
                random.nextBytes(junk);
                socket.send(new DatagramPacket(junk, length, LOOPBACK, 4791));
            }
        }
        assertThat(server.isAlive()).isTrue();
    }

    @Test
    void aServerThatWritesNothingBackIsFoundOut() throws Exception {
        try (Listener listener = device.listen(new InetSocketAddress(LOOPBACK, 0))) {
            CompletableFuture<Outcome> client = CompletableFuture.supplyAsync(
                    () -> ping("--count 1 127.0.0.1:" + listener.localAddress().getPort()));
            try (PingChannel channel = new PingChannel(device, listener::accept)) {
                assertThatThrownBy(() -> {
                            while (true) {
                                channel.receive(PATIENCE);
                                channel.answer();
                            }
                        })
                        .isInstanceOf(Disconnected.class);
            }
            client.get().assertFailure(1, "ping 1 came back wrong from byte 0");
        }
    }

    private void offerAndBeDropped(RemoteRegion offer, String report) throws InterruptedException {
        try (PingChannel channel = new PingChannel(device, options -> device.connect(address, options))) {
            assertThatThrownBy(() -> {
                        channel.offer(offer);
                        channel.receive(PATIENCE);
                    })
                    .isInstanceOf(Disconnected.class);
        }
        server.awaitOutput("^adverb ping: 127.0.0.1:\\d+: .*" + report);
    }
}
