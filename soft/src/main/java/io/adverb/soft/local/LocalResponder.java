package io.adverb.soft.local;

import static io.adverb.soft.local.RingLayout.ACK;
import static io.adverb.soft.local.RingLayout.ATOMIC_WRITE;
import static io.adverb.soft.local.RingLayout.COMPARE_AND_SWAP;
import static io.adverb.soft.local.RingLayout.FIRST;
import static io.adverb.soft.local.RingLayout.FLUSH;
import static io.adverb.soft.local.RingLayout.FRAGMENT_BYTES;
import static io.adverb.soft.local.RingLayout.IMMEDIATE;
import static io.adverb.soft.local.RingLayout.KIND_MASK;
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
import static io.adverb.soft.local.RingLayout.SEND;
import static io.adverb.soft.local.RingLayout.SHORT_PAYLOAD;
import static io.adverb.soft.local.RingLayout.SOLICITED;
import static io.adverb.soft.local.RingLayout.SOURCE_ADDRESS;
import static io.adverb.soft.local.RingLayout.SOURCE_KEY;
import static io.adverb.soft.local.RingLayout.STATE_ENDED;
import static io.adverb.soft.local.RingLayout.STEP_BYTES;
import static io.adverb.soft.local.RingLayout.WITH_IMMEDIATE;
import static io.adverb.soft.local.RingLayout.WITH_INVALIDATE;
import static io.adverb.soft.local.RingLayout.WRAP;
import static io.adverb.soft.local.RingLayout.WRITE;
import static io.adverb.soft.local.RingLayout.payloadOffset;
import static io.adverb.soft.local.RingLayout.slotBytes;

import io.adverb.Operation;
import io.adverb.soft.memory.Grant;
import io.adverb.soft.memory.MemoryFault;
import io.adverb.soft.queue.RequestExecutor;
import io.adverb.soft.queue.ResponderError;
import io.adverb.soft.queue.ResponderError.Cause;
import io.adverb.spi.CompletionRecord;
import io.adverb.spi.Rights;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The receiving side of a local queue pair: carries out the peer's requests in order. Its caller holds the monitor. */
final class LocalResponder {
    private static final int SLOTS_PER_STEP = 64;
    private static final int NO_MESSAGE = 0;

    /** Why the next slot is not being read. */
    enum Wait {
        NOTHING,
        RECEIVE,
        /** Room in the response ring. */
        ROOM,
        /** The static rate, a file from the peer, or the engine's lock: each ends in a step under that lock. */
        ENGINE,
        /** The slot has been refused, and nothing more is taken from this end of the peer's. */
        EVER
    }

    Wait waitsFor = Wait.NOTHING;
    long slotsRead;
    long slotsWritten;
    long receiveWaits;

    /** What is yet to be told to the peer and the program, under the engine's lock. */
    Refusal refusal = Refusal.NONE;

    @Nullable
    ResponderError error;

    private final LocalQueuePair queuePair;
    private final RequestExecutor executor;
    private final OwnEnd own;
    private final RingWriter responses;
    private final KeyLookup lookup = new KeyLookup();
    private final MemorySegment lastWord = MemorySegment.ofArray(new long[1]);

    private RingReader ring = PeerEnd.NONE.requests;

    /** The position that the peer is sure to learn of. */
    private long toldPosition = ring.position;

    /** Whether the last step completed a receive, and whether the program answered the one before without polling first. */
    private boolean justReceived;

    private boolean answersAtOnce;
    private int openKind = NO_MESSAGE;
    private long respondedBytes;
    private long waitedAtPosition;
    private int budgetBytes;

    LocalResponder(LocalQueuePair queuePair, OwnEnd own) {
        this.queuePair = queuePair;
        this.own = own;
        executor = queuePair.context.executor;
        responses = own.responses;
    }

    void readFrom(PeerEnd peer) {
        ring = peer.requests;
        toldPosition = ring.position;
        waitsFor = Wait.NOTHING;
        openKind = NO_MESSAGE;
        respondedBytes = 0;
    }

    /** Needs no lock, and may be wrong without it. */
    boolean hasWork(PeerEnd peer) {
        RingReader requests = peer.requests;
        return requests.position != toldPosition
                || (waitsFor == Wait.NOTHING
                        ? requests.hasSlot()
                        : waitsFor == Wait.ROOM && responses.isNews(peer.responsesConsumed()));
    }

    /** Returns a number that grows with every piece of work. */
    long progress() {
        return ring.position + responses.position;
    }

    /** Returns the position to put in a request, which spares the header's word if the peer is sure to read it there. */
    long ackForSlot(boolean sureToBeRead) {
        answersAtOnce = justReceived && sureToBeRead;
        justReceived = false;
        if (sureToBeRead) {
            toldPosition = ring.position;
        }
        return ring.position;
    }

    /** Writes the position to the header, even if the peer should know it. */
    void acknowledge() {
        own.setRequestsConsumed(ring.position);
        toldPosition = ring.position;
    }

    /** Carries out a bounded number of requests, and returns whether the header or the response ring has changed. */
    boolean poll(PeerEnd peer, boolean forPoller) {
        long responsesBefore = responses.position;
        answersAtOnce &= ring.position == toldPosition;
        justReceived = false;
        budgetBytes = STEP_BYTES;
        if (waitsFor == Wait.ROOM) {
            waitsFor = Wait.NOTHING;
        }
        for (int slots = 0; waitsFor == Wait.NOTHING && ring.hasSlot() && take(peer); ) {
            if (++slots == SLOTS_PER_STEP
                    || budgetBytes <= 0
                    || (forPoller && queuePair.receiveCompletions.isPollerSatisfied())) {
                break;
            }
        }
        return acknowledgeUnlessAnswered() || responses.position != responsesBefore;
    }

    boolean isBetweenMessages() {
        return openKind == NO_MESSAGE && waitsFor == Wait.NOTHING;
    }

    /** Hears that {@link ShortSends} has delivered the slots from a position on, and returns whether the header changed. */
    boolean onDelivered(long fromPosition) {
        answersAtOnce &= fromPosition == toldPosition;
        justReceived = true;
        return acknowledgeUnlessAnswered();
    }

    /** Writing the header would put a second cache miss before an answer, which carries the position anyway. */
    private boolean acknowledgeUnlessAnswered() {
        boolean due = ring.position != toldPosition && !(justReceived && answersAtOnce && queuePair.mayHoldAck());
        if (due) {
            acknowledge();
        }
        return due;
    }

    /** Stops at the next slot for good. The queue pair does not fail. */
    void refuse(Refusal why) {
        refusal = why;
        waitsFor = Wait.EVER;
        queuePair.needEngine();
    }

    /** Carries out the next slot, or returns false if it must wait or has been refused. */
    private boolean take(PeerEnd peer) {
        int at = ring.offset;
        int opcode = ring.fields.getInt(at + OPCODE);
        if (opcode == WRAP) {
            ring.wrap();
            return true;
        }
        if (!queuePair.isEstablished()) {
            return awaitEngine();
        }
        queuePair.requester.onConsumed(ring.fields.getLong(at + ACK));
        int kind = opcode & KIND_MASK;
        try {
            return (kind == SEND || kind == WRITE) ? takeFragment(peer, at, opcode, kind) : takeOther(peer, at, opcode);
        } catch (ResponderError refused) {
            error = refused;
            refuse(Refusal.of(refused.cause));
            return false;
        }
    }

    private boolean takeFragment(PeerEnd peer, int at, int opcode, int kind) throws ResponderError {
        int bytes = ring.fields.getInt(at + FRAGMENT_BYTES);
        boolean named = (opcode & NAMED) != 0;
        boolean first = (opcode & FIRST) != 0;
        boolean last = (opcode & LAST) != 0;
        if (openKind != (first ? NO_MESSAGE : kind) || !ring.canHold(kind, named ? 0 : bytes)) {
            throw corrupt();
        }
        if ((opcode & WITH_INVALIDATE) != 0 && !queuePair.hasEngine()) {
            return awaitEngine();
        }
        boolean usesReceive = kind == SEND || (opcode & WITH_IMMEDIATE) != 0;
        if (usesReceive && !executor.takeReceive()) {
            return awaitReceive();
        }
        if (first) {
            executor.placedBytes = 0;
        }
        if (kind == SEND && !named) {
            executor.fillReceive(ring.memory, (long) at + payloadOffset(SEND, bytes), bytes, last);
        } else if (!(named ? placeNamed(peer, at, opcode, bytes) : placeWrite(peer, at, opcode, bytes))) {
            return false;
        }
        openKind = last ? NO_MESSAGE : kind;
        if (last && usesReceive) {
            int flags = ((opcode & WITH_IMMEDIATE) != 0 ? CompletionRecord.HAS_IMMEDIATE : 0)
                    | ((opcode & WITH_INVALIDATE) != 0 ? CompletionRecord.HAS_INVALIDATED_KEY : 0)
                    | ((opcode & SOLICITED) != 0 ? RequestExecutor.SOLICITED : 0);
            executor.completeReceive(
                    kind == SEND ? Operation.RECEIVE : Operation.RECEIVE_WRITE,
                    flags,
                    ring.fields.getInt(at + IMMEDIATE),
                    peer.sourceQueuePair);
            justReceived = true;
        }
        budgetBytes -= bytes;
        return finish(named ? LINE_BYTES : slotBytes(kind, bytes));
    }

    private boolean placeWrite(PeerEnd peer, int at, int opcode, int bytes) throws ResponderError {
        checkWrite(peer, at, opcode, bytes, ring.fields.getLong(at + SOURCE_ADDRESS));
        executor.fillWrite(ring.memory, (long) at + LINE_BYTES, bytes, (opcode & LAST) != 0);
        return true;
    }

    /**
     * Copies from the peer's allocated memory, and then checks that this was the peer's to send all the while. A write's
     * last word is placed only after that, since programs poll on it.
     */
    private boolean placeNamed(PeerEnd peer, int at, int opcode, int bytes) throws ResponderError {
        InboundPeer device = Objects.requireNonNull(peer.device);
        if (bytes < LEAST_NAMED_BYTES || bytes > STEP_BYTES) {
            throw corrupt();
        }
        KeyLookup.Result found = lookup.find(
                device, ring.fields.getInt(at + SOURCE_KEY), ring.fields.getLong(at + SOURCE_ADDRESS), bytes);
        if (found == KeyLookup.Result.FILE_ON_ITS_WAY) {
            waitsFor = Wait.ENGINE;
            return false;
        }
        boolean last = (opcode & LAST) != 0;
        boolean write = (opcode & KIND_MASK) == WRITE;
        if (found == KeyLookup.Result.FOUND && peer.state() != STATE_ENDED) {
            if (write) {
                checkWrite(peer, at, opcode, bytes, lookup.memory.address() + lookup.offset);
                MemorySegment.copy(lookup.memory, lookup.offset + bytes - Long.BYTES, lastWord, 0, Long.BYTES);
                executor.fillWrite(lookup.memory, lookup.offset, bytes - Long.BYTES, false);
            } else {
                executor.fillReceive(lookup.memory, lookup.offset, bytes, last);
            }
            if (lookup.isStillGranted(device) && peer.state() != STATE_ENDED) {
                if (write) {
                    executor.fillWrite(lastWord, 0, Long.BYTES, last);
                }
                return true;
            }
        }
        refuse(Refusal.SOURCE_WITHDRAWN);
        return false;
    }

    private void checkWrite(PeerEnd peer, int at, int opcode, int bytes, long sourceAddress) throws ResponderError {
        if ((opcode & FIRST) != 0) {
            executor.beginWrite(
                    ring.fields.getInt(at + REMOTE_KEY),
                    ring.fields.getLong(at + REMOTE_ADDRESS),
                    ring.fields.getLong(at + OPERAND));
        }
        executor.checkWriteContinues(bytes, (opcode & LAST) != 0);
        if (peer.device != null && peer.device.isThisProcess()) {
            executor.checkSourceIntact(sourceAddress, bytes, (opcode & NAMED) != 0);
        }
    }

    private boolean takeOther(PeerEnd peer, int at, int opcode) throws ResponderError {
        if (opcode < READ || opcode > FLUSH || openKind != NO_MESSAGE || !ring.canHold(opcode, 0)) {
            throw corrupt();
        }
        if (queuePair.context.settings().incomingReadDepth == 0) {
            throw new ResponderError(
                    Cause.INVALID_REQUEST, "more reads and atomics are in flight than the incoming read depth");
        }
        int key = ring.fields.getInt(at + REMOTE_KEY);
        long address = ring.fields.getLong(at + REMOTE_ADDRESS);
        long operand = ring.fields.getLong(at + OPERAND);
        if (opcode == ATOMIC_WRITE) {
            executor.atomicWrite(key, address, ring.memory, (long) at + OPERAND);
        } else if (opcode == FLUSH) {
            executor.flushWrites(key, address, operand, ring.fields.getLong(at + SOURCE_ADDRESS));
        } else if (opcode == READ) {
            if (!respondToRead(peer, key, address, operand)) {
                return false;
            }
        } else if (mayRespond(peer, LINE_BYTES)) {
            long expected = ring.fields.getLong(at + SOURCE_ADDRESS);
            long original = executor.atomic(opcode == COMPARE_AND_SWAP, key, address, operand, expected);
            responses.fields.putLong(responses.offset + SHORT_PAYLOAD, original);
            publishResponse(Long.BYTES);
        } else {
            return false;
        }
        return finish(LINE_BYTES);
    }

    /** The next request waits until all of the response is in the ring, so none can change what a read sees. */
    private boolean respondToRead(PeerEnd peer, int key, long address, long lengthBytes) throws ResponderError {
        executor.checkRead(key, address, lengthBytes);
        if (respondedBytes > lengthBytes) {
            throw corrupt();
        }
        do {
            int mostBytes = Math.min(MOST_COPIED_BYTES, queuePair.mostFragmentBytes());
            int bytes = responses.fit((int) Math.min(lengthBytes - respondedBytes, mostBytes));
            if (budgetBytes <= 0 || !mayRespond(peer, slotBytes(RESPONSE, bytes))) {
                return false;
            }
            if (bytes > 0) {
                gather(key, address + respondedBytes, bytes);
            }
            publishResponse(bytes);
            respondedBytes += bytes;
        } while (respondedBytes < lengthBytes);
        respondedBytes = 0;
        return true;
    }

    private void gather(int key, long address, int bytes) throws ResponderError {
        Grant grant = executor.grant(key, address, bytes, Rights.REMOTE_READ);
        long offset = grant.offsetOf(address);
        try {
            grant.memory().prefetch(offset, bytes);
            grant.memory()
                    .gather(offset, responses.memory, (long) responses.offset + payloadOffset(RESPONSE, bytes), bytes);
        } catch (MemoryFault fault) {
            throw new ResponderError(Cause.ACCESS_DENIED, fault);
        }
    }

    private boolean mayRespond(PeerEnd peer, int slotBytes) {
        if (!queuePair.rateAllows()) {
            waitsFor = Wait.ENGINE;
            return false;
        }
        if (responses.hasRoom(slotBytes)) {
            return true;
        }
        responses.onConsumed(peer.responsesConsumed());
        boolean room = responses.makeRoom(slotBytes);
        waitsFor = room ? Wait.NOTHING : Wait.ROOM;
        return room;
    }

    private void publishResponse(int bytes) {
        responses.fields.putLong(responses.offset + ACK, ring.position);
        responses.fields.putInt(responses.offset + OPCODE, RESPONSE);
        responses.fields.putInt(responses.offset + FRAGMENT_BYTES, bytes);
        responses.publish(slotBytes(RESPONSE, bytes));
        slotsWritten++;
        budgetBytes -= bytes;
        queuePair.spendRate(bytes);
    }

    private boolean finish(int slotBytes) {
        ring.advance(slotBytes);
        slotsRead++;
        return true;
    }

    private boolean awaitEngine() {
        waitsFor = Wait.ENGINE;
        queuePair.needEngine();
        return false;
    }

    private boolean awaitReceive() {
        waitsFor = Wait.RECEIVE;
        if (waitedAtPosition != ring.position) {
            waitedAtPosition = ring.position;
            own.setReceiveWaits(++receiveWaits);
        }
        queuePair.onReceiveMissing();
        return false;
    }

    private ResponderError corrupt() {
        queuePair.onCorruption();
        return new ResponderError(Cause.INVALID_REQUEST, LocalFailures.CORRUPT);
    }
}
