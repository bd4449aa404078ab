package io.adverb.spark;

import java.io.IOException;
import java.io.InputStream;
import org.apache.spark.storage.BlockId;
import scala.Function2;

/**
 * Cuts one task's streams off when it ends, before their buffers are freed. Another thread may still be reading, as the
 * one that feeds {@code RDD.pipe} is. Spark would take any IOException of that thread for a damaged block, and report a
 * failed fetch in place of the task's own outcome.
 */
final class BlockStreams implements Function2<BlockId, InputStream, InputStream> {
    private final Function2<BlockId, InputStream, InputStream> decoder;
    private boolean hasEnded;

    BlockStreams(Function2<BlockId, InputStream, InputStream> decoder) {
        this.decoder = decoder;
    }

    @Override
    public synchronized InputStream apply(BlockId id, InputStream offered) {
        checkRunning();
        return new Guarded(decoder.apply(id, offered));
    }

    /** Waits for a read that is under way. */
    synchronized void end() {
        hasEnded = true;
    }

    synchronized void checkRunning() {
        if (hasEnded) {
            throw new IllegalStateException("the task has ended, and its shuffle blocks have been freed");
        }
    }

    private final class Guarded extends InputStream {
        private final InputStream decoded;

        Guarded(InputStream decoded) {
            this.decoded = decoded;
        }

        @Override
        public int read() throws IOException {
            synchronized (BlockStreams.this) {
                checkRunning();
                return decoded.read();
            }
        }

        @Override
        public int read(byte[] target, int offset, int length) throws IOException {
            synchronized (BlockStreams.this) {
                checkRunning();
                return decoded.read(target, offset, length);
            }
        }

        @Override
        public int available() throws IOException {
            synchronized (BlockStreams.this) {
                checkRunning();
                return decoded.available();
            }
        }

        @Override
        public void close() throws IOException {
            synchronized (BlockStreams.this) {
                if (!hasEnded) {
                    decoded.close();
                }
            }
        }
    }
}
