package io.adverb.testkit.transport;

import static io.adverb.Operation.SEND;
import static io.adverb.Operation.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.adverb.AddressVector;
import io.adverb.QueuePair;
import io.adverb.testkit.network.SimulatedPacket;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PacingTest extends Script {
    @ParameterizedTest
    @CsvSource({"RELIABLE, 2500", "UNRELIABLE, 2500", "UNRELIABLE, 10000"})
    void holdsAStreamToItsStaticRate(QueuePair.Type type, int megabitsPerSecond) {
        TestedQueuePair pair = paced(type, megabitsPerSecond);
        for (int id = 0; id < 16; id++) {
            pair.post(WRITE, id, REGION_BYTES);
        }
        long halfwayNanos = 0;
        SimulatedPacket packet;
        do {
            packet = peer.next();
            halfwayNanos = packet.psn() == 511 ? packet.sentNanos() : halfwayNanos;
            if (packet.ackRequested()) {
                pair.in(Frame.ack(packet.psn()));
            }
        } while (packet.psn() < 1023);
        long rate = REGION_BYTES * 8L * 8000 / (packet.sentNanos() - halfwayNanos);
        assertThat(rate).isCloseTo(megabitsPerSecond, withinPercentage(6));
    }

    @Test
    void pacesReadResponses() {
        paced(QueuePair.Type.RELIABLE, 2500).in(Frame.read(0, FULL, fullKey, REGION_BYTES));
        runMillis(2);
        List<SimulatedPacket> responses = packets();
        assertThat(responses).hasSize(64);
        assertThat(responses.getLast().sentNanos() - responses.getFirst().sentNanos())
                .isBetween(400_000L, 900_000L);
    }

    @Test
    void aPeersReadsDoNotUseUpTheWholeRate() {
        TestedQueuePair pair = paced(QueuePair.Type.RELIABLE, 2500);
        for (int read = 0; read < 4; read++) {
            pair.in(Frame.read(read * 64, FULL, fullKey, REGION_BYTES));
        }
        network.runFor(Duration.ofNanos(100_000));
        pair.post(SEND, 1, 8);
        runMillis(5);
        List<String> sent = packets().stream().map(Op::describe).toList();
        assertThat(sent.indexOf("SEND_ONLY 0")).isBetween(0, 100);
    }

    private TestedQueuePair paced(QueuePair.Type type, int megabitsPerSecond) {
        AddressVector vector = AddressVector.to(peer.host().ipv4()).rateMegabitsPerSecond(megabitsPerSecond);
        return new TestedQueuePair(this, type, TestedQueuePair.DEPTH)
                .ready(all -> all.addressVector(vector).pathMtuBytes(4096));
    }
}
