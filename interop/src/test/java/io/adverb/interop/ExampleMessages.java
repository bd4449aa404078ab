package io.adverb.interop;

import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.Completion;
import io.adverb.CompletionQueue;
import java.time.Duration;

/** What librdmacm's example programs exchange by default. They neither fill nor check the data. */
final class ExampleMessages {
    static final int COUNT = 10;
    static final int BYTES = 100;
    static final Duration PATIENCE = Duration.ofSeconds(30);

    private ExampleMessages() {}

    /** Waits for all the messages of one direction to succeed, and returns the last completion. */
    static Completion complete(CompletionQueue queue) throws InterruptedException {
        Completion last = null;
        for (int id = 0; id < COUNT; id++) {
            last = queue.take(PATIENCE).orThrow();
            assertThat(last.id()).isEqualTo(id);
        }
        return last;
    }
}
