package io.adverb.testkit.endings;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.Connection;
import io.adverb.ConnectionOptions;
import io.adverb.Device;
import io.adverb.LinkType;
import io.adverb.Listener;
import io.adverb.RdmaException.Reason;
import io.adverb.Region;
import io.adverb.linux.Syscall;
import io.adverb.testkit.endings.ClientProcess.Script;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a server sees when a client's process is paused, exits or is killed. */
@Tag("slow")
class ProcessEndingsTest {
    private static final Duration PATIENCE = Duration.ofSeconds(60);
    private static final int SIGCONT = 18;
    private static final int SIGSTOP = 19;

    private final List<Client> clients = new ArrayList<>();

    private record Client(Process process, Connection connection, Region memory) {
        void signal(int number) {
            assertThat(Syscall.KILL.call(process.pid(), number)).isZero();
        }

        void send() {
            connection.send(2, memory, 0, ClientProcess.BYTES);
        }

        void receive() throws InterruptedException {
            connection.receive(1, memory, 0, ClientProcess.BYTES);
            assertThat(connection.receiveCompletions().take(PATIENCE).orThrow().length())
                    .isEqualTo(ClientProcess.BYTES);
        }

        /** Waits for a successful exit, and returns what the process wrote to its standard error. */
        String exits() throws Exception {
            String errors = new String(process.getErrorStream().readAllBytes(), UTF_8);
            assertThat(process.waitFor()).as(errors).isZero();
            return errors;
        }

        void endsWith(Reason reason, Duration within) throws InterruptedException {
            assertThat(connection.awaitDisconnect(within)).isTrue();
            assertThat(
                            connection.endCause() == null
                                    ? null
                                    : connection.endCause().reason())
                    .as("%s", connection.endCause())
                    .isEqualTo(reason);
        }
    }

    @AfterEach
    void endClients() {
        for (Client client : clients) {
            client.process.destroyForcibly().onExit().join();
            client.connection.disconnect();
            client.connection.domain().device().close();
        }
    }

    /** All share one pause, since it takes real time. */
    @Test
    void aPauseOfTenSecondsIsSurvivedIdleOrWithASendInFlightUnlessTheTimeoutIsShorter() throws Exception {
        List<Client> idle = new ArrayList<>();
        List<Client> busy = new ArrayList<>();
        List<Client> impatient = new ArrayList<>();
        ConnectionOptions defaults = ConnectionOptions.defaults();
        for (LinkType link : List.of(LinkType.UDP, LinkType.SHARED_MEMORY)) {
            idle.add(accept(Script.ECHO, link, defaults));
            busy.add(accept(Script.ECHO, link, defaults));
            impatient.add(accept(Script.ECHO, link, defaults.peerTimeout(Duration.ofSeconds(5))));
        }
        clients.forEach(client -> client.signal(SIGSTOP));
        busy.forEach(Client::send);
        Thread.sleep(Duration.ofSeconds(10));
        for (Client client : impatient) {
            client.endsWith(Reason.TIMED_OUT, PATIENCE);
        }
        clients.forEach(client -> client.signal(SIGCONT));
        idle.forEach(Client::send);
        busy.addAll(idle);
        for (Client client : busy) {
            client.connection.sendCompletions().take(PATIENCE).orThrow();
            client.receive();
        }
    }

    /** Only a sign of the death can end the connection in time, since silence takes two minutes. */
    @ParameterizedTest
    @CsvSource({"UDP, true", "UDP, false", "SHARED_MEMORY, true", "SHARED_MEMORY, false", "PORTABLE, true"})
    void aProcessThatIsKilledOrExitsIsHeardOf(LinkType link, boolean killed) throws Exception {
        Client client = accept(Script.EXIT, link, ConnectionOptions.defaults());
        if (killed) {
            // The client posts no receive, so this stays unfinished, and its failure must not hide the cause.
            client.send();
            client.process.destroyForcibly();
        } else {
            client.process.getOutputStream().close();
        }
        client.process.waitFor();
        client.endsWith(Reason.UNREACHABLE, Duration.ofSeconds(5));
    }

    @ParameterizedTest
    @CsvSource({"SEND_AND_RETURN, UDP", "SEND_AND_RETURN, SHARED_MEMORY", "SEND_AND_EXIT, SHARED_MEMORY"})
    void whatWasSentBeforeAnExitArrivesThoughItsReceiveIsLate(Script script, LinkType link) throws Exception {
        Client client = accept(script, link, ConnectionOptions.defaults());
        assertThat(client.connection.awaitDisconnect(Duration.ofMillis(500))).isFalse();
        client.receive();
        assertThat(client.memory.segment().toArray(JAVA_BYTE)).containsOnly(ClientProcess.FILL);
        if (script == Script.SEND_AND_EXIT) {
            client.receive();
        }
        assertThat(client.exits()).isEmpty();
    }

    @Test
    void aThreadThatKeepsSendingDoesNotHoldTheExit() throws Exception {
        Client client = accept(Script.STREAM_AND_EXIT, LinkType.SHARED_MEMORY, ConnectionOptions.defaults());
        int messages = 0;
        while (client.connection.receive(1, client.memory, 0, ClientProcess.BYTES)
                && client.connection.receiveCompletions().take(PATIENCE).isSuccess()) {
            messages++;
        }
        assertThat(messages).isPositive();
        assertThat(client.exits()).doesNotContain("may not have arrived");
    }

    @Test
    void anExitThatLosesASendSaysSo() throws Exception {
        Client client = accept(Script.SEND_AND_RETURN, LinkType.UDP, ConnectionOptions.defaults());
        client.connection.close();
        assertThat(client.exits()).contains("1 request that may not have arrived", "the peer closed first");
    }

    @ParameterizedTest
    @CsvSource({
        "SEND_CLOSE_AND_HALT, UDP, Serial",
        "SEND_CLOSE_AND_HALT, SHARED_MEMORY, Serial",
        "SEND_AND_CLOSE_ON_A_FULL_HEAP, UDP, Serial",
        "SEND_AND_CLOSE_ON_A_FULL_HEAP, UDP, G1",
        "SEND_AND_CLOSE_ON_A_FULL_HEAP, SHARED_MEMORY, G1"
    })
    void whatWasSentBeforeACloseArrivesAndTheEndIsClean(Script script, LinkType link, String collector)
            throws Exception {
        Client client =
                accept(script, link, ConnectionOptions.defaults(), "-XX:-UseSerialGC", "-XX:+Use" + collector + "GC");
        assertThat(client.connection.awaitDisconnect(Duration.ofMillis(500))).isFalse();
        client.receive();
        assertThat(client.memory.segment().toArray(JAVA_BYTE)).containsOnly(ClientProcess.FILL);
        client.exits();
        client.endsWith(null, PATIENCE);
    }

    /** Whether G1 has a region left depends on when it collects, so a fault may show in few runs. */
    @RepeatedTest(30)
    @Tag("long")
    void aCloseOnAFullHeapSucceedsUnderG1EveryTime() throws Exception {
        whatWasSentBeforeACloseArrivesAndTheEndIsClean(Script.SEND_AND_CLOSE_ON_A_FULL_HEAP, LinkType.UDP, "G1");
    }

    private Client accept(Script script, LinkType link, ConnectionOptions options, String... flags) throws Exception {
        Device device = ClientProcess.open(link);
        try (Listener listener = device.listen(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))) {
            Process process =
                    ClientProcess.start(script, link, listener.localAddress().getPort(), flags);
            Connection connection = listener.poll(PATIENCE).accept(options);
            clients.add(new Client(process, connection, connection.allocate(ClientProcess.BYTES)));
            return clients.getLast();
        }
    }
}
