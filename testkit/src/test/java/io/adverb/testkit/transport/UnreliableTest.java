package io.adverb.testkit.transport;

import static io.adverb.Operation.READ;
import static io.adverb.Operation.SEND;
import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.QueuePair;
import io.adverb.QueuePair.State;
import io.adverb.soft.link.Counter;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class UnreliableTest extends Script {
    private final TestedQueuePair pair = open(QueuePair.Type.UNRELIABLE);

    @Test
    void sendsOnceAsksForNothingAndCompletesAtOnce() {
        pair.post(SEND, 1, MTU + 1);
        pair.expectCompleted("1 SUCCESS");
        assertThat(packets())
                .map(packet -> packet.opcode() + " " + packet.ackRequested())
                .containsExactly(0x20 + " false", 0x22 + " false");
        assertThat(peer.poll(Duration.ofSeconds(10))).isNull();
    }

    @Test
    void dropsAMessageWithAGapAndReusesItsReceive() {
        pair.receive(1, 4 * MTU);
        pair.in(part(Op.SEND_FIRST, 0, MTU), part(Op.SEND_LAST, 2, 8), part(Op.SEND_ONLY, 3, 5));
        assertThat(pair.completions())
                .map(one -> one.id + " " + one.lengthBytes)
                .containsExactly("1 5");
        assertThat(count(Counter.DROPPED_DAMAGED_MESSAGE)).isOne();
        expect();
    }

    @Test
    void neverSplicesTwoMessages() {
        pair.receive(1, 4 * MTU);
        pair.in(part(Op.SEND_FIRST, 0, MTU), part(Op.SEND_FIRST, 900, MTU), part(Op.SEND_LAST, 901, 8));
        assertThat(pair.completions()).map(one -> one.lengthBytes).containsExactly(MTU + 8L);
        assertThat(count(Counter.DROPPED_DAMAGED_MESSAGE)).isOne();
    }

    @Test
    void dropsWhatItCannotTakeAndGoesOn() {
        pair.in(part(Op.SEND_ONLY, 0, 8));
        expect();
        pair.receive(1, 8);
        pair.in(part(Op.SEND_ONLY, 1, 9), Frame.write(2, BLANK, blankKey ^ 1, 8).unreliable());
        expect();
        expectNothingLanded();
        pair.in(part(Op.SEND_ONLY, 3, 8));
        pair.expectCompleted("1 SUCCESS");
        assertThat(count(Counter.DROPPED_NO_RECEIVE)).isOne();
        assertThat(count(Counter.DROPPED_DAMAGED_MESSAGE)).isEqualTo(2);
    }

    @Test
    void aSendErrorStopsOnlyTheSendQueueUntilItIsResumed() {
        pair.receive(9, 8);
        pair.post(request(SEND, 1, 8), request(READ, 2, 8), request(SEND, 3, 8));
        pair.post(SEND, 4, 8);
        expect("SEND_ONLY 0");
        assertThat(pair.state()).isEqualTo(State.SEND_ERROR);
        pair.in(part(Op.SEND_ONLY, 0, 8));
        pair.expectCompleted("1 SUCCESS", "2 LOCAL_OPERATION_ERROR", "3 FLUSHED", "4 FLUSHED", "9 SUCCESS");
        pair.moveTo(State.READY_TO_SEND);
        pair.post(SEND, 5, 8);
        expect("SEND_ONLY 1");
        pair.expectCompleted("5 SUCCESS");
    }

    private static Frame part(Op op, int psn, int bytes) {
        return Frame.of(op, psn).unreliable().payload(bytes);
    }
}
