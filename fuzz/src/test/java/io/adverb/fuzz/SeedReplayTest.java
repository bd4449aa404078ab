package io.adverb.fuzz;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.adverb.fuzz.Fuzz.Target;
import io.adverb.fuzz.GuardedMemory.Zone;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@Tag("slow")
class SeedReplayTest {
    @ParameterizedTest
    @EnumSource
    void theSeedsDoNoHarmAndReachDeepStates(Target target) {
        Play.REACHED.clear();
        for (int number = 0; number < Fuzz.SEEDS / 2; number++) {
            target.play(Fuzz.seed(number));
        }
        assertThat(Play.REACHED).containsAll(deepStates(target));
    }

    @Test
    void theGuardsNoticeOneByteWrittenAndAFewRead() {
        GuardedMemory written = new GuardedMemory();
        written.zone(Zone.OPEN).fill((byte) 9);
        written.check();
        written.all.set(ValueLayout.JAVA_BYTE, Zone.OPEN.offset() + (long) GuardedMemory.ZONE_BYTES, (byte) 9);
        assertThatThrownBy(written::check).hasMessageContaining("was written");

        GuardedMemory read = new GuardedMemory();
        MemorySegment.copy(read.all, 1, read.zone(Zone.INBOX), 100, 6);
        assertThatThrownBy(read::check).hasMessageContaining("were read");
    }

    private static List<String> deepStates(Target target) {
        return switch (target) {
            case PACKETS ->
                List.of(
                        "RELIABLE READ",
                        "RELIABLE FETCH_AND_ADD",
                        "UNRELIABLE RECEIVE",
                        "DATAGRAM RECEIVE",
                        "REMOTE_ACCESS_ERROR");
            case RINGS -> List.of("READ SUCCESS", "RECEIVE SUCCESS", "corruption was noticed");
            case CM -> List.of("ESTABLISHED", "REJECTED", "DISCONNECTED", "TIME_WAIT_ENDED");
            case UVERBS ->
                List.of("completion 2", "completion 4", "completion 128", "status 10", "RESIZE_CQ", "MODIFY_SRQ");
            case UCMA -> List.of("ACCEPT", "event 9", "DISCONNECT", "JOIN_MCAST", "MIGRATE_ID");
            case MESSAGING ->
                List.of("a reply", "a read", "a part of no message", "a message after its sender's close");
        };
    }
}
