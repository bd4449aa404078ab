package io.adverb.soft.roce;

import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.soft.roce.YeahController.Mode;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class YeahControllerTest {
    private static final int PACKET_BYTES = 1280;

    private final YeahController controller = new YeahController();
    private long nowNanos;

    @BeforeEach
    void connect() {
        controller.onPacketSize(PACKET_BYTES);
    }

    @Test
    void aQueueThatIsStillDrainingShowsNoCompetitor() {
        rounds(100, 10_000, 10_000, 9_000, 8_000, 7_000, 6_000, 5_000);
        assertThat(controller.mode()).isEqualTo(Mode.DECONGESTING);
        rounds(5_000);
        assertThat(controller.mode()).isEqualTo(Mode.COMPETING);
    }

    @Test
    void aCompetitorThatWasJustFoundIsNotTestedAgainUntilItsQueueHalves() {
        rounds(100, 10_000, 10_000, 10_000, 10_000, 10_000, 10_000, 10_000, 7_000);
        assertThat(controller.mode()).isEqualTo(Mode.COMPETING);
        rounds(4_000);
        assertThat(controller.mode()).isEqualTo(Mode.DECONGESTING);
    }

    @Test
    void aLossInTheFirstFlightShrinksTheWindowAndLeavesItToDouble() {
        controller.onLoss(nowNanos);
        assertThat(controller.windowBytes()).isEqualTo(8 * PACKET_BYTES);
        assertThat(controller.mode()).isEqualTo(Mode.SLOW_START);
    }

    /** Runs a round with a full window for each round trip. */
    private void rounds(int... micros) {
        for (int roundTripMicros : micros) {
            long sentNanos = nowNanos;
            nowNanos += 1000L * roundTripMicros;
            controller.onDelivered(controller.windowBytes(), controller.windowBytes(), nowNanos);
            controller.onRoundTrip(sentNanos, nowNanos, false);
        }
    }
}
