package io.adverb.nic.kernel;

import io.adverb.Operation;
import io.adverb.QueuePair;
import io.adverb.RdmaException;
import io.adverb.Status;
import io.adverb.abi.Codes;
import io.adverb.linux.ErrnoException;
import io.adverb.spi.CompletionRecord;
import io.adverb.spi.QueuePairDriver;
import io.adverb.spi.QueuePairSpec;
import io.adverb.spi.WorkRequest;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * The ledger of a send or receive queue, whose requests end in order. Its monitor guards posting. One thread at a time
 * settles, without it.
 *
 * <p>Once the queue pair is in the error state, requests stay here and the ledger flushes them itself. Drivers cannot be
 * relied on for that: mlx5 answers ENOMEM if the queue pair never was ready to send, efa refuses, and rxe and siw may
 * keep them for ever.
 */
final class OrderedLedger extends Ledger {
    /** The places that a reliable send queue has beyond its depth, for {@link HiddenRequests}. */
    static final int HIDDEN_PLACES = 8;

    // What postOne returns.
    static final int FULL = 0;
    static final int POSTED = 1;
    static final int NEEDS_LIST = 2;

    private static final Operation[] OPERATIONS = Operation.values();

    // A request's kind is its operation's ordinal, and these.
    private static final int OPERATION_MASK = 0x1f;
    private static final int SIGNALLED = 0x20;
    private static final int HIDDEN = 0x40;
    private static final int WITH_IMMEDIATE = 0x80;

    private enum Mode {
        LIVE,
        FLUSHING,
        GONE
    }

    private final KernelQueuePair owner;
    private final RawQueue queue;
    private final KernelCompletionQueue completions;
    private final boolean receives;
    private final int depth;
    private final int places;
    private final int mask;
    private final long[] ids;
    private final byte[] kinds;

    /** The regions that a send queue's requests name. Null in a receive queue. */
    private final @Nullable LocalKeys keys;

    /** The ticket of the oldest request that still has its place. */
    private final AtomicInteger oldest = new AtomicInteger();

    private int next;
    private Mode mode = Mode.LIVE;
    private boolean mayHoldHidden;

    /** While flushing: the ticket after the last request that the driver was given, and whether polls look here. */
    private int driversEnd;

    private boolean enlisted;

    /** The ticket after the last request known to have succeeded, which the first failure fixes. Published by oldest. */
    private int succeededEnd;

    private boolean sawFailure;

    /** Made when a request first names an address handle or a window, so that other queues pay nothing. */
    private volatile @Nullable Holds holds;

    private OrderedLedger(
            KernelQueuePair owner, RawQueue queue, QueuePairSpec spec, boolean receives, RequestCopies staging) {
        super(owner.device, staging, receives ? owner.device.watchReceives(() -> List.of(owner)) : null);
        this.owner = owner;
        this.queue = queue;
        this.receives = receives;
        completions = (KernelCompletionQueue) (receives ? spec.receiveCompletions() : spec.sendCompletions());
        depth = receives ? spec.receiveDepth() : spec.sendDepth();
        places = depth + (receives ? 0 : QueuePairSizing.hiddenPlaces(spec));
        mask = Integer.highestOneBit(Math.max(1, 2 * places - 1)) - 1;
        ids = new long[mask + 1];
        kinds = new byte[mask + 1];
        keys = receives ? null : new LocalKeys(mask + 1, spec.maxSendPieces());
    }

    static OrderedLedger ofSends(KernelQueuePair owner, RawQueue queue, QueuePairSpec spec) {
        boolean datagrams = spec.type() == QueuePair.Type.DATAGRAM;
        return new OrderedLedger(
                owner, queue, spec, false, new RequestCopies(spec.maxSendPieces(), spec.inlineBytes(), datagrams));
    }

    static OrderedLedger ofReceives(KernelQueuePair owner, RawQueue queue, QueuePairSpec spec) {
        return new OrderedLedger(owner, queue, spec, true, new RequestCopies(spec.maxReceivePieces(), 0, false));
    }

    /** Hands a plain request's fields to the driver, unless something is unusual and it must go by {@link #post}. */
    synchronized int postOne(
            Operation operation, long id, int key, long address, long bytes, int remoteKey, long remoteAddress) {
        if (mode != Mode.LIVE || named != null || bytes == 0) {
            return NEEDS_LIST;
        }
        int ticket = next;
        int first = oldest.getAcquire();
        if (ticket - first >= depth) {
            return mayHoldHidden ? NEEDS_LIST : FULL;
        }
        ids[ticket & mask] = id;
        kinds[ticket & mask] = (byte) (operation.ordinal() | SIGNALLED);
        if (keys != null) {
            keys.enter(ticket & mask, key);
        }
        int opcode = operation == Operation.WRITE
                ? Codes.IBV_WR_RDMA_WRITE
                : operation == Operation.READ ? Codes.IBV_WR_RDMA_READ : Codes.IBV_WR_SEND;
        try {
            if (!queue.postOne(
                    opcode, token(ticket), key, address, Requests.pieceBytes(bytes), remoteKey, remoteAddress)) {
                checkCanBeFull(first);
                return FULL;
            }
        } catch (ErrnoException failure) {
            throw refusal(failure);
        }
        next = ticket + 1;
        return POSTED;
    }

    /** Posts the program's requests, and returns how many found room. */
    int post(WorkRequest[] requests, int from, int to) {
        int posted;
        boolean flushing;
        synchronized (this) {
            int first = oldest.getAcquire();
            int room = Math.min(depth + countHidden(first), places) - (next - first);
            posted = postLocked(requests, from, Math.min(to - from, room), 0);
            flushing = mode == Mode.FLUSHING;
        }
        if (flushing && posted > 0) {
            completions.announce();
        }
        return posted;
    }

    /**
     * Posts one of the provider's own requests, or returns false if there is no room. In the error state it is dropped.
     *
     * @param mayBorrow whether it may take a place of the program's
     */
    synchronized boolean postHidden(WorkRequest request, boolean mayBorrow) {
        if (mode != Mode.LIVE) {
            return true;
        }
        int first = oldest.getAcquire();
        if (next - first == places || (countHidden(first) >= HIDDEN_PLACES && !mayBorrow)) {
            return false;
        }
        mayHoldHidden = true;
        return postLocked(new WorkRequest[] {request}, 0, 1, HIDDEN) == 1;
    }

    synchronized boolean holdsHidden() {
        return mode != Mode.GONE && countHidden(oldest.getAcquire()) > 0;
    }

    /** Tells whether the hidden requests have all ended, and no request has failed. */
    synchronized boolean hasDeliveredHidden() {
        return mode == Mode.LIVE && countHidden(oldest.getAcquire()) == 0 && !sawFailure;
    }

    /** Tells whether a request that has a place takes one of the peer's receives. */
    synchronized boolean needsPeersReceive() {
        for (int ticket = oldest.getAcquire(); ticket != next; ticket++) {
            if (is(ticket, WITH_IMMEDIATE) || OPERATIONS[kinds[ticket & mask] & OPERATION_MASK] == Operation.SEND) {
                return true;
            }
        }
        return false;
    }

    /** Tells whether hidden requests take up places of the program's. */
    synchronized boolean hasLentPlaces() {
        return countHidden(oldest.getAcquire()) > HIDDEN_PLACES;
    }

    /** Tells whether none of the program's requests has a place. */
    synchronized boolean isIdle() {
        int first = oldest.getAcquire();
        return next - first == countHidden(first);
    }

    /** Returns a number that changes whenever a request ends. */
    int settled() {
        return oldest.getAcquire();
    }

    /** Tells whether the newest request has a place, and will leave it without a completion if all goes well. */
    synchronized boolean endsUnsignalled() {
        return mode == Mode.LIVE && next != oldest.getAcquire() && !is(next - 1, SIGNALLED);
    }

    synchronized long position() {
        return Integer.toUnsignedLong(next);
    }

    /** See {@link QueuePairDriver#sendPositionAfter}. */
    synchronized long positionAfter(int localKey) {
        int first = oldest.getAcquire();
        for (int ticket = next; keys != null && ticket != first; ticket--) {
            if (keys.has((ticket - 1) & mask, localKey)) {
                return Integer.toUnsignedLong(ticket);
            }
        }
        return QueuePairDriver.NO_SEND;
    }

    /**
     * Counts the program's requests before a position that are not known to have succeeded. A request that fails or is flushed always has a
     * completion, so in the error state unsignalled ones that have none have succeeded.
     */
    synchronized int undelivered(long position) {
        int end = position == QueuePairDriver.ALL_SENDS ? next : (int) position;
        oldest.getAcquire();
        int known = Math.min(next - succeededEnd, mask + 1);
        boolean counting = mode == Mode.LIVE || sawFailure;
        int count = 0;
        for (int ticket = next - 1; ticket != next - 1 - known; ticket--) {
            counting |= is(ticket, SIGNALLED) || ticket - driversEnd >= 0;
            count += counting && ticket - end < 0 && !is(ticket, HIDDEN) ? 1 : 0;
        }
        return count;
    }

    /** Notes that the queue pair has entered the error state. The caller has held the monitor since before it did. */
    void beginFlushing() {
        if (mode == Mode.LIVE) {
            mode = Mode.FLUSHING;
            driversEnd = next;
            if (device.quirks.flushesAtOnce()) {
                enlist();
            }
        }
    }

    /**
     * Flushes the next request that the driver will not, after a poll that has emptied the completion queue. Returns false
     * if there is none, or if the driver has yet to complete an earlier one.
     */
    boolean flushNext(CompletionRecord record) {
        int ticket;
        do {
            synchronized (this) {
                ticket = oldest.getPlain();
                while (ticket - driversEnd < 0 && !is(ticket, SIGNALLED)) {
                    ticket++;
                }
                if (ticket == next || mode == Mode.GONE) {
                    enlisted = false;
                    completions.delist(this);
                    return false;
                }
                if (ticket - driversEnd < 0 && !device.quirks.flushesAtOnce()) {
                    return false;
                }
            }
            record.status = Status.FLUSHED;
        } while (!settle(ticket, record));
        record.queuePairNumber = owner.number();
        record.lengthBytes = 0;
        record.flags = 0;
        return true;
    }

    @Override
    boolean settle(int ticket, CompletionRecord record) {
        int first = oldest.getPlain();
        if (ticket - first < 0) {
            return false;
        }
        int kind = kinds[ticket & mask];
        record.id = ids[ticket & mask];
        record.operation = OPERATIONS[kind & OPERATION_MASK];
        boolean succeeded = record.status == Status.SUCCESS;
        Holds held = holds;
        if (held != null) {
            held.end(first, ticket, Hold.Outcome.DONE);
            held.end(ticket, ticket + 1, Holds.outcomeOf(record.status));
        }
        if (named != null) {
            named.leave(ticket & mask);
        }
        if (!sawFailure) {
            succeededEnd = succeeded ? ticket + 1 : ticket;
            sawFailure = !succeeded;
        }
        oldest.setRelease(ticket + 1);
        if (!succeeded) {
            owner.onFailedRequest(record.status);
        }
        return (kind & HIDDEN) == 0;
    }

    /** The caller has held the monitor since before the driver's queue was reset or destroyed. */
    @Override
    void abandon() {
        mode = Mode.GONE;
        super.abandon();
        completions.delist(this);
        Holds held = holds;
        if (held != null) {
            held.end(0, mask + 1, Hold.Outcome.UNKNOWN);
        }
    }

    private int postLocked(WorkRequest[] requests, int from, int count, int hidden) {
        if (mode == Mode.GONE) {
            throw new IllegalStateException("the queue pair is closed, or was reset during the post: make a new one");
        }
        if (count <= 0) {
            return 0;
        }
        int first = next;
        int oldestBefore = oldest.getAcquire();
        WorkRequest[] copies = staging.reserve(count);
        int posted = 0;
        try {
            enter(first, requests[from], copies[0], hidden);
            for (int index = 1; index < count; index++) {
                enter(first + index, requests[from + index], copies[index], hidden);
            }
            if (mode == Mode.FLUSHING) {
                enlist();
            }
            posted = mode == Mode.LIVE ? queue.post(copies, count) : count;
            if (posted == 0) {
                checkCanBeFull(oldestBefore);
            }
            next = first + posted;
            return posted;
        } catch (ErrnoException failure) {
            throw refusal(failure);
        } finally {
            if (posted < count) {
                withdraw(first + posted, first + count);
            }
        }
    }

    /** Notes a request, and makes the copy that the device is given, with a token for its id. */
    private void enter(int ticket, WorkRequest original, WorkRequest request, int hidden) {
        if (receives) {
            staging.copyReceive(original, request);
        } else {
            staging.copySend(original, request);
        }
        boolean signalled = receives || request.has(WorkRequest.SIGNALLED);
        ids[ticket & mask] = request.id;
        int immediate = request.has(WorkRequest.WITH_IMMEDIATE) ? WITH_IMMEDIATE : 0;
        kinds[ticket & mask] = (byte) (request.operation.ordinal() | (signalled ? SIGNALLED : 0) | immediate | hidden);
        if (keys != null) {
            keys.enter(ticket & mask, original.pieces, hidden == 0 ? original.pieces.count() : 0);
        }
        if (Holds.isNeededBy(request)) {
            holds().begin(ticket, request);
        } else if (named != null) {
            named.enter(ticket & mask, request);
        }
        request.id = token(ticket);
    }

    private void withdraw(int fromTicket, int toTicket) {
        Holds held = holds;
        if (held != null) {
            held.end(fromTicket, toTicket, Hold.Outcome.FAILED);
        }
        for (int ticket = fromTicket; named != null && ticket != toTicket; ticket++) {
            named.leave(ticket & mask);
        }
    }

    /** Drivers say ENOMEM of other faults too. Were that taken for a full queue, the program would wait for ever. */
    private void checkCanBeFull(int oldestBefore) {
        if (next == oldestBefore) {
            throw new RdmaException(
                    RdmaException.Reason.SYSTEM,
                    device.name() + " says that an empty queue has no room for the request: see the kernel's log");
        }
    }

    private void enlist() {
        if (!enlisted) {
            enlisted = true;
            completions.enlist(this);
        }
    }

    private int countHidden(int first) {
        int count = 0;
        for (int ticket = first; mayHoldHidden && ticket != next; ticket++) {
            count += is(ticket, HIDDEN) ? 1 : 0;
        }
        mayHoldHidden = count > 0;
        return count;
    }

    private boolean is(int ticket, int flag) {
        return (kinds[ticket & mask] & flag) != 0;
    }

    private Holds holds() {
        Holds held = holds;
        if (held == null) {
            held = new Holds(owner, mask + 1);
            holds = held;
        }
        return held;
    }
}
