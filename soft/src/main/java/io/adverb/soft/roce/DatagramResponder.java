package io.adverb.soft.roce;

import io.adverb.Operation;
import io.adverb.QueuePair;
import io.adverb.soft.link.Counter;
import io.adverb.soft.link.Envelope;
import io.adverb.soft.queue.ResponderError;
import io.adverb.soft.wire.Packet;
import io.adverb.spi.CompletionRecord;

/**
 * Receives for UD. Anyone can send here, so nothing that a packet says may fail the queue pair. A wrong Q_Key is counted and
 * dropped, as in check_keys of Linux's rxe_recv.c.
 */
final class DatagramResponder extends Responder {
    DatagramResponder(RoceQueuePair queuePair) {
        super(queuePair);
    }

    @Override
    void onRequest(Packet packet, Envelope envelope) {
        if (packet.queueKey != queuePair.settings().queueKey) {
            queuePair.counters.increment(Counter.QUEUE_KEY_VIOLATIONS);
            return;
        }
        if (!executor.takeReceive()) {
            queuePair.counters.increment(Counter.DROPPED_NO_RECEIVE);
            return;
        }
        try {
            executor.checkReceiveHolds((long) QueuePair.DATAGRAM_HEADER_BYTES + packet.payloadBytes);
            executor.placedBytes = 0;
            DatagramHeader.write(transport.scratch, envelope, packet.packetBytes());
            executor.fillReceive(transport.scratch, 0, QueuePair.DATAGRAM_HEADER_BYTES, packet.payloadBytes == 0);
            executor.fillReceive(packet.buffer, packet.payloadOffset, packet.payloadBytes, true);
            int version = envelope.source.isIpv4() ? CompletionRecord.IS_IPV4 : 0;
            completeReceive(packet, Operation.RECEIVE, CompletionRecord.HAS_ROUTING_HEADER | version);
        } catch (ResponderError refusal) {
            if (refusal.cause == ResponderError.Cause.LOCAL_FAULT) {
                executor.failWith(refusal);
            } else {
                queuePair.context.diagnosis.onDropped(refusal);
                queuePair.counters.increment(Counter.DROPPED_DAMAGED_MESSAGE);
            }
        }
    }
}
