package io.adverb.soft.transport;

import io.adverb.Operation;
import io.adverb.QueuePair;
import io.adverb.soft.link.Counter;
import io.adverb.soft.link.Envelope;
import io.adverb.soft.wire.Packet;
import io.adverb.spi.CompletionRecord;

/** Receives for UD. Anyone can send here, so nothing that a packet says may fail the queue pair. */
final class DatagramResponder extends Responder {
    DatagramResponder(Endpoint endpoint, ReceiveQueue receives, CompletionRing completions) {
        super(endpoint, receives, completions);
    }

    @Override
    void onRequest(Packet packet, Envelope envelope) {
        if (packet.queueKey != endpoint.settings.queueKey) {
            endpoint.counters.increment(Counter.QUEUE_KEY_VIOLATIONS);
            return;
        }
        if (!takeReceive()) {
            endpoint.counters.increment(Counter.DROPPED_NO_RECEIVE);
            return;
        }
        try {
            checkReceiveHolds((long) QueuePair.DATAGRAM_HEADER_BYTES + packet.payloadBytes);
            placedBytes = 0;
            DatagramHeader.write(transport.scratch, envelope, packet.packetBytes());
            fillReceive(transport.scratch, 0, QueuePair.DATAGRAM_HEADER_BYTES, packet.payloadBytes == 0);
            fillReceive(packet.buffer, packet.payloadOffset, packet.payloadBytes, true);
            int version = envelope.source.isIpv4() ? CompletionRecord.IS_IPV4 : 0;
            completeReceive(packet, Operation.RECEIVE, CompletionRecord.HAS_ROUTING_HEADER | version);
        } catch (Refusal refusal) {
            if (refusal.cause == Refusal.Cause.LOCAL_FAULT) {
                failWith(refusal);
            } else {
                endpoint.diagnosis.onDropped(refusal);
                endpoint.counters.increment(Counter.DROPPED_DAMAGED_MESSAGE);
            }
        }
    }
}
