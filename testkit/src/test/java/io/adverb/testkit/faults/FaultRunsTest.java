package io.adverb.testkit.faults;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A slice of what {@code testkit/simulate} does. */
class FaultRunsTest {
    @Test
    @Tag("slow")
    void thousandsOfSeedsBreakNoRuleThoughTheirFaultsHappen() {
        Tally tally = new Tally();
        for (long seed = 0; seed < PlantedFault.SEEDS; seed++) {
            tally.play(seed);
        }
        assertThat(Tally.REPAIRS).allMatch(repair -> tally.counts.get(repair) > 100, "happened often");
        for (Scenario scenario : Scenario.values()) {
            if (scenario != Scenario.SHARED_RECEIVES) {
                assertThat(tally.runsWithCasualties.get(scenario))
                        .as("%s", scenario)
                        .isBetween(20L, tally.runs.get(scenario) - 1);
            }
        }
    }

    /** In these, a queue pair runs out of retries on a connection that its living peer has forgotten. */
    @ParameterizedTest
    @ValueSource(strings = {"258752", "362692", "858894"})
    void aHalfOpenConnectionEnds(String seed) throws Exception {
        assertThat(simulate(0, "1", seed)).contains("HANDSHAKES", "0 failed");
    }

    /** In this one, reordering draws reports of a gap faster than resending fills it. */
    @Test
    void repairsDoNotMultiply() throws Exception {
        assertThat(simulate(0, "1", "138608")).contains("0 failed");
    }

    @Test
    void aSeedRepeatsItsRunPacketForPacket() throws Exception {
        for (int seed = 0; seed < 20; seed++) {
            assertThat(simulate(0, "--trace", "" + seed))
                    .contains("opcode")
                    .isEqualTo(simulate(0, "--trace", "" + seed));
        }
    }

    @Test
    void theCommandPlaysTheSeedsThatItIsGiven() throws Exception {
        assertThat(simulate(0, "2", "19")).contains("MULTICAST", "RELIABLE_BY_HAND", "2 runs from seed 19: 0 failed");
        assertThat(simulate(0, "--local", "2", "19")).contains("SEND SUCCESS", "2 runs from seed 19: 0 failed");
        assertThat(simulate(2, "many")).startsWith("usage");
        assertThat(simulate(2, "0")).startsWith("usage");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    @Tag("slow")
    void aPlantedFaultIsFound(boolean local, @TempDir Path folder) throws Exception {
        assertThat(PlantedFault.all(local).getFirst().find(folder)).startsWith("seed ");
    }

    @Test
    void everyFaultCanStillBePlanted() throws Exception {
        for (PlantedFault fault : PlantedFault.all()) {
            assertThat(fault.plant()).contains(fault.replacement());
        }
    }

    private static String simulate(int expectedStatus, String... words) throws Exception {
        ByteArrayOutputStream text = new ByteArrayOutputStream();
        assertThat(Simulate.run(List.of(words), new PrintStream(text, true, StandardCharsets.UTF_8)))
                .isEqualTo(expectedStatus);
        return text.toString(StandardCharsets.UTF_8);
    }
}
