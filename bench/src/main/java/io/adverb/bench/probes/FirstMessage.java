package io.adverb.bench.probes;

import io.adverb.Connection;
import io.adverb.Device;
import io.adverb.Region;

/** Connects to an {@link EchoServer}, exchanges one message and exits. */
public final class FirstMessage {
    private FirstMessage() {}

    public static void main(String[] args) throws InterruptedException {
        try (Device device = Loopback.openDevice()) {
            Connection connection = device.connect(EchoServer.address(args[0]));
            exchange(connection, connection.domain().allocate(2 * EchoServer.MESSAGE_BYTES));
        }
    }

    static void exchange(Connection connection, Region memory) throws InterruptedException {
        connection.receive(0, memory, 0, EchoServer.MESSAGE_BYTES);
        connection.send(0, memory, EchoServer.MESSAGE_BYTES, EchoServer.MESSAGE_BYTES);
        connection.receiveCompletions().take(Loopback.PATIENCE).orThrow();
        connection.sendCompletions().take(Loopback.PATIENCE).orThrow();
    }
}
