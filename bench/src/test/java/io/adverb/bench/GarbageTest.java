package io.adverb.bench;

import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.bench.probes.Allocation;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Tag("slow")
class GarbageTest {
    /** In a JVM of its own, where no thread of the test runner allocates. */
    @Test
    @Timeout(240)
    void postingAndPollingAllocateNothingOnceWarm() throws Exception {
        try (Run run = new Run(1, null, true)) {
            assertThat(Probe.alone(Allocation.class).run(run))
                    .hasSize(6)
                    .allSatisfy((name, bytes) -> assertThat(bytes).as(name).isZero());
        }
    }
}
