package io.adverb.soft.link.portable;

import io.adverb.soft.link.Receiver;
import io.adverb.soft.wire.Packet;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.PortUnreachableException;
import java.nio.ByteBuffer;
import java.nio.channels.DatagramChannel;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Finds out whether a host's RoCE port is closed. The JDK reports ICMP only on a connected channel, so each check sends
 * one byte from a channel of its own. A live adapter counts that as a bad packet.
 */
final class PortChecks {
    private static final long LOOK_GAP_NANOS = 10_000_000;
    private static final long PATIENCE_NANOS = 400_000_000;

    private record Check(DatagramChannel channel, long untilNanos) {}

    private final Map<InetAddress, Check> checks = new HashMap<>();
    private long lookAtNanos;

    void begin(InetAddress host, long nowNanos) {
        if (checks.containsKey(host)) {
            return;
        }
        DatagramChannel channel = null;
        try {
            channel = Channels.open(host);
            channel.connect(new InetSocketAddress(host, Packet.ROCE_PORT)).write(ByteBuffer.allocate(1));
            checks.put(host, new Check(channel, nowNanos + PATIENCE_NANOS));
        } catch (IOException noWayThere) {
            Channels.close(channel);
        }
    }

    long deadlineNanos() {
        return checks.isEmpty() ? Long.MAX_VALUE : lookAtNanos;
    }

    void look(Receiver receiver, long nowNanos) {
        lookAtNanos = nowNanos + LOOK_GAP_NANOS;
        for (Map.Entry<InetAddress, Check> entry : List.copyOf(checks.entrySet())) {
            Check check = entry.getValue();
            boolean closed = isRefused(check.channel);
            if (closed || nowNanos >= check.untilNanos) {
                Channels.close(check.channel);
                checks.remove(entry.getKey());
            }
            if (closed) {
                receiver.onUnreachable(entry.getKey(), true);
            }
        }
    }

    void close() {
        checks.values().forEach(check -> Channels.close(check.channel));
        checks.clear();
    }

    private static boolean isRefused(DatagramChannel channel) {
        try {
            channel.read(ByteBuffer.allocate(1));
            return false;
        } catch (IOException e) {
            return e instanceof PortUnreachableException;
        }
    }
}
