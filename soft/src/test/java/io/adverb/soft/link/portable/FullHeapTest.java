package io.adverb.soft.link.portable;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.soft.link.Counter;
import io.adverb.soft.link.Link;
import io.adverb.soft.wire.Packet;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.DatagramChannel;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;

class FullHeapTest {
    private static final InetSocketAddress STATION =
            new InetSocketAddress(InetAddress.ofLiteral("127.0.0.77"), Packet.ROCE_PORT);

    private static Object[] ballast;

    /** Has a datagram arrive while the heap is full, and exits with 0 if another is received afterwards. */
    public static void main(String[] arguments) throws IOException {
        Link link = new PortableLink();
        link.bind(STATION.getAddress());
        Thread reader = Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().startsWith("adverb-portable"))
                .findFirst()
                .orElseThrow();
        DatagramChannel sender = DatagramChannel.open().connect(STATION);
        DatagramChannel stranger = DatagramChannel.open().connect(STATION);
        ByteBuffer junk = ByteBuffer.allocateDirect(64);
        // Once with room, since code that first runs needs memory too.
        sender.write(junk);
        awaitDrop(link, reader, Counter.DROPPED_BAD_ICRC);

        while (reader.getState() == Thread.State.RUNNABLE) {
            fillHeap();
            stranger.write(junk.clear().limit(1));
            LockSupport.parkNanos(1_000_000);
        }
        ballast = null;

        sender.write(junk.clear().limit(1));
        awaitDrop(link, reader, Counter.DROPPED_BAD_LENGTH);
    }

    @Test
    void theReadingThreadOutlivesIt() throws Exception {
        Process child = new ProcessBuilder(
                        ProcessHandle.current().info().command().orElseThrow(),
                        "-Xmx8m",
                        "-XX:+UseSerialGC",
                        "-XX:-UseTLAB",
                        "-Xint",
                        "-cp",
                        System.getProperty("java.class.path"),
                        getClass().getName())
                .redirectErrorStream(true)
                .start();
        try {
            assertThat(child.waitFor())
                    .as(() -> child.inputReader(UTF_8).lines().toList().toString())
                    .isZero();
        } finally {
            child.destroyForcibly();
        }
    }

    private static void awaitDrop(Link link, Thread reader, Counter counter) {
        do {
            if (reader.getState() == Thread.State.TERMINATED) {
                throw new AssertionError("the reading thread has ended");
            }
            LockSupport.parkNanos(1_000_000);
            // Junk never reaches a receiver.
            link.receive(null, 0);
        } while (link.counters().get(counter) == 0);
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
