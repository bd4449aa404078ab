package io.adverb.testkit.endings;

import io.adverb.Connection;
import io.adverb.Device;
import io.adverb.DeviceOptions;
import io.adverb.LinkType;
import io.adverb.Region;
import io.adverb.testjvm.TestJvm;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/** A client in a JVM of its own, which ends in one of several ways. */
final class ClientProcess {
    enum Script {
        /** Sends each message back, until the connection ends. */
        ECHO,
        /** Exits when its input ends, with its connection open. */
        EXIT,
        SEND_AND_RETURN,
        /** A shutdown hook then sends once more, so the connection must still work. */
        SEND_AND_EXIT,
        /** Exits while another thread keeps its send queue full. */
        STREAM_AND_EXIT,
        SEND_CLOSE_AND_HALT,
        SEND_AND_CLOSE_ON_A_FULL_HEAP
    }

    static final int BYTES = 1 << 20;
    static final byte FILL = 42;

    private static Object[] ballast;

    private ClientProcess() {}

    static Process start(Script script, LinkType link, int port, String... flags) throws IOException {
        List<String> all = new ArrayList<>(List.of(flags));
        all.add("-Xmx32m");
        return new ProcessBuilder(TestJvm.command(all, ClientProcess.class.getName(), script, link, port)).start();
    }

    static Device open(LinkType link) {
        return Device.open(DeviceOptions.defaults().name("soft").link(link));
    }

    static void main(String[] arguments) throws Exception {
        Device device = open(LinkType.valueOf(arguments[1]));
        Connection connection =
                device.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(arguments[2])));
        Region memory = connection.allocate(BYTES);
        memory.segment().fill(FILL);
        switch (Script.valueOf(arguments[0])) {
            case ECHO -> echo(connection, memory);
            case EXIT -> System.in.readAllBytes();
            case SEND_AND_RETURN -> {
                connection.send(1, memory, 0, BYTES);
                return;
            }
            case SEND_AND_EXIT -> {
                connection.send(1, memory, 0, BYTES);
                Runtime.getRuntime().addShutdownHook(new Thread(() -> sendLate(connection, memory)));
            }
            case STREAM_AND_EXIT -> {
                connection.send(1, memory, 0, BYTES);
                Thread.ofPlatform().start(() -> stream(connection, memory));
            }
            case SEND_CLOSE_AND_HALT -> {
                connection.send(1, memory, 0, BYTES);
                connection.close();
                Runtime.getRuntime().halt(0);
            }
            case SEND_AND_CLOSE_ON_A_FULL_HEAP -> {
                connection.send(1, memory, 0, BYTES);
                try (device;
                        connection) {
                    fillHeap();
                } finally {
                    ballast = null;
                }
            }
        }
        System.exit(0);
    }

    private static void sendLate(Connection connection, Region memory) {
        LockSupport.parkNanos(100_000_000);
        connection.send(2, memory, 0, BYTES);
        connection.close();
    }

    private static void stream(Connection connection, Region memory) {
        while (true) {
            while (connection.send(2, memory, 0, BYTES)) {}
            connection.sendCompletions().poll(_ -> {}, 1);
            LockSupport.parkNanos(100_000);
        }
    }

    private static void echo(Connection connection, Region memory) throws InterruptedException {
        while (connection.receive(1, memory, 0, BYTES)
                && connection.receiveCompletions().take(Duration.ofMinutes(2)).isSuccess()) {
            connection.send(2, memory, 0, BYTES);
            connection.sendCompletions().take(Duration.ofMinutes(2));
        }
    }

    private static void fillHeap() {
        for (int length = 1 << 16; length > 0; length /= 16) {
            try {
                while (true) {
                    Object[] more = new Object[length];
                    more[0] = ballast;
                    ballast = more;
                }
            } catch (OutOfMemoryError full) {
                // Smaller pieces may still fit.
            }
        }
    }
}
