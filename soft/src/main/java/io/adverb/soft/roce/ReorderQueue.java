package io.adverb.soft.roce;

import io.adverb.soft.wire.Packet;
import io.adverb.soft.wire.PacketBuffer;
import io.adverb.soft.wire.Psn;
import java.lang.foreign.Arena;
import org.jspecify.annotations.Nullable;

/**
 * Copies of the packets that a responder got after a gap, in the order of their PSNs, so that only the gap need be sent again.
 * Any packet may be left out, since the requester sends it until it is acknowledged.
 */
final class ReorderQueue {
    private static final int CHUNK_BYTES = 32 << 10;
    private static final int MOST_CHUNKS = 256;

    /** The pool holds fewer full packets than this, so one that is further ahead is more likely a stray than of use. */
    private static final int MOST_PACKETS_AHEAD = 1 << 15;

    /** Packets end to end, each after its length. */
    private static final class Chunk {
        final PacketBuffer buffer = new PacketBuffer(Arena.ofAuto().allocate(CHUNK_BYTES, Long.BYTES));
        int takenBytes;
        int usedBytes;

        @Nullable
        Chunk next;
    }

    /** The memory that a device's queues share. It grows with the first losses, and is then reused. */
    static final class Pool {
        private final Packet taken = new Packet();
        private @Nullable Chunk free;
        private int chunksLeft = MOST_CHUNKS;

        private @Nullable Chunk acquire() {
            Chunk chunk = free;
            if (chunk == null) {
                return grow();
            }
            free = chunk.next;
            chunk.next = null;
            return chunk;
        }

        private void release(Chunk chunk) {
            chunk.takenBytes = 0;
            chunk.usedBytes = 0;
            chunk.next = free;
            free = chunk;
        }

        private @Nullable Chunk grow() {
            if (chunksLeft == 0) {
                return null;
            }
            chunksLeft--;
            try {
                return new Chunk();
            } catch (OutOfMemoryError e) {
                // Each further try would cost a garbage collection, and connections work without.
                chunksLeft = 0;
                return null;
            }
        }
    }

    private final Pool pool;
    private @Nullable Chunk first;
    private @Nullable Chunk last;
    private int lastPsn;

    ReorderQueue(Pool pool) {
        this.pool = pool;
    }

    boolean isEmpty() {
        return first == null;
    }

    /** Copies a packet that is so far ahead of the expected one, if it is later than all that are kept and there is room. */
    void keep(Packet packet, int ahead) {
        // No longer gap is sent again alone, and a stray that was kept would take the place of the true packet.
        int stepPackets = isEmpty() ? ahead : Psn.distance(lastPsn, packet.psn);
        if (ahead > MOST_PACKETS_AHEAD || stepPackets <= 0 || stepPackets > GapRepair.LONG_FLIGHT_PACKETS) {
            return;
        }
        int packetBytes = packet.packetBytes();
        Chunk chunk = chunkWithRoom(Integer.BYTES + packetBytes);
        if (chunk != null) {
            chunk.buffer.putInt(chunk.usedBytes, packetBytes);
            packet.copyTo(chunk.buffer, chunk.usedBytes + Integer.BYTES);
            chunk.usedBytes += Integer.BYTES + packetBytes;
            lastPsn = packet.psn;
        }
    }

    /** Drops the packets before a PSN, and removes the one that has it, if any. It is good until the next is kept or taken. */
    @Nullable
    Packet take(int psn) {
        Packet packet = pool.taken;
        for (Chunk chunk = first; chunk != null; chunk = first) {
            int packetBytes = chunk.buffer.intAt(chunk.takenBytes);
            packet.read(chunk.buffer, chunk.takenBytes + Integer.BYTES, packetBytes);
            int ahead = Psn.distance(psn, packet.psn);
            if (ahead > 0) {
                return null;
            }
            chunk.takenBytes += Integer.BYTES + packetBytes;
            if (chunk.takenBytes >= chunk.usedBytes) {
                releaseFirst(chunk);
            }
            if (ahead == 0) {
                return packet;
            }
        }
        return null;
    }

    void clear() {
        for (Chunk chunk = first; chunk != null; chunk = first) {
            releaseFirst(chunk);
        }
    }

    private @Nullable Chunk chunkWithRoom(int bytes) {
        if (last != null && last.usedBytes + bytes <= CHUNK_BYTES) {
            return last;
        }
        Chunk fresh = pool.acquire();
        if (fresh != null) {
            if (last == null) {
                first = fresh;
            } else {
                last.next = fresh;
            }
            last = fresh;
        }
        return fresh;
    }

    private void releaseFirst(Chunk chunk) {
        first = chunk.next;
        last = first == null ? null : last;
        pool.release(chunk);
    }
}
