package io.adverb.soft.link.portable;

import io.adverb.soft.journal.Journal;
import io.adverb.soft.wire.Packet;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketOption;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.nio.channels.DatagramChannel;
import org.jspecify.annotations.Nullable;

/** Opens and sets up UDP channels. */
final class Channels {
    private static final int BUFFER_BYTES = 4 << 20;

    private Channels() {}

    /** Returns an unbound channel that does not block, of an address's family. */
    static DatagramChannel open(InetAddress address) throws IOException {
        try {
            DatagramChannel channel = DatagramChannel.open(
                    address instanceof Inet4Address ? StandardProtocolFamily.INET : StandardProtocolFamily.INET6);
            channel.configureBlocking(false);
            return channel;
        } catch (UnsupportedOperationException e) {
            throw new IOException("this host has no IPv6", e);
        }
    }

    /** The ICRC assumes an IPv4 header that forbids fragments, and Linux gives such a packet the ID 0. */
    @SuppressWarnings("unchecked")
    static DatagramChannel toSend(InetAddress address) throws IOException {
        DatagramChannel channel = bind(address, 0);
        wish(channel, StandardSocketOptions.SO_SNDBUF, BUFFER_BYTES);
        // Found by name, since its module, jdk.net, may be absent.
        for (SocketOption<?> option : channel.supportedOptions()) {
            if (option.name().equals("IP_DONTFRAGMENT")) {
                wish(channel, (SocketOption<Boolean>) option, true);
            }
        }
        return channel;
    }

    static DatagramChannel toReceive(InetAddress address) throws IOException {
        DatagramChannel channel = bind(address, Packet.ROCE_PORT);
        wish(channel, StandardSocketOptions.SO_RCVBUF, BUFFER_BYTES);
        channel.configureBlocking(true);
        return channel;
    }

    static void close(@Nullable DatagramChannel channel) {
        try {
            if (channel != null) {
                channel.close();
            }
        } catch (IOException e) {
            Journal.debug(() -> "closing a UDP socket: " + e.getMessage());
        }
    }

    private static DatagramChannel bind(InetAddress address, int port) throws IOException {
        DatagramChannel channel = open(address);
        try {
            return channel.bind(new InetSocketAddress(address, port));
        } catch (IOException e) {
            close(channel);
            throw e;
        }
    }

    private static <T> void wish(DatagramChannel channel, SocketOption<T> option, T value) {
        try {
            channel.setOption(option, value);
        } catch (IOException | UnsupportedOperationException e) {
            Journal.debug(() -> "this system refuses " + option + ": " + e.getMessage());
        }
    }
}
