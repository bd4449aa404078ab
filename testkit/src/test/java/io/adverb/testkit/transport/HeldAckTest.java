package io.adverb.testkit.transport;

import static io.adverb.Operation.SEND;
import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.QueuePair.State;
import io.adverb.soft.link.Counter;
import io.adverb.spi.Sleeper;
import io.adverb.testkit.network.SimulatedPacket;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class HeldAckTest extends Script {
    private TestedQueuePair pair;
    private List<SimulatedPacket> sent;
    private long heldSinceNanos;

    @BeforeEach
    void receiveOneMessage() {
        pair = connect();
        pair.receive(1, 8);
        turnedByHand = true;
        arriveAndTurn(Frame.send(0, 8));
        pair.expectCompleted("1 SUCCESS");
        assertThat(count(Counter.ACKS_SENT)).isZero();
        heldSinceNanos = network.nowNanos();
        sent = network.tap();
    }

    @Test
    void trailsTheReply() {
        pair.post(SEND, 2, 8);
        expectAtOnce("SEND_ONLY 0", "ACK 0");
    }

    @Test
    void leavesAtAnEmptyPoll() {
        device.progress();
        expectAtOnce("ACK 0");
    }

    @Test
    void leavesBeforeSleeping() {
        Sleeper.current().reset();
        device.sleep(Sleeper.current(), network.nowNanos() + 1_000_000, true);
        expectAtOnce("ACK 0");
    }

    @ParameterizedTest
    @EnumSource(names = {"RESET", "SEND_QUEUE_DRAINED", "ERROR"})
    void leavesBeforeAStateChange(State state) {
        pair.moveTo(state);
        expectAtOnce("ACK 0");
    }

    @Test
    void leavesBeforeTheQueuePairCloses() {
        pair.driver.close();
        expectAtOnce("ACK 0");
    }

    @Test
    void leavesBeforeTheDeviceCloses() {
        device.close();
        expectAtOnce("ACK 0");
    }

    @Test
    void leavesWithinAMillisecondThoughNoPollIsEmpty() {
        assertThat(device.deadlineNanos() - heldSinceNanos).isBetween(1L, 1_000_000L);
        while (count(Counter.ACKS_SENT) == 0 && network.nowNanos() < heldSinceNanos + 1_000_000) {
            arriveAndTurn(Frame.congestionNotice());
        }
        SimulatedPacket ack = peer.next();
        assertThat(Op.describe(ack)).isEqualTo("ACK 0");
        assertThat(ack.sentNanos() - heldSinceNanos).isBetween(1L, 1_000_000L);
    }

    @Test
    void isNotHeldForAPeerThatStreams() {
        for (int psn = 1; psn < 8; psn++) {
            pair.in(Frame.write(psn, 0, 0, 0));
        }
        arriveAndTurn();
        assertThat(peer.drain()).map(Op::describe).containsExactly("ACK 7");
    }

    private void arriveAndTurn(Frame... frames) {
        pair.in(frames);
        network.settle();
        device.turn();
    }

    private void expectAtOnce(String... described) {
        assertThat(sent).map(Op::describe).containsExactly(described);
        assertThat(sent).map(SimulatedPacket::sentNanos).containsOnly(heldSinceNanos);
    }
}
