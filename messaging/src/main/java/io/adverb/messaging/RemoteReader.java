package io.adverb.messaging;

import io.adverb.QueuePair;
import io.adverb.Region;
import io.adverb.RemoteRegion;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** Fetches ranges of the peer's memory by one-sided reads, and finishes them in the order given. */
final class RemoteReader {
    static final int DEPTH = 16;

    /** Where a range goes. */
    interface Sink {
        /** Returns a region that the device may fill, or null to be given the bytes piece by piece. */
        @Nullable
        Region region();

        void accept(MemorySegment from, long fromOffset, long toOffset, int length);

        void onFetched(int length);
    }

    private record Fetch(RemoteRegion range, Sink sink, long toOffset) {}

    /** One posted read. Its offset in the ring is negative if it goes straight to the sink's region. */
    private record Read(Fetch fetch, int offset, int length, int ringOffset) {}

    private final QueuePair queuePair;
    private final BufferRing ring;
    private final ArrayDeque<Fetch> waiting = new ArrayDeque<>(0);
    private final ArrayDeque<Read> posted = new ArrayDeque<>(0);

    /** How much of the first waiting range has been posted. */
    private int postedBytes;

    RemoteReader(QueuePair queuePair, BufferRing ring) {
        this.queuePair = queuePair;
        this.ring = ring;
    }

    void fetch(RemoteRegion range, Sink sink, long toOffset) {
        waiting.add(new Fetch(range, sink, toOffset));
    }

    void advance() {
        for (Fetch fetch; posted.size() < DEPTH && (fetch = waiting.peek()) != null; ) {
            int left = (int) fetch.range.length() - postedBytes;
            Region direct = fetch.sink.region();
            int length = direct == null ? ring.reserve(left, waiting.size() > 1) : left;
            if (length == 0) {
                return;
            }
            PacketStream.checkPosted(queuePair.read(
                    0,
                    direct == null ? ring.region() : direct,
                    direct == null ? ring.offset() : fetch.toOffset + postedBytes,
                    length,
                    fetch.range,
                    postedBytes));
            posted.add(new Read(fetch, postedBytes, length, direct == null ? ring.offset() : -1));
            postedBytes += length;
            if (length == left) {
                waiting.remove();
                postedBytes = 0;
            }
        }
    }

    /** Finishes the oldest read, and returns its length. */
    int onRead() {
        Read read = posted.remove();
        Fetch fetch = read.fetch;
        if (read.ringOffset >= 0) {
            fetch.sink.accept(ring.region().segment(), read.ringOffset, fetch.toOffset + read.offset, read.length);
            ring.release(read.length);
        }
        if (read.offset + read.length == fetch.range.length()) {
            fetch.sink.onFetched(read.offset + read.length);
        }
        return read.length;
    }

    void close() {
        waiting.clear();
        posted.clear();
        ring.close();
    }
}
