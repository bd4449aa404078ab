package io.adverb;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;

class RemoteRegionTest {
    private static final RemoteRegion REGION = new RemoteRegion(0xf102030405060708L, 0xa1b2c3d4, 0x1_0000_0010L);

    /** Other versions of Adverb read these bytes, so they can never change. */
    private final byte[] encoded = HexFormat.of().parseHex("41520001a1b2c3d4f1020304050607080000000100000010");

    @Test
    void keepsItsEncoding() {
        assertThat(REGION.toBytes()).isEqualTo(encoded).hasSize(RemoteRegion.BYTES);
        assertThat(RemoteRegion.fromBytes(Arrays.copyOf(encoded, 56))).isEqualTo(REGION);
    }

    @Test
    void goesThroughMemoryAtAnyOffset() {
        byte[] memory = new byte[27];
        REGION.writeTo(MemorySegment.ofArray(memory), 3);
        assertThat(memory).endsWith(encoded);
        assertThat(RemoteRegion.readFrom(MemorySegment.ofArray(memory), 3)).isEqualTo(REGION);
    }

    @Test
    void refusesOtherBytes() {
        expectRefusal(new byte[0], "not a remote region");
        expectRefusal(Arrays.copyOf(encoded, 23), "not a remote region");
        expectRefusal(new byte[24], "all zero, as private data is when the peer sent none");
        encoded[16] = -1;
        expectRefusal(encoded, "length");
        encoded[3] = 2;
        expectRefusal(encoded, "upgrade");
    }

    @Test
    void slicesOnlyWithinItself() {
        RemoteRegion region = new RemoteRegion(100, 7, 10);
        assertThat(region.slice(4, 6)).isEqualTo(new RemoteRegion(104, 7, 6));
        for (long offset : new long[] {-1, 5, Long.MAX_VALUE}) {
            assertThatThrownBy(() -> region.slice(offset, 6)).hasMessageContaining("the remote region");
        }
    }

    @Test
    void neverPrintsItsKey() {
        assertThat(REGION.toString()).doesNotContain("a1b2c3d4", String.valueOf(REGION.key()));
    }

    private static void expectRefusal(byte[] bytes, String words) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> RemoteRegion.fromBytes(bytes))
                .withMessageContaining(words);
    }
}
