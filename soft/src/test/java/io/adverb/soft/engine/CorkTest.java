package io.adverb.soft.engine;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class CorkTest {
    private static final long SECOND_NANOS = 1_000_000_000;

    private final Cork cork = new Cork();
    private long nowNanos = SECOND_NANOS;
    private long unfinished = 1;

    @Test
    void aStreamGoesOutInWholeBurstsOnceItIsLongerThanOne() {
        assertThat(flushesIn(Cork.BURST_REQUESTS, 100)).isEqualTo(Cork.BURST_REQUESTS);
        assertThat(flushesIn(10 * Cork.BURST_REQUESTS, 100)).isEqualTo(10);
    }

    @Test
    void aProgramThatPollsBetweenItsPostsNeverWaits() {
        for (int request = 0; request < 1000; request++) {
            assertThat(post(1, 64, 100)).isFalse();
            cork.onTurn();
        }
    }

    @Test
    void aFewPostsBetweenSpellsOfComputingNeverWait() {
        for (int spell = 0; spell < 100; spell++) {
            assertThat(flushesIn(Cork.BURST_REQUESTS - 1, 100)).isEqualTo(Cork.BURST_REQUESTS - 1);
            nowNanos += 10 * Cork.HALF_LIFE_NANOS;
        }
    }

    @Test
    void aStreamOutlastsALongPollButTheNextPostGoesAtOnce() {
        flushesIn(10 * Cork.BURST_REQUESTS, 100);
        assertThat(post(1, 64, Cork.HALF_LIFE_NANOS)).isFalse();
        assertThat(post(1, 64, 100)).isTrue();
    }

    @Test
    void aStreamWithABurstUnfinishedStaysInWholeBurstsAcrossPolls() {
        flushesIn(10 * Cork.BURST_REQUESTS, 100);
        unfinished = Cork.BURST_REQUESTS + 1;
        cork.onTurn();

        assertThat(flushesIn(Cork.BURST_REQUESTS - 1, 100)).isZero();
        assertThat(flushesIn(1, 100)).isOne();
    }

    @Test
    void neitherALargeMessageNorASlowStreamIsHeldForLong() {
        flushesIn(10 * Cork.BURST_REQUESTS, 100);
        assertThat(post(4, Cork.MOST_HELD_BYTES, 100)).isFalse();
        assertThat(flushesIn(40, Cork.LONGEST_HOLD_NANOS / 3)).isEqualTo(10);
    }

    private long flushesIn(int posts, long pauseNanos) {
        return IntStream.range(0, posts).filter(_ -> !post(1, 64, pauseNanos)).count();
    }

    private boolean post(int requests, int bytes, long pauseNanos) {
        nowNanos += pauseNanos;
        boolean held = cork.holds(requests, bytes, unfinished, nowNanos);
        if (!held) {
            cork.onFlush();
        }
        return held;
    }
}
