package io.adverb.bench.peers;

import io.adverb.bench.support.Servers;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardProtocolFamily;
import java.nio.ByteBuffer;
import java.nio.channels.DatagramChannel;

/** A connected UDP socket that spins, with no protocol on top. It suits only a ping-pong, which loses nothing. */
record UdpPipe(DatagramChannel channel) implements Pipe {
    static Pipe serve(String host) throws IOException {
        DatagramChannel channel =
                DatagramChannel.open(StandardProtocolFamily.INET).bind(new InetSocketAddress(host, 0));
        Servers.announce(Addresses.of(channel));
        // Connecting discards what has arrived, so the client waits for a greeting in return.
        channel.connect(channel.receive(ByteBuffer.allocate(1))).write(ByteBuffer.allocate(1));
        channel.configureBlocking(false);
        return new UdpPipe(channel);
    }

    static Pipe connect(String address) throws IOException {
        DatagramChannel channel =
                DatagramChannel.open(StandardProtocolFamily.INET).connect(Addresses.parse(address));
        channel.write(ByteBuffer.allocate(1));
        channel.read(ByteBuffer.allocate(1));
        channel.configureBlocking(false);
        return new UdpPipe(channel);
    }

    @Override
    public void send(ByteBuffer message) throws IOException {
        message.clear();
        while (channel.write(message) == 0) {
            Thread.onSpinWait();
        }
    }

    @Override
    public void receive(ByteBuffer message) throws IOException {
        message.clear();
        while (channel.read(message) == 0) {
            Thread.onSpinWait();
        }
    }
}
