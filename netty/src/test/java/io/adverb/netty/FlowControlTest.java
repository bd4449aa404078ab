package io.adverb.netty;

import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.Batch;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelOption;
import io.netty.channel.FixedRecvByteBufAllocator;
import io.netty.channel.WriteBufferWaterMark;
import java.net.SocketAddress;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class FlowControlTest extends NettyRig {
    @Test
    void aReaderThatStopsHoldsTheWriterToTheTwoBuffers() throws InterruptedException {
        int chunkBytes = 8192;
        server.childOption(ChannelOption.AUTO_READ, false).option(ChannelOption.SO_RCVBUF, 4 * chunkBytes);
        client.option(ChannelOption.SO_SNDBUF, 8 * chunkBytes)
                .option(ChannelOption.WRITE_BUFFER_WATER_MARK, new WriteBufferWaterMark(100_000, 200_000));
        Pair pair = pair();
        Channel writer = pair.client().channel;
        byte[] bytes = noise(200 * chunkBytes);
        List<ChannelFuture> writes = new ArrayList<>();
        for (int from = 0; from < bytes.length; from += chunkBytes) {
            writes.add(writer.writeAndFlush(buffer(writer, Arrays.copyOfRange(bytes, from, from + chunkBytes))));
        }
        writes.get(11).sync();
        awaitStream(pair.server().channel, stream -> stream.unreadBytes() == 4 * chunkBytes);
        awaitStream(writer, stream -> stream.deliveredBytes() == 4L * chunkBytes);
        assertThat(writes.get(12).isDone()).isFalse();
        assertThat(writer.isWritable()).isFalse();
        assertThat(pair.server().size()).isZero();

        pair.server().channel.config().setAutoRead(true);
        pair.server().expect(bytes);
        await(() -> pair.client().writability.contains(false)
                && pair.client().writability.getLast());
    }

    @Test
    void aBlockedEventLoopCausesNoRnrStall() throws InterruptedException {
        Pair pair = pair();
        CountDownLatch blocked = new CountDownLatch(1);
        var _ = pair.server().channel.eventLoop().submit(() -> blocked.await(30, TimeUnit.SECONDS));
        byte[] bytes = noise(10 * Protocol.CREDITS);
        for (byte value : bytes) {
            pair.client()
                    .channel
                    .writeAndFlush(buffer(pair.client().channel, new byte[] {value}))
                    .sync();
        }
        // The last credit is kept back.
        awaitStream(pair.client().channel, stream -> stream.deliveredBytes() >= Protocol.CREDITS - 1);
        blocked.countDown();
        pair.server().expect(bytes);
        assertThat(devices).allMatch(device -> device.counters().get("rnr_naks_received") == 0);
    }

    @Test
    void withoutAutoReadEachReadGivesOneBuffer() throws InterruptedException {
        server.childOption(ChannelOption.AUTO_READ, false)
                .childOption(ChannelOption.RECVBUF_ALLOCATOR, new FixedRecvByteBufAllocator(10));
        Pair pair = pair();
        send(pair.client(), noise(30));
        pair.client().channel.close().sync();
        for (int reads = 0; reads < 3; reads++) {
            int unreadBytes = 30 - 10 * reads;
            awaitStream(pair.server().channel, stream -> stream.isHalted() && stream.unreadBytes() <= unreadBytes);
            assertThat(pair.server().size()).isEqualTo(10 * reads);
            assertThat(pair.server().channel.isActive()).isTrue();
            pair.server().channel.read();
        }
        pair.server().expect(noise(30));
        pair.server().awaitClose();
    }

    @Test
    void aReadThatIsAskedForBeforeConnectingWaitsForTheFirstBytes() {
        client.option(ChannelOption.AUTO_READ, false);
        onClient = Channel::read;
        Pair pair = pair();

        send(pair.server(), noise(30));

        pair.client().expect(noise(30));
    }

    @Test
    void anAcceptThatIsAskedForBeforeBindingWaitsForTheFirstClient() {
        server.option(ChannelOption.AUTO_READ, false);
        client.option(ChannelOption.CONNECT_TIMEOUT_MILLIS, 10_000);
        Channel listener = server.register().syncUninterruptibly().channel();

        listener.read().bind(ANY_PORT).syncUninterruptibly();

        assertThat(connect(listener.localAddress()).channel.isActive()).isTrue();
    }

    @Test
    void autoReadThatTheLoopRestoresOutlastsAnotherThreadsEarlierStop() {
        Channel listener = listen();
        stopAndRestoreAutoRead(listener);
        Recorder writer = connect(listener.localAddress());
        Recorder reader = nextChild();
        stopAndRestoreAutoRead(reader.channel);

        send(writer, noise(30));

        reader.expect(noise(30));
    }

    @Test
    void aChannelMadeDeepAmongListenersStillReadsOnDemand() {
        client.option(ChannelOption.AUTO_READ, false);
        SocketAddress address = listen().localAddress();
        // Netty puts listeners off from the eighth level on.
        for (int depth = 5; depth < 9; depth++) {
            CompletableFuture<ChannelFuture> attempt = new CompletableFuture<>();
            int levels = depth;
            clients.execute(() -> amongListeners(levels, () -> attempt.complete(client.connect(address))));
            Channel reader = attempt.join().syncUninterruptibly().channel();
            send(nextChild(), noise(30));
            awaitStream(reader, stream -> stream.unreadBytes() > 0);

            reader.read();

            reader.pipeline().get(Recorder.class).expect(noise(30));
        }
    }

    @Test
    @Tag("slow")
    void aQuietConnectionGivesItsLargeRingsBackAndGrowsAgain() {
        onChild = NettyRig::echo;
        Pair pair = pair();
        byte[] bytes = noise(2 << 20);
        send(pair.client(), Arrays.copyOf(bytes, 1 << 20));
        await(() -> pair.client().size() > 0 && isEnlarged(pair.client()));
        await(() -> pair.client().size() == 1 << 20 && !isEnlarged(pair.client()) && !isEnlarged(pair.server()));
        send(pair.client(), Arrays.copyOfRange(bytes, 1 << 20, 2 << 20));
        pair.client().expect(bytes);
    }

    @Test
    void aRingThatHoldsUnreadBytesIsKeptUntilTheyAreRead() {
        server.childOption(ChannelOption.AUTO_READ, false);
        Pair pair = pair();
        byte[] bytes = noise(100_001);
        send(pair.client(), Arrays.copyOf(bytes, 100_000));
        awaitStream(pair.client().channel, stream -> stream.deliveredBytes() == 100_000);
        // Two quiet intervals, as the timer would count them. The next byte waits for the answer to the resize.
        awaitStream(pair.client().channel, stream -> {
            stream.trim();
            stream.trim();
            stream.transmit(new Batch());
            return true;
        });
        send(pair.client(), new byte[] {bytes[100_000]});
        awaitStream(pair.server().channel, stream -> stream.unreadBytes() == bytes.length);
        assertThat(isEnlarged(pair.client())).isTrue();
        pair.server().channel.config().setAutoRead(true);
        pair.server().expect(bytes);
        await(() -> !isEnlarged(pair.client()));
    }

    private static void stopAndRestoreAutoRead(Channel channel) {
        on(channel.eventLoop(), () -> {
            CompletableFuture.runAsync(() -> channel.config().setAutoRead(false))
                    .join();
            return channel.config().setAutoRead(true);
        });
        on(channel.eventLoop(), channel::isOpen);
    }

    private void amongListeners(int depth, Runnable step) {
        if (depth == 0) {
            step.run();
        } else {
            var _ = clients.next().newPromise().setSuccess(null).addListener(_ -> amongListeners(depth - 1, step));
        }
    }

    private static boolean isEnlarged(Recorder end) {
        AdverbSocketChannel channel = (AdverbSocketChannel) end.channel;
        return on(channel.eventLoop(), () -> channel.stream().isEnlarged());
    }
}
