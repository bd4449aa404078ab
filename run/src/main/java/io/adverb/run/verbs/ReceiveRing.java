package io.adverb.run.verbs;

import io.adverb.Operation;
import io.adverb.abi.Rxe.RecvWqe;
import io.adverb.abi.Rxe.Sge;
import io.adverb.abi.RxeRing;
import io.adverb.linux.Errno;
import io.adverb.run.program.CommandError;
import io.adverb.run.verbs.ContextFile.SharedRing;
import io.adverb.spi.WorkRequest;
import java.lang.foreign.MemorySegment;

/** A program's ring of receives. Posting one rings no doorbell, so each is fetched just when the adapter needs it. */
final class ReceiveRing {
    private final int maxPieces;
    private final long[] entry;
    private SharedRing shared;
    private RxeRing ring;
    private int next;

    /** Where the producer was last seen, so that its cache line is not fetched for each receive. */
    private int knownEnd;

    ReceiveRing(ContextFile file, int depth, int maxPieces) {
        this.maxPieces = maxPieces;
        entry = new long[entryBytes() / Long.BYTES];
        shared = file.newRing(depth, entryBytes());
        ring = shared.ring();
    }

    int capacity() {
        return ring.capacity();
    }

    int maxPieces() {
        return maxPieces;
    }

    int size() {
        return ring.distance(next, ring.producer());
    }

    void describe(MemorySegment mmapInfo) {
        shared.describe(mmapInfo);
    }

    /** Moves the oldest receive into a request, or returns false if there is none. */
    boolean take(WorkRequest request, BounceBuffers staging) {
        if (next == knownEnd) {
            knownEnd = ring.producer();
            if (next == knownEnd) {
                return false;
            }
        }
        ring.read(next, entry);
        request.reset(Operation.RECEIVE, RecvWqe.WR_ID.getLong(entry), WorkRequest.SIGNALLED);
        long count = RecvWqe.NUM_SGE.getLong(entry);
        if (!SendDecoder.addPieces(request, entry, RecvWqe.DATA.offset(), count, maxPieces)) {
            SendRing.doom(request, Operation.RECEIVE);
        }
        if (request.pieces.count() == 1) {
            staging.expectReceive(request.pieces.address(0));
        }
        next = ring.next(next);
        ring.setConsumer(next);
        return true;
    }

    /** Moves to another ring. The program does not post meanwhile. */
    void resize(ContextFile file, int depth) {
        int held = size();
        CommandError.unless(held <= depth, Errno.EINVAL, "the queue holds more receives than that");
        SharedRing old = shared;
        shared = file.newRing(depth, entryBytes());
        ring = shared.ring();
        old.moveTo(ring, next, held);
        next = 0;
        knownEnd = 0;
    }

    void clear() {
        next = ring.producer();
        knownEnd = next;
        ring.setConsumer(next);
    }

    void close() {
        shared.close();
    }

    private int entryBytes() {
        return RecvWqe.LAYOUT.size() + maxPieces * Sge.LAYOUT.size();
    }
}
