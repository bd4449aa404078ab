package io.adverb.spark;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;

/** Passes a range of a file through one buffer, which is small enough to stay in a core's cache. */
final class FileWindow implements Lz4Stream.Source {
    static final int BYTES = 128 << 10;

    private final FileChannel channel;
    private final ByteBuf window;
    private final long end;
    private long position;
    private boolean isClosed;

    FileWindow(Path file, long offset, long lengthBytes, ByteBufAllocator allocator) throws IOException {
        window = allocator.buffer(BYTES);
        try {
            channel = FileChannel.open(file);
        } catch (IOException e) {
            window.release();
            throw e;
        }
        position = offset;
        end = offset + lengthBytes;
    }

    @Override
    public synchronized ByteBuf require(int bytes) throws IOException {
        if (isClosed) {
            throw new IOException("the block is closed");
        }
        while (!window.isReadable(bytes) && position < end) {
            window.discardReadBytes();
            int wanted = (int) Math.min(Math.max(BYTES, bytes) - window.readableBytes(), end - position);
            try {
                int read =
                        channel.read(window.ensureWritable(wanted).nioBuffer(window.writerIndex(), wanted), position);
                if (read < 0) {
                    throw new IOException("the file ends " + (end - position) + " bytes before its block does");
                }
                window.writerIndex(window.writerIndex() + read);
                position += read;
            } catch (ClosedByInterruptException e) {
                // Spark would take an IOException for a damaged file.
                throw new UncheckedIOException(e);
            }
        }
        return window;
    }

    @Override
    public synchronized void close() throws IOException {
        if (!isClosed) {
            isClosed = true;
            window.release();
            channel.close();
        }
    }
}
