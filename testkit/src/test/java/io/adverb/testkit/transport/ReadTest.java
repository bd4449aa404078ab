package io.adverb.testkit.transport;

import static io.adverb.Operation.FETCH_AND_ADD;
import static io.adverb.Operation.READ;
import static io.adverb.Operation.SEND;
import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.DeviceEvent;
import io.adverb.Operation;
import io.adverb.soft.link.Counter;
import io.adverb.spi.WorkRequest;
import io.adverb.testkit.network.SimulatedPacket;
import java.lang.foreign.ValueLayout;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ReadTest extends Script {
    @ParameterizedTest
    @EnumSource(names = {"RESPONSE_FIRST", "RESPONSE_MIDDLE"})
    void asksOnceForTheRestAfterAGap(Op resumedWith) {
        TestedQueuePair pair = connect();
        pair.post(READ, 1, 4 * MTU);
        expect("READ 0");
        pair.in(part(Op.RESPONSE_FIRST, 0), part(Op.RESPONSE_MIDDLE, 2));
        byte[] rest = Frame.read(1, FAR_ADDRESS + MTU, FAR_KEY, 3 * MTU)
                .askingAck()
                .with(1, 0x40)
                .to(peer.queuePairNumber(7));
        assertThat(packets()).map(SimulatedPacket::bytes).containsExactly(rest);
        pair.in(part(Op.RESPONSE_LAST, 3));
        expect();
        pair.in(part(resumedWith, 1), part(Op.RESPONSE_MIDDLE, 2), part(Op.RESPONSE_LAST, 3));
        pair.expectCompleted("1 SUCCESS");
        assertThat(landed(0, 4 * MTU)).isEqualTo(Frame.pattern(0, 4 * MTU));
        assertThat(count(Counter.RESPONSE_GAPS)).isOne();
        assertThat(count(Counter.PACKETS_RESENT)).isOne();
    }

    @Test
    void answersAResumedRead() {
        TestedQueuePair pair = connect();
        pair.in(Frame.read(0, FULL, fullKey, 3 * MTU));
        packets();
        pair.in(Frame.read(1, FULL + MTU, fullKey, 2 * MTU));
        assertThat(packets())
                .map(packet -> Op.describe(packet) + " " + packet.field(16, 1))
                .containsExactly("RESPONSE_FIRST 1 " + MTU % 251, "RESPONSE_LAST 2 " + 2 * MTU % 251);
    }

    @Test
    void anAckBeyondAnUnansweredRequestIsAnImplicitNak() {
        TestedQueuePair pair = connect();
        pair.post(request(SEND, 1, 8), request(FETCH_AND_ADD, 2, 8), request(SEND, 3, 8));
        packets();
        pair.in(Frame.ack(2));
        expect("FETCH_AND_ADD 1", "SEND_ONLY 2");
        pair.expectCompleted("1 SUCCESS");
        pair.in(Frame.of(Op.ATOMIC_ACK, 1).word(0x1f000002).wide(77), Frame.ack(2));
        pair.expectCompleted("2 SUCCESS", "3 SUCCESS");
        assertThat(blank.get(ValueLayout.JAVA_LONG, 0)).isEqualTo(77);
        assertThat(count(Counter.RESPONSE_GAPS)).isOne();
    }

    @Test
    void aResponseAcknowledgesTheSendsBeforeIt() {
        TestedQueuePair pair = connect();
        pair.post(request(SEND, 1, 8), request(READ, 2, MTU));
        pair.in(part(Op.RESPONSE_ONLY, 1));
        pair.expectCompleted("1 SUCCESS", "2 SUCCESS");
    }

    @Test
    void keepsToItsOutgoingDepth() {
        TestedQueuePair pair = connect(all -> all.outgoingReadDepth(2));
        pair.post(request(READ, 1, 2 * MTU), request(FETCH_AND_ADD, 2, 8), request(READ, 3, 8), request(SEND, 4, 8));
        expect("READ 0", "FETCH_AND_ADD 2");
        pair.in(part(Op.RESPONSE_FIRST, 0));
        expect();
        pair.in(part(Op.RESPONSE_LAST, 1));
        expect("READ 3", "SEND_ONLY 4");
    }

    @Test
    void refusesReadsBeyondItsIncomingDepthAfterAnsweringTheOthers() {
        TestedQueuePair pair = connect(all -> all.incomingReadDepth(2));
        pair.in(Frame.read(0, FULL, fullKey, 8), Frame.read(1, FULL, fullKey, 8), Frame.read(2, FULL, fullKey, 8));
        expect("RESPONSE_ONLY 0", "RESPONSE_ONLY 1", "NAK_INVALID 2");
        assertThat(pair.events).containsExactly(DeviceEvent.Type.QUEUE_PAIR_REQUEST_ERROR);
    }

    /** rxe and mlx5 announce the depth that their program gave, and then send up to the next power of two. */
    @Test
    void roundsItsIncomingDepthUpAsLinuxRoundsItsOutgoingOne() {
        TestedQueuePair pair = connect(all -> all.incomingReadDepth(3));
        pair.in(IntStream.range(0, 5)
                .mapToObj(psn -> Frame.read(psn, FULL, fullKey, 8))
                .toArray(Frame[]::new));
        expect("RESPONSE_ONLY 0", "RESPONSE_ONLY 1", "RESPONSE_ONLY 2", "RESPONSE_ONLY 3", "NAK_INVALID 4");
    }

    @Test
    void aFenceWaitsForEarlierReadsEvenThroughARepair() {
        TestedQueuePair pair = connect();
        WorkRequest forward = flagged(request(SEND, 2, blankKey, BLANK + MTU, 4), WorkRequest.FENCE);
        pair.post(request(READ, 1, 2 * MTU), forward);
        expect("READ 0");
        pair.in(part(Op.RESPONSE_LAST, 1));
        expect("READ 0");
        pair.in(part(Op.RESPONSE_FIRST, 0));
        expect();
        pair.in(part(Op.RESPONSE_LAST, 1));
        assertThat(packets()).map(send -> send.field(12, 1)).containsExactly(MTU % 251);
    }

    @Test
    void aResponseOfTheWrongLengthFailsTheRead() {
        TestedQueuePair pair = connect();
        pair.post(request(READ, 1, 8), request(READ, 2, 8));
        pair.in(Frame.response(Op.RESPONSE_ONLY, 0, 1, 12));
        pair.expectCompleted("1 BAD_RESPONSE", "2 FLUSHED");
        expectNothingLanded();
    }

    @ParameterizedTest
    @EnumSource(names = {"SEND", "FETCH_AND_ADD"})
    void aReadResponseToAnythingElseFailsIt(Operation operation) {
        TestedQueuePair pair = connect();
        pair.post(operation, 1, 8);
        pair.in(Frame.response(Op.RESPONSE_ONLY, 0, 1, 8));
        pair.expectCompleted("1 BAD_RESPONSE");
        expectNothingLanded();
    }

    private static Frame part(Op op, int psn) {
        return Frame.response(op, psn, psn * MTU, MTU);
    }
}
