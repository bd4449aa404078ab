package io.adverb.testkit.transport;

import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.QueuePair.State;
import io.adverb.soft.link.Counter;
import java.lang.foreign.ValueLayout;
import org.junit.jupiter.api.Test;

class DuplicateTest extends Script {
    @Test
    void aDuplicateSendIsAcknowledgedAndTakesNoReceive() {
        TestedQueuePair pair = connect();
        pair.receive(1, 8);
        pair.receive(2, 8);
        pair.in(Frame.send(0, 8));
        expect("ACK 0");
        pair.in(Frame.send(0, 8));
        expect("ACK 0");
        pair.expectCompleted("1 SUCCESS");
        assertThat(count(Counter.DUPLICATE_REQUESTS)).isOne();
    }

    @Test
    void aDuplicateWriteChangesNothingEvenInsideAnotherMessage() {
        TestedQueuePair pair = connect();
        pair.in(Frame.write(0, BLANK, blankKey, 8));
        expect("ACK 0");
        blank.fill((byte) 0);
        pair.in(
                Frame.of(Op.WRITE_FIRST, 1).range(BLANK + 8, blankKey, MTU + 1).payload(MTU),
                Frame.write(0, BLANK, blankKey, 8),
                Frame.of(Op.WRITE_LAST, 2).askingAck().payload(MTU, 1));
        expect("ACK 2");
        assertThat(landed(0, 8)).containsOnly(0);
        assertThat(landed(8, MTU + 1)).isEqualTo(Frame.pattern(0, MTU + 1));
    }

    @Test
    void anAtomicRunsOnceAndIsAnsweredAlike() {
        TestedQueuePair pair = connect();
        blank.set(ValueLayout.JAVA_LONG, 0, 40);
        for (int round = 0; round < 2; round++) {
            pair.in(Frame.fetchAndAdd(0, BLANK, blankKey, 1), Frame.fetchAndAdd(1, BLANK, blankKey, 2));
            assertThat(packets()).map(answer -> answer.field(20, 4)).containsExactly(40, 41);
        }
        assertThat(blank.get(ValueLayout.JAVA_LONG, 0)).isEqualTo(43);
        assertThat(count(Counter.DUPLICATE_REQUESTS)).isEqualTo(2);
    }

    @Test
    void anAtomicTooOldToRememberIsDropped() {
        TestedQueuePair pair = connect();
        for (int psn = 0; psn < 200; psn++) {
            pair.in(Frame.fetchAndAdd(psn, BLANK, blankKey, 1));
        }
        assertThat(packets()).hasSize(200);
        pair.in(Frame.fetchAndAdd(0, BLANK, blankKey, 1));
        expect();
        assertThat(blank.get(ValueLayout.JAVA_LONG, 0)).isEqualTo(200);
    }

    @Test
    void aStaleReadOfWithdrawnMemoryLeavesTheQueuePairWorking() {
        TestedQueuePair pair = connect();
        pair.in(Frame.read(0, FULL, fullKey, 8));
        expect("RESPONSE_ONLY 0");
        fullRegion.close();
        pair.in(Frame.read(0, FULL, fullKey, 8), Frame.read(1, BLANK, blankKey, 8));
        expect("NAK_ACCESS 0", "RESPONSE_ONLY 1");
        assertThat(pair.state()).isEqualTo(State.READY_TO_SEND);
        assertThat(pair.events).isEmpty();
    }

    @Test
    void aStaleReadDoesNotCountAgainstTheReadDepth() {
        TestedQueuePair pair = connect(all -> all.incomingReadDepth(1));
        pair.in(Frame.read(0, FULL, fullKey, 8));
        expect("RESPONSE_ONLY 0");
        pair.in(Frame.read(0, FULL, fullKey, 8), Frame.read(1, FULL, fullKey, 8));
        expect("RESPONSE_ONLY 1");
    }

    @Test
    void aDuplicateReadThatReachesPastWhatWasExecutedIsDropped() {
        TestedQueuePair pair = connect();
        pair.in(Frame.read(-1, FULL, fullKey, MTU + 1), Frame.read(-1, FULL, fullKey, -1));
        expect();
        assertThat(count(Counter.DUPLICATE_REQUESTS)).isEqualTo(2);
    }
}
