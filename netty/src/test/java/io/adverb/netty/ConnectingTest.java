package io.adverb.netty;

import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.Device;
import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelOption;
import io.netty.channel.ConnectTimeoutException;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.socket.nio.NioSocketChannel;
import java.net.BindException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.channels.AlreadyConnectedException;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class ConnectingTest extends Rig {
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
        onChild = Rig::echo;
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
    void cancellingAnAttemptClosesItsChannel() throws InterruptedException {
        server.option(ChannelOption.AUTO_READ, false);
        ChannelFuture attempt = client.connect(listen().localAddress());
        pause();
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
    void anotherTransportsChannelIsRefused() {
        Bootstrap mixed =
                new Bootstrap().group(clients).channel(NioSocketChannel.class).handler(initializer(_ -> {}));
        assertThat(mixed.register().awaitUninterruptibly().cause()).hasMessageContaining("incompatible event loop");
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
}
