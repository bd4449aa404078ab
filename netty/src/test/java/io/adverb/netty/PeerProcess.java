package io.adverb.netty;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.testjvm.TestJvm;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;

/** A client in a JVM of its own, with default settings. */
final class PeerProcess implements AutoCloseable {
    /** Printed when the program believes that it is done. */
    static final String DONE = "done";

    /** What the program does once it is connected. */
    enum Script {
        CLOSE_AND_EXIT,
        EXIT_WITHOUT_CLOSING,
        EXIT_ON_THE_LOOP,
        CLOSE_IN_A_SHUTDOWN_HOOK,
        SHUT_DOWN_IN_A_SHUTDOWN_HOOK,
        CLOSE_AND_SHUT_DOWN,
        EXIT_WITH_AN_OWN_READER_STALLED,
        ECHO
    }

    private final Process process;
    private final Path output = Files.createTempFile("adverb-netty", ".log");

    PeerProcess(Channel listener, String link, Script script, int bytes) throws IOException {
        ProcessBuilder builder = new ProcessBuilder(TestJvm.command(
                        Program.class, ((InetSocketAddress) listener.localAddress()).getPort(), script.name(), bytes))
                .redirectErrorStream(true)
                .redirectOutput(output.toFile());
        builder.environment().put("ADVERB_DEVICE", "soft");
        builder.environment().put("ADVERB_LINK", link);
        process = builder.start();
    }

    String output() {
        try {
            return Files.readString(output, UTF_8);
        } catch (IOException e) {
            throw new AssertionError(e);
        }
    }

    void awaitOutput(String text) {
        NettyRig.await(() -> output().contains(text) || !process.isAlive());
    }

    void awaitCleanExit() throws InterruptedException {
        assertThat(process.waitFor(30, TimeUnit.SECONDS)).as("it has exited").isTrue();
        assertThat(process.exitValue()).as(output()).isZero();
    }

    void signal(String name) throws IOException, InterruptedException {
        assertThat(new ProcessBuilder("sh", "-c", "kill -" + name + " " + process.pid())
                        .start()
                        .waitFor())
                .isZero();
    }

    @Override
    public void close() throws IOException {
        process.destroyForcibly().onExit().join();
        Files.delete(output);
    }

    static final class Program {
        private Program() {}

        static void main(String[] args) throws IOException, InterruptedException {
            Script script = Script.valueOf(args[1]);
            byte[] bytes = NettyRig.noise(Integer.parseInt(args[2]));
            EventLoopGroup loops = new MultiThreadIoEventLoopGroup(1, AdverbIoHandler.newFactory());
            Bootstrap client = new Bootstrap()
                    .group(loops)
                    .channel(AdverbSocketChannel.class)
                    .handler(NettyRig.initializer(NettyRig::echo));
            Channel channel = client.connect(InetAddress.getLoopbackAddress(), Integer.parseInt(args[0]))
                    .sync()
                    .channel();
            switch (script) {
                case CLOSE_AND_EXIT -> {
                    write(channel, bytes).sync().channel().close().sync();
                    exit();
                }
                case EXIT_WITHOUT_CLOSING -> {
                    write(channel, bytes).sync();
                    exit();
                }
                case EXIT_ON_THE_LOOP -> write(channel, bytes).addListener(_ -> exit());
                case CLOSE_IN_A_SHUTDOWN_HOOK ->
                    exitWith(channel, bytes, () -> channel.close().syncUninterruptibly());
                case SHUT_DOWN_IN_A_SHUTDOWN_HOOK ->
                    exitWith(
                            channel,
                            bytes,
                            () -> loops.shutdownGracefully(0, 1, TimeUnit.SECONDS)
                                    .syncUninterruptibly());
                case CLOSE_AND_SHUT_DOWN -> {
                    write(channel, bytes).sync().channel().close().sync();
                    System.out.println(DONE);
                    var _ = loops.shutdownGracefully();
                }
                case EXIT_WITH_AN_OWN_READER_STALLED -> {
                    Channel listener = new ServerBootstrap()
                            .group(loops)
                            .channel(AdverbServerSocketChannel.class)
                            .childOption(ChannelOption.AUTO_READ, false)
                            .childOption(ChannelOption.SO_RCVBUF, 4096)
                            .childHandler(NettyRig.initializer(_ -> {}))
                            .bind(NettyRig.ANY_PORT)
                            .sync()
                            .channel();
                    write(client.connect(listener.localAddress()).sync().channel(), bytes)
                            .sync();
                    exit();
                }
                case ECHO -> {
                    System.in.readAllBytes();
                    exit();
                }
            }
        }

        private static ChannelFuture write(Channel channel, byte[] bytes) {
            return channel.writeAndFlush(Unpooled.wrappedBuffer(bytes));
        }

        /** Writes in a hook of the program's own, when the transport's has long found nothing to do. */
        private static void exitWith(Channel channel, byte[] bytes, Runnable end) {
            Runtime.getRuntime().addShutdownHook(new Thread(() -> {
                NettyRig.await(() -> Thread.getAllStackTraces().keySet().stream()
                        .noneMatch(thread -> thread.getName().equals("adverb-netty-exit")));
                write(channel, bytes).syncUninterruptibly();
                System.out.println(DONE);
                end.run();
            }));
            System.exit(0);
        }

        private static void exit() {
            System.out.println(DONE);
            System.exit(0);
        }
    }
}
