package io.adverb.bench.probes;

import io.adverb.Connection;
import io.adverb.Device;
import io.adverb.bench.support.Figures;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;

/** Makes connections one after another, with default queues, once others have come and gone to warm the code up. */
public final class ManyConnections {
    private static final int WARM_UP_CONNECTIONS = 500;

    private ManyConnections() {}

    public static void main(String[] args) throws InterruptedException {
        InetSocketAddress server = EchoServer.address(args[2]);
        int count = Integer.parseInt(args[3]);
        try (Device device = Loopback.openDevice()) {
            // A connection runs each line once, so the compiler needs longer than it does for messages.
            long warmAtNanos = System.nanoTime() + 3 * Figures.nanos(args[0]);
            while (System.nanoTime() - warmAtNanos < 0) {
                connect(device, server, WARM_UP_CONNECTIONS).forEach(Connection::close);
            }
            long startNanos = System.nanoTime();
            List<Connection> connections = connect(device, server, count);
            Figures.print("connections_per_s", 1e9 * count / (double) (System.nanoTime() - startNanos));
            FirstMessage.exchange(
                    connections.getFirst(), device.defaultDomain().allocate(2 * EchoServer.MESSAGE_BYTES));
        }
    }

    private static List<Connection> connect(Device device, InetSocketAddress server, int count)
            throws InterruptedException {
        List<Connection> connections = new ArrayList<>();
        while (connections.size() < count) {
            connections.add(device.connect(server));
        }
        return connections;
    }
}
