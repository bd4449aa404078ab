package io.adverb.testkit.transport;

import static io.adverb.Operation.READ;
import static io.adverb.Operation.WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.QueuePair;
import io.adverb.QueuePair.State;
import io.adverb.soft.link.Counter;
import io.adverb.soft.wire.Ecn;
import io.adverb.spi.WorkRequest;
import io.adverb.testkit.network.SimulatedPacket;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

class SendWindowTest extends Script {
    private static final int STOCK_SOCKET_BUFFER_BYTES = 208 << 10;

    @Test
    void theFirstFlightFitsAStockSocketBufferAndEndsInAnAckRequest() {
        stream(connect());
        List<SimulatedPacket> flight = packets();
        assertThat(flight.size() * MTU).isEqualTo(64 << 10);
        assertThat(flight.getLast().ackRequested()).isTrue();
    }

    @Test
    void doublesWithEachRoundTripAtFirst() {
        TestedQueuePair pair = connect();
        stream(pair);
        List<SimulatedPacket> first = packets();
        List<SimulatedPacket> flight = acknowledge(pair, first);
        assertThat(flight).hasSize(2 * first.size());
        assertThat(acknowledge(pair, flight)).hasSize(4 * first.size());
    }

    @Test
    void shrinksOnLossToAFloorThenGrowsSlowly() {
        TestedQueuePair pair = connect();
        stream(pair);
        List<SimulatedPacket> first = packets();
        pair.in(Frame.nak(Frame.NAK_SEQUENCE, 1));
        List<SimulatedPacket> flight = packets();
        assertThat(flight.subList(1, flight.size())).hasSizeBetween(first.size() / 2, first.size() * 6 / 10);
        int lostPsn = flight.getFirst().psn();
        for (int loss = 0; loss < 40; loss++) {
            pair.in(Frame.nak(Frame.NAK_SEQUENCE, lostPsn));
            flight = packets();
        }
        assertThat(flight.size()).isEqualTo(2);
        assertThat(acknowledge(pair, flight).size()).isEqualTo(3);
    }

    @Test
    void goesInThreePartsOnceALossHasMadeItSmall() {
        TestedQueuePair pair = connect();
        stream(pair);
        List<SimulatedPacket> flight = packets();
        pair.in(Frame.congestionNotice());
        assertThat(acknowledge(pair, flight))
                .filteredOn(SimulatedPacket::ackRequested)
                .hasSize(3);
    }

    @Test
    void aCongestionNoticeShrinksItAndTouchesNoSequence() {
        TestedQueuePair pair = connect();
        pair.in(Frame.congestionNotice());
        expect();
        stream(pair);
        assertThat(packets().size() * MTU).isEqualTo(32 << 10);
        pair.in(Frame.write(0, 0, 0, 0));
        expect("ACK 0");
        assertThat(count(Counter.CONGESTION_NOTIFICATIONS)).isOne();
        assertThat(count(Counter.PACKETS_RESENT)).isZero();
    }

    @Test
    void aLongStreamAsksForAFewAcksInAWindowAndForOneAtItsEnd() {
        peer.host().receiveQueueBytes(16 << 20);
        TestedQueuePair pair = connect();
        stream(pair);
        List<SimulatedPacket> flight = packets();
        for (int round = 0; round < 4; round++) {
            flight = acknowledge(pair, flight);
        }
        assertThat(flight.size() * MTU).isGreaterThan(768 << 10);
        assertThat(flight).filteredOn(SimulatedPacket::ackRequested).hasSizeBetween(4, 6);
        for (; !flight.isEmpty(); flight = acknowledge(pair, flight)) {
            assertThat(flight.getLast().ackRequested()).isTrue();
        }
    }

    @Test
    void aStreamAsksForAnAckBeforeARequestThatMustWait() {
        TestedQueuePair pair = connect();
        stream(pair);
        for (List<SimulatedPacket> flight = packets(); !flight.isEmpty(); ) {
            flight = acknowledge(pair, flight);
        }
        pair.post(
                request(READ, 1, 8),
                request(WRITE, 2, 2 * MTU),
                flagged(request(WRITE, 3, REGION_BYTES), WorkRequest.FENCE),
                request(WRITE, 4, REGION_BYTES),
                request(WRITE, 5, REGION_BYTES),
                request(WRITE, 6, REGION_BYTES));
        assertThat(packets()).map(SimulatedPacket::ackRequested).containsExactly(true, false, true);
    }

    @Test
    void aLongMessageLeavesNoAckToShortOnesThatAskForNone() {
        TestedQueuePair pair = connect();
        stream(pair);
        for (List<SimulatedPacket> flight = packets(); !flight.isEmpty(); ) {
            flight = acknowledge(pair, flight);
        }
        WorkRequest quiet = request(WRITE, 2, 8);
        quiet.flags = 0;
        WorkRequest[] batch = {request(WRITE, 1, 2 * MTU), quiet, null, null, null, null};
        Arrays.fill(batch, 2, batch.length, request(WRITE, 3, REGION_BYTES));
        pair.post(batch);
        assertThat(packets().get(1).ackRequested()).isTrue();
    }

    @Test
    void boundsTheResponsesThatReadsCallFor() {
        connect(all -> all.outgoingReadDepth(16)).post(READ, 1, REGION_BYTES);
        expect("READ 0", "READ 8", "READ 16", "READ 24", "READ 32", "READ 40", "READ 48", "READ 56");
    }

    @Test
    void answersMarksWithOneNotificationInFiftyMicroseconds() {
        TestedQueuePair pair = connect();
        for (int psn = 0; psn < 3; psn++) {
            byte[] write = Frame.write(psn, 0, 0, 0).to(pair.driver.number());
            network.inject(peer.host().ipv4(), node.host().ipv4(), Ecn.withCongestion(0), 0, write);
            network.runFor(Duration.ofNanos(30_000));
        }

        // As a Mellanox NIC's: opcode 0x81, no MigReq, BECN, PSN 0 and sixteen zeros.
        byte[] notification = ByteBuffer.allocate(28)
                .putInt(0x8100ffff)
                .putInt(0x4000_0000 | peer.queuePairNumber(7))
                .array();
        assertThat(packets())
                .allMatch(packet -> packet.trafficClass() == Ecn.CAPABLE)
                .filteredOn(packet -> packet.opcode() == 0x81)
                .map(SimulatedPacket::bytes)
                .containsExactly(notification, notification);
    }

    @Test
    void aNotificationPausesReadResponses() {
        long startNanos = network.nowNanos();
        connect().in(Frame.read(0, FULL, fullKey, 8), Frame.congestionNotice());

        assertThat(peer.next().sentNanos() - startNanos).isGreaterThan(50_000);
    }

    @Test
    void anUnreliableConnectionIsNotEcnCapable() {
        open(QueuePair.Type.UNRELIABLE).post(WRITE, 1, 8);

        assertThat(peer.next().trafficClass()).isZero();
    }

    @Test
    void connectionsToOnePeerShareItFairly() {
        TestedQueuePair[] pairs = new TestedQueuePair[3];
        for (int index = 0; index < pairs.length; index++) {
            int number = peer.queuePairNumber(index + 16);
            pairs[index] = connect(all -> all.remoteQueuePairNumber(number));
            stream(pairs[index]);
        }
        List<SimulatedPacket> flight = packets();
        assertThat(flight.size() * MTU).isLessThan(STOCK_SOCKET_BUFFER_BYTES);
        int[] sent = new int[pairs.length];
        for (int round = 0; round < 6; round++) {
            for (SimulatedPacket packet : flight) {
                sent[packet.destinationQueuePair() & 3]++;
                if (packet.ackRequested()) {
                    pairs[packet.destinationQueuePair() & 3].in(Frame.ack(packet.psn()));
                }
            }
            flight = packets();
        }
        int fairShare = (sent[0] + sent[1] + sent[2]) / 3;
        for (int packets : sent) {
            assertThat(packets).isBetween(fairShare * 3 / 4, fairShare * 5 / 4);
        }
    }

    @Test
    void aConnectionThatFailsGivesItsShareBack() {
        TestedQueuePair hog = connect();
        stream(hog);
        packets();
        connect().post(WRITE, 1, 8);
        expect();
        hog.moveTo(State.ERROR);
        expect("WRITE_ONLY 0");
    }

    @Test
    void aConnectionThatIsNeverAnsweredDoesNotHoldUpItsNeighbours() {
        stream(connect());
        packets();
        connect(all -> all.sendPsn(5000)).post(WRITE, 1, 8);
        runMillis(25);
        assertThat(packets()).map(Op::describe).contains("WRITE_ONLY 5000");
    }

    private void stream(TestedQueuePair pair) {
        for (int id = 0; id < 32; id++) {
            pair.post(WRITE, id, REGION_BYTES);
        }
    }

    private List<SimulatedPacket> acknowledge(TestedQueuePair pair, List<SimulatedPacket> flight) {
        pair.in(Frame.ack(flight.getLast().psn()));
        return packets();
    }
}
