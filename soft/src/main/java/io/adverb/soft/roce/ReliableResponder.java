package io.adverb.soft.roce;

import io.adverb.soft.link.Counter;
import io.adverb.soft.link.Envelope;
import io.adverb.soft.queue.Limits;
import io.adverb.soft.queue.ResponderError;
import io.adverb.soft.queue.ResponderError.Cause;
import io.adverb.soft.wire.Opcode;
import io.adverb.soft.wire.Packet;
import io.adverb.soft.wire.Psn;
import io.adverb.soft.wire.Syndrome;
import io.adverb.spi.Rights;
import org.jspecify.annotations.Nullable;

/**
 * Receives for RC: carries out each request once and in sequence, and owes the requester an answer to everything. Packets are
 * sorted by PSN as in check_psn of Linux's rxe_resp.c, and a refusal fails the queue pair as its errors of classes A and C do.
 */
final class ReliableResponder extends Responder {
    private static final int NOTHING = -1;

    /** An ACK for more packets than this is not held back for a reply: the peer is streaming, and needs its window. */
    private static final int MOST_PACKETS_HELD = 4;

    /** The count of finished requests, which every acknowledgement carries. A read counts on arrival (C9-148). */
    int messageNumber;

    // Whether it is in each list of the transport's {@link DelayedAcks}.
    boolean held;
    boolean late;

    /** Whether it has sent no ACK since those lists were last swept. */
    boolean overdue;

    private final PendingResponses responses = new PendingResponses(this);
    private final AtomicResults atomicResults = new AtomicResults();
    private final ReorderQueue early;

    /** The syndrome to send, which waits for earlier responses since it would tell the requester that they were lost. */
    private int owed = NOTHING;

    private boolean unacknowledged;

    /** How many packets have come since the queue pair last had a turn to send. */
    private int streamedPackets;

    /** How far ahead the last packet was, since the expected one was refused or found missing; else 0. */
    private int lastAhead;

    /** Until a packet has come in sequence, any other may be meant for an earlier queue pair with this number. */
    private boolean hasAccepted;

    private boolean refusedForNow;
    private @Nullable ResponderError fatal;

    ReliableResponder(RoceQueuePair queuePair) {
        super(queuePair);
        early = new ReorderQueue(transport.reorderPool);
    }

    @Override
    void onRequest(Packet packet, Envelope envelope) {
        if (fatal != null) {
            queuePair.counters.increment(Counter.DROPPED_NOT_RECEIVING);
            return;
        }
        int ahead = Psn.distance(expectedPsn, packet.psn);
        if (ahead > 0) {
            onOutOfSequence(packet, ahead);
        } else if (ahead < 0) {
            onDuplicate(packet);
        } else {
            try {
                execute(packet);
                if (!early.isEmpty()) {
                    executeEarly();
                }
            } catch (ResponderError refusal) {
                early.clear();
                fatal = refusal;
                oweNow(refusal.cause.syndrome);
            }
        }
    }

    @Override
    boolean transmit() {
        return responses.transmit();
    }

    @Override
    void sendAck() {
        streamedPackets = 0;
        if (owed == NOTHING || !responses.isEmpty()) {
            return;
        }
        int syndrome = owed;
        forgetOwed();
        acknowledge(syndrome, syndrome == Syndrome.ACK ? expectedPsn - 1 : expectedPsn);
        ResponderError refusal = fatal;
        if (refusal != null) {
            fatal = null;
            executor.failWith(refusal);
        }
    }

    @Override
    void stop() {
        oweUnaskedAck();
        early.clear();
        if (!responses.isEmpty()) {
            responses.clear();
            forgetOwed();
        }
    }

    /** Tells whether the expected packet has been answered with an RNR NAK. */
    boolean isRefusingForNow() {
        return refusedForNow;
    }

    boolean owesResponses() {
        return !responses.isEmpty();
    }

    boolean hasUnacknowledged() {
        return unacknowledged;
    }

    /** Makes the next {@link #sendAck} cover the messages that asked for none. */
    void oweUnaskedAck() {
        if (owed == NOTHING && hasUnacknowledged() && late) {
            owed = Syndrome.ACK;
        }
    }

    void acknowledge(int syndrome, int psn) {
        if (syndrome == Syndrome.UNSENT) {
            return;
        }
        Packet packet = queuePair.beginPacket(Opcode.only(Opcode.Service.RC, Opcode.Kind.ACKNOWLEDGE), psn, 0);
        packet.syndrome = syndrome;
        packet.messageNumber = messageNumber;
        transport.send(queuePair.destination());
        if (syndrome == Syndrome.ACK) {
            transport.counters.increment(Counter.ACKS_SENT);
        } else if (syndrome == Syndrome.SEQUENCE_ERROR) {
            queuePair.counters.increment(Counter.SEQUENCE_NAKS_SENT);
        } else {
            queuePair.counters.increment(Syndrome.isRnr(syndrome) ? Counter.RNR_NAKS_SENT : Counter.ERROR_NAKS_SENT);
        }
    }

    private void execute(Packet packet) throws ResponderError {
        Opcode.Kind kind = packet.opcode.kind;
        // A request may overtake an earlier read's response, but fewer programs are surprised if it seldom does.
        if (kind != Opcode.Kind.READ_REQUEST && !responses.isEmpty()) {
            responses.transmit();
            if (!queuePair.context.isReceiving()) {
                return;
            }
        }
        if (kind == Opcode.Kind.SEND || kind == Opcode.Kind.WRITE) {
            executeMessage(packet);
            return;
        }
        if (openKind != null) {
            throw new ResponderError(Cause.INVALID_REQUEST, packet.opcode + " came in the middle of a message");
        }
        if (!responses.makeRoom()) {
            throw new ResponderError(
                    Cause.INVALID_REQUEST, "more reads and atomics are in flight than the incoming read depth");
        }
        if (kind == Opcode.Kind.READ_REQUEST) {
            executor.checkRead(packet.remoteKey, packet.remoteAddress, packet.remoteBytes);
            accept(packetsIn(packet), true);
            responses.addRead(packet, false);
        } else {
            long original = executeAtomic(packet);
            atomicResults.save(packet.psn, original);
            accept(1, true);
            responses.addAtomic(packet, original, false);
        }
        // The response acknowledges everything before it.
        forgetOwed();
    }

    /** Goes on with the packets that came before their turn. The requester is waiting to hear how far they reach. */
    private void executeEarly() throws ResponderError {
        for (Packet next = early.take(expectedPsn); next != null; next = early.take(expectedPsn)) {
            next.ackRequested = true;
            execute(next);
            queuePair.schedule();
        }
    }

    private void forgetOwed() {
        owed = NOTHING;
        unacknowledged = false;
        overdue = false;
    }

    private void executeMessage(Packet packet) throws ResponderError {
        if (!place(packet)) {
            refusedForNow = true;
            early.clear();
            oweNow(Syndrome.RNR | queuePair.settings().rnrTimerCode);
            return;
        }
        accept(1, packet.opcode.has(Opcode.LAST));
        unacknowledged = true;
        streamedPackets++;
        if (packet.ackRequested || owed != NOTHING) {
            owed = Syndrome.ACK;
            if (streamedPackets > MOST_PACKETS_HELD) {
                queuePair.schedule();
            } else {
                transport.acks.hold(this, transport.nowNanos);
            }
        } else if (!late && packet.opcode.has(Opcode.LAST)) {
            transport.acks.sendLate(this, transport.nowNanos);
        }
    }

    private void accept(int packets, boolean endsRequest) {
        expectedPsn = Psn.plus(expectedPsn, packets);
        lastAhead = 0;
        refusedForNow = false;
        hasAccepted = true;
        if (endsRequest) {
            messageNumber = Psn.plus(messageNumber, 1);
        }
    }

    private long executeAtomic(Packet packet) throws ResponderError {
        Opcode.Kind kind = packet.opcode.kind;
        if (kind == Opcode.Kind.FLUSH) {
            executor.flushWrites(packet.remoteKey, packet.remoteAddress, packet.remoteBytes, packet.expected);
            return 0;
        }
        if (kind != Opcode.Kind.ATOMIC_WRITE) {
            boolean compares = kind == Opcode.Kind.COMPARE_AND_SWAP;
            return executor.atomic(compares, packet.remoteKey, packet.remoteAddress, packet.operand, packet.expected);
        }
        if (packet.payloadBytes != Long.BYTES || packet.remoteBytes != Long.BYTES) {
            throw new ResponderError(Cause.INVALID_REQUEST, "an atomic needs one word at a multiple of 8");
        }
        executor.atomicWrite(packet.remoteKey, packet.remoteAddress, packet.buffer, packet.payloadOffset);
        return 0;
    }

    private void onOutOfSequence(Packet packet, int ahead) {
        queuePair.counters.increment(Counter.OUT_OF_SEQUENCE_REQUESTS);
        Opcode.Kind kind = packet.opcode.kind;
        // Programs often connect again with the same PSNs, so a late packet of the last connection could pass for an
        // early one.
        boolean isOurs = hasAccepted && !queuePair.context.isReused();
        if (isOurs && !refusedForNow && (kind == Opcode.Kind.SEND || kind == Opcode.Kind.WRITE)) {
            early.keep(packet, ahead);
        }
        // One NAK for each gap, and another only if the PSNs start over, which means that the repair was lost too.
        if (!refusedForNow && (lastAhead == 0 || ahead < lastAhead)) {
            oweNow(Syndrome.SEQUENCE_ERROR);
        }
        lastAhead = ahead;
    }

    /**
     * A duplicate may be a stale copy, so nothing about it may change memory or fail the queue pair. A message is acknowledged
     * again (C9-105), and a read that is not known is dropped, as in duplicate_request of Linux's rxe_resp.c.
     */
    private void onDuplicate(Packet packet) {
        queuePair.counters.increment(Counter.DUPLICATE_REQUESTS);
        switch (packet.opcode.kind) {
            case SEND, WRITE -> {
                owed = owed == NOTHING ? Syndrome.ACK : owed;
                queuePair.schedule();
            }
            case READ_REQUEST -> {
                boolean wasExecuted = packet.remoteBytes <= Limits.MESSAGE_BYTES
                        && packetsIn(packet) <= -Psn.distance(expectedPsn, packet.psn)
                        && (queuePair.settings().rights & Rights.REMOTE_READ) != 0;
                if (wasExecuted && responses.makeRoomToRepeat(packet.psn)) {
                    responses.addRead(packet, true);
                }
            }
            default -> {
                int saved = atomicResults.find(packet.psn);
                if (saved >= 0 && responses.makeRoomToRepeat(packet.psn)) {
                    responses.addAtomic(packet, atomicResults.original(saved), true);
                }
            }
        }
    }

    private void oweNow(int syndrome) {
        owed = syndrome;
        sendAck();
    }

    private int packetsIn(Packet read) {
        return Psn.packetsIn(read.remoteBytes, queuePair.settings().pathMtuBytes);
    }
}
