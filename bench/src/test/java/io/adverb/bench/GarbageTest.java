package io.adverb.bench;

import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.bench.probes.Allocation;
import java.util.Map;
import org.junit.jupiter.api.Test;

class GarbageTest {
    /** In a JVM of its own, where no thread of the test runner allocates. */
    @Test
    void postingAndPollingAllocateNothingOnceWarm() throws Exception {
        try (Run run = new Run(1, null, true)) {
            assertThat(Probe.alone(Allocation.class).run(run))
                    .isEqualTo(Map.of("spinning", 0.0, "waiting", 0.0, "unattended", 0.0));
        }
    }
}
