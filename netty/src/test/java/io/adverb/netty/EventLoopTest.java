package io.adverb.netty;

import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.Device;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBufUtil;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.SingleThreadIoEventLoop;
import io.netty.channel.socket.DatagramPacket;
import io.netty.channel.socket.nio.NioDatagramChannel;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.util.concurrent.AutoScalingEventExecutorChooserFactory;
import io.netty.util.concurrent.EventExecutor;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.SocketAddress;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What frameworks expect of a group of event loops. */
@Tag("slow")
class EventLoopTest extends NettyRig {
    @Test
    void oneLoopServesTcpBesideRdma() {
        onChild = NettyRig::echo;
        Recorder rdma = pair().client();
        Recorder tcp = connectTcp(listenTcp());

        send(tcp, noise(8 << 20));
        send(rdma, noise(8 << 20));

        tcp.expect(noise(8 << 20));
        rdma.expect(noise(8 << 20));
    }

    @Test
    void aLoopWithOnlyUdpOpensNoDevice() {
        CompletableFuture<byte[]> heard = new CompletableFuture<>();
        Channel socket = new Bootstrap()
                .group(clients)
                .channel(NioDatagramChannel.class)
                .handler(new SimpleChannelInboundHandler<DatagramPacket>() {
                    @Override
                    protected void channelRead0(ChannelHandlerContext context, DatagramPacket packet) {
                        heard.complete(ByteBufUtil.getBytes(packet.content()));
                    }
                })
                .bind(ANY_PORT)
                .syncUninterruptibly()
                .channel();

        var _ = socket.writeAndFlush(
                new DatagramPacket(buffer(socket, noise(100)), (InetSocketAddress) socket.localAddress()));

        assertThat(heard.join()).isEqualTo(noise(100));
        assertThat(devices).isEmpty();
    }

    @Test
    void aQuietTcpChannelHearsOfAReadThatIsAskedForLater() {
        onClient = channel -> channel.config().setAutoRead(false);
        Recorder tcp = connectTcp(listenTcp());
        send(tcp, noise(10));
        await(() -> isAsleep(tcp.channel.eventLoop()));

        tcp.channel.read();

        tcp.expect(noise(10));
    }

    @Test
    void aTcpChannelCanLeaveItsLoopAndComeStraightBack() {
        Recorder tcp = connectTcp(listenTcp());
        CompletableFuture<Void> back = new CompletableFuture<>();
        var _ = tcp.channel
                .deregister()
                .addListener(_ -> clients.register(tcp.channel).addListener(_ -> back.complete(null)));
        back.join();

        send(tcp, noise(10));

        tcp.expect(noise(10));
    }

    @Test
    void aClosedTcpListenerGivesItsPortBackAndAShutdownClosesTheRest() {
        Channel listener = listenTcp();
        Recorder tcp = connectTcp(listener);
        SocketAddress address = listener.localAddress();

        listener.close().syncUninterruptibly();
        await(() -> canBind(address));
        clients.shutdownGracefully(0, 10, TimeUnit.SECONDS).syncUninterruptibly();

        assertThat(tcp.channel.isOpen()).isFalse();
    }

    @Test
    void idleLoopsSleepAndWakeForTimers() {
        Pair pair = pair();
        Recorder tcp = connectTcp(listenTcp());
        send(pair.client(), noise(1));
        send(tcp, noise(1));
        pair.server().expect(noise(1));
        tcp.expect(noise(1));
        List<EventLoop> loops =
                List.of(boss.next(), clients.next(), pair.server().channel.eventLoop(), group(1).next());
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();

        var spentNanos = loops.stream()
                .map(loop -> {
                    long beforeNanos = on(loop, threads::getCurrentThreadCpuTime);
                    return loop.schedule(
                            () -> threads.getCurrentThreadCpuTime() - beforeNanos, 500, TimeUnit.MILLISECONDS);
                })
                .toList();

        assertThat(spentNanos)
                .allSatisfy(spent -> assertThat(spent.get()).isLessThan(TimeUnit.MILLISECONDS.toNanos(50)));
    }

    @Test
    void theLoopsOfAFactoryShareOneDeviceAndChildrenUseTheirListeners() {
        onChild = NettyRig::echo;
        SocketAddress address = listen().localAddress();
        Bootstrap many = client.clone(group(20));
        List<Recorder> senders = Stream.generate(() -> many.connect(address)).limit(60).toList().stream()
                .map(future -> future.syncUninterruptibly().channel().pipeline().get(Recorder.class))
                .toList();

        senders.forEach(sender -> send(sender, noise(30_000)));

        senders.forEach(sender -> sender.expect(noise(30_000)));
        assertThat(devices).hasSize(2);
    }

    @Test
    void allDefaultFactoriesShareOneDevice() {
        SocketAddress address = listen().localAddress();

        List<Device> used = Stream.generate(() -> own(new MultiThreadIoEventLoopGroup(1, AdverbIoHandler.newFactory())))
                .limit(3)
                .map(group -> client.clone(group).connect(address).syncUninterruptibly())
                .map(connected -> ((AdverbSocketChannel) connected.channel()).stream().queuePair)
                .map(queuePair -> queuePair.domain().device())
                .toList();

        assertThat(used).containsOnly(used.getFirst());
    }

    @Test
    void anAutoScalingGroupShrinksWhenIdle() {
        onChild = NettyRig::echo;
        SocketAddress address = listen().localAddress();
        EventLoopGroup scaling = own(new MultiThreadIoEventLoopGroup(
                3,
                (Executor) null,
                new AutoScalingEventExecutorChooserFactory(1, 3, 50, TimeUnit.MILLISECONDS, 0.2, 0.8, 1, 3, 1),
                factory()));

        for (int i = 0; i < 3; i++) {
            echoOnceFrom(scaling, address);
        }

        await(() -> StreamSupport.stream(scaling.spliterator(), false)
                        .filter(EventExecutor::isSuspended)
                        .count()
                == 2);
    }

    @Test
    void aSuspendedLoopResumesOnAnotherThread() {
        onChild = NettyRig::echo;
        SocketAddress address = listen().localAddress();
        EventLoop loop = clients.next();
        echoOnceFrom(loop, address);
        Thread first = on(loop, Thread::currentThread);

        assertThat(loop.trySuspend()).isTrue();
        await(() -> !first.isAlive());

        echoOnceFrom(loop, address);
    }

    @Test
    void timeInHandlersIsReportedAsActive() {
        long busyNanos = TimeUnit.MILLISECONDS.toNanos(20);
        AtomicLong reportedNanos = new AtomicLong();
        EventLoop loop =
                own(new SingleThreadIoEventLoop(null, Thread.ofPlatform().factory(), factory()) {
                    @Override
                    protected void reportActiveIoTime(long nanos) {
                        reportedNanos.addAndGet(nanos);
                    }
                });
        onClient = channel -> channel.pipeline().addLast(new ChannelInboundHandlerAdapter() {
            @Override
            public void channelReadComplete(ChannelHandlerContext context) {
                long startNanos = System.nanoTime();
                await(() -> System.nanoTime() - startNanos >= busyNanos);
            }
        });
        client.clone(loop).connect(listen().localAddress()).syncUninterruptibly();
        Recorder child = nextChild();
        long beforeNanos = on(loop, reportedNanos::get);

        send(child, noise(1));

        await(() -> reportedNanos.get() - beforeNanos >= busyNanos);
    }

    private void echoOnceFrom(EventLoopGroup loops, SocketAddress address) {
        Channel channel =
                client.clone(loops).connect(address).syncUninterruptibly().channel();
        Recorder sender = channel.pipeline().get(Recorder.class);
        send(sender, noise(100_000));
        sender.expect(noise(100_000));
        channel.close().syncUninterruptibly();
    }

    private Channel listenTcp() {
        return new ServerBootstrap()
                .group(clients)
                .channel(NioServerSocketChannel.class)
                .childHandler(initializer(NettyRig::echo))
                .bind(ANY_PORT)
                .syncUninterruptibly()
                .channel();
    }

    private Recorder connectTcp(Channel listener) {
        Bootstrap tcp = new Bootstrap()
                .group(clients)
                .channel(NioSocketChannel.class)
                .handler(client.config().handler());
        return tcp.connect(listener.localAddress())
                .syncUninterruptibly()
                .channel()
                .pipeline()
                .get(Recorder.class);
    }

    private static boolean isAsleep(EventLoop loop) {
        return ((SingleThreadIoEventLoop) loop).threadProperties().state() == Thread.State.TIMED_WAITING;
    }

    private static boolean canBind(SocketAddress address) {
        try (ServerSocket socket = new ServerSocket()) {
            socket.bind(address);
            return true;
        } catch (IOException inUse) {
            return false;
        }
    }
}
