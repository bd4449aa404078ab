package io.adverb.netty;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.Device;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelOption;
import io.netty.channel.ChannelPromise;
import io.netty.channel.FixedRecvByteBufAllocator;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.ChannelInputShutdownReadComplete;
import io.netty.channel.socket.ChannelOutputShutdownEvent;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.ClosedChannelException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ClosingTest extends Rig {
    @Test
    void closingAfterTheLastWriteLosesNothing() {
        Pair pair = pair();
        Channel writer = pair.client().channel;
        var _ = writer.writeAndFlush(buffer(writer, noise(5 << 20))).addListener(ChannelFutureListener.CLOSE);
        pair.server().awaitClose();
        pair.server().expect(noise(5 << 20));
    }

    @Test
    void whatFitsTheSendBufferOutlivesACloseAndTheLoopsShutdown() throws InterruptedException {
        server.childOption(ChannelOption.AUTO_READ, false).childOption(ChannelOption.SO_RCVBUF, 4096);
        Pair pair = pair();
        send(pair.client(), noise(400_000));
        pair.client().channel.close().sync();
        var _ = clients.shutdownGracefully(0, 10, TimeUnit.SECONDS);
        pause();
        pair.server().channel.config().setAutoRead(true);
        pair.server().awaitClose();
        pair.server().expect(noise(400_000));
    }

    @Test
    void bothEndsCloseWithUnreadBytesAndNeitherWaitsForTheOther() {
        onChild = channel -> channel.config().setAutoRead(false).setReceiveBufferSize(4096);
        onClient = onChild;
        Pair pair = pair();
        send(pair.client(), noise(400_000));
        send(pair.server(), noise(400_000));
        pair.client().channel.close().syncUninterruptibly();
        pair.server().channel.close().syncUninterruptibly();
        // The listener's device stays open while any of its connections lingers.
        boss.shutdownGracefully(0, 10, TimeUnit.SECONDS).syncUninterruptibly();
        await(() -> !devices.getFirst().isOpen());
    }

    @Test
    void aHalfClosedChannelStillGetsItsAnswer() throws InterruptedException {
        server.childOption(ChannelOption.ALLOW_HALF_CLOSURE, true);
        Pair pair = pair();
        send(pair.client(), noise(100_000));
        pair.client().channel.shutdownOutput().sync();
        await(() -> pair.server().events.size() == 2);
        pair.server().expect(noise(100_000));
        assertThat(pair.server().events)
                .containsExactly(ChannelInputShutdownEvent.INSTANCE, ChannelInputShutdownReadComplete.INSTANCE);
        assertThat(pair.server().channel.isInputShutdown()).isTrue();
        assertThat(pair.server().channel.isOutputShutdown()).isFalse();
        assertThat(failureOfWrite(pair.client())).isInstanceOf(ClosedChannelException.class);
        assertThat(pair.client().events).containsExactly(ChannelOutputShutdownEvent.INSTANCE);

        send(pair.server(), noise(3 << 20));
        pair.client().expect(noise(3 << 20));
        pair.server().channel.shutdownOutput().sync();
        pair.client().awaitClose();
        assertThat(pair.server().channel.isShutdown()).isTrue();
    }

    @Test
    void shuttingInputDownDropsWhatComesAndLeavesOutputOpen() throws InterruptedException {
        Pair pair = pair();
        pair.server().channel.shutdownInput().sync();
        pair.client()
                .channel
                .writeAndFlush(buffer(pair.client().channel, noise(3 << 20)))
                .sync();
        send(pair.server(), noise(7));
        pair.client().expect(noise(7));
        assertThat(pair.server().size()).isZero();
    }

    @Test
    void writingToAClosedPeerFailsAndCloses() throws InterruptedException {
        client.option(ChannelOption.ALLOW_HALF_CLOSURE, true);
        Pair pair = pair();
        pair.server().channel.close().sync();
        await(() -> failureOfWrite(pair.client()) instanceof IOException);
        pair.client().awaitClose();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aWriteThatFindsThePeerGoneLosesNoneOfItsLastBytes(boolean autoRead) throws InterruptedException {
        server.childOption(ChannelOption.AUTO_READ, autoRead)
                .childOption(ChannelOption.RECVBUF_ALLOCATOR, new FixedRecvByteBufAllocator(10));
        Pair pair = pair();
        Channel late = pair.server().channel;
        ChannelPromise write = late.newPromise();

        late.eventLoop()
                .submit(() -> {
                    send(pair.client(), noise(1000));
                    pair.client().channel.close().await(30, TimeUnit.SECONDS);
                    clients.shutdownGracefully(0, 10, TimeUnit.SECONDS).await(30, TimeUnit.SECONDS);
                    pause();
                    var _ = late.writeAndFlush(buffer(late, noise(1)), write);
                    return null;
                })
                .sync();

        assertThat(write.await().cause()).isInstanceOf(IOException.class);
        pair.server().awaitClose();
        pair.server().expect(noise(1000));
    }

    @Test
    void aLingerThatRunsOutResetsThePeerSoThatItDoesNotTakeAPartForTheWhole() throws InterruptedException {
        server.childOption(ChannelOption.AUTO_READ, false).childOption(ChannelOption.SO_RCVBUF, 4096);
        client.option(ChannelOption.SO_LINGER, 1);
        Pair pair = pair();
        send(pair.client(), noise(100_000));
        pair.client().channel.close().sync();
        pair.server().awaitClose();
        assertThat(pair.server().failures).singleElement().asString().contains("Connection reset");
    }

    @Test
    void closeFailsTheWritesThatItHadNoRoomFor() throws InterruptedException {
        server.childOption(ChannelOption.AUTO_READ, false);
        client.option(ChannelOption.SO_LINGER, 0);
        Channel writer = pair().client().channel;
        ChannelFuture write = writer.writeAndFlush(buffer(writer, noise(3 << 20)));
        writer.close().sync();
        assertThat(write.await().cause()).isInstanceOf(ClosedChannelException.class);
    }

    @Test
    void connectionsOutliveTheListenersLoopAndEndCleanlyWithTheirOwn() {
        onChild = Rig::echo;
        Pair pair = pair();
        boss.shutdownGracefully(0, 10, TimeUnit.SECONDS).syncUninterruptibly();
        send(pair.client(), noise(50_000));
        pair.client().expect(noise(50_000));
        workers.shutdownGracefully(0, 10, TimeUnit.SECONDS).syncUninterruptibly();
        assertThat(pair.server().channel.isOpen()).isFalse();
        pair.client().awaitClose();
        assertThat(pair.client().failures).isEmpty();
    }

    @Test
    void aKilledPeerClosesTheChannelsToItAndFromIt() throws Exception {
        InetSocketAddress ours = (InetSocketAddress) listen().localAddress();
        Process process = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "--enable-native-access=ALL-UNNAMED",
                        "-XX:TieredStopAtLevel=1",
                        "-cp",
                        System.getProperty("java.class.path"),
                        EchoProcess.class.getName(),
                        Integer.toString(ours.getPort()))
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
        try {
            int port = Integer.parseInt(process.inputReader(UTF_8).readLine());
            Recorder survivor = connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
            send(survivor, noise(2 << 20));
            survivor.expect(noise(2 << 20));
            Recorder child = nextChild();
            process.destroyForcibly();
            for (Recorder end : List.of(survivor, child)) {
                end.awaitClose();
                assertThat(end.failures).singleElement().isInstanceOf(IOException.class);
            }
        } finally {
            process.destroyForcibly().waitFor();
        }
    }

    private static Throwable failureOfWrite(Recorder end) {
        return end.channel
                .writeAndFlush(buffer(end.channel, noise(1)))
                .awaitUninterruptibly()
                .cause();
    }

    static final class EchoProcess {
        private EchoProcess() {}

        static void main(String[] args) throws IOException {
            Channel listener = new ServerBootstrap()
                    .group(new MultiThreadIoEventLoopGroup(2, AdverbIoHandler.newFactory(() -> Device.open("soft"))))
                    .channel(AdverbServerSocketChannel.class)
                    .childHandler(initializer(Rig::echo))
                    .bind(ANY_PORT)
                    .syncUninterruptibly()
                    .channel();
            new Bootstrap()
                    .group(listener.eventLoop())
                    .channel(AdverbSocketChannel.class)
                    .handler(initializer(Rig::echo))
                    .connect(ANY_PORT.getAddress(), Integer.parseInt(args[0]))
                    .syncUninterruptibly();
            System.out.println(((InetSocketAddress) listener.localAddress()).getPort());
            System.in.readAllBytes();
            System.exit(0);
        }
    }
}
