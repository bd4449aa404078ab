package io.adverb.soft.roce;

import io.adverb.soft.link.Envelope;
import java.lang.foreign.MemorySegment;

/** Who gets what the transport learns for the connection manager. */
public interface Management {
    /** Takes a whole management datagram that came to queue pair 1. */
    void onMad(MemorySegment buffer, long offset, Envelope envelope);

    /** Hears that a connected queue pair has its first packet, before anything completes for it. */
    void onFirstPacket(int queuePairNumber);

    /** Hears that a queue pair which outlasts silence has heard nothing for an ACK timeout. */
    void onUnanswered(int queuePairNumber);
}
