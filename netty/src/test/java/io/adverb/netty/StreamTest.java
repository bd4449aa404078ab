package io.adverb.netty;

import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.Faults;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelOption;
import io.netty.channel.DefaultFileRegion;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.socket.SocketChannel;
import io.netty.handler.ssl.ClientAuth;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslHandler;
import io.netty.pkitesting.CertificateBuilder;
import io.netty.pkitesting.X509Bundle;
import io.netty.util.ResourceLeakDetector;
import java.io.IOException;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@SuppressWarnings("FutureReturnValueIgnored") // A void promise reports to the pipeline.
class StreamTest extends NettyRig {
    @ParameterizedTest
    @CsvSource({"4096, 4096, 300", "5001, 70001, 9000", "524288, 4096, 40000", "524288, 524288, 200000"})
    void writesOfAnySizeAndKindComeBackInOrder(int sendBufferBytes, int receiveBufferBytes, int mostWriteBytes) {
        onClient =
                channel -> channel.config().setSendBufferSize(sendBufferBytes).setReceiveBufferSize(receiveBufferBytes);
        onChild = onClient.andThen(NettyRig::echo);
        Recorder sender = pair().client();
        byte[] bytes = noise(Math.min(mostWriteBytes * 500, 8 << 20));
        Random random = new Random(mostWriteBytes);
        int from = 0;
        while (from < bytes.length) {
            int to = Math.min(bytes.length, from + random.nextInt(mostWriteBytes));
            ByteBuf message = anyKind(sender.channel, random, Arrays.copyOfRange(bytes, from, to));
            sender.channel.write(message, sender.channel.voidPromise());
            if (random.nextBoolean()) {
                sender.channel.flush();
            }
            from = to;
        }
        sender.channel.flush();
        sender.expect(bytes);
    }

    @Test
    void bothEndsFloodWithSingleBytesAndNeitherRunsOutOfCredit() {
        Pair pair = pair();
        byte[] bytes = noise(3000);
        for (byte value : bytes) {
            for (Recorder end : List.of(pair.client(), pair.server())) {
                end.channel.writeAndFlush(Unpooled.wrappedBuffer(new byte[] {value}), end.channel.voidPromise());
            }
        }
        pair.client().expect(bytes);
        pair.server().expect(bytes);
    }

    @Test
    void aStreamOverUdpSurvivesLossAndDisorder() {
        deviceOptions = deviceOptions.faults(Faults.parse("loss=2%,duplicate=1%,reorder=1%,seed=7"));
        onChild = NettyRig::echo;
        Recorder sender = pair().client();

        send(sender, noise(2 << 20));

        sender.expect(noise(2 << 20));
        assertThat(devices).anyMatch(device -> device.counters().get("injected_losses") > 0);
    }

    @Test
    void whatAServerFlushesAtOnceLeavesThoughItsLoopThenBlocks() {
        CompletableFuture<Void> heard = new CompletableFuture<>();
        onChild = channel -> {
            channel.writeAndFlush(buffer(channel, noise(100)), channel.voidPromise());
            heard.join();
        };

        try {
            connect(listen().localAddress()).expect(noise(100));
        } finally {
            heard.complete(null);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {10, 1 << 20})
    void oneBufferCanBeWrittenTwice(int length) {
        Pair pair = pair();
        Channel writer = pair.client().channel;
        byte[] bytes = noise(length);
        ByteBuf constant = buffer(writer, bytes).skipBytes(1);

        var _ = writer.writeAndFlush(constant.retain());
        writer.writeAndFlush(constant).syncUninterruptibly().channel().close().syncUninterruptibly();

        pair.server()
                .expect(ByteBuffer.allocate(2 * (length - 1))
                        .put(bytes, 1, length - 1)
                        .put(bytes, 1, length - 1)
                        .array());
    }

    @Test
    void aServerCanSpeakFirst() {
        byte[] greeting = noise(20_000);
        onChild = channel -> channel.writeAndFlush(buffer(channel, greeting), channel.voidPromise());
        pair().client().expect(greeting);
    }

    @Test
    void oneLoopCanServeTheListenerAndBothEnds() {
        EventLoopGroup loop = group(1);
        SocketAddress address = new ServerBootstrap()
                .group(loop)
                .channel(AdverbServerSocketChannel.class)
                .childHandler(initializer(NettyRig::echo))
                .bind(ANY_PORT)
                .syncUninterruptibly()
                .channel()
                .localAddress();
        Recorder sender = client.clone(loop)
                .connect(address)
                .syncUninterruptibly()
                .channel()
                .pipeline()
                .get(Recorder.class);
        send(sender, noise(2 << 20));
        sender.expect(noise(2 << 20));
        assertThat(devices).hasSize(1);
    }

    @Test
    void aChannelMovesToAnotherLoopInMidStream() {
        onChild = NettyRig::echo;
        Recorder sender = pair().client();
        byte[] bytes = noise(4 << 20);
        send(sender, bytes);
        sender.channel.deregister().syncUninterruptibly();
        group(1).register(sender.channel).syncUninterruptibly();
        sender.expect(bytes);
    }

    @Test
    void aFileRegionGoesBetweenBuffers(@TempDir Path folder) throws IOException {
        Pair pair = pair();
        byte[] bytes = noise(3_000_000);
        Path file = Files.write(folder.resolve("file"), bytes);
        DefaultFileRegion region = new DefaultFileRegion(file.toFile(), 10, bytes.length - 20);
        send(pair.client(), Arrays.copyOf(bytes, 10));
        ChannelFuture written = pair.client().channel.write(region);
        send(pair.client(), Arrays.copyOfRange(bytes, bytes.length - 10, bytes.length));
        pair.server().expect(bytes);
        written.syncUninterruptibly();
        assertThat(region.refCnt()).isZero();
    }

    @Test
    void aFileShorterThanItsRegionFailsTheWrite(@TempDir Path folder) throws IOException {
        Path file = Files.write(folder.resolve("file"), noise(100));
        ChannelFuture written = pair().client().channel.writeAndFlush(new DefaultFileRegion(file.toFile(), 0, 200));
        assertThat(written.awaitUninterruptibly().cause()).isInstanceOf(IOException.class);
    }

    @Test
    void anotherKindOfMessageFailsOnlyItsWrite() {
        Pair pair = pair();
        assertThat(pair.client()
                        .channel
                        .writeAndFlush("text")
                        .awaitUninterruptibly()
                        .cause())
                .hasMessageContaining("java.lang.String");
        send(pair.client(), noise(5));
        pair.server().expect(noise(5));
    }

    @Test
    @Tag("slow")
    void tlsAuthenticatesBothEnds() throws Exception {
        X509Bundle identity = new CertificateBuilder()
                .subject("CN=localhost")
                .addSanDnsName("localhost")
                .setIsCertificateAuthority(true)
                .buildSelfSigned();
        SslContext serverTls = SslContextBuilder.forServer(identity.toKeyManagerFactory())
                .trustManager(identity.toTrustManagerFactory())
                .clientAuth(ClientAuth.REQUIRE)
                .build();
        SslContext clientTls = SslContextBuilder.forClient()
                .keyManager(identity.toKeyManagerFactory())
                .trustManager(identity.toTrustManagerFactory())
                .build();
        onChild = channel -> echo((SocketChannel) channel.pipeline()
                .addLast(serverTls.newHandler(channel.alloc()))
                .channel());
        onClient = channel -> channel.pipeline().addLast(clientTls.newHandler(channel.alloc(), "localhost", 0));
        client.option(ChannelOption.TCP_NODELAY, true).option(ChannelOption.SO_KEEPALIVE, true);
        Pair pair = pair();
        send(pair.client(), noise(1 << 20));
        pair.client().expect(noise(1 << 20));
        SslHandler accepted = pair.server().channel.pipeline().get(SslHandler.class);
        assertThat(accepted.engine().getSession().getPeerPrincipal().getName()).isEqualTo("CN=localhost");
        pair.client().channel.close().sync();
        pair.server().awaitClose();
        assertThat(accepted.sslCloseFuture().isSuccess()).isTrue();
    }

    @Test
    void theLeakCheckAfterEachTestWouldSeeALeak() throws InterruptedException {
        assertThat(ResourceLeakDetector.getLevel()).isEqualTo(ResourceLeakDetector.Level.PARANOID);
        assertThat(ByteBufAllocator.DEFAULT.directBuffer(1).refCnt()).isOne();
        assertThat(Leaks.collect()).hasSize(1);
    }

    private static ByteBuf anyKind(SocketChannel channel, Random random, byte[] bytes) {
        int half = bytes.length / 2;
        return switch (random.nextInt(4)) {
            case 0 -> buffer(channel, bytes);
            case 1 -> channel.alloc().heapBuffer().writeBytes(bytes);
            case 2 -> buffer(channel, bytes).asReadOnly();
            default ->
                channel.alloc()
                        .compositeBuffer()
                        .addComponent(true, buffer(channel, Arrays.copyOf(bytes, half)))
                        .addComponent(true, Unpooled.wrappedBuffer(bytes, half, bytes.length - half));
        };
    }
}
