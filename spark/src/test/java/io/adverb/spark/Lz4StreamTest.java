package io.adverb.spark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Random;
import org.apache.spark.SparkConf;
import org.apache.spark.io.LZ4CompressionCodec;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Spark's codec writes the input, and judges damage. */
class Lz4StreamTest {
    private static final int END_FRAME_BYTES = 21;

    @ParameterizedTest
    @CsvSource({"64, true", "32k, true", "32k, false", "512k, true", "512k, false"})
    void decodesJoinedBlocks(String frameSize, boolean isDirect) throws IOException {
        byte[] data = halfNoise(1_500_001);
        ByteArrayOutputStream joined = new ByteArrayOutputStream();
        joined.write(new byte[7]);
        for (int[] part : new int[][] {{0, 1}, {1, 1}, {1, 900_000}, {900_000, data.length}}) {
            joined.write(encode(frameSize, Arrays.copyOfRange(data, part[0], part[1])));
        }
        int length = joined.size() - 7;
        joined.write(new byte[9]);
        ByteBuf whole = isDirect ? direct(joined.toByteArray()) : Unpooled.wrappedBuffer(joined.toByteArray());
        assertThat(new Lz4Stream(whole.retainedSlice(7, length), true, () -> {}))
                .hasBinaryContent(data);

        InputStream stream = new Lz4Stream(whole.slice(7, length), false, () -> {});
        assertThat(stream.read()).isEqualTo(data[0] & 0xff);
        assertThat(stream.readAllBytes()).isEqualTo(Arrays.copyOfRange(data, 1, data.length));
        assertThat(stream.read()).isEqualTo(-1);
        int references = whole.refCnt();
        stream.close();
        stream.close();
        assertThatIOException().isThrownBy(stream::read);
        assertThat(whole.refCnt()).isEqualTo(references - 1);
    }

    @Test
    void findsEveryFlippedBitThatSparkFindsAndGivesNoWrongByte() throws IOException {
        byte[] data = halfNoise(256);
        byte[] encoded = encode("128", data);
        ByteBuf buffer = direct(encoded);
        for (int bit = 0; bit < encoded.length * Byte.SIZE; bit++) {
            byte[] damaged = encoded.clone();
            damaged[bit / Byte.SIZE] ^= (byte) (1 << bit % Byte.SIZE);
            buffer.clear().writeBytes(damaged);
            ByteArrayOutputStream given = new ByteArrayOutputStream();
            try {
                new Lz4Stream(buffer, false, () -> {}).transferTo(given);
            } catch (IOException e) {
                assertThat(given.toByteArray()).isEqualTo(Arrays.copyOf(data, given.size()));
                continue;
            }
            assertThat(given.toByteArray()).isEqualTo(data);
            assertThat(codec("128").compressedInputStream(new ByteArrayInputStream(damaged)))
                    .hasBinaryContent(data);
        }
    }

    @Test
    void failsOnABlockThatIsCutShort() throws IOException {
        byte[] encoded = encode("32k", halfNoise(300));
        for (int length = 1; length < encoded.length; length++) {
            ByteBuf block = Unpooled.wrappedBuffer(encoded, 0, length);
            // As for Spark, a block may end where any frame does.
            if (length != encoded.length - END_FRAME_BYTES) {
                assertThatIOException().isThrownBy(new Lz4Stream(block, false, () -> {})::readAllBytes);
            }
        }
    }

    private static ByteBuf direct(byte[] bytes) {
        return Unpooled.wrappedBuffer(
                ByteBuffer.allocateDirect(bytes.length).put(bytes).flip());
    }

    /** The first half cannot be compressed, and the second can. */
    private static byte[] halfNoise(int length) {
        byte[] bytes = new byte[length];
        new Random(length).nextBytes(bytes);
        for (int at = length / 2; at < length; at++) {
            bytes[at] = (byte) (at / 32);
        }
        return bytes;
    }

    private static byte[] encode(String frameSize, byte[] data) throws IOException {
        ByteArrayOutputStream encoded = new ByteArrayOutputStream();
        try (OutputStream stream = codec(frameSize).compressedOutputStream(encoded)) {
            stream.write(data);
        }
        return encoded.toByteArray();
    }

    private static LZ4CompressionCodec codec(String frameSize) {
        return new LZ4CompressionCodec(new SparkConf(false).set("spark.io.compression.lz4.blockSize", frameSize));
    }
}
