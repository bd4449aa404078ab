package io.adverb.soft.link.udp;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.adverb.RdmaException;
import io.adverb.RdmaException.Reason;
import io.adverb.linux.InetSockets;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;

/** Gives each test loopback addresses that nothing else uses, and closes what it opens. */
abstract class LinkFixture {
    private static final AtomicInteger NEXT_ADDRESS = new AtomicInteger();

    final InetAddress here = freshLoopback();
    final InetAddress there = freshLoopback();

    private final List<AutoCloseable> opened = new ArrayList<>();

    @AfterEach
    void closeAll() throws Exception {
        for (AutoCloseable resource : opened.reversed()) {
            resource.close();
        }
    }

    <T extends AutoCloseable> T own(T resource) {
        opened.add(resource);
        return resource;
    }

    Station station() {
        return own(new Station());
    }

    static InetAddress ip(String literal) {
        return InetAddress.ofLiteral(literal);
    }

    static InetAddress ipv6Loopback(Station station) {
        InetAddress loopback = ip("::1");
        assumeTrue(
                station.link.addresses().stream()
                        .anyMatch(host -> host.address().equals(loopback)),
                "this host has IPv6 turned off");
        return loopback;
    }

    /** Checks a failure's reason and words, and that it leaves no socket behind. */
    static void assertFails(Reason reason, String words, ThrowingCallable action) {
        List<String> before = openSockets();
        assertThatThrownBy(action)
                .hasMessageContaining(words)
                .isInstanceOfSatisfying(
                        RdmaException.class, e -> assertThat(e.reason()).isEqualTo(reason));
        assertThat(openSockets()).isSubsetOf(before);
    }

    /** Lists the process's sockets and event descriptors. */
    static List<String> openSockets() {
        List<String> found = new ArrayList<>(List.of("none"));
        for (File descriptor : new File("/proc/self/fd").listFiles()) {
            try {
                String target = Files.readSymbolicLink(descriptor.toPath()).toString();
                if (target.startsWith("socket:") || target.contains("eventfd")) {
                    found.add(descriptor.getName() + target);
                }
            } catch (IOException ignored) {
                // It was the listing's own descriptor.
            }
        }
        return found;
    }

    private static InetAddress freshLoopback() {
        long process = ProcessHandle.current().pid();
        int number = NEXT_ADDRESS.incrementAndGet();
        return InetSockets.address(
                new byte[] {127, (byte) (1 + process % 250), (byte) (number >> 8), (byte) number}, 0);
    }
}
