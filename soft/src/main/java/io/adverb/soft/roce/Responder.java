package io.adverb.soft.roce;

import io.adverb.Operation;
import io.adverb.soft.link.Envelope;
import io.adverb.soft.queue.RequestExecutor;
import io.adverb.soft.queue.ResponderError;
import io.adverb.soft.queue.ResponderError.Cause;
import io.adverb.soft.wire.Opcode;
import io.adverb.soft.wire.Packet;
import io.adverb.spi.CompletionRecord;
import org.jspecify.annotations.Nullable;

/** The receiving side of a queue pair, as far as RC, UC and UD share it: joining packets into sends and writes. */
abstract sealed class Responder permits ReliableResponder, UnreliableResponder, DatagramResponder {
    final RoceQueuePair queuePair;
    final RoceTransport transport;
    final RequestExecutor executor;
    int expectedPsn;

    /** The kind of message that has begun and not ended. */
    Opcode.@Nullable Kind openKind;

    Responder(RoceQueuePair queuePair) {
        this.queuePair = queuePair;
        transport = queuePair.transport;
        executor = queuePair.context.executor;
    }

    abstract void onRequest(Packet packet, Envelope envelope);

    /** Sends a burst of read and atomic responses, and returns true if more could be sent at once. */
    boolean transmit() {
        return false;
    }

    /** Sends the acknowledgement that is owed, if any. */
    void sendAck() {}

    /** Drops unsent responses. */
    void stop() {}

    /**
     * Places one packet of a send or a write, in sequence, or returns false if it needs a receive and there is none. The order
     * of opcodes is that of check_op_seq in Linux's rxe_resp.c.
     */
    final boolean place(Packet packet) throws ResponderError {
        Opcode opcode = packet.opcode;
        assert opcode.kind == Opcode.Kind.SEND || opcode.kind == Opcode.Kind.WRITE;
        boolean first = opcode.has(Opcode.FIRST);
        boolean last = opcode.has(Opcode.LAST);
        if (openKind != (first ? null : opcode.kind)) {
            throw new ResponderError(Cause.INVALID_REQUEST, opcode + " is out of place");
        }
        int mtuBytes = queuePair.settings().pathMtuBytes;
        if (last ? packet.payloadBytes > mtuBytes : packet.payloadBytes != mtuBytes) {
            throw new ResponderError(Cause.INVALID_REQUEST, packet + " does not fit the path MTU, " + mtuBytes);
        }
        boolean send = opcode.kind == Opcode.Kind.SEND;
        boolean usesReceive = send || opcode.has(Opcode.IMMEDIATE);
        if (usesReceive && !executor.takeReceive()) {
            return false;
        }
        if (first) {
            executor.placedBytes = 0;
        }
        if (send) {
            executor.fillReceive(packet.buffer, packet.payloadOffset, packet.payloadBytes, last);
        } else {
            if (first) {
                executor.beginWrite(packet.remoteKey, packet.remoteAddress, packet.remoteBytes);
            }
            executor.checkWriteContinues(packet.payloadBytes, last);
            executor.fillWrite(packet.buffer, packet.payloadOffset, packet.payloadBytes, last);
        }
        openKind = last ? null : opcode.kind;
        if (last && usesReceive) {
            completeReceive(packet, send ? Operation.RECEIVE : Operation.RECEIVE_WRITE, 0);
        }
        return true;
    }

    final void completeReceive(Packet packet, Operation operation, int headerFlags) throws ResponderError {
        int flags = headerFlags
                | (packet.opcode.has(Opcode.IMMEDIATE) ? CompletionRecord.HAS_IMMEDIATE : 0)
                | (packet.opcode.has(Opcode.INVALIDATE) ? CompletionRecord.HAS_INVALIDATED_KEY : 0)
                | (packet.solicited ? RequestExecutor.SOLICITED : 0);
        int source =
                queuePair.service == Opcode.Service.UD ? packet.sourceQueuePair : queuePair.settings().remoteQueuePair;
        executor.completeReceive(operation, flags, packet.immediate, source);
    }
}
