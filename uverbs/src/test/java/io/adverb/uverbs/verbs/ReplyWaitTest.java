package io.adverb.uverbs.verbs;

import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.linux.Poll;
import io.adverb.linux.ProcessCopier;
import io.adverb.uverbs.program.Call;
import io.adverb.uverbs.program.EventLoop;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class ReplyWaitTest {
    private final EventLoop loop = new EventLoop();
    private final ReplyWait wait = new ReplyWait(loop, ReplyWait::end);
    private final List<Long> answers = new ArrayList<>();
    private final Call call = new Call(new ProcessCopier(), 1) {
        @Override
        public int give(int descriptor) {
            throw new UnsupportedOperationException();
        }

        @Override
        public void hold(Runnable onAbandoned) {
            throw new UnsupportedOperationException();
        }

        @Override
        public void answer(long result) {
            answers.add(result);
        }

        @Override
        public boolean isWaiting() {
            return true;
        }
    };

    @AfterEach
    void close() {
        loop.close();
    }

    @Test
    void aProgramThatOnlySendsNeverWaits() {
        assertThat(IntStream.range(0, 100).filter(_ -> ring())).isEmpty();
    }

    @Test
    void aProgramThatTakesTurnsWaitsForEachReply() {
        assertThat(turnsUntilItWaits()).isEqualTo(2);
        assertThat(answers).isEmpty();
        wait.onDelivery();
        wait.onDelivery();
        assertThat(answers).containsExactly(32L);
    }

    @Test
    void anotherThreadsDoorbellEndsTheWait() {
        turnsUntilItWaits();
        assertThat(ring()).isFalse();
        assertThat(answers).containsExactly(32L);
    }

    @Test
    void eachWaitInVainEndsByItselfAndMakesTheNextRarer() {
        for (int expected : new int[] {2, 4, 8}) {
            assertThat(turnsUntilItWaits()).isEqualTo(expected);
            while (answers.isEmpty()) {
                loop.turn(Poll.FOREVER);
            }
            answers.clear();
        }
    }

    @Test
    void aProgramGoesFreeNowAndThen() {
        turnsUntilItWaits();
        int free = 0;
        for (int i = 0; i < 3 * ReplyWait.TRIAL_PERIOD; i++) {
            wait.onDelivery();
            free += ring() ? 0 : 1;
        }
        assertThat(free).isEqualTo(3);
    }

    private int turnsUntilItWaits() {
        int turns = 0;
        for (; !ring(); turns++) {
            wait.onDelivery();
        }
        return turns;
    }

    private boolean ring() {
        wait.onDoorbell();
        return wait.begin(call, 32);
    }
}
