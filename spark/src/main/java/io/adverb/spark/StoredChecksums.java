package io.adverb.spark;

import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.zip.CRC32C;

/**
 * The CRC-32C that a map stores for each reducer's block, as big-endian longs in a file beside its data. A block that
 * matches needs no check of its LZ4 frames, whose 28 bits of XXH32 take three times as long. Spark's default, Adler-32,
 * would be as quick, but misses far more damage.
 */
final class StoredChecksums {
    static final String ALGORITHM = "CRC32C";

    /** No block matches this. */
    static final long NONE = -1;

    /** For a shorter block, opening a file costs more than it saves. */
    static final int LEAST_BLOCK_BYTES = 256 << 10;

    private StoredChecksums() {}

    /** The file is missing if the user has chosen another algorithm or none, or if the output has been moved. */
    static long read(Path file, BlockRange range, long lengthBytes) {
        if (lengthBytes < LEAST_BLOCK_BYTES || range.endReduceId() - range.startReduceId() != 1) {
            return NONE;
        }
        try (RandomAccessFile checksums = new RandomAccessFile(file.toFile(), "r")) {
            byte[] entry = new byte[Long.BYTES];
            checksums.seek((long) range.startReduceId() * Long.BYTES);
            checksums.readFully(entry);
            return ByteBuffer.wrap(entry).getLong();
        } catch (IOException missing) {
            return NONE;
        }
    }

    /** A block that does not match may be sound, since Spark keeps the checksums of spills that it has encoded anew. */
    static boolean matches(ByteBuf block, long stored) {
        if (stored == NONE) {
            return false;
        }
        CRC32C checksum = new CRC32C();
        checksum.update(block.nioBuffer());
        return checksum.getValue() == stored;
    }
}
