package io.adverb.spark;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.util.Objects;
import net.jpountz.lz4.LZ4Exception;
import net.jpountz.lz4.LZ4Factory;
import net.jpountz.lz4.LZ4SafeDecompressor;
import net.jpountz.xxhash.XXHash32;
import net.jpountz.xxhash.XXHashFactory;

/**
 * Decodes what Spark's LZ4 codec wrote, in the buffer where it lies. The codec's own stream first copies it to the heap.
 *
 * <p>The format is a series of frames, each with a header: the magic, a byte for the method and the longest frame, the
 * stored length, the decoded length, and 28 bits of the decoded bytes' XXH32. An empty frame ends each writer's part.
 */
final class Lz4Stream extends InputStream {
    /** "LZ4Block" */
    private static final long MAGIC = 0x4c5a34426c6f636bL;

    private static final int HEADER_BYTES = 21;
    private static final int STORED = 1;
    private static final int COMPRESSED = 2;
    private static final int SEED = 0x9747b28c;
    private static final int HASH_MASK = (1 << 28) - 1;
    private static final XXHash32 HASH = XXHashFactory.fastestInstance().hash32();
    private static final LZ4SafeDecompressor LZ4 = LZ4Factory.fastestInstance().safeDecompressor();

    private final ByteBuf block;
    private final boolean isVerified;
    private final Closeable companion;
    private ByteBuf decompressed = Unpooled.EMPTY_BUFFER;

    /** What is left of a frame that has passed its check. */
    private ByteBuf frame = Unpooled.EMPTY_BUFFER;

    private int position;
    private int end;
    private boolean isClosed;

    /**
     * Closing the stream releases the block and closes the companion.
     *
     * @param isVerified whether the block is known to be as it was written, so that its frames' hashes need no check
     */
    Lz4Stream(ByteBuf block, boolean isVerified, Closeable companion) {
        this.block = block;
        this.isVerified = isVerified;
        this.companion = companion;
    }

    @Override
    public int read() throws IOException {
        return hasMore() ? frame.getUnsignedByte(position++) : -1;
    }

    @Override
    public int read(byte[] target, int offset, int length) throws IOException {
        Objects.checkFromIndexSize(offset, length, target.length);
        if (length == 0) {
            return 0;
        }
        if (!hasMore()) {
            return -1;
        }
        int bytes = Math.min(length, end - position);
        frame.getBytes(position, target, offset, bytes);
        position += bytes;
        return bytes;
    }

    @Override
    public int available() {
        return end - position;
    }

    @Override
    public void close() throws IOException {
        if (!isClosed) {
            isClosed = true;
            block.release();
            companion.close();
        }
    }

    private boolean hasMore() throws IOException {
        if (isClosed) {
            throw new IOException("the block is closed");
        }
        while (position == end) {
            if (!block.isReadable()) {
                return false;
            }
            takeFrame();
        }
        return true;
    }

    private void takeFrame() throws IOException {
        check(block.isReadable(HEADER_BYTES) && block.readLong() == MAGIC, "a frame has no header");
        int token = block.readUnsignedByte();
        int storedBytes = block.readIntLE();
        int bytes = block.readIntLE();
        int hash = block.readIntLE();
        boolean isCompressed = token >> 4 == COMPRESSED;
        // The writer compresses only where that saves room.
        check(
                bytes >= 0
                        && bytes <= 1024 << (token & 0xf)
                        && (isCompressed
                                ? storedBytes > 0 && storedBytes < bytes
                                : token >> 4 == STORED && storedBytes == bytes),
                "a frame's header is wrong");
        check(block.isReadable(storedBytes), "a frame is cut short");
        int start = block.readerIndex();
        block.skipBytes(storedBytes);
        frame = isCompressed ? decompress(start, storedBytes, bytes) : block;
        start = isCompressed ? 0 : start;
        check(isVerified || hashOf(start, bytes) == hash, "a frame's checksum is wrong");
        position = start;
        end = start + bytes;
    }

    private int hashOf(int start, int bytes) {
        return bytes == 0 ? 0 : HASH.hash(frame.nioBuffer(start, bytes).slice(), 0, bytes, SEED) & HASH_MASK;
    }

    private ByteBuf decompress(int start, int storedBytes, int bytes) throws IOException {
        if (decompressed.capacity() < bytes) {
            decompressed = Unpooled.wrappedBuffer(new byte[bytes]);
        }
        try {
            int made = LZ4.decompress(
                    block.nioBuffer(start, storedBytes).slice(), 0, storedBytes, decompressed.nioBuffer(), 0, bytes);
            check(made == bytes, "a frame is shorter than its header says");
            return decompressed;
        } catch (LZ4Exception e) {
            throw new IOException("Stream is corrupted: a frame cannot be decompressed", e);
        }
    }

    private static void check(boolean holds, String otherwise) throws IOException {
        if (!holds) {
            throw new IOException("Stream is corrupted: " + otherwise);
        }
    }
}
