package io.adverb.testkit.transport;

import static io.adverb.DeviceEvent.Type.COMPLETION_QUEUE_ERROR;
import static io.adverb.DeviceEvent.Type.QUEUE_PAIR_FATAL;
import static io.adverb.DeviceEvent.Type.SEND_QUEUE_DRAINED;
import static io.adverb.Operation.SEND;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.adverb.QueuePair;
import io.adverb.QueuePair.State;
import io.adverb.QueuePairAttributes;
import io.adverb.RdmaException;
import io.adverb.soft.link.Counter;
import io.adverb.spi.CompletionRecord;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** Draining, resetting, and failing through an overrun. */
class StatesTest extends Script {
    @Test
    void drainingFinishesWhatWasBegunAndHoldsTheRest() {
        TestedQueuePair pair = connect();
        pair.post(SEND, 1, 8);
        pair.driver.modify(QueuePairAttributes.to(State.SEND_QUEUE_DRAINED).notifyDrained(true));
        pair.post(SEND, 2, 8);
        pair.in(Frame.nak(Frame.NAK_SEQUENCE, 0), Frame.write(0, 0, 0, 0));
        expect("SEND_ONLY 0", "SEND_ONLY 0", "ACK 0");
        assertThat(pair.driver.query().draining()).isTrue();
        assertThat(pair.events).isEmpty();

        pair.in(Frame.ack(0));
        expect();
        pair.expectCompleted("1 SUCCESS");
        assertThat(pair.driver.query().draining()).isFalse();
        assertThat(pair.events).containsExactly(SEND_QUEUE_DRAINED);
        pair.moveTo(State.READY_TO_SEND);
        expect("SEND_ONLY 1");
    }

    @Test
    void aResetForgetsEverythingInFlight() {
        TestedQueuePair pair = connect();
        pair.receive(1, 2 * MTU);
        pair.post(SEND, 2, 8);
        pair.in(Frame.of(Op.SEND_FIRST, 0).payload(MTU));
        packets();
        pair.moveTo(State.RESET);
        assertThat(peer.poll(Duration.ofSeconds(10))).isNull();
        pair.ready(all -> all.sendPsn(50).receivePsn(60));
        pair.receive(3, 8);
        pair.post(SEND, 4, 8);
        pair.in(Frame.send(60, 8), Frame.ack(50));
        expect("SEND_ONLY 50", "ACK 60");
        pair.expectCompleted("3 SUCCESS", "4 SUCCESS");
    }

    @Test
    void aReceiveThatOverrunsIsNeverAcknowledged() {
        TestedQueuePair pair = new TestedQueuePair(this, QueuePair.Type.RELIABLE, 1).ready(all -> all);
        pair.receive(1, 8);
        pair.receive(2, 8);
        pair.in(Frame.send(0, 8), Frame.send(1, 8));
        expect("NAK_OPERATION 1");
        expectOverrun(pair);
    }

    @Test
    void aSendThatOverrunsFailsItsQueuePair() {
        TestedQueuePair pair = new TestedQueuePair(this, QueuePair.Type.RELIABLE, 1).ready(all -> all);
        pair.post(request(SEND, 1, 8), request(SEND, 2, 8), request(SEND, 3, 8));
        pair.in(Frame.ack(1));
        network.settle();
        expectOverrun(pair);
    }

    private void expectOverrun(TestedQueuePair pair) {
        assertThat(pair.events).containsExactly(COMPLETION_QUEUE_ERROR, QUEUE_PAIR_FATAL);
        assertThat(pair.state()).isEqualTo(State.ERROR);
        assertThat(count(Counter.COMPLETION_QUEUE_OVERRUNS)).isOne();
        CompletionRecord[] records = {new CompletionRecord()};
        assertThat(pair.queue.poll(records, 1)).isOne();
        assertThat(records[0].id).isOne();
        assertThatThrownBy(() -> pair.queue.poll(records, 1))
                .isInstanceOf(RdmaException.class)
                .hasMessageContaining("overran");
    }
}
