package io.adverb.spi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class TimerCodesTest {
    /** The specification's RNR NAK timer field, by code. */
    private static final int[] RNR_MICROS = {
        655_360, 10, 20, 30, 40, 60, 80, 120, 160, 240, 320, 480, 640, 960, 1_280, 1_920, 2_560, 3_840, 5_120, 7_680,
        10_240, 15_360, 20_480, 30_720, 40_960, 61_440, 81_920, 122_880, 163_840, 245_760, 327_680, 491_520
    };

    @Test
    void rnrDelaysAreThePublishedOnesAndRoundUp() {
        for (int code = 0; code < 32; code++) {
            long nanos = RNR_MICROS[code] * 1000L;
            assertThat(TimerCodes.rnrDelayNanos(code)).isEqualTo(nanos);
            assertThat(TimerCodes.rnrDelayCode(Duration.ofNanos(nanos))).isEqualTo(code);
            assertThat(TimerCodes.rnrDelayCode(Duration.ofNanos(nanos - 1))).isEqualTo(code);
        }
        assertThat(TimerCodes.rnrDelayCode(Duration.ZERO)).isOne();
    }

    @Test
    void ackTimeoutsDoubleAndRoundUp() {
        assertThat(TimerCodes.ackTimeout(0)).isZero();
        assertThat(TimerCodes.ackTimeoutCode(Duration.ZERO)).isZero();
        assertThat(TimerCodes.ackTimeout(1)).hasNanos(8_192);
        assertThat(TimerCodes.ackTimeout(14)).hasNanos(67_108_864);
        assertThat(TimerCodes.ackTimeout(31)).hasNanos(8_796_093_022_208L);
        for (int code = 1; code < 32; code++) {
            assertThat(TimerCodes.ackTimeoutCode(TimerCodes.ackTimeout(code))).isEqualTo(code);
            assertThat(TimerCodes.ackTimeoutCode(TimerCodes.ackTimeout(code - 1).plusNanos(1)))
                    .isEqualTo(code);
        }
    }

    @Test
    void refusesWhatHasNoCode() {
        assertThatIllegalArgumentException().isThrownBy(() -> TimerCodes.ackTimeout(32));
        assertThatIllegalArgumentException().isThrownBy(() -> TimerCodes.rnrDelayNanos(-1));
        assertThatIllegalArgumentException().isThrownBy(() -> TimerCodes.ackTimeoutCode(Duration.ofHours(3)));
        assertThatIllegalArgumentException().isThrownBy(() -> TimerCodes.ackTimeoutCode(Duration.ofNanos(-1)));
        assertThatIllegalArgumentException().isThrownBy(() -> TimerCodes.rnrDelayCode(Duration.ofMillis(656)));
    }
}
