package io.adverb.cli.ping;

import static io.adverb.cli.ping.PingServers.ping;
import static io.adverb.cli.ping.PingServers.portOf;
import static io.adverb.cli.ping.PingServers.serve;
import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.cli.Child;
import io.adverb.cli.Main;
import io.adverb.cli.Outcome;
import java.io.IOException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PingCommandTest {
    @Test
    void withACountTheServerExitsAfterOneClient() {
        try (Child server = serve("--count 3 127.0.0.1")) {
            int port = portOf(server);
            Outcome client = ping("127.0.0.1 --count 3 --port " + port);

            assertThat(client.assertSuccess())
                    .matches("(64 B from 127.0.0.1:" + port + ": ping [123], \\d+ us\n){3}"
                            + "3 pings verified, min/mean/max \\d+/\\d+/\\d+ us\n");
            assertThat(server.finish().assertSuccess()).endsWith(": 3 pings verified\n");
            assertThat(client.err() + server.finish().err()).isEmpty();
        }
    }

    @Test
    void takesTheShortOptionsOfTheSystemsPing() {
        try (Child server = serve("-c3 127.0.0.1")) {
            assertThat(ping("-c 3 -i 0.01 127.0.0.1:" + portOf(server)).assertSuccess())
                    .contains("3 pings verified");
            server.finish().assertSuccess();
        }
    }

    @Test
    void aServerWithACountFailsIfItsClientSendsFewer() {
        try (Child server = serve("--count 3 127.0.0.1")) {
            ping("--count 2 127.0.0.1:" + portOf(server)).assertSuccess();
            server.finish().assertFailure(1, "after 2 of 3 pings");
        }
    }

    @Test
    @Tag("slow")
    void oneServerTakesAnyAddressAndSizeWhileAnotherClientStays() {
        try (Child server = serve("--size 4m");
                Child lingering = Child.adverb("ping", "--device", "soft", "localhost:" + portOf(server))) {
            int port = portOf(server);
            lingering.awaitOutput("ping 1,");
            ping("--count 60 --size 1 localhost:" + port).assertSuccess();
            ping("--count 2 --size 4097 [::1]:" + port).assertSuccess();
            ping("--count 2 --size 4MiB ::1 --port " + port).assertSuccess();

            ping("--count 1 --size 5m localhost:" + port).assertFailure(1, "disconnected during ping 1", "--size");
            server.awaitOutput("a ping of 5 MiB is not from 1 B to 4 MiB");

            lingering.signal("TERM");
            assertThat(lingering.finish().out()).containsPattern("pings? verified, min/mean/max");
            assertThat(lingering.finish().err()).isEmpty();
        }
    }

    @Test
    @Tag("slow")
    void aServerThatIsStoppedTellsItsClientsAndFreesItsPort() {
        try (Child server = serve("127.0.0.1");
                Child client =
                        Child.adverb("ping", "--device=soft", "--interval=50ms", "localhost:" + portOf(server))) {
            client.awaitOutput("ping 2,");
            server.signal("TERM");
            assertThat(server.finish())
                    .extracting(Outcome::status, Outcome::err)
                    .containsExactly(143, "");
            client.finish().assertFailure(1, "disconnected during ping", "still runs");
            ping("localhost:" + portOf(server)).assertFailure(1, "127.0.0.1:" + portOf(server), "listen");
        }
    }

    @Test
    @Tag("slow")
    void aClientOfAKilledServerFails() {
        try (Child server = serve("127.0.0.1");
                Child client =
                        Child.adverb("ping", "--device=soft", "--interval=0.05", "localhost:" + portOf(server))) {
            client.awaitOutput("ping 2,");
            server.signal("KILL");
            client.finish().assertFailure(1, "exited or was killed");
        }
    }

    @Test
    void aPortInUseAndAForeignAddressAreNamed() {
        try (Child server = serve("127.0.0.1")) {
            ping("--serve 127.0.0.1:" + portOf(server)).assertFailure(1, "" + portOf(server), "in use");
        }
        ping("--serve 192.0.2.1").assertFailure(1, "192.0.2.1");
    }

    /** An address of its own, so that no other test's device is in the way. */
    @Test
    void theUdpPortInAnotherProgramsHandsIsNamed() throws IOException {
        try (DatagramSocket _ = new DatagramSocket(4791, InetAddress.ofLiteral("127.47.91.1"))) {
            ping("--serve 127.47.91.1").assertFailure(1, "4791", "127.47.91.1");
        }
    }

    @Test
    @Tag("root")
    void aHostWithNoRouteOrNoNameIsNamed() {
        inEmptyNetwork("", "192.0.2.1").assertFailure(1, "192.0.2.1", "route");
        inEmptyNetwork("", "nowhere.invalid").assertFailure(1, "cannot find the host 'nowhere.invalid'");
    }

    @Test
    @Tag("root")
    void aHostThatDoesNotAnswerIsNamed() {
        String deadEnd =
                "ip link add near up type veth peer far; ip link set far up; ip address add 192.0.2.2/24 dev near;";
        inEmptyNetwork(deadEnd, "192.0.2.1").assertFailure(1, "192.0.2.1", "host is up");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --count 1                        | give a HOST to ping, or --serve
            :7174                            | give a HOST to ping, or --serve
            localhost localhost              | unexpected argument 'localhost'
            localhost --count 0              | --count must be at least 1
            localhost --count many           | 'many'
            localhost --count                | --count
            localhost --size 0               | --size must be from 1 B to 2 GiB
            localhost --size 3g              | --size must be from 1 B to 2 GiB
            localhost --size big             | is not a size
            localhost --port 65536           | is not a port
            localhost --port 0               | port 0 cannot be pinged
            localhost:1 --port 2             | two ports were given
            [::1                             | is not an address
            localhost --interval NaN         | is not a time
            --serve --interval 1             | --interval is for the client
            localhost --counts 3             | the nearest is '--count'
            """)
    void refusesAWrongCommandLine(String options, String problem) {
        ping(options).assertFailure(2, problem);
    }

    private static Outcome inEmptyNetwork(String setUp, String host) {
        List<String> command = new ArrayList<>(
                List.of("unshare", "--net", "sh", "-ec", "ip link set lo up; " + setUp + " exec \"$@\"", "sh"));
        command.addAll(Child.javaCommand(Main.class, "ping", "--device", "soft", host));
        return Child.run(new ProcessBuilder(command));
    }
}
