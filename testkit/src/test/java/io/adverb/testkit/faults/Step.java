package io.adverb.testkit.faults;

import io.adverb.Batch;
import io.adverb.Region;
import io.adverb.RemoteRegion;
import java.lang.foreign.MemorySegment;
import java.util.List;

/** One request of a fault run, with memory of its own at both ends, so that its effect can be told from all others. */
final class Step {
    enum Verb {
        SEND,
        WRITE,
        READ,
        FETCH_AND_ADD,
        COMPARE_AND_SWAP,
        ATOMIC_WRITE
    }

    record Piece(int offset, int length) {}

    static final int MOST_PIECES = 4;
    static final int INLINE_BYTES = 300;

    final int id;
    Verb verb = Verb.SEND;
    boolean immediate;
    boolean inline;
    boolean signalled;
    boolean fenced;

    /** What it carries, or what it should bring back. */
    MemorySegment bytes = MemorySegment.NULL;

    /** The requester's memory. */
    List<Piece> local = List.of();

    /** The responder's memory: a send's receive, or the range of any other verb. */
    List<Piece> remote = List.of();

    long expected;
    long operand;

    /** The shared word after this step and all before it. */
    long wordAfter;

    Step(int id) {
        this.id = id;
    }

    int length() {
        return (int) bytes.byteSize();
    }

    boolean usesReceive() {
        return verb == Verb.SEND || immediate;
    }

    boolean fetches() {
        return verb == Verb.READ || verb == Verb.FETCH_AND_ADD || verb == Verb.COMPARE_AND_SWAP;
    }

    void addTo(Batch batch, Region region, RemoteRegion peer) {
        Piece first = local.getFirst();
        long at = remote.getFirst().offset;
        switch (verb) {
            case SEND -> {
                if (inline) {
                    batch.sendInline(id, bytes, 0, length());
                } else {
                    batch.send(id, region, first.offset, first.length);
                }
            }
            case WRITE -> {
                if (inline) {
                    batch.writeInline(id, bytes, 0, length(), peer, at);
                } else {
                    batch.write(id, region, first.offset, first.length, peer, at);
                }
            }
            case READ -> batch.read(id, region, first.offset, first.length, peer, at);
            case FETCH_AND_ADD -> batch.fetchAndAdd(id, region, first.offset, peer, at, operand);
            case COMPARE_AND_SWAP -> batch.compareAndSwap(id, region, first.offset, peer, at, expected, operand);
            case ATOMIC_WRITE -> batch.atomicWrite(id, peer, at, operand);
        }
        if (!inline) {
            local.stream().skip(1).forEach(piece -> batch.and(region, piece.offset, piece.length));
        }
        if (immediate) {
            batch.withImmediate(id);
        }
        if (fenced) {
            batch.fenced();
        }
        if (!signalled) {
            batch.unsignalled();
        }
    }

    /** Lays {@link #bytes} over pieces, as far as they go. */
    void scatter(MemorySegment memory, List<Piece> pieces) {
        int done = 0;
        for (Piece piece : pieces) {
            int part = Math.min(piece.length, length() - done);
            MemorySegment.copy(bytes, done, memory, piece.offset, part);
            done += part;
        }
    }

    boolean liesIn(MemorySegment memory, List<Piece> pieces) {
        int done = 0;
        for (Piece piece : pieces) {
            int part = Math.min(piece.length, length() - done);
            if (memory.asSlice(piece.offset, part).mismatch(bytes.asSlice(done, part)) >= 0) {
                return false;
            }
            done += part;
        }
        return true;
    }

    @Override
    public String toString() {
        return verb + " " + id + " of " + length() + " bytes";
    }
}
