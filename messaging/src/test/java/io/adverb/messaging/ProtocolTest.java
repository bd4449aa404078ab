package io.adverb.messaging;

import static io.adverb.messaging.Messengers.noise;
import static io.adverb.messaging.RawPeer.frame;
import static io.adverb.messaging.RawPeer.littleEndian;
import static io.adverb.messaging.SimulatedMessengers.PATIENCE;
import static io.adverb.messaging.SimulatedMessengers.addressOf;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import com.sun.management.ThreadMXBean;
import io.adverb.Device;
import io.adverb.RejectedException;
import io.adverb.RemoteRegion;
import io.adverb.Status;
import io.adverb.testkit.SimulatedHost;
import io.adverb.testkit.SimulatedNetwork;
import io.adverb.testkit.Simulation;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.management.ManagementFactory;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Holds the bytes on the wire to their description, and tries peers that depart from it. */
@Simulation(seed = 17)
class ProtocolTest {
    private static final int HELLO = 1;
    private static final int MESSAGE = 2;
    private static final int REPLY = 3;
    private static final int LONG_MESSAGE = 5;
    private static final int PART = 7;
    private static final int ABANDON = 8;
    private static final int FETCHED = 9;
    private static final int HANDLED = 10;
    private static final int ASK = 12;
    private static final int GRANT = 13;
    private static final int CLOSE = 16;
    private static final int DONE = 17;
    private static final int ERROR = 18;

    private SimulatedNetwork network;
    private SimulatedMessengers messengers;
    private Messenger server;
    private InetSocketAddress address;
    private Device device;

    @BeforeEach
    void listen(SimulatedNetwork given) {
        network = given;
        messengers = new SimulatedMessengers(network);
        SimulatedHost host = network.addHost();
        address = addressOf(host);
        server = messengers.open(host, MessengerOptions.defaults());
        server.listen(address, request -> request.replyLater(CompletableFuture.completedFuture(request.bytes())));
        device = network.addHost().openDevice();
    }

    @AfterEach
    void close() throws Exception {
        device.close();
        messengers.close();
    }

    @Test
    void aClientWrittenFromTheDescriptionIsUnderstood() throws Exception {
        RawPeer raw = new RawPeer(device, address, 1).hello();
        raw.send(frame(MESSAGE, 7, noise(20)));
        assertThat(raw.next(REPLY)).isEqualTo(new RawPeer.Received(REPLY, 7, ByteBuffer.wrap(noise(20))));

        raw.send(frame(LONG_MESSAGE, 8, word(9000)), frame(PART, 0, range(raw.memory.remote(), 9000)));
        assertThat(raw.next(FETCHED).number()).isEqualTo(1);
        assertThat(raw.next(PART).payload().getInt(12)).isEqualTo(9000);

        raw.send(frame(FETCHED, 1), frame(CLOSE, 0));
        raw.next(CLOSE);
        raw.next(DONE);
    }

    static Stream<Arguments> violations() {
        byte[] part = frame(PART, 0, range(new RemoteRegion(0, 0, 0), 9001));
        return Stream.of(
                arguments("unknown type 99", List.of(frame(99, 0))),
                arguments(
                        "frame of 16777215 bytes",
                        List.of(littleEndian(12)
                                .putInt(MESSAGE << 24 | 0xffffff)
                                .array())),
                arguments("a claim of 1073741825 bytes", List.of(frame(LONG_MESSAGE, 0, word((1 << 30) + 1)))),
                arguments("a claim of -1 bytes", List.of(frame(LONG_MESSAGE, 0, word(-1)))),
                arguments("beyond the window", List.of(frame(LONG_MESSAGE, 0, word(2 << 20)), frame(MESSAGE, 0))),
                arguments("passes the end", List.of(frame(LONG_MESSAGE, 0, word(9000)), part)),
                arguments("a part of no message", List.of(frame(ABANDON, 2))),
                arguments("does not rise", List.of(frame(MESSAGE, 5), frame(MESSAGE, 5))),
                arguments("not offered", List.of(frame(FETCHED, 1))),
                arguments("not in use", List.of(frame(HANDLED, 1))),
                arguments(
                        "not asked for",
                        List.of(frame(GRANT, 1, littleEndian(20).putInt(12, 1).array()))),
                arguments(
                        "an ask beyond",
                        List.of(frame(
                                ASK, 1, littleEndian(28).putInt(24, 1 << 20).array()))),
                arguments("after its sender's close", List.of(frame(CLOSE, 0), frame(MESSAGE, 0))),
                arguments("was not sent", List.of(frame(DONE, 0))),
                arguments("out of turn", List.of(frame(HELLO, 0))));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("violations")
    void aPeerThatBreaksARuleIsToldWhichAndLeavesNothingBehind(String rule, List<byte[]> frames) throws Exception {
        RawPeer raw = new RawPeer(device, address, 1).hello();
        raw.send(frames.toArray(byte[][]::new));

        assertDisconnected(raw, rule);
    }

    @Test
    void nothingIsTakenBeforeTheHello() throws Exception {
        RawPeer raw = new RawPeer(device, address, 1);
        raw.send(frame(MESSAGE, 1));

        assertDisconnected(raw, "a MESSAGE frame out of turn");
    }

    @Test
    void creditsCannotBeInvented() throws Exception {
        RawPeer raw = new RawPeer(device, address, 1).hello();
        raw.sendReturning(2);

        assertDisconnected(raw, "credits which were not used");
    }

    @Test
    void aPeerThatNeverSaysHelloIsDropped() throws Exception {
        RawPeer raw = new RawPeer(device, address, 1);

        assertThat(raw.connection.awaitDisconnect(Duration.ofSeconds(11))).isTrue();
        assertThat(server.counters()).containsEntry("buffer_bytes", 0L);
    }

    @Test
    void anotherVersionIsRefusedByName() {
        assertThatExceptionOfType(RejectedException.class)
                .isThrownBy(() -> new RawPeer(device, address, 2))
                .satisfies(
                        e -> assertThat(new String(e.peerPrivateData(), UTF_8)).contains("versions 1 and 2"));
    }

    @Test
    void aLengthThatIsOnlyClaimedTakesNoMemory() throws Exception {
        RawPeer raw = new RawPeer(device, address, 1).hello();
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        long before = threads.getTotalThreadAllocatedBytes();
        raw.send(frame(LONG_MESSAGE, 0, word(1 << 30)), frame(PART, 0, range(raw.memory.remote(), 1)));
        raw.next(FETCHED);

        assertThat(threads.getTotalThreadAllocatedBytes() - before).isLessThan(16 << 20);
    }

    @Test
    void aKeyWorksOnlyForThePeerThatShowedTheHandle() throws Exception {
        MemorySegment leased = Arena.ofAuto().allocateFrom(ValueLayout.JAVA_BYTE, noise(100));
        ByteBuffer handle = ByteBuffer.wrap(server.offer(leased).handle().toBytes());
        RawPeer holder = new RawPeer(device, address, 1).hello();
        RawPeer other = new RawPeer(device, address, 1).hello();
        holder.send(frame(
                ASK,
                1,
                littleEndian(28)
                        .putLong(handle.getLong(12))
                        .putLong(handle.getLong(20))
                        .putLong(0)
                        .putInt(1)
                        .array()));
        ByteBuffer grant = holder.next(GRANT).payload();
        RemoteRegion key = new RemoteRegion(grant.getLong(), grant.getInt(), grant.getInt());

        assertThat(read(holder, key)).isEqualTo(Status.SUCCESS);
        assertThat(read(other, key)).isEqualTo(Status.REMOTE_ACCESS_ERROR);
        assertThat(read(holder, new RemoteRegion(key.address(), key.key(), 101)))
                .isEqualTo(Status.REMOTE_ACCESS_ERROR);
    }

    private static Status read(RawPeer raw, RemoteRegion range) throws InterruptedException {
        raw.connection.read(0, raw.memory, 0, range.length(), range, 0);
        return raw.connection.sendCompletions().take(RawPeer.TIMEOUT).status();
    }

    private void assertDisconnected(RawPeer raw, String rule) throws Exception {
        assertThat(new String(raw.next(ERROR).payload().array(), UTF_8)).contains(rule);
        assertThat(raw.connection.awaitDisconnect(RawPeer.TIMEOUT)).isTrue();
        assertThat(server.counters()).containsEntry("connections", 0L).containsEntry("buffer_bytes", 0L);
        Peer honest =
                messengers.open(network.addHost(), MessengerOptions.defaults()).connect(address);
        assertThat(messengers.get(honest.callAsync(noise(9), PATIENCE))).isEqualTo(noise(9));
    }

    private static byte[] word(long value) {
        return littleEndian(8).putLong(value).array();
    }

    private static byte[] range(RemoteRegion region, int length) {
        return littleEndian(16)
                .putLong(region.address())
                .putInt(region.key())
                .putInt(length)
                .array();
    }
}
