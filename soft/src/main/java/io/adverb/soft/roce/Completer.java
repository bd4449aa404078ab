package io.adverb.soft.roce;

import io.adverb.Operation;
import io.adverb.Status;
import io.adverb.soft.link.Counter;
import io.adverb.soft.link.QueuePairCounters;
import io.adverb.soft.memory.MemoryFault;
import io.adverb.soft.queue.SendEntry;
import io.adverb.soft.wire.Opcode;
import io.adverb.soft.wire.Packet;
import io.adverb.soft.wire.Psn;
import io.adverb.soft.wire.Syndrome;
import io.adverb.spi.OutOfLine;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Reads the responses to a reliable requester's packets. Every response also acknowledges the packets before it, but one that
 * passes an unanswered read or atomic shows a loss, as in check_psn of Linux's rxe_comp.c. NAKs map to statuses as in its
 * check_ack.
 */
final class Completer implements Runnable {
    private final ReliableRequester requester;
    private final RoceQueuePair queuePair;
    private final QueuePairCounters counters;

    /** The response that was last found missing, and the latest PSN seen beyond it. */
    private long missingPsn = -1;

    private long beyondMissingPsn;
    private @Nullable Packet response;

    Completer(ReliableRequester requester) {
        this.requester = requester;
        queuePair = requester.queuePair;
        counters = queuePair.counters;
    }

    void onResponse(Packet packet) {
        response = packet;
        OutOfLine.run(this);
    }

    @Override
    public void run() {
        Packet packet = Objects.requireNonNull(response);
        long psn = requester.ackedPsn + Psn.distance((int) requester.ackedPsn, packet.psn);
        boolean acknowledgement = packet.opcode.kind == Opcode.Kind.ACKNOWLEDGE;
        // A NAK names the packet that the peer wants, which after a reordering may be one not yet sent.
        boolean wantsNext =
                acknowledgement && packet.syndrome == Syndrome.SEQUENCE_ERROR && psn == requester.highestPsn;
        if (psn < requester.ackedPsn || (psn >= requester.highestPsn && !wantsNext)) {
            counters.increment(Counter.STALE_RESPONSES);
            requester.retransmission.onRepeatedAnswer();
            return;
        }
        boolean plainAck = acknowledgement && Syndrome.isAck(packet.syndrome);
        if (!requester.acknowledgeBefore(plainAck ? psn + 1 : psn)) {
            onGap(packet, psn);
        } else if (plainAck) {
            requester.retransmission.onAck();
        } else if (requester.hasOutstanding()) {
            if (acknowledgement) {
                onNak(packet.syndrome);
            } else {
                onAnswer(packet, requester.oldest());
            }
        }
    }

    private void onGap(Packet packet, long psn) {
        if (packet.opcode.kind == Opcode.Kind.ACKNOWLEDGE && packet.syndrome > Syndrome.SEQUENCE_ERROR) {
            // The peer has failed and will answer nothing more: what it did not answer is flushed before the culprit.
            counters.increment(Counter.ERROR_NAKS_RECEIVED);
            requester.failAt(psn, statusOf(packet.syndrome));
            return;
        }
        // Ask once for each gap, and again only if the PSNs start over, which means that the repair was lost too.
        boolean startedOver = psn < beyondMissingPsn && packet.opcode.kind != Opcode.Kind.ACKNOWLEDGE;
        if (missingPsn != requester.ackedPsn || startedOver) {
            missingPsn = requester.ackedPsn;
            counters.increment(Counter.RESPONSE_GAPS);
            requester.retransmission.onLoss();
        }
        beyondMissingPsn = psn;
    }

    private void onNak(int syndrome) {
        if (Syndrome.isRnr(syndrome)) {
            counters.increment(Counter.RNR_NAKS_RECEIVED);
            requester.retransmission.onReceiverNotReady(Syndrome.rnrTimerCode(syndrome));
        } else if (syndrome == Syndrome.SEQUENCE_ERROR) {
            counters.increment(Counter.SEQUENCE_NAKS_RECEIVED);
            requester.retransmission.onLoss();
        } else {
            counters.increment(Counter.ERROR_NAKS_RECEIVED);
            requester.fail(statusOf(syndrome));
        }
    }

    private static Status statusOf(int syndrome) {
        return switch (syndrome) {
            case Syndrome.INVALID_REQUEST -> Status.REMOTE_INVALID_REQUEST;
            case Syndrome.ACCESS_ERROR -> Status.REMOTE_ACCESS_ERROR;
            case Syndrome.OPERATIONAL_ERROR -> Status.REMOTE_OPERATION_ERROR;
            default -> Status.BAD_RESPONSE;
        };
    }

    /** A response's place in its message is not checked, since a resumed read starts with FIRST or with MIDDLE. */
    private void onAnswer(Packet packet, SendEntry entry) {
        int mtuBytes = queuePair.settings().pathMtuBytes;
        long offset = (requester.ackedPsn - entry.firstPsn) * mtuBytes;
        boolean read = entry.operation == Operation.READ;
        boolean fetches = entry.operation == Operation.COMPARE_AND_SWAP || entry.operation == Operation.FETCH_AND_ADD;

        long expectedBytes = read ? Math.min(mtuBytes, entry.lengthBytes - offset) : 0;
        Opcode.Kind expectedKind = fetches ? Opcode.Kind.ATOMIC_ACKNOWLEDGE : Opcode.Kind.READ_RESPONSE;
        if (entry.isMessage() || packet.opcode.kind != expectedKind || packet.payloadBytes != expectedBytes) {
            requester.fail(Status.BAD_RESPONSE);
            return;
        }
        try {
            if (fetches) {
                MemorySegment word = requester.transport.scratch;
                word.set(ValueLayout.JAVA_LONG, 0, packet.original);
                queuePair.context.keys.scatter(entry, 0, word, 0, Long.BYTES, true);
            } else {
                boolean last = offset + packet.payloadBytes == entry.lengthBytes;
                queuePair.context.keys.scatter(
                        entry, offset, packet.buffer, packet.payloadOffset, packet.payloadBytes, last);
            }
        } catch (MemoryFault fault) {
            requester.fail(entry.fail(Status.LOCAL_PROTECTION_ERROR, fault));
            return;
        }
        requester.onAnswered(entry);
    }
}
