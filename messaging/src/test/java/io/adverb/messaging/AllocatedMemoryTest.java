package io.adverb.messaging;

import static io.adverb.messaging.Messengers.answering;
import static io.adverb.messaging.Messengers.assertFails;
import static io.adverb.messaging.Messengers.noise;
import static io.adverb.messaging.SimulatedMessengers.PATIENCE;
import static io.adverb.messaging.SimulatedMessengers.addressOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.adverb.Faults;
import io.adverb.messaging.MessagingException.Reason;
import io.adverb.testkit.SimulatedHost;
import io.adverb.testkit.SimulatedNetwork;
import io.adverb.testkit.Simulation;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Messages that their receiver reads from the sender's own memory, in virtual time. */
@Simulation(seed = 17)
class AllocatedMemoryTest {
    private static final int BYTES = 300_000;

    private final List<byte[]> heard = new ArrayList<>();
    private SimulatedNetwork network;
    private SimulatedMessengers messengers;
    private SimulatedHost serverHost;
    private SimulatedHost clientHost;
    private Messenger server;
    private Messenger client;
    private Peer peer;
    private MemorySegment memory;

    @BeforeEach
    void connect(SimulatedNetwork given) throws Exception {
        network = given;
        messengers = new SimulatedMessengers(network);
        serverHost = network.addHost();
        clientHost = network.addHost();
        server = messengers.open(serverHost, MessengerOptions.defaults());
        server.listen(addressOf(serverHost), answering(message -> heard.add(message.bytes())));
        client = messengers.open(clientHost, MessengerOptions.defaults());
        peer = client.connect(addressOf(serverHost));
        messengers.get(peer.connected());
        // The test's thread drives it while it waits in a send.
        messengers.abandon(client);
        memory = client.allocate(BYTES).segment().copyFrom(MemorySegment.ofArray(noise(BYTES)));
    }

    @AfterEach
    void close() throws Exception {
        client.close();
        messengers.close();
        assertThat(memory.scope().isAlive()).isFalse();
    }

    @Test
    void itPassesThroughNoBufferAndMayBeReusedAtOnce() throws Exception {
        client.device().injectFaults(Faults.parse("loss=3%,reorder=3%").seed(network.seed()));
        long bufferBytes = client.counters().get("buffer_bytes");
        List<byte[]> sent = new ArrayList<>();
        for (int length : new int[] {BYTES, 65_536, 10, BYTES - 1}) {
            sent.add(noise(length));
            peer.send(memory.asSlice(BYTES - length).copyFrom(MemorySegment.ofArray(sent.getLast())));
        }
        memory.fill((byte) 0);
        assertThat(client.counters()).containsEntry("buffer_bytes", bufferBytes);
        peer.close();

        assertThat(heard).containsExactlyElementsOf(sent);
    }

    @Test
    void anInterruptWaitsForAReadThatIsUnderWay() throws Exception {
        Thread.currentThread().interrupt();
        peer.send(memory);
        assertThat(Thread.interrupted()).isTrue();

        peer.call(new byte[0], PATIENCE);
        assertThat(heard).containsExactly(noise(BYTES), new byte[0]);
    }

    @Test
    void aReaderThatStallsGetsNothingOnceTheSenderHasGivenUp() throws Exception {
        network.partition(serverHost, clientHost);
        Duration start = network.elapsed();
        Thread.currentThread().interrupt();
        assertThatThrownBy(() -> peer.send(memory)).isInstanceOf(InterruptedException.class);
        assertThat(network.elapsed().minus(start)).isBetween(Duration.ofSeconds(5), Duration.ofSeconds(6));
        network.rejoin(serverHost, clientHost);

        assertFails(Reason.DISCONNECTED, "withdrawn", () -> peer.call(new byte[0], PATIENCE));
        assertFails(Reason.DISCONNECTED, "may have been lost", peer::close);
        assertThat(server.counters()).containsEntry("bytes_read", 0L);
        assertThat(heard).noneMatch(message -> message.length > 0);
    }
}
