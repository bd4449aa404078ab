package io.adverb.soft.roce;

import io.adverb.Operation;
import io.adverb.QueuePair.State;
import io.adverb.Status;
import io.adverb.soft.link.Counter;
import io.adverb.soft.queue.SendEntry;
import io.adverb.soft.wire.Opcode;
import io.adverb.soft.wire.Packet;
import io.adverb.spi.WorkRequest;
import java.lang.foreign.ValueLayout;
import org.jspecify.annotations.Nullable;

/**
 * Sends for RC, and keeps track of what is in flight: {@code ackedPsn <= nextPsn <= highestPsn}. Going back to a lost
 * packet lowers {@code nextPsn}. Its {@link Completer} reads the responses, and its {@link Retransmission} decides when to go
 * back. As in Linux's rxe_req.c, a read takes a PSN for each packet of its response (update_wqe_psn), reads and atomics
 * share the read depth (check_init_depth), and a resent read asks only for what is missing (req_retry).
 */
final class ReliableRequester extends Requester {
    final Retransmission retransmission = new Retransmission(this);
    final TimedPackets timed = new TimedPackets();

    /** The oldest packet that has not been acknowledged or answered. */
    long ackedPsn;

    /** The first packet that has never been sent. */
    long highestPsn;

    /** Whether it waits in its peer's line for room in the window. */
    boolean inLine;

    /** The request that {@code nextPsn} lies in. */
    private long cursor;

    /** The end of the last packet that asked for an answer. */
    private long askedPsn;

    /** Where a resend skips ahead to {@link #highestPsn}. */
    private long resendEndPsn = GapRepair.WHOLE_FLIGHT;

    /** What {@link #countedFromPsn} becomes at that skip. */
    private long resendDepartedPsn;

    /** Outstanding packets before this one take no room in the window. */
    private long countedFromPsn;

    /** Whether the newest packet is to be sent again as a probe. The flight before it may exceed a window that was cut. */
    private boolean probesTail;

    private int readsInFlight;

    private long flightBytes;
    private final ReadParts readParts = new ReadParts();

    ReliableRequester(RoceQueuePair queuePair) {
        super(queuePair);
    }

    @Override
    void start(long psn) {
        super.start(psn);
        ackedPsn = psn;
        highestPsn = psn;
        askedPsn = psn;
        countedFromPsn = 0;
        resendEndPsn = GapRepair.WHOLE_FLIGHT;
        timed.restart(psn);
        readParts.clear();
        cursor = queue.head;
    }

    @Override
    void stop() {
        retransmission.stop();
        if (flightBytes > 0 || inLine) {
            queuePair.window().leaveLine(this);
            abandonFlight();
        }
    }

    @Override
    boolean transmit() {
        CongestionWindow window = queuePair.window();
        long burstBytes = window.burstBytes();
        long budgetBytes = burstBytes;
        boolean windowShut = false;
        long room = 0;
        for (SendEntry entry = nextToSend(); entry != null && budgetBytes > 0; entry = nextToSend()) {
            if (room <= 0) {
                // A probe is one packet, and goes whatever the window says.
                room = retransmission.isProbing() || (probesTail && nextPsn < highestPsn) ? 1 : window.admit(this);
                probesTail = false;
            }
            if (room == 0) {
                windowShut = true;
                break;
            }
            long before = nextPsn;

            boolean asksForAck = true;
            if (entry.isMessage()) {
                // A resend stops where its run or the first sending did, and asks for an ACK there.
                long resentBytes = nextPsn < highestPsn
                        ? (Math.min(highestPsn, resendEndPsn) - nextPsn) * queuePair.packetCostBytes(entry.lengthBytes)
                        : room;
                long mostBytes = Math.min(Math.min(room, resentBytes), budgetBytes);
                asksForAck = entry.packets == 1 ? needsOwnAck(entry, mostBytes) : !canShareAck(entry, mostBytes, room);
                sendMessage(entry, mostBytes, asksForAck, queuePair.destination());
            } else {
                sendRequest(entry);
            }
            long costBytes = (nextPsn - before) * queuePair.packetCostBytes(entry.lengthBytes);
            room -= costBytes;
            budgetBytes -= costBytes;
            if (before < highestPsn) {
                queuePair.counters.add(
                        Counter.PACKETS_RESENT, entry.isMessage() ? Math.min(nextPsn, highestPsn) - before : 1);
            }
            onSent(before, costBytes, asksForAck);
            if (nextPsn >= resendEndPsn) {
                // All else waits for this run, so it leaves now and not with the next burst.
                endResend();
                budgetBytes = 0;
                transport.listenNext();
            }
        }
        if (!windowShut) {
            window.leaveLine(this);
        }
        if (budgetBytes <= 0 && burstBytes < RoceQueuePair.BURST_BYTES) {
            transport.listenNext();
        }
        window.callNext();
        retire();
        return budgetBytes <= 0 && hasUnsent();
    }

    /** Returns the request that {@link #ackedPsn} lies in. Something is outstanding. */
    SendEntry oldest() {
        return queue.at(queue.head);
    }

    /** Tells whether the peer owes an answer, so that a timeout suggests a loss. */
    boolean hasAsked() {
        return ackedPsn < askedPsn;
    }

    boolean hasOutstanding() {
        return ackedPsn < highestPsn;
    }

    /**
     * Takes every packet before a PSN as received. Returns false if that passes a read or an atomic whose response has not
     * come, which means that the response was lost.
     */
    boolean acknowledgeBefore(long psn) {
        long endPsn = Math.min(psn, highestPsn);
        long reachedPsn = ackedPsn;
        long deliveredBytes = 0;
        for (long index = queue.head; reachedPsn < endPsn; index++) {
            SendEntry entry = queue.at(index);
            if (entry.packets > 0 && !entry.isMessage()) {
                break;
            }
            long toPsn = Math.min(endPsn, entry.endPsn());
            deliveredBytes += flightBytesOf(entry, reachedPsn, toPsn);
            reachedPsn = toPsn;
        }
        if (reachedPsn > ackedPsn) {
            advance(reachedPsn, deliveredBytes);
        }
        return reachedPsn >= endPsn || !hasOutstanding();
    }

    /** Takes the response to the oldest packet as received. */
    void onAnswered(SendEntry entry) {
        long answered = ackedPsn + 1;
        if (readParts.completesOldest(answered) && answered <= nextPsn) {
            readsInFlight--;
        }
        advance(answered, flightBytesOf(entry, ackedPsn, answered));
    }

    /** Tells whether a part of the flight can be sent again alone. Responses after a gap are not kept, so reads cannot. */
    boolean canResendPart() {
        return nextPsn == highestPsn && readsInFlight == 0;
    }

    /**
     * Makes the oldest outstanding packet the next to be sent.
     *
     * @param endPsn where to go on with new packets instead, or {@link GapRepair#WHOLE_FLIGHT}
     * @param departedPsn the packets that are then skipped count as in flight only from here, so that the stream goes on
     */
    void goBack(long endPsn, long departedPsn) {
        resendEndPsn = endPsn;
        resendDepartedPsn = departedPsn;
        countedFromPsn = 0;
        probesTail = false;
        abandonFlight();
        nextPsn = ackedPsn;
        cursor = queue.head;
        queuePair.schedule();
    }

    /**
     * Undoes {@link #goBack} for all but the newest packet, because the first copies are arriving after all. That packet is
     * sent again, and draws a NAK if any before it was lost. This does nothing if a read or an atomic is outstanding.
     */
    void resumeFlight() {
        probesTail = skipTo(highestPsn - 1);
    }

    /** Fails the oldest request, and with it the queue pair. */
    void fail(Status status) {
        queue.complete(status);
        queuePair.context.enterError();
    }

    /** Fails the request that a PSN lies in. Those before it can no longer be answered, and are flushed. */
    void failAt(long psn, Status status) {
        while (oldest().endPsn() <= psn) {
            queue.complete(Status.FLUSHED);
        }
        fail(status);
    }

    /** Sends an empty duplicate, which needs no rights and consumes nothing, yet which the peer must acknowledge. */
    void sendLivenessProbe() {
        queuePair.beginPacket(Opcode.only(Opcode.Service.RC, Opcode.Kind.SEND), (int) (ackedPsn - 1), 0).ackRequested =
                true;
        transport.send(queuePair.destination());
    }

    /** Moves the cursor past local requests, and returns the request to send from, or null if nothing may go now. */
    private @Nullable SendEntry nextToSend() {
        if (retransmission.isWaitingForReceiver() || (retransmission.isProbing() && nextPsn > ackedPsn)) {
            return null;
        }
        for (; cursor < queue.tail; cursor++) {
            SendEntry entry = queue.at(cursor);
            if (cursor == queue.unbegun && ((readsInFlight > 0 && entry.has(WorkRequest.FENCE)) || !begin(entry))) {
                return null;
            }
            if (entry.status != Status.SUCCESS) {
                return null;
            }
            if (nextPsn < entry.endPsn()) {
                boolean tooManyReads = !entry.isMessage() && readsInFlight >= readDepth();
                return tooManyReads || queuePair.isPaced(queuePair.destination()) ? null : entry;
            }
        }
        return null;
    }

    /**
     * Tells whether a run of packets can leave its ACK to a later one, which spares both ends a system call and perhaps a
     * wake-up. That takes a lone stream which is sure to go on at once, and which only the window holds back.
     */
    private boolean canShareAck(SendEntry entry, long mostBytes, long roomBytes) {
        long packetBytes = queuePair.packetCostBytes(entry.lengthBytes);
        long runBytes = Math.min(mostBytes + packetBytes, (entry.endPsn() - nextPsn) * packetBytes);
        long unaskedBytes = (nextPsn - Math.max(askedPsn, ackedPsn)) * packetBytes;
        return (postPsn - nextPsn) * packetBytes > roomBytes
                && runBytes < roomBytes
                && unaskedBytes + runBytes < queuePair.window().bytesPerAck()
                && nextPsn == highestPsn
                && (nextPsn + runBytes / packetBytes < entry.endPsn() || isFollowedByLongMessage())
                && !transport.hasOthersReady()
                && !queuePair.destination().hasRate();
    }

    private boolean isFollowedByLongMessage() {
        SendEntry next = cursor + 1 < queue.tail ? queue.at(cursor + 1) : null;
        return next != null
                && next.isMessage()
                && next.packets > 1
                && next.status == Status.SUCCESS
                && readsInFlight == 0
                && queuePair.context.state() == State.READY_TO_SEND;
    }

    private void sendRequest(SendEntry entry) {
        Opcode.Kind kind = switch (entry.operation) {
            case COMPARE_AND_SWAP -> Opcode.Kind.COMPARE_AND_SWAP;
            case FETCH_AND_ADD -> Opcode.Kind.FETCH_AND_ADD;
            case ATOMIC_WRITE -> Opcode.Kind.ATOMIC_WRITE;
            case FLUSH -> Opcode.Kind.FLUSH;
            default -> Opcode.Kind.READ_REQUEST;
        };
        long endPsn = planPart(entry);
        int mtuBytes = queuePair.settings().pathMtuBytes;
        long offset = (nextPsn - entry.firstPsn) * mtuBytes;
        boolean carriesWord = entry.operation == Operation.ATOMIC_WRITE;
        Packet packet = queuePair.beginPacket(
                Opcode.only(Opcode.Service.RC, kind), (int) nextPsn, carriesWord ? Long.BYTES : 0);
        packet.ackRequested = true;
        packet.remoteAddress = entry.remoteAddress + offset;
        packet.remoteKey = entry.remoteKey;
        packet.remoteBytes = Math.min(entry.lengthBytes - offset, (endPsn - nextPsn) * mtuBytes);
        packet.operand = entry.operand;
        packet.expected = entry.operation == Operation.COMPARE_AND_SWAP ? entry.expected : 0;
        if (kind == Opcode.Kind.FLUSH) {
            packet.remoteBytes = entry.operand;
            packet.expected = entry.expected;
        }
        transport.reserve(queuePair.destination().flow);
        if (carriesWord) {
            packet.buffer.set(ValueLayout.JAVA_LONG_UNALIGNED, packet.payloadOffset, entry.operand);
        }
        transport.commit(queuePair.destination());

        nextPsn = endPsn;
        readsInFlight++;
    }

    /**
     * Tells whether a message of one packet must ask for an ACK. While little is in flight nobody waits for an
     * unsignalled one, and its ACK would be a third of the work of a request and its reply.
     */
    private boolean needsOwnAck(SendEntry entry, long roomBytes) {
        if (entry.has(WorkRequest.SIGNALLED) || nextPsn < highestPsn || readsInFlight > 0) {
            return true;
        }
        long costBytes = queuePair.packetCostBytes(entry.lengthBytes);
        if (cursor + 1 == queue.tail) {
            return retransmission.isProbing() || costBytes > queuePair.window().unaskedRoomBytes();
        }
        SendEntry next = queue.at(cursor + 1);
        boolean nextGoesAtOnce = next.packets == 1
                && next.isMessage()
                && costBytes < roomBytes
                && queuePair.context.state() == State.READY_TO_SEND
                && !queuePair.destination().hasRate();
        return !nextGoesAtOnce;
    }

    private void onSent(long fromPsn, long costBytes, boolean askedForAck) {
        if (nextPsn == fromPsn) {
            return;
        }
        flightBytes += costBytes;
        queuePair.window().onSent(costBytes);
        if (askedForAck) {
            askedPsn = Math.max(askedPsn, nextPsn);
        }
        if (askedForAck && !retransmission.isProbing()) {
            timed.onSent(fromPsn, queuePair.window(), transport.nowNanos);
        }
        highestPsn = Math.max(highestPsn, nextPsn);
        retransmission.onSent();
    }

    /** After going back, a late response may cover packets that are no longer counted as in flight. */
    private long flightBytesOf(SendEntry entry, long fromPsn, long toPsn) {
        long packets = Math.min(toPsn, nextPsn) - Math.max(fromPsn, countedFromPsn);
        return Math.max(0, packets) * queuePair.packetCostBytes(entry.lengthBytes);
    }

    private void advance(long psn, long deliveredBytes) {
        CongestionWindow window = queuePair.window();
        flightBytes -= deliveredBytes;
        window.onDelivered(deliveredBytes);
        if (timed.onAnsweredBefore(psn, window)) {
            retransmission.onMeasured();
        }
        long packets = psn - ackedPsn;
        ackedPsn = psn;
        nextPsn = Math.max(nextPsn, psn);
        if (nextPsn >= resendEndPsn) {
            endResend();
        }
        retransmission.onProgress(packets);
        retire();
        // Only if there is something to send, since taking a turn would also send a held ACK.
        if (hasUnsent()) {
            queuePair.schedule();
        }
    }

    private boolean hasUnsent() {
        return queue.unbegun < queue.tail || nextPsn < postPsn;
    }

    /** Completes, in order, the requests that are done or have failed. */
    private void retire() {
        while (queue.head < queue.unbegun) {
            SendEntry entry = oldest();
            if (entry.status != Status.SUCCESS) {
                fail(entry.status);
                return;
            }
            if (ackedPsn < entry.endPsn()) {
                break;
            }
            queue.complete(Status.SUCCESS);
        }
        cursor = Math.max(cursor, queue.head);
        queue.checkDrained();
    }

    private void endResend() {
        resendEndPsn = GapRepair.WHOLE_FLIGHT;
        long departedPsn = Math.max(nextPsn, resendDepartedPsn);
        if (skipTo(departedPsn)) {
            long departedBytes = flightBytes;
            flightBytes = 0;
            countedFromPsn = departedPsn;
            queuePair.window().onAbandoned(departedBytes);
            skipTo(highestPsn);
        }
    }

    /** Counts the packets before a PSN as in flight again, unless a read, an atomic or a failed request is among them. */
    private boolean skipTo(long endPsn) {
        long foundBytes = 0;
        long index = queue.head;
        for (long psn = nextPsn; psn < endPsn; index++) {
            SendEntry entry = queue.at(index);
            if (entry.status != Status.SUCCESS || (entry.packets > 0 && !entry.isMessage())) {
                return false;
            }
            long toPsn = Math.clamp(entry.endPsn(), psn, endPsn);
            foundBytes += (toPsn - psn) * queuePair.packetCostBytes(entry.lengthBytes);
            psn = toPsn;
        }
        flightBytes += foundBytes;
        queuePair.window().onFound(foundBytes);
        nextPsn = Math.max(nextPsn, endPsn);
        return true;
    }

    private void abandonFlight() {
        long abandonedBytes = flightBytes;
        flightBytes = 0;
        readsInFlight = 0;
        timed.restart(highestPsn);
        queuePair.window().onAbandoned(abandonedBytes);
    }

    /** Returns where the read or atomic request that starts at {@link #nextPsn} ends. */
    private long planPart(SendEntry entry) {
        if (nextPsn < highestPsn) {
            return readParts.endOf(nextPsn);
        }
        long packets = queuePair.window().readPartPackets(queuePair.settings().pathMtuBytes, readDepth());
        long endPsn = Math.min(entry.endPsn(), nextPsn + packets);
        readParts.add(endPsn, readDepth());
        return endPsn;
    }

    private int readDepth() {
        return Math.max(1, queuePair.settings().outgoingReadDepth);
    }
}
