package io.adverb.linux;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.Arena;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class FutexTest {
    private final long word = Arena.global().allocate(4, 4).address();

    @Test
    void aWaitEndsAtOnceIfTheWordHasChangedAndOtherwiseRunsOut() {
        assertThat(new Futex(1000).await(word, 1)).isTrue();
        assertThat(new Futex(1000).await(word, 0)).isFalse();
    }

    @Test
    void aWakeEndsAWait() {
        CompletableFuture<Boolean> woken = CompletableFuture.supplyAsync(() -> new Futex(999_000_000).await(word, 0));
        while (!woken.isDone()) {
            Futex.wakeAll(word);
        }
        assertThat(woken).isCompletedWithValue(true);
    }
}
