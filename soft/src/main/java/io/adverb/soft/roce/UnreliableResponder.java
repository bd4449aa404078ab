package io.adverb.soft.roce;

import io.adverb.soft.link.Counter;
import io.adverb.soft.link.Envelope;
import io.adverb.soft.queue.ResponderError;
import io.adverb.soft.wire.Opcode;
import io.adverb.soft.wire.Packet;
import io.adverb.soft.wire.Psn;

/**
 * Receives for UC. A message that loses a packet or breaks a rule is dropped whole, and any first packet starts afresh,
 * whatever its PSN, as in check_psn of Linux's rxe_resp.c.
 */
final class UnreliableResponder extends Responder {
    UnreliableResponder(RoceQueuePair queuePair) {
        super(queuePair);
    }

    @Override
    void onRequest(Packet packet, Envelope envelope) {
        boolean first = packet.opcode.has(Opcode.FIRST);
        boolean continues = openKind != null && packet.psn == expectedPsn;
        if (!first && !continues) {
            drop(Counter.DROPPED_DAMAGED_MESSAGE);
            return;
        }
        if (first && openKind != null) {
            drop(Counter.DROPPED_DAMAGED_MESSAGE);
        }
        expectedPsn = Psn.plus(packet.psn, 1);
        try {
            if (!place(packet)) {
                drop(Counter.DROPPED_NO_RECEIVE);
            }
        } catch (ResponderError refusal) {
            if (refusal.cause == ResponderError.Cause.LOCAL_FAULT) {
                executor.failWith(refusal);
            } else {
                queuePair.context.diagnosis.onDropped(refusal);
                drop(Counter.DROPPED_DAMAGED_MESSAGE);
            }
        }
    }

    private void drop(Counter reason) {
        openKind = null;
        queuePair.counters.increment(reason);
    }
}
