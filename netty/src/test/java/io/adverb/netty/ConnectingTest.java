package io.adverb.netty;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.adverb.Device;
import io.netty.channel.Channel;
import io.netty.channel.ChannelConfig;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOption;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPromise;
import io.netty.channel.ConnectTimeoutException;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import java.net.BindException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.channels.AlreadyConnectedException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class ConnectingTest extends NettyRig {
    @Test
    void eachEndKnowsBothAddressesEvenAfterClosing() {
        Pair pair = pair();
        pair.client().channel.close().syncUninterruptibly();
        pair.server().awaitClose();
        assertThat(pair.client().channel.localAddress())
                .isNotNull()
                .isEqualTo(pair.server().channel.remoteAddress());
        assertThat(pair.client().channel.remoteAddress())
                .isEqualTo(pair.server().channel.localAddress())
                .isEqualTo(pair.server().channel.parent().localAddress());
    }

    @Test
    void aClosedPortRefuses() {
        Channel listener = listen();
        listener.close().syncUninterruptibly();
        ChannelFuture attempt = client.connect(listener.localAddress()).awaitUninterruptibly();
        assertThat(attempt.cause()).isInstanceOf(ConnectException.class).hasMessageContaining("Connection refused");
        attempt.channel().closeFuture().syncUninterruptibly();
    }

    @Test
    void anAttemptTimesOutWhileTheServerDoesNotAcceptAndALaterOneGetsIn() {
        server.option(ChannelOption.AUTO_READ, false);
        onChild = NettyRig::echo;
        Channel listener = listen();
        ChannelFuture attempt =
                client.clone().option(ChannelOption.CONNECT_TIMEOUT_MILLIS, 200).connect(listener.localAddress());
        assertThat(attempt.awaitUninterruptibly().cause()).isInstanceOf(ConnectTimeoutException.class);
        attempt.channel().closeFuture().syncUninterruptibly();

        listener.config().setAutoRead(true);
        Recorder later = connect(listener.localAddress());
        send(later, noise(3));
        later.expect(noise(3));
    }

    @Test
    void cancellingAnAttemptClosesItsChannel() {
        CompletableFuture<Void> started = new CompletableFuture<>();
        onClient = channel -> channel.pipeline().addLast(new ChannelOutboundHandlerAdapter() {
            @Override
            public void connect(
                    ChannelHandlerContext context, SocketAddress remote, SocketAddress local, ChannelPromise promise) {
                var _ = context.connect(remote, local, promise);
                started.complete(null);
            }
        });
        server.option(ChannelOption.AUTO_READ, false);
        ChannelFuture attempt = client.connect(listen().localAddress());
        started.join();
        assertThat(attempt.cancel(false)).isTrue();
        await(() -> !attempt.channel().isOpen());
    }

    @Test
    void aPortInUseIsABindException() {
        SocketAddress taken = listen().localAddress();
        assertThat(server.bind(taken).awaitUninterruptibly().cause()).isInstanceOf(BindException.class);
        assertThat(client.connect(taken, taken).awaitUninterruptibly().cause()).isInstanceOf(BindException.class);
    }

    @Test
    void connectingTwiceFailsAndKeepsTheConnection() {
        Pair pair = pair();
        Channel channel = pair.client().channel;
        assertThat(channel.connect(channel.remoteAddress())
                        .awaitUninterruptibly()
                        .cause())
                .isInstanceOf(AlreadyConnectedException.class);
        send(pair.client(), noise(3));
        pair.server().expect(noise(3));
    }

    @Test
    void aWildcardStandsForThisHost() {
        int port = ((InetSocketAddress) listen().localAddress()).getPort();
        assertThat(connect(new InetSocketAddress(port)).channel.isActive()).isTrue();
    }

    @Test
    void thePeerTimeoutIsAnOptionLikeTheOthers() {
        server.childOption(AdverbChannelOption.PEER_TIMEOUT, Duration.ofMinutes(10));
        Pair pair = pair();
        ChannelConfig config = pair.client().channel.config();
        assertThat(config.getOptions()).containsEntry(AdverbChannelOption.PEER_TIMEOUT, Duration.ofMinutes(2));
        assertThat(pair.server().channel.config().getOption(AdverbChannelOption.PEER_TIMEOUT))
                .hasMinutes(10);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> config.setOption(AdverbChannelOption.PEER_TIMEOUT, Duration.ZERO))
                .withMessageContaining("positive");
    }

    @Test
    void aDeviceThatCannotBeOpenedFailsTheChannelAndSaysWhy() {
        EventLoopGroup group =
                new MultiThreadIoEventLoopGroup(1, AdverbIoHandler.newFactory(() -> Device.open("none")));
        try {
            assertThat(client.clone(group).register().awaitUninterruptibly().cause())
                    .hasMessageContaining("no device named 'none'");
        } finally {
            group.shutdownGracefully(0, 10, TimeUnit.SECONDS).syncUninterruptibly();
        }
    }

    @Test
    void aProviderThatCannotBeLoadedFailsTheChannelToo() {
        opener = _ -> {
            throw new NoClassDefFoundError("a provider's class");
        };
        assertThat(client.register().awaitUninterruptibly().cause()).hasMessageContaining("a provider's class");
    }
}
