package io.adverb.run.verbs;

import io.adverb.Operation;
import io.adverb.Status;
import io.adverb.abi.Codes;
import io.adverb.abi.Rxe.SendWqe;
import io.adverb.abi.RxeRing;
import io.adverb.spi.CompletionRecord;
import io.adverb.spi.QueuePairDriver;
import io.adverb.spi.WorkRequest;

/**
 * Feeds a program's send ring to the adapter. Every request is posted signalled, which tells us when its slot is free;
 * the completions that the program did not ask for are dropped here.
 */
final class SendRing {
    /** How many requests the adapter holds at once. More wait in the ring. */
    private static final int MAX_IN_FLIGHT = 256;

    private final WorkRequest[] request = {new WorkRequest()};
    private final RxeRing ring;
    private final SendDecoder decoder;
    private final ProgramCompletionQueue completions;
    private final boolean signalAll;

    // What is remembered of the requests in flight, by ring index.
    private final long[] ids;
    private final boolean[] signalled;
    private final Status[] verdicts;

    private int end;
    private int fetched;
    private int completed;

    SendRing(RxeRing ring, SendDecoder decoder, ProgramCompletionQueue completions, boolean signalAll) {
        this.ring = ring;
        this.decoder = decoder;
        this.completions = completions;
        this.signalAll = signalAll;
        ids = new long[depthFor(ring)];
        signalled = new boolean[ids.length];
        verdicts = new Status[ids.length];
    }

    /** The depth of the adapter's queue behind a ring, which is a power of two. */
    static int depthFor(RxeRing ring) {
        return Math.min(ring.capacity() + 1, MAX_IN_FLIGHT);
    }

    /** Tells whether the last fetch left requests for lack of room. Later ones come with a doorbell. */
    boolean hasWaiting() {
        return fetched != end;
    }

    /** Posts as much as the adapter has room for. A request may complete before its post returns. */
    void fetch(QueuePairDriver driver, BounceBuffers staging) {
        end = ring.producer();
        boolean isRun = ring.distance(fetched, end) > 1;
        while (fetched != end && ring.distance(completed, fetched) < ids.length - 1) {
            long[] entry = decoder.load(fetched);
            int place = fetched & (ids.length - 1);
            int flags = SendWqe.SEND_FLAGS.getInt(entry);
            ids[place] = SendWqe.WR_ID.getLong(entry);
            signalled[place] = signalAll || (flags & Codes.IBV_SEND_SIGNALED) != 0;
            verdicts[place] = decoder.decode(request[0]);
            if (verdicts[place] != Status.SUCCESS) {
                doom(request[0], Operation.SEND);
            }
            fetched = ring.next(fetched);
            // A fenced request may send what an earlier one has yet to read.
            if (isRun && request[0].pieces.count() == 1 && !request[0].has(WorkRequest.FENCE)) {
                staging.expectSend(request[0].pieces.address(0));
            } else {
                staging.endSends();
            }
            driver.postSends(request, 0, 1);
        }
        staging.endSends();
    }

    /** Makes a request that the adapter fails in its turn, with all that follows from a failure: no key is 0. */
    static void doom(WorkRequest request, Operation operation) {
        request.reset(operation, request.id, WorkRequest.SIGNALLED);
        request.addPiece(0, 0, 1);
    }

    /** Frees the oldest request's slot, and returns false if its completion found no room. */
    boolean onCompletion(CompletionRecord record) {
        int place = completed & (ids.length - 1);
        completed = ring.next(completed);
        ring.setConsumer(completed);
        if (record.status == Status.SUCCESS && !signalled[place]) {
            return true;
        }
        boolean isOurVerdict = verdicts[place] != Status.SUCCESS && record.status != Status.FLUSHED;
        return completions.add(record, ids[place], isOurVerdict ? verdicts[place] : record.status, false);
    }

    /** Forgets every request, as a reset does. */
    void clear() {
        end = ring.producer();
        fetched = end;
        completed = fetched;
        ring.setConsumer(completed);
    }
}
