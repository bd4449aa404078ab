package io.adverb.bench.peers;

import io.adverb.bench.support.Servers;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;

/** A blocking TCP socket with {@code TCP_NODELAY}. */
record TcpPipe(SocketChannel channel) implements Pipe {
    static Pipe serve(String host) throws IOException {
        try (ServerSocketChannel listener = ServerSocketChannel.open(StandardProtocolFamily.INET)) {
            Servers.announce(Addresses.of(listener.bind(new InetSocketAddress(host, 0))));
            return of(listener.accept());
        }
    }

    static Pipe connect(String address) throws IOException {
        return of(SocketChannel.open(Addresses.parse(address)));
    }

    private static Pipe of(SocketChannel channel) throws IOException {
        return new TcpPipe(channel.setOption(StandardSocketOptions.TCP_NODELAY, true));
    }

    @Override
    public void send(ByteBuffer message) throws IOException {
        for (message.clear(); message.hasRemaining(); ) {
            channel.write(message);
        }
    }

    @Override
    public void receive(ByteBuffer message) throws IOException {
        for (message.clear(); message.hasRemaining(); ) {
            if (channel.read(message) < 0) {
                throw new EOFException("the other end has closed");
            }
        }
    }
}
