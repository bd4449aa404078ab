package io.adverb.testkit.transport;

import static io.adverb.Operation.SEND;
import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.QueuePair.State;
import io.adverb.soft.link.Counter;
import io.adverb.spi.WorkRequest;
import io.adverb.testkit.network.SimulatedPacket;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Short unsignalled messages, which ask for no ACK. */
class UnaskedAckTest extends Script {
    @Test
    void onlyASignalledMessageAsks() {
        connect().post(unsignalled(1, 8), request(SEND, 2, 8), unsignalled(3, 8));
        assertThat(packets()).map(SimulatedPacket::ackRequested).containsExactly(false, true, false);
    }

    @Test
    void messagesAskOnceTheWindowIsAQuarterFull() {
        TestedQueuePair pair = connect();
        for (int id = 0; id < 40; id++) {
            pair.post(unsignalled(id, MTU));
        }
        List<SimulatedPacket> sent = packets();
        assertThat(sent.subList(0, 16)).noneMatch(SimulatedPacket::ackRequested);
        assertThat(sent.subList(16, 40)).allMatch(SimulatedPacket::ackRequested);
    }

    @Test
    void aPeerThatStaysSilentIsAskedWithoutSpendingARetry() {
        TestedQueuePair pair = connect(usual -> usual.retries(0).ackTimeout(Duration.ofMillis(10)));
        pair.post(unsignalled(1, 8), unsignalled(2, 8));
        expect("SEND_ONLY 0", "SEND_ONLY 1");
        SimulatedPacket again = peer.next();
        assertThat(Op.describe(again)).isEqualTo("SEND_ONLY 0");
        assertThat(again.ackRequested()).isTrue();
        pair.in(Frame.ack(1));
        runMillis(1000);
        expect();
        assertThat(pair.state()).isEqualTo(State.READY_TO_SEND);
        assertThat(count(Counter.TAIL_REPAIRS) + count(Counter.ACK_TIMEOUTS)).isZero();
    }

    @Test
    void isSentOnceAndBeforeTheSenderWouldAsk() {
        receiveOne();
        long arrivedNanos = network.nowNanos();
        SimulatedPacket ack = peer.next();
        assertThat(Op.describe(ack)).isEqualTo("ACK 0");
        assertThat(ack.sentNanos() - arrivedNanos).isBetween(500_000L, 1_300_000L);
        runMillis(100);
        expect();
    }

    @Test
    void isLeftOutWhenAnotherOvertakesIt() {
        TestedQueuePair pair = receiveOne();
        pair.receive(2, 8);
        pair.in(Frame.send(1, 8));
        runMillis(100);
        expect("ACK 1");
    }

    @ParameterizedTest
    @EnumSource(names = {"RESET", "ERROR"})
    void leavesBeforeTheQueuePairEnds(State state) {
        receiveOne().moveTo(state);
        expect("ACK 0");
        runMillis(100);
        expect();
    }

    @Test
    void leavesBeforeTheDeviceCloses() {
        receiveOne();
        List<SimulatedPacket> sent = network.tap();
        device.close();
        assertThat(sent).map(Op::describe).containsExactly("ACK 0");
    }

    private TestedQueuePair receiveOne() {
        TestedQueuePair pair = connect();
        pair.receive(1, 8);
        pair.in(Frame.of(Op.SEND_ONLY, 0).payload(8));
        expect();
        pair.expectCompleted("1 SUCCESS");
        return pair;
    }

    private WorkRequest unsignalled(long id, int lengthBytes) {
        WorkRequest request = request(SEND, id, lengthBytes);
        request.flags = 0;
        return request;
    }
}
