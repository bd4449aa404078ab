package io.adverb.testkit.transport;

import static io.adverb.Operation.SEND;
import static io.adverb.Operation.WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.soft.link.Counter;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class SequenceTest extends Script {
    @Test
    void naksAGapOnceAndCarriesOutNothingBeyondIt() {
        TestedQueuePair pair = connect();
        pair.in(emptyWrite(0), Frame.write(2, BLANK, blankKey, 8), emptyWrite(3));
        expect("NAK_SEQUENCE 1");
        pair.in(emptyWrite(4));
        expect();
        expectNothingLanded();
        assertThat(count(Counter.OUT_OF_SEQUENCE_REQUESTS)).isEqualTo(3);

        pair.in(emptyWrite(1));
        expect("ACK 4");
        pair.in(emptyWrite(6));
        expect("NAK_SEQUENCE 5");
        assertThat(count(Counter.SEQUENCE_NAKS_SENT)).isEqualTo(2);
    }

    @Test
    void naksAgainWhenTheRepairIsLostToo() {
        TestedQueuePair pair = connect();
        pair.in(emptyWrite(1), emptyWrite(2), emptyWrite(1), emptyWrite(2));
        expect("NAK_SEQUENCE 0", "NAK_SEQUENCE 0");
    }

    @Test
    void aNakWaitsBehindEarlierResponses() {
        connect().in(Frame.read(0, FULL, fullKey, 8), emptyWrite(2));
        expect("RESPONSE_ONLY 0", "NAK_SEQUENCE 1");
    }

    @Test
    void goesBackToTheNakedPacketAndSpendsNoRetry() {
        TestedQueuePair pair = connect(all -> all.retries(0));
        pair.post(request(SEND, 1, 8), request(WRITE, 2, 3 * MTU), request(SEND, 3, 8));
        expect("SEND_ONLY 0", "WRITE_FIRST 1", "WRITE_MIDDLE 2", "WRITE_LAST 3", "SEND_ONLY 4");
        pair.in(Frame.nak(Frame.NAK_SEQUENCE, 2));
        expect("WRITE_MIDDLE 2", "WRITE_LAST 3", "SEND_ONLY 4");
        pair.expectCompleted("1 SUCCESS");
        pair.in(Frame.ack(4));
        pair.expectCompleted("2 SUCCESS", "3 SUCCESS");
        assertThat(count(Counter.SEQUENCE_NAKS_RECEIVED)).isOne();
        assertThat(count(Counter.PACKETS_RESENT)).isEqualTo(3);
    }

    @Test
    void aNakThatIsTooEarlyToBeAboutTheResendingBringsNoOther() {
        TestedQueuePair pair = connect();
        pair.post(WRITE, 1, 3 * MTU);
        packets();
        pair.in(Frame.nak(Frame.NAK_SEQUENCE, 1));
        network.runFor(Duration.ofNanos(1));
        pair.in(Frame.nak(Frame.NAK_SEQUENCE, 1));
        expect("WRITE_MIDDLE 1", "WRITE_LAST 2");
        pair.in(Frame.nak(Frame.NAK_SEQUENCE, 2));
        expect("WRITE_LAST 2");
    }

    @Test
    void ignoresResponsesToNothingOutstanding() {
        TestedQueuePair pair = connect();
        pair.post(request(SEND, 1, 8), request(SEND, 2, 8));
        packets();
        pair.in(Frame.ack(0), Frame.ack(0), Frame.nak(Frame.NAK_ACCESS, 0), Frame.ack(2), Frame.ack(0x800000));
        expect();
        pair.expectCompleted("1 SUCCESS");
        assertThat(count(Counter.STALE_RESPONSES)).isEqualTo(4);
    }

    @Test
    void requesterRepairsAcrossTheWrap() {
        TestedQueuePair pair = connect(all -> all.sendPsn(0xfffffe));
        pair.post(SEND, 1, 3 * MTU);
        expect("SEND_FIRST 16777214", "SEND_MIDDLE 16777215", "SEND_LAST 0");
        pair.in(Frame.nak(Frame.NAK_SEQUENCE, 0xffffff));
        expect("SEND_MIDDLE 16777215", "SEND_LAST 0");
        pair.in(Frame.ack(0));
        pair.expectCompleted("1 SUCCESS");
    }

    @Test
    void responderTellsAheadFromBehindAcrossTheWrap() {
        TestedQueuePair pair = connect(all -> all.receivePsn(0xffffff));
        pair.in(emptyWrite(0));
        expect("NAK_SEQUENCE 16777215");
        pair.in(Frame.read(0xffffff, FULL, fullKey, 2 * MTU));
        expect("RESPONSE_FIRST 16777215", "RESPONSE_LAST 0");
        pair.in(emptyWrite(0xfffffe));
        expect("ACK 0");
        assertThat(count(Counter.DUPLICATE_REQUESTS)).isOne();
    }

    private static Frame emptyWrite(int psn) {
        return Frame.write(psn, 0, 0, 0);
    }
}
