package io.adverb.cli.perf;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.foreign.MemorySegment;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PayloadTest {
    private static final int LENGTH = 45;
    private static final long KEY = Payload.key(Side.NEAR, 3, 100);

    private final MemorySegment memory = MemorySegment.ofArray(new byte[2 * LENGTH]);

    @Test
    void findsAWrongByteAnywhere() {
        for (int at = 0; at < LENGTH; at++) {
            Payload.fill(memory, 0, LENGTH, KEY);
            check(0, KEY);
            memory.set(JAVA_BYTE, at, (byte) (memory.get(JAVA_BYTE, at) ^ 1));

            assertThatThrownBy(() -> check(0, KEY)).hasMessageContaining("at byte " + at + ",");
        }
    }

    @Test
    void findsStaleSwappedReflectedAndShiftedData() {
        Payload.fill(memory, 0, memory.byteSize(), KEY);

        assertThatThrownBy(() -> check(0, Payload.key(Side.NEAR, 3, 356))).hasMessageContaining("wrong data");
        assertThatThrownBy(() -> check(0, Payload.key(Side.NEAR, 4, 100))).hasMessageContaining("wrong data");
        assertThatThrownBy(() -> check(0, Payload.key(Side.FAR, 3, 100))).hasMessageContaining("wrong data");
        assertThatThrownBy(() -> check(Long.BYTES, KEY)).hasMessageContaining("wrong data");
    }

    @ParameterizedTest
    @ValueSource(longs = {0, 7, (1L << 30) - 1, (1L << 31) - 1, 1L << 31, (1L << 32) + 1, 1L << 50})
    void tagsSurviveWrapping(long number) {
        assertThat(Tag.number(Tag.ofMessage(number), number - 1000)).isEqualTo(number);
        assertThat(Tag.number(Tag.ofProbe(number), number + 1000)).isEqualTo(number);
    }

    private void check(long offset, long key) {
        Payload.check(memory, offset, LENGTH, key, 3, 100);
    }
}
