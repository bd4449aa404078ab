package io.adverb.testkit.transport;

import static io.adverb.Operation.READ;
import static io.adverb.Operation.WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.QueuePair.State;
import io.adverb.soft.link.Counter;
import io.adverb.testkit.network.SimulatedPacket;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** A responder keeps the packets after a gap, and a requester sends again no more than its peer turns out to need. */
class GapRepairTest extends Script {
    private static final int FLIGHT_PACKETS = 30;

    @Test
    void keptPacketsAreCarriedOutInOrderUpToTheNextGap() {
        TestedQueuePair pair = connect();
        IntStream.range(0, 5).forEach(id -> pair.receive(id, 8));
        pair.in(Frame.send(0, 8), Frame.send(2, 8), Frame.send(4, 8));
        expect("NAK_SEQUENCE 1");
        pair.expectCompleted("0 SUCCESS");

        pair.in(Frame.send(1, 8));
        expect("ACK 2");
        pair.expectCompleted("1 SUCCESS", "2 SUCCESS");
        pair.in(Frame.send(3, 8));
        expect("ACK 4");
        pair.expectCompleted("3 SUCCESS", "4 SUCCESS");
    }

    @Test
    void aKeptWriteMeetsTheKeysOfWhenItsTurnComes() {
        TestedQueuePair pair = connect();
        var region = domain.register(blank, BLANK, ALL_RIGHTS, () -> {});
        pair.in(emptyWrite(0), Frame.write(2, BLANK, region.localKey(), 8));
        expect("NAK_SEQUENCE 1");
        region.close();

        pair.in(emptyWrite(1));
        expect("NAK_ACCESS 2");
        expectNothingLanded();
    }

    @Test
    void aKeptSendThatFindsNoReceiveIsRefusedWithAllAfterIt() {
        TestedQueuePair pair = connect();
        pair.in(emptyWrite(0), Frame.send(2, 8), emptyWrite(3), emptyWrite(1));
        packets();
        assertThat(count(Counter.RNR_NAKS_SENT)).isOne();

        pair.receive(1, 8);
        pair.in(Frame.send(2, 8));
        expect("ACK 2");
    }

    @Test
    void nothingIsKeptFromBeforeAReset() {
        TestedQueuePair pair = connect();
        pair.in(emptyWrite(0), Frame.write(2, BLANK, blankKey, 8));
        packets();
        pair.moveTo(State.RESET);
        pair.ready(all -> all);
        pair.in(Frame.write(1, BLANK, blankKey, 8));
        packets();

        pair.in(emptyWrite(0), emptyWrite(1));
        expect("ACK 1");
        expectNothingLanded();
    }

    @Test
    void aLatePacketOfAnEarlierConnectionNeverReplacesOneOfThis() {
        TestedQueuePair pair = connect();
        pair.moveTo(State.RESET);
        pair.ready(all -> all);
        pair.in(emptyWrite(0), Frame.write(2, BLANK, blankKey, 8));
        expect("NAK_SEQUENCE 1");

        pair.in(emptyWrite(1), emptyWrite(2));
        expect("ACK 2");
        expectNothingLanded();
    }

    @Test
    void aStrayFarAheadIsNotKeptAndDoesNotKeepOthersOut() {
        TestedQueuePair pair = connect();
        pair.in(emptyWrite(0), Frame.write(1000, BLANK, blankKey, 8), emptyWrite(2));
        packets();
        pair.in(emptyWrite(1));
        expect("ACK 2");

        IntStream.rangeClosed(3, 1000).forEach(psn -> pair.in(emptyWrite(psn)));
        assertThat(packets().getLast().psn()).isEqualTo(1000);
        expectNothingLanded();
    }

    @Test
    void theMemoryForKeptPacketsIsBoundedAndComesBack() {
        node.host().receiveQueueBytes(16 << 20);
        TestedQueuePair hog = connect();
        hog.in(emptyWrite(0));
        IntStream.range(2, 9000).forEach(psn -> hog.in(Frame.write(psn, BLANK, blankKey, MTU)));
        TestedQueuePair other = connect();
        other.in(emptyWrite(0), emptyWrite(2));
        packets();
        other.in(emptyWrite(1));
        expect("ACK 1");

        hog.moveTo(State.ERROR);
        other.in(emptyWrite(3), emptyWrite(2));
        expect("NAK_SEQUENCE 2", "ACK 3");
    }

    @Test
    void onePacketIsSentAgainAndAnAckThatStopsShortShowsTheNextGap() {
        TestedQueuePair pair = sendFlight(connect());
        assertThat(answer(pair, Frame.nak(Frame.NAK_SEQUENCE, 3))).containsExactly(3);
        assertThat(answer(pair, Frame.ack(19))).containsExactly(20);
        assertThat(answer(pair, Frame.nak(Frame.NAK_SEQUENCE, 20))).isEmpty();
        assertThat(answer(pair, Frame.ack(FLIGHT_PACKETS - 1))).isEmpty();
        pair.expectCompleted("1 SUCCESS");
    }

    @Test
    void aPeerThatKeepsNothingSoonGetsWholeFlights() {
        TestedQueuePair pair = sendFlight(connect());
        assertThat(answer(pair, Frame.nak(Frame.NAK_SEQUENCE, 3))).containsExactly(3);
        assertThat(answer(pair, Frame.ack(3))).containsExactly(4, 5, 6, 7);
        assertThat(answer(pair, Frame.ack(7))).hasSize(16).endsWith(23);
        assertThat(answer(pair, Frame.ack(23))).hasSize(6).endsWith(29);
        answer(pair, Frame.ack(29));

        sendFlight(pair);
        assertThat(answer(pair, Frame.nak(Frame.NAK_SEQUENCE, 40))).hasSize(20);
    }

    @Test
    void aLostRunIsProbedFor() {
        TestedQueuePair pair = sendFlight(connect());
        assertThat(answer(pair, Frame.nak(Frame.NAK_SEQUENCE, 3))).containsExactly(3);

        assertThat(peer.next().psn()).isEqualTo(3);
        answer(pair, Frame.ack(FLIGHT_PACKETS - 1));
        pair.expectCompleted("1 SUCCESS");
    }

    @Test
    void aGapBehindAProbeIsLookedForAtOnceThoughTheFlightExceedsTheWindow() {
        TestedQueuePair pair = connect();
        pair.post(WRITE, 1, 64 * MTU);
        assertThat(packets()).hasSize(64);
        answer(pair, Frame.nak(Frame.NAK_SEQUENCE, 3));
        assertThat(peer.next().psn()).isEqualTo(3);

        assertThat(answer(pair, Frame.ack(9))).containsExactly(63);
        assertThat(answer(pair, Frame.nak(Frame.NAK_SEQUENCE, 10))).startsWith(10);
    }

    @Test
    void aFlightWithAReadIsSentAgainWhole() {
        TestedQueuePair pair = connect();
        pair.post(request(WRITE, 1, 8 * MTU), request(READ, 2, 8));
        packets();

        assertThat(answer(pair, Frame.nak(Frame.NAK_SEQUENCE, 1))).containsExactly(1, 2, 3, 4, 5, 6, 7, 8);
    }

    private TestedQueuePair sendFlight(TestedQueuePair pair) {
        pair.post(WRITE, 1, FLIGHT_PACKETS * MTU);
        assertThat(packets()).hasSize(FLIGHT_PACKETS);
        return pair;
    }

    /** Gives a response after a short round trip, and returns the PSNs that it draws. */
    private List<Integer> answer(TestedQueuePair pair, Frame response) {
        network.runFor(Duration.ofNanos(5_000));
        pair.in(response);
        return packets().stream().map(SimulatedPacket::psn).toList();
    }

    private static Frame emptyWrite(int psn) {
        return Frame.write(psn, 0, 0, 0);
    }
}
