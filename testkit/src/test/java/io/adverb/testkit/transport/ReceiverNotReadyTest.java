package io.adverb.testkit.transport;

import static io.adverb.Operation.SEND;
import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.soft.link.Counter;
import io.adverb.testkit.network.SimulatedPacket;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ReceiverNotReadyTest extends Script {
    @Test
    void refusesWithItsTimerCodeAndIgnoresWhatFollows() {
        TestedQueuePair pair = connect(all -> all.rnrDelay(Duration.ofNanos(1_280_000)));
        pair.in(Frame.send(0, 8), Frame.send(1, 8));
        assertThat(packets()).map(SimulatedPacket::syndrome).containsExactly(Frame.RNR | 14);
        pair.receive(1, 8);
        pair.in(Frame.send(0, 8));
        expect("ACK 0");
        pair.expectCompleted("1 SUCCESS");
        assertThat(count(Counter.RNR_NAKS_SENT)).isOne();
    }

    @Test
    void aWriteWithImmediateNeedsItsReceiveOnlyAtTheEnd() {
        TestedQueuePair pair = connect();
        Frame last = Frame.of(Op.WRITE_LAST_IMMEDIATE, 1).askingAck().word(9).payload(MTU, 4);
        pair.in(Frame.of(Op.WRITE_FIRST, 0).range(BLANK, blankKey, MTU + 4).payload(MTU), last);
        expect("RNR 1");
        pair.receive(1, 0);
        pair.in(last);
        expect("ACK 1");
        assertThat(pair.completions())
                .map(one -> one.lengthBytes + " " + one.immediate)
                .containsExactly("1028 9");
        assertThat(landed(0, MTU + 4)).isEqualTo(Frame.pattern(0, MTU + 4));
    }

    @ParameterizedTest
    @CsvSource({"1, 10", "14, 1280", "31, 491520", "0, 655360"})
    void waitsAsAskedThenTriesOnePacket(int code, long micros) {
        TestedQueuePair pair =
                connect(all -> all.ackTimeout(Duration.ofMillis(20)).retries(0));
        pair.post(request(SEND, 1, 8), request(SEND, 2, 8));
        packets();
        long arrivalNanos = network.nowNanos() + 10_000;
        pair.in(Frame.nak(Frame.RNR | code, 0));
        SimulatedPacket again = peer.next();
        assertThat(again.sentNanos() - arrivalNanos).isEqualTo(micros * 1000);
        expect();
        pair.in(Frame.ack(0));
        expect("SEND_ONLY 1");
        assertThat(count(Counter.ACK_TIMEOUTS) + count(Counter.TAIL_REPAIRS)).isZero();
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 6})
    void givesUpAfterItsRetries(int retries) {
        TestedQueuePair pair = connect(all -> all.rnrRetries(retries));
        pair.post(SEND, 1, 8);
        refuse(pair, 0, retries);
        assertThat(peer.next().psn()).isZero();
        pair.post(SEND, 2, 8);
        pair.expectCompleted();
        pair.in(Frame.nak(Frame.RNR | 1, 0));
        pair.expectCompleted("1 RNR_RETRY_EXCEEDED", "2 FLUSHED");
        assertThat(count(Counter.RNR_NAKS_RECEIVED)).isEqualTo(retries + 1);
    }

    @Test
    void progressRestoresTheRetries() {
        TestedQueuePair pair = connect(all -> all.rnrRetries(2));
        for (int psn = 0; psn < 3; psn++) {
            pair.post(SEND, psn, 8);
            refuse(pair, psn, 2);
            peer.next();
            pair.in(Frame.ack(psn));
            pair.expectCompleted(psn + " SUCCESS");
        }
    }

    @Test
    void sevenRetriesNeverEndAndSlowDown() {
        TestedQueuePair pair = connect(all -> all.retries(0));
        pair.post(SEND, 1, 8);
        refuse(pair, 0, 50);
        long startNanos = network.nowNanos();
        refuse(pair, 0, 500);
        assertThat(network.nowNanos() - startNanos).isBetween(500 * 4_000_000L, 500 * 4_100_000L);
        peer.next();
        pair.in(Frame.ack(0));
        pair.expectCompleted("1 SUCCESS");
    }

    @Test
    void aRepeatedNakSpendsNoRetry() {
        TestedQueuePair pair = connect(all -> all.rnrRetries(1));
        pair.post(SEND, 1, 8);
        peer.next();
        pair.in(Frame.nak(Frame.RNR | 14, 0), Frame.nak(Frame.RNR | 14, 0));
        assertThat(Op.describe(peer.next())).isEqualTo("SEND_ONLY 0");
        pair.expectCompleted();
    }

    private void refuse(TestedQueuePair pair, int psn, int times) {
        for (int refusal = 0; refusal < times; refusal++) {
            assertThat(peer.next().psn()).isEqualTo(psn);
            pair.in(Frame.nak(Frame.RNR | 1, psn));
        }
    }
}
