package io.adverb.soft.local;

import static io.adverb.soft.local.RingLayout.ACK;
import static io.adverb.soft.local.RingLayout.FIRST;
import static io.adverb.soft.local.RingLayout.IMMEDIATE;
import static io.adverb.soft.local.RingLayout.LAST;
import static io.adverb.soft.local.RingLayout.LEAST_NAMED_BYTES;
import static io.adverb.soft.local.RingLayout.LINE_BYTES;
import static io.adverb.soft.local.RingLayout.OPCODE;
import static io.adverb.soft.local.RingLayout.SEND;
import static io.adverb.soft.local.RingLayout.STAMP;
import static io.adverb.soft.local.RingLayout.STREAMING;
import static io.adverb.soft.local.RingLayout.WITH_IMMEDIATE;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.adverb.Operation;
import io.adverb.Status;
import io.adverb.linux.Restricted;
import io.adverb.soft.link.Link;
import io.adverb.soft.memory.RegionCache;
import io.adverb.soft.queue.QueuePairContext;
import io.adverb.soft.queue.ReceiveQueue;
import io.adverb.soft.queue.RequestExecutor;
import io.adverb.soft.queue.SendEntry;
import io.adverb.soft.queue.SendQueue;
import io.adverb.spi.CompletionRecord;
import io.adverb.spi.Rights;
import io.adverb.spi.WorkRequest;
import io.adverb.spi.WorkRequest.Pieces;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;

/**
 * The usual request, a send of one slot between ordinary regions, in as little code as it can be: that is most of its
 * latency, and the compilers are done with it sooner. Each method does nothing with whatever is not usual, and leaves it to
 * the {@link LocalRequester} or the {@link LocalResponder}.
 *
 * <p>Its caller holds the monitor of a queue pair that is paired and has not stopped, which keeps the rings mapped. So they
 * are reached by address, which spares each access the checks of its mapping.
 */
final class ShortSends {
    private static final MemorySegment MEMORY = Restricted.memoryAt(0, Long.MAX_VALUE);
    private static final int WHOLE_SEND = SEND | FIRST | LAST;
    private static final int USUAL_FLAGS = WorkRequest.SIGNALLED | WorkRequest.WITH_IMMEDIATE;

    /** A sender with this many requests that it has not seen complete wants rate, and not latency. */
    private static final int STREAM_DEPTH = 64;

    /** A stream is taken to go on for this far, since a reader that has caught up with it does not end it. */
    private static final int STREAM_BYTES = 8192;

    private static final int CLAIM_STEP_BYTES = 1024;
    private static final long REST_NANOS = 5_000;

    private final Link clock;
    private final int number;
    private final LocalRequester requester;
    private final LocalResponder responder;
    private final RingWriter ring;
    private final SendQueue sends;
    private final ReceiveQueue receives;
    private final RequestExecutor executor;
    private final RegionCache sources;
    private final RegionCache targets;
    private long streamsUntilPosition;
    private long restsUntilNanos;

    ShortSends(
            QueuePairContext context, LocalRequester requester, LocalResponder responder, RingWriter ring, Link clock) {
        this.clock = clock;
        this.requester = requester;
        this.responder = responder;
        this.ring = ring;
        number = context.number;
        sends = context.sends();
        receives = context.receives;
        executor = context.executor;
        sources = new RegionCache(context.keys, 0);
        targets = new RegionCache(executor.receiveKeys, Rights.LOCAL_WRITE);
    }

    /** Posts and publishes a signalled send, or returns false. */
    boolean post(long id, int key, long address, long lengthBytes) {
        if (!fits(lengthBytes) || !copyIn(key, address, (int) lengthBytes)) {
            return false;
        }
        publish(id, WorkRequest.SIGNALLED, WHOLE_SEND, (int) lengthBytes);
        return true;
    }

    /** Posts and publishes a request, or returns false. */
    boolean post(WorkRequest request) {
        if (request.operation != Operation.SEND || (request.flags & ~USUAL_FLAGS) != 0 || !fits(request.lengthBytes)) {
            return false;
        }
        int bytes = (int) request.lengthBytes;
        Pieces pieces = request.pieces;
        MemorySegment inlineData = request.inlineData;
        if (inlineData != null && request.isValidated() && !inlineData.isMapped()) {
            MemorySegment.copy(inlineData, request.inlineOffset, MEMORY, payloadAddress(bytes), bytes);
        } else if (pieces.count() != 1 || !copyIn(pieces.key(0), pieces.address(0), bytes)) {
            return false;
        }
        int opcode = WHOLE_SEND;
        if (request.has(WorkRequest.WITH_IMMEDIATE)) {
            opcode |= WITH_IMMEDIATE;
            putLong(ring.address() + IMMEDIATE, Integer.toUnsignedLong(request.immediate));
        }
        publish(request.id, request.flags, opcode, bytes);
        return true;
    }

    /** Completes what the peer has consumed into records, from an index on, and returns the next index. */
    int complete(PeerEnd peer, CompletionRecord[] records, int from, int limit) {
        long head = sends.head;
        long wanted = Math.min(requester.cursor, head + limit - from);
        // The peer's word is a cache miss at both ends, so it is read only if the position that is known falls short.
        if (sends.at(wanted - 1).endPosition > ring.consumed) {
            ring.onConsumed(peer.requestsConsumed());
        }
        long consumed = ring.consumed;
        int filled = from;
        for (; filled < limit && head < requester.cursor; head++) {
            SendEntry entry = sends.at(head);
            if (entry.endPosition > consumed || entry.awaitsResponse || entry.status != Status.SUCCESS) {
                break;
            }
            if (entry.has(WorkRequest.SIGNALLED)) {
                records[filled++].setSuccess(number, entry.id, entry.operation, entry.completedBytes(), 0, 0, 0);
            }
        }
        sends.onCompletedUpTo(head);
        requester.retirable = head < sends.tail && (filled == limit || sends.at(head).status != Status.SUCCESS);
        return filled;
    }

    /** Delivers the sends that wait into receives and records, from an index on, and returns the next index. */
    int deliver(PeerEnd peer, CompletionRecord[] records, int from, int limit) {
        if (executor.holdsReceive() || !responder.isBetweenMessages()) {
            return from;
        }
        RingReader requests = peer.requests;
        int filled = from;
        long ack = 0;
        int opcode = 0;
        synchronized (receives.lock) {
            int end = Math.min(limit, from + receives.plainlyTakeable());
            long slot = requests.address();
            while (filled < end && getLong(slot + STAMP) == requests.position) {
                VarHandle.acquireFence();
                long opcodeAndLength = getLong(slot + OPCODE);
                opcode = (int) opcodeAndLength;
                int bytes = (int) (opcodeAndLength >>> 32);
                if (opcode == RingLayout.WRAP) {
                    requests.wrap();
                    slot = requests.address();
                    continue;
                }
                ReceiveQueue.Entry receive = receives.peek(filled - from);
                if ((opcode & ~(WITH_IMMEDIATE | STREAMING)) != WHOLE_SEND
                        || !requests.canHold(SEND, bytes)
                        || receive.count() == 0
                        || bytes > receive.lengthBytes(0)) {
                    break;
                }
                long target = targets.nativeAddress(receive.key(0), receive.address(0), bytes);
                if (target == RegionCache.NOWHERE) {
                    break;
                }
                MemorySegment.copy(MEMORY, slot + RingLayout.payloadOffset(SEND, bytes), MEMORY, target, bytes);
                ack = getLong(slot + ACK);
                int flags = (opcode & WITH_IMMEDIATE) == 0 ? 0 : CompletionRecord.HAS_IMMEDIATE;
                int immediate = (int) getLong(slot + IMMEDIATE);
                records[filled++].setSuccess(
                        number, receive.id, Operation.RECEIVE, bytes, flags, immediate, peer.sourceQueuePair);
                int slotBytes = RingLayout.slotBytes(SEND, bytes);
                requests.advance(slotBytes);
                slot += slotBytes;
            }
            if (filled > from) {
                receives.onCompleted(filled - from);
            }
        }
        responder.slotsRead += filled - from;
        if (filled - from > 1 && filled < limit && (opcode & STREAMING) != 0) {
            restsUntilNanos = clock.nanoTime() + REST_NANOS;
        }
        requester.onConsumed(ack);
        return filled;
    }

    /**
     * Tells whether pollers should leave the ring alone for a moment, having caught up with a stream. Reading at its head
     * takes away the lines that the writer has claimed, which halves the rate. Needs no lock.
     */
    boolean isResting() {
        if (restsUntilNanos != 0 && clock.nanoTime() >= restsUntilNanos) {
            restsUntilNanos = 0;
        }
        return restsUntilNanos != 0;
    }

    private boolean fits(long lengthBytes) {
        return lengthBytes > 0
                && lengthBytes < LEAST_NAMED_BYTES
                && requester.cursor == sends.tail
                && sends.hasRoom()
                && requester.hasRoom(RingLayout.slotBytes(SEND, (int) lengthBytes));
    }

    private boolean copyIn(int key, long address, int bytes) {
        long source = sources.nativeAddress(key, address, bytes);
        if (source != RegionCache.NOWHERE) {
            MemorySegment.copy(MEMORY, source, MEMORY, payloadAddress(bytes), bytes);
        }
        return source != RegionCache.NOWHERE;
    }

    private long payloadAddress(int bytes) {
        return ring.address() + RingLayout.payloadOffset(SEND, bytes);
    }

    private void publish(long id, int flags, int opcode, int bytes) {
        long slot = ring.address();
        long position = ring.position;
        long ack = responder.ackForSlot(ring.consumed >= requester.lastEndPosition);
        if (position - ring.consumed >= 2 * CLAIM_STEP_BYTES && sends.tail - sends.head >= STREAM_DEPTH) {
            streamsUntilPosition = position + STREAM_BYTES;
        }
        boolean streams = position < streamsUntilPosition;
        // What this end sends may be what the peer waits for, and then no stream is to be spared.
        restsUntilNanos = 0;
        ring.advance(RingLayout.slotBytes(SEND, bytes));
        sends.addBegun(Operation.SEND, id, flags, bytes, ring.position);
        requester.onSent();
        putLong(slot + ACK, ack);
        putLong(slot + OPCODE, (long) bytes << 32 | opcode | (streams ? STREAMING : 0));
        VarHandle.releaseFence();
        putLong(slot + STAMP, position);
        if (streams && (position ^ ring.position) >= CLAIM_STEP_BYTES) {
            claimLinesAhead();
        }
    }

    /**
     * The reader's core holds the ring's lines from the lap before, and the fence after each post would wait for that slot's.
     * Stores to the free lines ahead fetch many in the time of one. Zero is no stamp.
     */
    private void claimLinesAhead() {
        long next = ring.address();
        int bytes = Math.min(ring.roomBytes(), CLAIM_STEP_BYTES + 4 * LINE_BYTES);
        for (int line = LINE_BYTES; line < bytes; line += LINE_BYTES) {
            putLong(next + line, 0);
        }
    }

    private static long getLong(long address) {
        return MEMORY.get(JAVA_LONG_UNALIGNED, address);
    }

    private static void putLong(long address, long value) {
        MEMORY.set(JAVA_LONG_UNALIGNED, address, value);
    }
}
