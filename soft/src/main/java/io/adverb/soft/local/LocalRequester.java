package io.adverb.soft.local;

import static io.adverb.soft.local.RingLayout.ACK;
import static io.adverb.soft.local.RingLayout.ATOMIC_WRITE;
import static io.adverb.soft.local.RingLayout.COMPARE_AND_SWAP;
import static io.adverb.soft.local.RingLayout.FETCH_AND_ADD;
import static io.adverb.soft.local.RingLayout.FIRST;
import static io.adverb.soft.local.RingLayout.FLUSH;
import static io.adverb.soft.local.RingLayout.FRAGMENT_BYTES;
import static io.adverb.soft.local.RingLayout.IMMEDIATE;
import static io.adverb.soft.local.RingLayout.LAST;
import static io.adverb.soft.local.RingLayout.LEAST_NAMED_BYTES;
import static io.adverb.soft.local.RingLayout.LINE_BYTES;
import static io.adverb.soft.local.RingLayout.MOST_COPIED_BYTES;
import static io.adverb.soft.local.RingLayout.NAMED;
import static io.adverb.soft.local.RingLayout.OPCODE;
import static io.adverb.soft.local.RingLayout.OPERAND;
import static io.adverb.soft.local.RingLayout.READ;
import static io.adverb.soft.local.RingLayout.REMOTE_ADDRESS;
import static io.adverb.soft.local.RingLayout.REMOTE_KEY;
import static io.adverb.soft.local.RingLayout.RESPONSE;
import static io.adverb.soft.local.RingLayout.RESPONSE_RING_BYTES;
import static io.adverb.soft.local.RingLayout.SEND;
import static io.adverb.soft.local.RingLayout.SOLICITED;
import static io.adverb.soft.local.RingLayout.SOURCE_ADDRESS;
import static io.adverb.soft.local.RingLayout.SOURCE_KEY;
import static io.adverb.soft.local.RingLayout.STEP_BYTES;
import static io.adverb.soft.local.RingLayout.WITH_IMMEDIATE;
import static io.adverb.soft.local.RingLayout.WITH_INVALIDATE;
import static io.adverb.soft.local.RingLayout.WRAP;
import static io.adverb.soft.local.RingLayout.WRITE;
import static io.adverb.soft.local.RingLayout.payloadOffset;
import static io.adverb.soft.local.RingLayout.slotBytes;

import io.adverb.Operation;
import io.adverb.QueuePair.State;
import io.adverb.Status;
import io.adverb.soft.link.Counter;
import io.adverb.soft.memory.MemoryFault;
import io.adverb.soft.memory.RegionGrant;
import io.adverb.soft.queue.QueuePairContext;
import io.adverb.soft.queue.SendEntry;
import io.adverb.soft.queue.SendQueue;
import io.adverb.spi.WorkRequest;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * The sending side of a local queue pair: writes requests to the ring, makes the reads that need no peer, takes responses
 * and completes. Its caller holds the queue pair's monitor.
 */
final class LocalRequester {
    final SendQueue queue;
    long slotsWritten;

    private final LocalQueuePair queuePair;
    private final QueuePairContext context;
    private final RingWriter ring;
    private final KeyLookup lookup = new KeyLookup();

    /** The oldest request that is not wholly in the ring, and how much of it is. */
    long cursor;

    private long cursorBytes;

    /** Whether the read at the cursor is left to the peer, which serves it or says what is wrong with it. */
    private boolean cursorNeedsPeer;

    /** The position after the last slot of a request. */
    long lastEndPosition;

    /** At or before the oldest request that awaits a response, and how much of that has come. */
    private long fetchCursor;

    private long fetchedBytes;
    private int fetchesInFlight;
    private int budgetBytes;

    /** Whether a request may be ready to complete. */
    boolean retirable;

    /** Whether the last step stopped for its budget alone. */
    private boolean unfinished;

    LocalRequester(LocalQueuePair queuePair, RingWriter ring) {
        this.queuePair = queuePair;
        this.ring = ring;
        context = queuePair.context;
        queue = context.sends();
        lastEndPosition = ring.position;
    }

    /** Needs no lock, and may be wrong without it. */
    boolean hasWork(PeerEnd peer) {
        return retirable
                || unfinished
                || (!ring.isEmpty() && ring.isNews(peer.requestsConsumed()))
                || (fetchesInFlight > 0 && peer.responses.hasSlot());
    }

    /** Tells whether all that is left to do is to complete requests as the peer consumes them. */
    boolean isCaughtUp() {
        return cursor == queue.tail && fetchesInFlight == 0;
    }

    /** Hears that {@link ShortSends} has written a request. */
    void onSent() {
        cursor++;
        lastEndPosition = ring.position;
        slotsWritten++;
    }

    /** Tells whether the peer has done all that was posted, and a read that is posted now need not wait. */
    boolean isIdle() {
        return isCaughtUp() && ring.consumed >= lastEndPosition && !hasFailedFetch();
    }

    /** Hears that {@link ShortReads} has done a request. */
    void onRead() {
        cursor++;
        retirable = true;
    }

    /** Tells whether anything depends on the peer's answering. */
    boolean hasOutstanding() {
        return queue.head < (context.state() == State.READY_TO_SEND ? queue.tail : queue.unbegun);
    }

    /** Returns a number that grows with every piece of work. */
    long progress() {
        return ring.position + ring.consumed + queue.head + cursorBytes + fetchedBytes;
    }

    void onConsumed(long position) {
        retirable |= ring.onConsumed(position);
    }

    /** Takes in what the peer has done, and goes on with the requests that waited for it. */
    void poll(PeerEnd peer) {
        if (!ring.isEmpty()) {
            onConsumed(peer.requestsConsumed());
        }
        if (fetchesInFlight > 0 || queuePair.hasEngine()) {
            takeResponses(peer);
        }
        if (cursor < queue.tail) {
            transmit(peer);
        }
    }

    /** Sends as much as the ring, the order of requests and one step's budget allow. */
    void transmit(PeerEnd peer) {
        budgetBytes = STEP_BYTES;
        unfinished = false;
        do {
            SendEntry entry = queue.at(cursor);
            if (cursor == queue.unbegun && !begin(entry)) {
                return;
            }
            if (entry.status != Status.SUCCESS || !(entry.isMessage() ? sendMessage(entry) : sendOther(entry, peer))) {
                retirable |= entry.status != Status.SUCCESS;
                return;
            }
            entry.endPosition = lastEndPosition;
            cursorBytes = 0;
        } while (++cursor < queue.tail);
    }

    /** Completes, in order, the requests that are done. One that has failed is left to {@link #failure}. */
    void retire() {
        if (!retirable) {
            return;
        }
        boolean forPoller = !queuePair.hasEngine() && queuePair.sendCompletions.isPolledByCaller();
        while (queue.head < queue.unbegun) {
            SendEntry entry = queue.at(queue.head);
            if (entry.status != Status.SUCCESS) {
                queuePair.needEngine();
                break;
            }
            if (queue.head == cursor || entry.awaitsResponse || entry.endPosition > ring.consumed) {
                break;
            }
            if (forPoller && queuePair.sendCompletions.isPollerSatisfied()) {
                return;
            }
            queue.complete(Status.SUCCESS);
        }
        retirable = false;
    }

    /** Returns what the oldest request has failed with, here or at the peer, or {@link Status#SUCCESS}. */
    Status failure(PeerEnd peer) {
        Refusal refusal = refusal(peer);
        if (refusal != Refusal.NONE) {
            onConsumed(peer.refusedPosition());
            takeResponses(peer);
            retire();
        }
        if (queue.head == queue.unbegun) {
            return Status.SUCCESS;
        }
        SendEntry oldest = queue.at(queue.head);
        if (oldest.status != Status.SUCCESS || refusal == Refusal.NONE || refusal == Refusal.WRONG_PSN) {
            return oldest.status;
        }
        if (refusal == Refusal.SOURCE_WITHDRAWN) {
            return oldest.fail(refusal.status, new MemoryFault("its region was closed before the peer had copied it"));
        }
        context.counters.increment(
                refusal == Refusal.NO_RECEIVE ? Counter.RNR_NAKS_RECEIVED : Counter.ERROR_NAKS_RECEIVED);
        return refusal.status;
    }

    /** Returns why the peer has stopped at one of this end's slots. */
    Refusal refusal(PeerEnd peer) {
        long position = peer.refusedPosition();
        return position >= ring.consumed && position < ring.position ? peer.refusal() : Refusal.NONE;
    }

    /** Tells whether the peer has gone past a read or an atomic whose response is nowhere. */
    boolean lacksResponse(PeerEnd peer) {
        SendEntry entry = oldestFetch();
        return entry != null && entry.endPosition <= ring.consumed && peer.exists() && !peer.responses.hasSlot();
    }

    /** A later end of the peer's answers a request from its start. */
    void onUnpaired() {
        fetchedBytes = 0;
    }

    private boolean begin(SendEntry entry) {
        entry.awaitsResponse = false;
        if (fetchesInFlight > 0 && entry.has(WorkRequest.FENCE)) {
            return false;
        }
        if (entry.isLocal() && !queuePair.hasEngine()) {
            queuePair.needEngine();
            return false;
        }
        return queue.begin(entry, entry.isMessage() && entry.count() <= 1 && entry.lengthBytes < LEAST_NAMED_BYTES);
    }

    /** Writes the slots of a send or a write, and returns false if some are left. */
    private boolean sendMessage(SendEntry entry) {
        try {
            do {
                long leftBytes = entry.lengthBytes - cursorBytes;
                boolean whole = cursorBytes == 0 && leftBytes < LEAST_NAMED_BYTES;
                if (!maySend() || !(whole ? copy(entry, (int) leftBytes, 0) : sendFromPiece(entry))) {
                    return false;
                }
            } while (cursorBytes < entry.lengthBytes);
            return true;
        } catch (MemoryFault fault) {
            entry.fail(Status.LOCAL_PROTECTION_ERROR, fault);
            return false;
        }
    }

    /** Names or copies the next fragment of a long message, which lies in one piece. */
    private boolean sendFromPiece(SendEntry entry) throws MemoryFault {
        int piece = 0;
        long skipBytes = cursorBytes;
        for (; skipBytes >= entry.lengthBytes(piece); piece++) {
            skipBytes -= entry.lengthBytes(piece);
        }
        long address = entry.address(piece) + skipBytes;
        int bytes = (int) Math.min(entry.lengthBytes(piece) - skipBytes, queuePair.mostFragmentBytes());
        RegionGrant region = context.keys.local(entry.key(piece), address, bytes, 0);
        if (region.publishedAt == 0 || bytes < LEAST_NAMED_BYTES) {
            long nativeAddress = region.memory().nativeAddress(region.offsetOf(address));
            return copy(entry, ring.fit(Math.min(bytes, MOST_COPIED_BYTES)), nativeAddress);
        }
        if (!hasRoom(LINE_BYTES)) {
            return false;
        }
        ring.fields.putLong(ring.offset + SOURCE_ADDRESS, address);
        ring.fields.putInt(ring.offset + SOURCE_KEY, entry.key(piece));
        publishFragment(entry, NAMED, bytes, LINE_BYTES);
        return true;
    }

    /** The payload goes first, so that the line which the peer polls is written once and at one go. */
    private boolean copy(SendEntry entry, int bytes, long nativeAddress) throws MemoryFault {
        int kind = entry.operation == Operation.SEND ? SEND : WRITE;
        int slotBytes = slotBytes(kind, bytes);
        if (!hasRoom(slotBytes)) {
            return false;
        }
        int payload = ring.offset + payloadOffset(kind, bytes);
        if (entry.inline) {
            MemorySegment.copy(entry.inlineData, 0, ring.memory, payload, bytes);
        } else {
            context.keys.gather(entry, cursorBytes, ring.memory, payload, bytes, bytes, true);
        }
        if (kind == WRITE) {
            ring.fields.putLong(ring.offset + SOURCE_ADDRESS, nativeAddress);
        }
        publishFragment(entry, 0, bytes, slotBytes);
        return true;
    }

    private void publishFragment(SendEntry entry, int named, int bytes, int slotBytes) {
        int opcode = named | (cursorBytes == 0 ? FIRST : 0);
        cursorBytes += bytes;
        if (cursorBytes == entry.lengthBytes) {
            opcode |= entry.flags == WorkRequest.SIGNALLED ? LAST : LAST | describeEnd(entry);
        }
        if (entry.operation == Operation.SEND) {
            opcode |= SEND;
        } else {
            opcode |= WRITE;
            aim(entry, entry.lengthBytes);
        }
        publish(opcode, bytes, slotBytes);
    }

    /** Writes what only a message's last slot says, and returns its flags. */
    private int describeEnd(SendEntry entry) {
        boolean invalidates = entry.has(WorkRequest.WITH_INVALIDATE);
        ring.fields.putInt(ring.offset + IMMEDIATE, invalidates ? entry.remoteKey : entry.immediate);
        return (entry.has(WorkRequest.WITH_IMMEDIATE) ? WITH_IMMEDIATE : 0)
                | (invalidates ? WITH_INVALIDATE : 0)
                | (entry.has(WorkRequest.SOLICITED) ? SOLICITED : 0);
    }

    private boolean sendOther(SendEntry entry, PeerEnd peer) {
        if (entry.isLocal()) {
            retirable = true;
            return true;
        }
        if (entry.operation == Operation.READ && entry.lengthBytes > 0 && !cursorNeedsPeer) {
            boolean done = readDirectly(entry, peer);
            if (!cursorNeedsPeer) {
                retirable |= done;
                return done;
            }
        }
        if (!maySend() || !hasRoom(LINE_BYTES)) {
            return false;
        }
        int kind = switch (entry.operation) {
            case COMPARE_AND_SWAP -> COMPARE_AND_SWAP;
            case FETCH_AND_ADD -> FETCH_AND_ADD;
            case ATOMIC_WRITE -> ATOMIC_WRITE;
            case FLUSH -> FLUSH;
            default -> READ;
        };
        aim(entry, kind == READ ? entry.lengthBytes : entry.operand);
        ring.fields.putLong(ring.offset + SOURCE_ADDRESS, entry.expected);
        publish(kind, 0, LINE_BYTES);
        cursorNeedsPeer = false;
        if (kind != ATOMIC_WRITE && kind != FLUSH) {
            entry.awaitsResponse = true;
            fetchCursor = fetchesInFlight++ == 0 ? cursor : fetchCursor;
        }
        return true;
    }

    /** Copies from the peer's allocated memory, once all earlier requests are done. Returns false if some is left. */
    private boolean readDirectly(SendEntry entry, PeerEnd peer) {
        InboundPeer device = peer.device;
        if (device == null) {
            return false;
        }
        long domain = queuePair.isPaced() ? 0 : peer.readableDomain();
        KeyLookup.Result found = domain == 0
                ? KeyLookup.Result.NOT_PUBLISHED
                : lookup.find(device, entry.remoteKey, entry.remoteAddress, entry.lengthBytes);
        if (found == KeyLookup.Result.FILE_ON_ITS_WAY) {
            return false;
        }
        if (found == KeyLookup.Result.FOUND && lookup.isReadable(domain, peer.sourceQueuePair)) {
            if (fetchesInFlight > 0 || ring.consumed < lastEndPosition || hasFailedFetch() || !maySend()) {
                return false;
            }
            int bytes = (int) Math.min(entry.lengthBytes - cursorBytes, STEP_BYTES);
            if (!place(entry, cursorBytes, lookup.memory, lookup.offset + cursorBytes, bytes)) {
                return false;
            }
            if (lookup.isStillGranted(device) && peer.readableDomain() == domain) {
                cursorBytes += bytes;
                budgetBytes -= bytes;
                unfinished = cursorBytes < entry.lengthBytes;
                return !unfinished;
            }
        }
        cursorNeedsPeer = true;
        cursorBytes = 0;
        return false;
    }

    private boolean hasFailedFetch() {
        return queue.head < cursor && queue.at(queue.head).status != Status.SUCCESS;
    }

    private void takeResponses(PeerEnd peer) {
        RingReader responses = peer.responses;
        long before = responses.position;
        while (responses.position - before < RESPONSE_RING_BYTES && responses.hasSlot() && takeResponse(responses)) {}
        if (responses.position != before) {
            queuePair.onResponsesConsumed(responses.position);
        }
    }

    /** Takes one slot, or returns false after a failure. */
    private boolean takeResponse(RingReader responses) {
        int at = responses.offset;
        int opcode = responses.fields.getInt(at + OPCODE);
        if (opcode == WRAP) {
            responses.wrap();
            return true;
        }
        int bytes = responses.fields.getInt(at + FRAGMENT_BYTES);
        SendEntry entry = oldestFetch();
        if (entry != null && entry.status != Status.SUCCESS) {
            return false;
        }
        if (opcode != RESPONSE || !responses.canHold(RESPONSE, bytes)) {
            return onCorruptResponse(entry);
        }
        long requestPosition = responses.fields.getLong(at + ACK);
        if (entry != null && requestPosition == entry.endPosition - LINE_BYTES) {
            if (bytes > entry.lengthBytes - fetchedBytes) {
                return onCorruptResponse(entry);
            }
            if (!place(entry, fetchedBytes, responses.memory, (long) at + payloadOffset(RESPONSE, bytes), bytes)) {
                onConsumed(requestPosition);
                return false;
            }
            fetchedBytes += bytes;
            if (fetchedBytes == entry.lengthBytes) {
                entry.awaitsResponse = false;
                fetchedBytes = 0;
                fetchesInFlight--;
                fetchCursor++;
                ring.onConsumed(entry.endPosition);
                retirable = true;
            }
        } else if (requestPosition >= ring.consumed && requestPosition <= ring.position) {
            // Any other answers a request that this queue pair made before it was last reset, and is passed over.
            return onCorruptResponse(entry);
        }
        responses.advance(slotBytes(RESPONSE, bytes));
        return true;
    }

    private boolean onCorruptResponse(@Nullable SendEntry entry) {
        if (entry != null) {
            queuePair.onCorruption();
        }
        return false;
    }

    private @Nullable SendEntry oldestFetch() {
        if (fetchesInFlight == 0) {
            return null;
        }
        fetchCursor = Math.max(fetchCursor, queue.head);
        while (!queue.at(fetchCursor).awaitsResponse) {
            fetchCursor++;
        }
        return queue.at(fetchCursor);
    }

    private boolean place(SendEntry entry, long messageOffset, MemorySegment from, long fromOffset, int bytes) {
        try {
            boolean last = messageOffset + bytes == entry.lengthBytes;
            context.keys.scatter(entry, messageOffset, from, fromOffset, bytes, last);
            return true;
        } catch (MemoryFault fault) {
            entry.fail(Status.LOCAL_PROTECTION_ERROR, fault);
            retirable = true;
            return false;
        }
    }

    private boolean maySend() {
        if (budgetBytes <= 0) {
            unfinished = true;
            return false;
        }
        return queuePair.rateAllows();
    }

    boolean hasRoom(int slotBytes) {
        return ring.hasRoom(slotBytes) || makeRoom(slotBytes);
    }

    private boolean makeRoom(int slotBytes) {
        onConsumed(queuePair.peer().requestsConsumed());
        long before = ring.position;
        boolean room = ring.makeRoom(slotBytes);
        if (!room && ring.position != before) {
            // The reader must pass the slot that wraps before there can be room.
            queuePair.peer().ringIfArmed();
        }
        return room;
    }

    private void aim(SendEntry entry, long operand) {
        ring.fields.putInt(ring.offset + REMOTE_KEY, entry.remoteKey);
        ring.fields.putLong(ring.offset + REMOTE_ADDRESS, entry.remoteAddress);
        ring.fields.putLong(ring.offset + OPERAND, operand);
    }

    private void publish(int opcode, int fragmentBytes, int slotBytes) {
        // The peer may be held up at an earlier slot, and then would not see an acknowledgement in this one.
        ring.fields.putLong(ring.offset + ACK, queuePair.responder.ackForSlot(ring.consumed >= lastEndPosition));
        ring.fields.putInt(ring.offset + OPCODE, opcode);
        ring.fields.putInt(ring.offset + FRAGMENT_BYTES, fragmentBytes);
        ring.publish(slotBytes);
        lastEndPosition = ring.position;
        slotsWritten++;
        budgetBytes -= slotBytes;
        queuePair.spendRate(fragmentBytes);
    }
}
