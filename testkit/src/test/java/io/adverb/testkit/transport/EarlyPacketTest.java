package io.adverb.testkit.transport;

import static io.adverb.Operation.WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.QueuePair.State;
import io.adverb.soft.link.Counter;
import org.junit.jupiter.api.Test;

/** Both ends of a repair that sends only what was lost. */
class EarlyPacketTest extends Script {
    @Test
    void aFilledGapReleasesWhatFollowedItInOrder() {
        Pair pair = connect(all -> all.receivePsn(0xfffffe));
        pair.receive(1, 3 * MTU);
        pair.in(part(Op.SEND_LAST, 0, 2), part(Op.SEND_MIDDLE, 0xffffff, 1));
        packets();
        expectNothingLanded();

        pair.in(part(Op.SEND_FIRST, 0xfffffe, 0).askingAck());
        expect("ACK 0");
        pair.expectCompleted("1 SUCCESS");
        assertThat(landed(0, 3 * MTU)).isEqualTo(Frame.pattern(0, 3 * MTU));
    }

    @Test
    void theNextGapIsNakedAtOnceOnlyIfAnAnswerWasAskedFor() {
        Pair pair = connect();
        pair.in(emptyWrite(1), emptyWrite(3), emptyWrite(5));
        expect("NAK_SEQUENCE 0");
        pair.in(emptyWrite(0).askingAck());
        expect("NAK_SEQUENCE 2");
        pair.in(emptyWrite(2));
        expect();
    }

    @Test
    void aKeptPacketIsCheckedWhenItsTurnComes() {
        Pair pair = connect();
        pair.in(Frame.write(1, BLANK, blankKey ^ 1, 8));
        expect("NAK_SEQUENCE 0");
        pair.in(emptyWrite(0));
        expect("NAK_ACCESS 1");
        expectNothingLanded();
    }

    @Test
    void aKeptSendThatFindsNoReceiveIsRefusedForNowAndCompletesOnce() {
        Pair pair = connect();
        pair.in(Frame.send(1, 8), Frame.send(2, 8));
        packets();
        pair.receive(1, 8);
        pair.in(Frame.send(0, 8));
        expect("RNR 1");
        pair.expectCompleted("1 SUCCESS");

        for (int id = 2; id <= 4; id++) {
            pair.receive(id, 8);
        }
        pair.in(Frame.send(1, 8), Frame.send(2, 8));
        pair.expectCompleted("2 SUCCESS", "3 SUCCESS");
    }

    @Test
    void aKeptPacketDoesNotOutliveAResetOrAFifthOfASecond() {
        Pair pair = connect();
        pair.in(Frame.write(1, BLANK, blankKey, 8));
        packets();
        pair.moveTo(State.RESET);
        pair.ready(all -> all);
        pair.in(Frame.write(2, BLANK, blankKey, 8), emptyWrite(0).askingAck());
        expect("NAK_SEQUENCE 0", "NAK_SEQUENCE 1");

        runMillis(200);
        pair.in(emptyWrite(1).askingAck());
        expect("NAK_SEQUENCE 2");
        expectNothingLanded();
    }

    @Test
    void theRequesterSendsEachLostPacketAloneToAPeerThatKeepsTheRest() {
        Pair pair = connect();
        pair.post(WRITE, 1, 20 * MTU);
        packets();
        pair.in(Frame.nak(Frame.NAK_SEQUENCE, 2));
        expect("WRITE_MIDDLE 2");
        pair.in(Frame.nak(Frame.NAK_SEQUENCE, 9));
        expect("WRITE_MIDDLE 9");
        pair.in(Frame.ack(17));
        expect("WRITE_MIDDLE 18", "WRITE_LAST 19");
        pair.in(Frame.ack(19));
        pair.expectCompleted("1 SUCCESS");
        assertThat(count(Counter.PACKETS_RESENT)).isEqualTo(4);
    }

    @Test
    void aPeerThatKeepsNothingIsSentEverythingAtTheNextNak() {
        Pair pair = connect();
        pair.post(WRITE, 1, 20 * MTU);
        packets();
        pair.in(Frame.nak(Frame.NAK_SEQUENCE, 2));
        expect("WRITE_MIDDLE 2");
        pair.in(Frame.ack(2));
        assertThat(packets()).hasSize(17);
        pair.in(Frame.nak(Frame.NAK_SEQUENCE, 9));
        assertThat(packets()).hasSize(11);
    }

    private static Frame part(Op op, int psn, int index) {
        return Frame.of(op, psn).payload(index * MTU, MTU);
    }

    private static Frame emptyWrite(int psn) {
        return Frame.of(Op.WRITE_ONLY, psn).range(0, 0, 0);
    }
}
