package io.adverb.cli.ping;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.MemorySegment;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PingTextTest {
    @ParameterizedTest
    @CsvSource({"0, 'rdma-ping-0: ABCDE'", "56, 'rdma-ping-56: yzABC'", "58, 'rdma-ping-58: AB'", "3, rdma", "3, ''"})
    void isWhatRpingSends(long ping, String text) {
        MemorySegment data = MemorySegment.ofArray(new byte[text.length() + 1]).fill((byte) 1);
        PingText.write(ping, data);
        assertThat(data.getString(0)).isEqualTo(text);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 13, 14, 64, 9000})
    void everyWrongByteIsFound(int size) {
        byte[] bytes = new byte[size];
        MemorySegment data = MemorySegment.ofArray(bytes);
        PingText.write(7, data);
        assertThat(PingText.mismatch(7, data)).isEqualTo(-1);
        for (int at = 0; at < size; at++) {
            bytes[at] ^= 1;
            assertThat(PingText.mismatch(7, data)).isEqualTo(at);
            bytes[at] ^= 1;
        }
    }
}
