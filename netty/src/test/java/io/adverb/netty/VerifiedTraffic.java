package io.adverb.netty;

import io.adverb.Access;
import io.adverb.Connection;
import io.adverb.ConnectionOptions;
import io.adverb.Device;
import io.adverb.LinkType;
import io.adverb.Listener;
import io.adverb.Region;
import io.adverb.RemoteRegion;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.SocketChannel;
import java.io.ByteArrayOutputStream;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/**
 * Both ends of some verified traffic, with default settings. It also runs on the released jars, so it uses only their API,
 * and no test library.
 */
final class VerifiedTraffic implements AutoCloseable {
    private static final Duration PATIENCE = Duration.ofSeconds(30);
    private static final int BYTES = 300_001;

    // The verbs server's region: a counter, then bytes to read, to write and to send.
    private static final long READ_AT = Long.BYTES;
    private static final long WRITE_AT = READ_AT + BYTES;
    private static final long SEND_AT = WRITE_AT + BYTES;
    private static final long REGION_BYTES = SEND_AT + BYTES;
    private static final int IMMEDIATE = 0x01020304;

    private final Device device = Device.open("soft");
    private final Listener verbsListener = device.listen(loopback(0));
    private final EventLoopGroup loops =
            new MultiThreadIoEventLoopGroup(1, AdverbIoHandler.newFactory(() -> Device.open("soft")));
    private final Channel nettyListener = new ServerBootstrap()
            .group(loops)
            .channel(AdverbServerSocketChannel.class)
            .childOption(ChannelOption.ALLOW_HALF_CLOSURE, true)
            .childHandler(new Echo())
            .bind(loopback(0))
            .syncUninterruptibly()
            .channel();

    /** The other side of {@link ReleasedPeerTest}, which gives its two ports. */
    static void main(String[] args) throws Exception {
        try (VerifiedTraffic exchange = new VerifiedTraffic()) {
            System.out.println(
                    Device.class.getProtectionDomain().getCodeSource().getLocation());
            System.out.println(exchange.verbsPort());
            System.out.println(exchange.nettyPort());
            exchange.serveVerbs();
            exchange.callVerbs(Integer.parseInt(args[0]));
            exchange.callNetty(Integer.parseInt(args[1]));
            System.in.readAllBytes();
        }
    }

    int verbsPort() {
        return verbsListener.localAddress().getPort();
    }

    int nettyPort() {
        return ((InetSocketAddress) nettyListener.localAddress()).getPort();
    }

    /** Serves one {@link #callVerbs}, and returns the link that carried it. */
    LinkType serveVerbs() throws InterruptedException {
        Region memory = device.defaultDomain()
                .allocate(REGION_BYTES, Access.REMOTE_READ, Access.REMOTE_WRITE, Access.REMOTE_ATOMIC);
        memory.segment().set(ValueLayout.JAVA_LONG, 0, 40);
        put(memory, READ_AT);
        try (Connection connection = verbsListener.accept(
                ConnectionOptions.defaults().privateData(memory.remote().toBytes()))) {
            connection.receive(0, memory, SEND_AT, BYTES);
            check(connection.receiveCompletions().take(PATIENCE).orThrow().immediate() == IMMEDIATE, "the immediate");
            verify(memory, WRITE_AT);
            verify(memory, SEND_AT);
            check(memory.segment().get(ValueLayout.JAVA_LONG, 0) == 42, "the counter");
            LinkType link = connection.link();
            check(connection.awaitDisconnect(PATIENCE), "the end of the connection");
            return link;
        }
    }

    /** Reads, writes, adds and sends, and returns the link that carried it. */
    LinkType callVerbs(int port) throws InterruptedException {
        try (Connection connection = device.connect(loopback(port))) {
            RemoteRegion remote = RemoteRegion.fromBytes(connection.peerPrivateData());
            Region memory = device.defaultDomain().allocate(REGION_BYTES);
            put(memory, WRITE_AT);
            put(memory, SEND_AT);
            connection.read(0, memory, READ_AT, BYTES, remote, READ_AT);
            connection.write(1, memory, WRITE_AT, BYTES, remote, WRITE_AT);
            connection.fetchAndAdd(2, memory, 0, remote, 0, 2);
            connection.sendWithImmediate(3, memory, SEND_AT, BYTES, IMMEDIATE);
            for (int i = 0; i < 4; i++) {
                connection.sendCompletions().take(PATIENCE).orThrow();
            }
            verify(memory, READ_AT);
            check(memory.segment().get(ValueLayout.JAVA_LONG, 0) == 40, "the counter's old value");
            return connection.link();
        }
    }

    /** Has a stream echoed that outgrows the first rings and the credits, and ends it in each direction. */
    void callNetty(int port) throws Exception {
        byte[] bytes = noise(0, 3 << 20);
        Collector collector = new Collector();
        SocketChannel channel = (SocketChannel) new Bootstrap()
                .group(loops)
                .channel(AdverbSocketChannel.class)
                .handler(collector)
                .connect(loopback(port))
                .sync()
                .channel();
        channel.writeAndFlush(Unpooled.wrappedBuffer(bytes)).sync();
        channel.shutdownOutput().sync();
        check(Arrays.equals(collector.whole.get(PATIENCE.toSeconds(), TimeUnit.SECONDS), bytes), "the echo");
    }

    @Override
    public void close() {
        loops.shutdownGracefully(0, 10, TimeUnit.SECONDS).syncUninterruptibly();
        device.close();
    }

    private static InetSocketAddress loopback(int port) {
        return new InetSocketAddress(InetAddress.getLoopbackAddress(), port);
    }

    private static byte[] noise(long seed, int length) {
        byte[] bytes = new byte[length];
        new Random(seed).nextBytes(bytes);
        return bytes;
    }

    private static void put(Region memory, long offset) {
        memory.segment().asSlice(offset).copyFrom(MemorySegment.ofArray(noise(offset, BYTES)));
    }

    private static void verify(Region memory, long offset) {
        MemorySegment expected = MemorySegment.ofArray(noise(offset, BYTES));
        check(memory.segment().asSlice(offset, BYTES).mismatch(expected) == -1, "the bytes at " + offset);
    }

    private static void check(boolean right, String what) {
        if (!right) {
            throw new AssertionError("wrong or missing: " + what);
        }
    }

    @ChannelHandler.Sharable
    private static final class Echo extends ChannelInboundHandlerAdapter {
        @Override
        public void channelRead(ChannelHandlerContext context, Object message) {
            var _ = context.writeAndFlush(message);
        }

        @Override
        public void userEventTriggered(ChannelHandlerContext context, Object event) {
            if (event instanceof ChannelInputShutdownEvent) {
                var _ = context.writeAndFlush(Unpooled.EMPTY_BUFFER).addListener(ChannelFutureListener.CLOSE);
            }
        }
    }

    private static final class Collector extends SimpleChannelInboundHandler<ByteBuf> {
        final CompletableFuture<byte[]> whole = new CompletableFuture<>();
        private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();

        @Override
        protected void channelRead0(ChannelHandlerContext context, ByteBuf message) {
            bytes.writeBytes(ByteBufUtil.getBytes(message));
        }

        @Override
        public void channelInactive(ChannelHandlerContext context) {
            whole.complete(bytes.toByteArray());
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            whole.completeExceptionally(cause);
        }
    }
}
