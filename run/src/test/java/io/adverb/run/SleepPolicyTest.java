package io.adverb.run;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class SleepPolicyTest {
    private static final long MILLISECOND = 1_000_000;

    private final SleepPolicy policy = new SleepPolicy();

    @Test
    void itPollsOnlyJustAfterWork() {
        assertThat(policy.shouldPoll(0)).isFalse();
        policy.onWork(0);
        policy.onYield(1000, 5000);
        assertThat(policy.shouldPoll(5000)).isTrue();
        assertThat(policy.shouldPoll(MILLISECOND)).isFalse();
    }

    @Test
    void itSleepsForAWhileBesideAProgramThatKeepsTheCore() {
        policy.onWork(0);
        policy.onYield(0, 3 * MILLISECOND);
        policy.onWork(10 * MILLISECOND);
        assertThat(policy.shouldPoll(10 * MILLISECOND)).isFalse();
        policy.onWork(20 * MILLISECOND);
        assertThat(policy.shouldPoll(20 * MILLISECOND)).isTrue();
    }
}
