package io.adverb.netty;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.adverb.Access;
import io.adverb.Batch;
import io.adverb.Connection;
import io.adverb.ConnectionEvent;
import io.adverb.ConnectionEventChannel;
import io.adverb.ConnectionId;
import io.adverb.ConnectionOptions;
import io.adverb.ConnectionParameters;
import io.adverb.Device;
import io.adverb.Listener;
import io.adverb.PortSpace;
import io.adverb.QueuePair;
import io.adverb.QueuePairAttributes;
import io.adverb.QueuePairOptions;
import io.adverb.Region;
import io.adverb.RejectedException;
import io.adverb.RemoteRegion;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelOption;
import java.lang.foreign.MemorySegment;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** The peer here is written on the verbs, and gets the protocol wrong. */
class WrongPeerTest extends NettyRig {
    @AutoClose
    private final Device device = Device.open("soft");

    private final Region memory = device.defaultDomain().allocate(Protocol.PAGE_BYTES, Access.REMOTE_WRITE);

    @Test
    void aServerRefusesOtherProtocolsAndVersionsAndGoesOnAccepting() {
        InetSocketAddress address = (InetSocketAddress) listen().localAddress();
        byte[] shortPage = Protocol.greeting(memory.remote().slice(0, 100));
        for (byte[] greeting : new byte[][] {new byte[0], noise(56), ofVersion(2), Protocol.refusal(), shortPage}) {
            assertThatExceptionOfType(RejectedException.class)
                    .isThrownBy(() -> device.connect(address, saying(greeting)))
                    .satisfies(refusal ->
                            assertThat(refusal.peerPrivateData()).startsWith('A', 'D', 'V', 'N', 0, 0, 0, 1));
        }
        assertThat(connect(address).channel.isActive()).isTrue();
    }

    @Test
    void aClientNamesBothVersions() throws InterruptedException {
        try (Listener listener = device.listen(ANY_PORT)) {
            ChannelFuture attempt = client.connect(listener.localAddress());
            listener.poll(Duration.ofSeconds(30)).reject(ofVersion(2));
            assertThat(attempt.await().cause())
                    .isInstanceOf(ConnectException.class)
                    .hasMessageContainingAll("version 2", "version 1", "upgrade");
        }
    }

    @Test
    void aClientLeavesAServerThatIsNotNetty() throws InterruptedException {
        try (Listener listener = device.listen(ANY_PORT)) {
            ChannelFuture attempt = client.connect(listener.localAddress());
            listener.accept();
            assertThat(attempt.await().cause())
                    .isInstanceOf(ConnectException.class)
                    .hasMessageContaining("not Adverb's Netty transport");
        }
    }

    @Test
    void aPeerThatEndsItsStreamAndLeavesWithAWriteUnansweredHasNotFailed() throws InterruptedException {
        server.childOption(ChannelOption.AUTO_READ, false);
        Connection connection =
                device.connect((InetSocketAddress) listen().localAddress(), saying(Protocol.greeting(memory.remote())));
        Recorder child = nextChild();
        Script script = scriptFor(connection).write(Protocol.DATA, 10).write(Protocol.END, 0);
        connection.post(script.batch);
        connection.sendCompletions().take(Duration.ofSeconds(30)).orThrow();
        connection.sendCompletions().take(Duration.ofSeconds(30)).orThrow();
        connection.modify(QueuePairAttributes.to(QueuePair.State.ERROR));
        child.channel.writeAndFlush(buffer(child.channel, noise(1))).sync();

        connection.close();

        awaitStream(child.channel, ByteStream::isHalted);
        assertThat(child.size()).isZero();
        child.channel.read();
        child.awaitClose();
        child.expect(new byte[10]);
    }

    @Test
    void aHandshakeThatIsLeftHangingDoesNotKeepItsLoopFromShuttingDown() throws InterruptedException {
        ConnectionEventChannel events = device.createConnectionEventChannel();
        ConnectionId id = events.createId(PortSpace.RELIABLE);
        id.resolveAddress((InetSocketAddress) listen().localAddress());
        events.poll(Duration.ofSeconds(30));
        id.resolveRoute();
        events.poll(Duration.ofSeconds(30));
        int number = device.defaultDomain()
                .createQueuePair(QueuePairOptions.defaults())
                .number();
        id.connect(ConnectionParameters.defaults()
                .queuePairNumber(number)
                .privateData(Protocol.greeting(memory.remote())));
        assertThat(events.poll(Duration.ofSeconds(30)).type()).isEqualTo(ConnectionEvent.Type.CONNECT_RESPONSE);

        assertThat(workers.shutdownGracefully(0, 10, TimeUnit.SECONDS).await(4, TimeUnit.SECONDS))
                .isTrue();
    }

    private Script scriptFor(Connection connection) {
        return new Script(
                new Batch(), memory, RemoteRegion.fromBytes(Arrays.copyOfRange(connection.peerPrivateData(), 8, 32)));
    }

    static Stream<Arguments> breaches() {
        return Stream.of(
                breach("not a write", script -> script.batch.send(0)),
                breach("credit that was not spent", script -> script.bare(Protocol.immediate(Protocol.DATA, 1, 0))),
                breach("read more than", script -> script.bare(Protocol.immediate(Protocol.DATA, 0, 1))),
                breach("room for", script -> script.write(Protocol.DATA, 4000).write(Protocol.DATA, 33)),
                breach("after the end", script -> script.write(Protocol.END, 0).write(Protocol.DATA, 1)),
                breach("twice", script -> script.write(Protocol.END, 0).write(Protocol.END, 0)),
                breach("carried bytes", script -> script.write(Protocol.END, 1)),
                breach("wrong length", script -> script.write(Protocol.RESIZE, 7)),
                breach("may not have", script -> script.resize(Protocol.MOST_RING_BYTES + 1)),
                breach("may not have", script -> script.resize(-1)),
                breach("memory wrongly", script -> script.write(Protocol.RING, RemoteRegion.BYTES)),
                breach("unasked", script -> script.control(Protocol.RING, Protocol.RING_SLOT, script.page.toBytes())));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("breaches")
    void aBreachClosesTheChannelAndSaysWhatItWas(String complaint, Consumer<Script> breach)
            throws InterruptedException {
        server.childOption(ChannelOption.ALLOW_HALF_CLOSURE, true).childOption(ChannelOption.AUTO_READ, false);
        Connection connection =
                device.connect((InetSocketAddress) listen().localAddress(), saying(Protocol.greeting(memory.remote())));
        Recorder child = nextChild();
        Script script = scriptFor(connection);

        breach.accept(script);
        connection.post(script.batch);
        child.awaitClose();
        assertThat(child.failures)
                .singleElement()
                .isInstanceOf(ProtocolException.class)
                .asString()
                .contains(complaint);
    }

    record Script(Batch batch, Region memory, RemoteRegion page) {
        void bare(int immediate) {
            batch.write(0).withImmediate(immediate);
        }

        Script write(int kind, int bytes) {
            batch.write(0, memory, 0, bytes, page, Protocol.FIRST_RING_START)
                    .withImmediate(Protocol.immediate(kind, 0, 0));
            return this;
        }

        void resize(long bytes) {
            control(
                    Protocol.RESIZE,
                    Protocol.RESIZE_SLOT,
                    ByteBuffer.allocate(8).putLong(bytes).array());
        }

        void control(int kind, int slot, byte[] body) {
            batch.writeInline(0, MemorySegment.ofArray(body), 0, body.length, page, slot)
                    .withImmediate(Protocol.immediate(kind, 0, 0));
        }
    }

    private static Arguments breach(String complaint, Consumer<Script> script) {
        return Arguments.of(complaint, script);
    }

    private byte[] ofVersion(int version) {
        return ByteBuffer.wrap(Protocol.greeting(memory.remote()))
                .putInt(4, version)
                .array();
    }

    private static ConnectionOptions saying(byte[] privateData) {
        return ConnectionOptions.defaults().privateData(privateData);
    }
}
