package io.adverb.spi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RateCodesTest {
    /** Gigabits a second and their values in {@code enum ibv_rate}. */
    @ParameterizedTest
    @CsvSource({
        "0,0", "2.5,2", "5,5", "10,3", "20,6", "30,4", "40,7", "60,8", "80,9", "120,10", "14,11", "56,12", "112,13",
        "168,14", "25,15", "100,16", "200,17", "300,18", "28,19", "50,20", "400,21", "600,22", "800,23", "1200,24"
    })
    void agreesWithLibibverbs(double gigabits, int code) {
        assertThat(RateCodes.code((int) (gigabits * 1000))).isEqualTo(code);
        assertThat(RateCodes.megabitsPerSecond(code)).isEqualTo((int) (gigabits * 1000));
    }

    @Test
    void refusesOthers() {
        for (int code : new int[] {-1, 1, 25}) {
            assertThatIllegalArgumentException().isThrownBy(() -> RateCodes.megabitsPerSecond(code));
        }
        for (int rate : new int[] {-1, 1000}) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> RateCodes.code(rate))
                    .withMessageContaining("2500");
        }
    }
}
