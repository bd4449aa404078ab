package io.adverb.netty;

import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.LinkType;
import io.adverb.spi.DeviceFactory;
import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.FixedRecvByteBufAllocator;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.ChannelInputShutdownReadComplete;
import io.netty.channel.socket.ChannelOutputShutdownEvent;
import java.io.IOException;
import java.net.SocketAddress;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("slow")
class ChannelClosingTest extends NettyRig {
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
        await(clients::isShutdown);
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
        awaitStream(pair.client().channel, ByteStream::isHalted);
        awaitStream(pair.server().channel, ByteStream::isHalted);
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
        AtomicReference<ChannelFuture> last = new AtomicReference<>();

        late.eventLoop()
                .submit(() -> {
                    send(pair.client(), noise(1000));
                    pair.client().channel.close().await(30, TimeUnit.SECONDS);
                    clients.shutdownGracefully(0, 10, TimeUnit.SECONDS).await(30, TimeUnit.SECONDS);
                    // As on TCP, writes succeed until the news has come. This loop is too busy to be told.
                    await(() -> {
                        last.set(late.writeAndFlush(buffer(late, noise(1))));
                        return !last.get().isSuccess();
                    });
                    return null;
                })
                .sync();

        assertThat(last.get().await().cause()).isInstanceOf(IOException.class);
        pair.server().awaitClose();
        pair.server().expect(noise(1000));
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void aLingerThatRunsOutResetsThePeerSoThatItDoesNotTakeAPartForTheWhole(int seconds) {
        client.option(ChannelOption.SO_LINGER, seconds);
        try (LoggedErrors errors = new LoggedErrors()) {
            Recorder reader = closeWithBytesLeft().server();
            reader.awaitClose();
            assertThat(reader.failures).singleElement().asString().contains("Connection reset");
            assertThat(errors.messages).singleElement().asString().contains("95904 bytes", "SO_LINGER");
        }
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
        onChild = NettyRig::echo;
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
    void aClosedChannelGoesOnDeliveringWhileItsLoopBlocks() {
        Pair pair = pair();
        Channel writer = pair.client().channel;
        CompletableFuture<Void> heard = new CompletableFuture<>();
        writer.eventLoop().execute(() -> {
            send(pair.client(), noise(300_000));
            var _ = writer.close();
            heard.join();
        });
        try {
            pair.server().expect(noise(300_000));
            pair.server().awaitClose();
        } finally {
            heard.complete(null);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"SHARED_MEMORY", "UDP"})
    void manyLoopsThatWriteAndCloseAtOnceLoseNothingAndLeaveNothing(LinkType link) {
        deviceOptions = deviceOptions.link(link);
        byte[] bytes = noise(20_000);
        int connections = 50;
        SocketAddress address = listen().localAddress();
        Bootstrap many = client.clone(group(4));

        for (int i = 0; i < connections; i++) {
            var _ = many.connect(address).addListener((ChannelFuture connected) -> {
                Channel writer = connected.channel();
                var _ = writer.writeAndFlush(buffer(writer, bytes));
                var _ = writer.close();
            });
        }

        for (int i = 0; i < connections; i++) {
            Recorder reader = nextChild();
            reader.awaitClose();
            reader.expect(bytes);
        }
        await(() -> devices.stream()
                .flatMap(device -> DeviceFactory.unclosedObjects(device).stream())
                .noneMatch(name -> name.contains("QueuePair") || name.contains("CompletionQueue")));
    }

    @Test
    void bytesThatAPeerNeverTakesAreLoggedAfterThePeerTimeout() {
        client.option(AdverbChannelOption.PEER_TIMEOUT, Duration.ofSeconds(1));
        try (LoggedErrors errors = new LoggedErrors()) {
            Pair pair = closeWithBytesLeft();
            pair.server().awaitClose();
            assertThat(errors.messages)
                    .singleElement()
                    .asString()
                    .startsWith("95904 bytes ")
                    .contains(pair.server().channel.localAddress().toString(), "took nothing", "PEER_TIMEOUT");
        }
    }

    @Test
    void aPeerThatReadsSlowlyIsWaitedForPastThePeerTimeout() {
        client.option(AdverbChannelOption.PEER_TIMEOUT, Duration.ofSeconds(1));
        server.childOption(ChannelOption.RECVBUF_ALLOCATOR, new FixedRecvByteBufAllocator(4096));
        Recorder reader = closeWithBytesLeft().server();
        // The 25 reads take longer than the timeout.
        var _ = reader.channel.eventLoop().scheduleWithFixedDelay(reader.channel::read, 0, 60, TimeUnit.MILLISECONDS);
        reader.expect(noise(100_000));
    }

    @Test
    void bytesThatAPeerLeavesBehindAreLogged() {
        server.childOption(ChannelOption.SO_LINGER, 0);
        try (LoggedErrors errors = new LoggedErrors()) {
            closeWithBytesLeft().server().channel.close().syncUninterruptibly();
            await(() -> !errors.messages.isEmpty());
            assertThat(errors.messages).singleElement().asString().startsWith("95904 bytes ");
        }
    }

    @Test
    void endsThatSayGoodbyeToEachOtherLogNothing() {
        onChild = channel -> channel.pipeline().addLast(new ChannelInboundHandlerAdapter() {
            @Override
            public void channelRead(ChannelHandlerContext context, Object goodbye) {
                var _ = context.writeAndFlush(goodbye).addListener(ChannelFutureListener.CLOSE);
            }
        });
        SocketAddress address = listen().localAddress();
        try (LoggedErrors errors = new LoggedErrors()) {
            for (int i = 0; i < 20; i++) {
                Channel caller = connect(address).channel;
                var _ = caller.writeAndFlush(buffer(caller, noise(24))).addListener(ChannelFutureListener.CLOSE);
                Recorder child = nextChild();
                child.awaitClose();
                assertThat(child.failures).isEmpty();
            }
            workers.shutdownGracefully(0, 10, TimeUnit.SECONDS).syncUninterruptibly();
            assertThat(errors.messages).isEmpty();
        }
    }

    /** Closes a client that has accepted 100,000 bytes, of which its peer has room for 4,096. */
    private Pair closeWithBytesLeft() {
        server.childOption(ChannelOption.AUTO_READ, false).childOption(ChannelOption.SO_RCVBUF, 4096);
        Pair pair = pair();
        send(pair.client(), noise(100_000));
        awaitStream(pair.client().channel, stream -> stream.deliveredBytes() == 4096);
        pair.client().channel.close().syncUninterruptibly();
        return pair;
    }

    private static Throwable failureOfWrite(Recorder end) {
        return end.channel
                .writeAndFlush(buffer(end.channel, noise(1)))
                .awaitUninterruptibly()
                .cause();
    }
}
