package io.adverb.testkit.soak;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.adverb.ConnectionOptions;
import io.adverb.Device;
import io.adverb.Listener;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A server beyond a router. Each scenario runs in a JVM with a heap of 32 MiB and a network namespace of its own. */
@Tag("root")
class BadNetworkTest {
    private static final InetSocketAddress SERVER = new InetSocketAddress(RoutedHosts.FAR, 7471);
    private static final ConnectionOptions IMPATIENT =
            ConnectionOptions.defaults().ackTimeout(Duration.ofMillis(100));
    private static final String NARROW = """
            ip route replace 10.1.0.0/24 dev near mtu lock 1500
            ip route replace 10.2.0.0/24 dev far mtu lock 1500
            """;

    private final SplittableRandom random = new SplittableRandom(1);
    private RoutedHosts hosts;
    private Device device;

    @ParameterizedTest
    @ValueSource(strings = {"narrowPaths", "lostAddress", "flood"})
    void scenario(String name) throws IOException, InterruptedException {
        Process process = Jvm.of(List.of("unshare", "-n"), BadNetworkTest.class, name)
                .redirectErrorStream(true)
                .start();
        try {
            String printed = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
            assertThat(process.waitFor()).as(printed).isZero();
        } finally {
            process.destroyForcibly();
        }
    }

    public static void main(String[] arguments) {
        Jvm.task(() -> new BadNetworkTest().play(arguments[0])).run();
    }

    private void play(String name) throws IOException, InterruptedException {
        if (name.equals("serve")) {
            new SoakServer(Device.open("soft"), SERVER).count("started", 1);
            System.out.println();
            Jvm.awaitParent();
            return;
        }
        hosts = new RoutedHosts();
        Process server =
                Jvm.keep(Jvm.of(hosts.far, BadNetworkTest.class, "serve").start());
        assertThat(server.getInputStream().read()).as("the server's greeting").isEqualTo('\n');
        device = Device.open("soft");
        switch (name) {
            case "narrowPaths" -> narrowPaths();
            case "lostAddress" -> lostAddress();
            default -> flood();
        }
        assertThat(device.counters()).containsEntry("internal_errors", 0L);
        assertThat(server.isAlive()).isTrue();
    }

    private void narrowPaths() throws IOException, InterruptedException {
        works(4096);
        RoutedHosts.run(hosts.router, NARROW + """
                nft add table ip quiet
                nft add chain ip quiet out '{ type filter hook output priority 0; }'
                nft add rule ip quiet out ip protocol icmp drop
                """);
        failsWhenLong(
                "the path drops packets with 4096 bytes of payload without saying so: lower the MTU of the route");
        RoutedHosts.run(List.of(), "ip route add 10.2.0.1 via 10.1.0.2 mtu 1500");
        works(1024);

        RoutedHosts.run(List.of(), "ip route delete 10.2.0.1");
        RoutedHosts.run(hosts.router, "nft delete table ip quiet");
        failsWhenLong("the path carries IP packets of only 1500 bytes, too few for a path MTU of 4096: connect again");
        works(1024);

        // A read's long packets are the server's, so it is the server that learns the size, and offers it next time.
        RoutedHosts.run(List.of(), "ip route flush cache");
        Thread.sleep(20);
        try (Exchange exchange = Exchange.connect(device, SERVER, IMPATIENT)) {
            assertThatThrownBy(() -> exchange.read(100_000)).hasMessageContaining("if short messages get through");
        }
        works(1024);
    }

    private void lostAddress() throws IOException, InterruptedException {
        try (Exchange patient = Exchange.connect(device, SERVER);
                Exchange hasty = Exchange.connect(device, SERVER, IMPATIENT)) {
            hasty.ask(random, 100);
            RoutedHosts.run(List.of(), "ip address flush dev eth0");
            assertThatThrownBy(() -> hasty.ask(random, 100))
                    .hasMessageContaining("10.1.0.1 is not an address of this host");
            assertThatThrownBy(() -> device.connect(SERVER)).hasMessageContaining("no route to 10.2.0.1");

            RoutedHosts.configure(List.of(), RoutedHosts.NEAR);
            patient.ask(random, Exchange.MOST_BYTES - 1);
            works(4096);
        }
    }

    private void flood() throws IOException, InterruptedException {
        device.listen(new InetSocketAddress(RoutedHosts.NEAR, Flood.UNREAD_PORT));
        Listener rejecting = device.listen(new InetSocketAddress(RoutedHosts.NEAR, Flood.REJECTING_PORT));
        AtomicInteger rejected = new AtomicInteger();
        Thread.ofPlatform().daemon().start(Jvm.task(() -> {
            for (; ; rejected.incrementAndGet()) {
                rejecting.poll(Duration.ofDays(1)).reject(new byte[0]);
            }
        }));
        try (Exchange exchange = Exchange.connect(device, SERVER)) {
            Process flood = Jvm.keep(Jvm.of(hosts.far, Flood.class).start());
            // By the first look, the backlog and the memory of ended conversations are both full.
            Levels[] levels = new Levels[2];
            for (int look = 0; look < levels.length; look++) {
                while (rejected.get() < 20_000 * (look + 1)) {
                    assertThat(flood.isAlive()).isTrue();
                    exchange.ask(random, 20_000);
                    Thread.sleep(5);
                }
                levels[look] = Levels.now();
            }
            System.out.printf("%s%n%s%n%s%n", Levels.HEADINGS, levels[0], levels[1]);
            // The rejecting listener's backlog may be empty at one look and full at the next.
            assertThat(levels[1].heapKib() - levels[0].heapKib()).isLessThan(3000);
            assertThat(levels[1].risenSince(levels[0])).allMatch(rise -> rise.startsWith("heap"));
            for (String counter : List.of(
                    "cm_requests_over_backlog", "dropped_bad_icrc", "dropped_bad_length", "dropped_malformed")) {
                assertThat(device.counters().get(counter)).as(counter).isGreaterThan(100);
            }
        }
    }

    private void works(int pathMtuBytes) throws InterruptedException {
        try (Exchange exchange = Exchange.connect(device, SERVER)) {
            assertThat(exchange.connection.query().pathMtuBytes()).isEqualTo(pathMtuBytes);
            exchange.ask(random, Exchange.MOST_BYTES - 1);
        }
    }

    private void failsWhenLong(String cause) throws InterruptedException {
        // Routes are remembered for a few milliseconds.
        Thread.sleep(20);
        try (Exchange exchange = Exchange.connect(device, SERVER, IMPATIENT)) {
            exchange.ask(random, 1000);
            assertThatThrownBy(() -> exchange.ask(random, 100_000)).hasMessageContaining(cause);
        }
    }
}
