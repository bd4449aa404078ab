package io.adverb.netty;

import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.Device;
import io.adverb.DeviceOptions;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.socket.SocketChannel;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import org.junit.jupiter.api.AfterEach;

/** A listener's, a server's and a client's event loops. After each test, nothing has stalled, leaked or stayed open. */
@SuppressWarnings("FutureReturnValueIgnored") // A void promise reports to the pipeline.
abstract class NettyRig {
    static final InetSocketAddress ANY_PORT = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

    final List<Device> devices = new CopyOnWriteArrayList<>();

    /** A group opens its device for its first channel, so a test can still change these two. */
    volatile DeviceOptions deviceOptions = DeviceOptions.defaults().name("soft");

    volatile Function<DeviceOptions, Device> opener = Device::open;

    private final List<EventLoopGroup> groups = new ArrayList<>();
    private final BlockingQueue<Recorder> children = new LinkedBlockingQueue<>();

    final EventLoopGroup boss = group(1);
    final EventLoopGroup workers = group(2);
    final EventLoopGroup clients = group(1);

    /** Sets up each channel before its recorder is added. */
    Consumer<SocketChannel> onChild = _ -> {};

    Consumer<SocketChannel> onClient = _ -> {};

    final ServerBootstrap server = new ServerBootstrap()
            .group(boss, workers)
            .channel(AdverbServerSocketChannel.class)
            .childHandler(initializer(channel -> {
                onChild.accept(channel);
                children.add(record(channel));
            }));

    final Bootstrap client = new Bootstrap()
            .group(clients)
            .channel(AdverbSocketChannel.class)
            .handler(initializer(channel -> {
                onClient.accept(channel);
                record(channel);
            }));

    record Pair(Recorder client, Recorder server) {}

    @AfterEach
    void shutDown() throws InterruptedException {
        List<Long> stalls = devices.stream().map(NettyRig::stallsIfOpen).toList();
        groups.forEach(group -> group.shutdownGracefully(0, 10, TimeUnit.SECONDS));
        groups.forEach(group -> group.terminationFuture().syncUninterruptibly());
        assertThat(stalls).as("RNR NAKs").allMatch(count -> count == 0);
        assertThat(devices).noneMatch(Device::isOpen);
        assertThat(Leaks.collect()).isEmpty();
    }

    final EventLoopGroup group(int threads) {
        return own(new MultiThreadIoEventLoopGroup(threads, factory()));
    }

    final IoHandlerFactory factory() {
        return AdverbIoHandler.newFactory(() -> {
            Device device = opener.apply(deviceOptions);
            devices.add(device);
            return device;
        });
    }

    /** Has a group that a test made in its own way shut down with the others. */
    final <G extends EventLoopGroup> G own(G group) {
        groups.add(group);
        return group;
    }

    final Channel listen() {
        return server.bind(ANY_PORT).syncUninterruptibly().channel();
    }

    final Recorder connect(SocketAddress address) {
        return client.connect(address)
                .syncUninterruptibly()
                .channel()
                .pipeline()
                .get(Recorder.class);
    }

    final Recorder nextChild() {
        await(() -> !children.isEmpty());
        return children.remove();
    }

    final Pair pair() {
        return new Pair(connect(listen().localAddress()), nextChild());
    }

    static byte[] noise(int length) {
        byte[] bytes = new byte[length];
        new Random(length).nextBytes(bytes);
        return bytes;
    }

    static ByteBuf buffer(Channel channel, byte[] bytes) {
        return channel.alloc().directBuffer(bytes.length).writeBytes(bytes);
    }

    static void send(Recorder from, byte[] bytes) {
        from.channel.writeAndFlush(buffer(from.channel, bytes), from.channel.voidPromise());
    }

    static void echo(SocketChannel channel) {
        channel.pipeline().addLast(new ChannelInboundHandlerAdapter() {
            @Override
            public void channelRead(ChannelHandlerContext context, Object message) {
                context.writeAndFlush(message, context.voidPromise());
            }
        });
    }

    static void await(BooleanSupplier condition) {
        long endNanos = System.nanoTime() + TimeUnit.SECONDS.toNanos(30);
        while (!condition.getAsBoolean()) {
            assertThat(endNanos - System.nanoTime()).as("time left to wait").isPositive();
            LockSupport.parkNanos(1_000_000);
        }
    }

    static <T> T on(EventLoop loop, Callable<T> step) {
        return loop.submit(step).syncUninterruptibly().getNow();
    }

    /** Waits until a channel's stream is in some state, and its loop has done what follows from that. */
    static void awaitStream(Channel channel, Predicate<ByteStream> state) {
        await(() -> on(channel.eventLoop(), () -> state.test(((AdverbSocketChannel) channel).stream())));
        on(channel.eventLoop(), channel::isOpen);
    }

    static ChannelInitializer<SocketChannel> initializer(Consumer<SocketChannel> setUp) {
        return new ChannelInitializer<>() {
            @Override
            protected void initChannel(SocketChannel channel) {
                setUp.accept(channel);
            }
        };
    }

    private static Recorder record(SocketChannel channel) {
        Recorder recorder = new Recorder(channel);
        channel.pipeline().addLast(recorder);
        return recorder;
    }

    /** A loop that a test has shut down may close its device at any moment. */
    private static long stallsIfOpen(Device device) {
        try {
            return device.counters().get("rnr_naks_sent");
        } catch (IllegalStateException closed) {
            return 0;
        }
    }
}
