package io.adverb.testkit.local;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.reflect.Method;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Checks the local transport's lock-free protocols, as they are compiled, against a weak model of memory. */
@Tag("slow")
class FencesTest {
    /** Fences without which no race does harm, each under the reason. */
    private static final List<String> SPARE = List.of(
            // It only keeps the compiler from lifting the load out of a poller's loop.
            "Doorbell.isRung acquireFence",
            // A refusal whose code is late reads as none, and the doorbell follows.
            "OwnEnd.refuse releaseFence",
            // The look for a further response has fenced the loads already.
            "OwnEnd.setResponsesConsumed releaseFence",
            // What a peer learns along with a state, it learns again from the doorbell or the socket.
            "OwnEnd.setState releaseFence",
            "PeerEnd.state acquireFence again",
            // The second look at the key has fenced the copy already.
            "PeerEnd.state acquireFence");

    @Test
    void noRaceDoesHarmAndEachFenceIsWhatPreventsOne() throws Exception {
        TracingLoader loader = new TracingLoader();
        Method check = loader.loadClass(RaceChecker.class.getName()).getMethod("check", String.class);
        Set<Object> needed = new TreeSet<>();
        for (String race : RaceScene.ALL.keySet()) {
            Set<?> fences = (Set<?>) check.invoke(null, race);
            assertThat(fences.contains(RaceChecker.ALWAYS))
                    .as("%s does harm", race)
                    .isFalse();
            needed.addAll(fences);
        }
        assertThat(loader.fences)
                .filteredOn(fence -> !needed.contains(fence))
                .containsExactlyInAnyOrderElementsOf(SPARE);
    }
}
