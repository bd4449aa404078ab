package io.adverb.interop;

import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.Connection;
import io.adverb.ConnectionOptions;
import io.adverb.Device;
import io.adverb.Listener;
import io.adverb.Region;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;

/**
 * {@code UcmatosePeer client|server ADDRESS}: the other end of ucmatose. Once all connections are up the server sends,
 * the client replies, and the server disconnects.
 */
final class UcmatosePeer {
    static final int CONNECTIONS = 4;
    private static final int PORT = 7471;

    private final Device device;
    private final Region buffer;
    private final ConnectionOptions options = ConnectionOptions.defaults().beforeHandshake(this::postReceives);
    private final List<Connection> connections = new ArrayList<>();

    private UcmatosePeer(Device device) {
        this.device = device;
        buffer = device.defaultDomain().allocate(2 * ExampleMessages.BYTES);
    }

    public static void main(String[] args) throws InterruptedException {
        try (Device device = Device.open("soft")) {
            InetSocketAddress address = new InetSocketAddress(args[1], PORT);
            if (args[0].equals("server")) {
                new UcmatosePeer(device).serve(address);
            } else {
                new UcmatosePeer(device).call(address);
            }
        }
    }

    private void serve(InetSocketAddress address) throws InterruptedException {
        Listener listener = device.listen(address);
        System.out.println("ready");
        while (connections.size() < CONNECTIONS) {
            connections.add(listener.accept(options));
        }
        connections.forEach(this::postSends);
        for (Connection connection : connections) {
            ExampleMessages.complete(connection.sendCompletions());
        }
        receiveAll();
        connections.forEach(Connection::disconnect);
    }

    private void call(InetSocketAddress address) throws InterruptedException {
        while (connections.size() < CONNECTIONS) {
            connections.add(device.connect(address, options));
        }
        receiveAll();
        connections.forEach(this::postSends);
        for (Connection connection : connections) {
            assertThat(connection.awaitDisconnect(ExampleMessages.PATIENCE)).isTrue();
        }
    }

    private void receiveAll() throws InterruptedException {
        for (Connection connection : connections) {
            assertThat(ExampleMessages.complete(connection.receiveCompletions()).length())
                    .isEqualTo(ExampleMessages.BYTES);
        }
    }

    private void postReceives(Connection connection) {
        for (int id = 0; id < ExampleMessages.COUNT; id++) {
            assertThat(connection.receive(id, buffer, 0, ExampleMessages.BYTES)).isTrue();
        }
    }

    private void postSends(Connection connection) {
        for (int id = 0; id < ExampleMessages.COUNT; id++) {
            assertThat(connection.send(id, buffer, ExampleMessages.BYTES, ExampleMessages.BYTES))
                    .isTrue();
        }
    }
}
