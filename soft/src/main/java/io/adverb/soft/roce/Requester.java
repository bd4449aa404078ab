package io.adverb.soft.roce;

import io.adverb.Operation;
import io.adverb.Status;
import io.adverb.soft.memory.MemoryFault;
import io.adverb.soft.queue.Destination;
import io.adverb.soft.queue.SendEntry;
import io.adverb.soft.queue.SendQueue;
import io.adverb.soft.wire.Opcode;
import io.adverb.soft.wire.Packet;
import io.adverb.soft.wire.Psn;
import io.adverb.spi.WorkRequest;
import java.lang.foreign.MemorySegment;

/** The sending side of a queue pair, as far as RC, UC and UD share it: numbering requests and cutting up messages. */
abstract sealed class Requester permits ReliableRequester, UnreliableRequester {
    final RoceQueuePair queuePair;
    final RoceTransport transport;
    final SendQueue queue;

    /** The next packet to send. */
    long nextPsn;

    /** The first PSN of the next request to be posted. */
    long postPsn;

    /** The oldest request that has no PSNs yet. */
    private long unnumbered;

    Requester(RoceQueuePair queuePair) {
        this.queuePair = queuePair;
        transport = queuePair.transport;
        queue = queuePair.context.sends();
    }

    /** Sends a burst of what is due, and returns true if more could be sent at once. */
    abstract boolean transmit();

    /** Starts, or starts again, at a PSN. The queue is empty. */
    void start(long psn) {
        nextPsn = psn;
        postPsn = psn;
        unnumbered = queue.tail;
    }

    /** Lets go of timers and of the peer's window. */
    void stop() {}

    /** Gives new requests their PSNs. */
    final void onPosted() {
        // Those posted after a send error were flushed with none.
        for (unnumbered = Math.max(unnumbered, queue.head); unnumbered < queue.tail; unnumbered++) {
            SendEntry entry = queue.at(unnumbered);
            boolean sendsNothing = entry.isLocal() || entry.status != Status.SUCCESS;
            entry.packets = sendsNothing ? 0 : Psn.packetsIn(entry.lengthBytes, queuePair.settings().pathMtuBytes);
            entry.firstPsn = postPsn;
            postPsn += entry.packets;
        }
    }

    final boolean begin(SendEntry entry) {
        return queue.begin(entry, entry.packets == 1 && entry.isMessage());
    }

    /**
     * Sends at least one packet of a send or a write, and as many as a budget allows, moving {@link #nextPsn} on. A fault in local memory ends the
     * run early and becomes the entry's status.
     */
    final void sendMessage(SendEntry entry, long budgetBytes, boolean asksForAck, Destination destination) {
        int mtuBytes = queuePair.settings().pathMtuBytes;
        long start = (nextPsn - entry.firstPsn) * mtuBytes;
        long end = entry.lengthBytes;
        if (end - start > mtuBytes) {
            end = Math.min(end, start + Math.ceilDiv(budgetBytes, queuePair.packetCostBytes(end)) * mtuBytes);
        }
        try {
            long offset = start;
            do {
                int bytes = (int) Math.min(end - offset, mtuBytes);
                Opcode opcode = opcodeOf(entry, offset == 0, offset + bytes == entry.lengthBytes);
                Packet packet = queuePair.beginPacket(opcode, (int) nextPsn, bytes);
                packet.solicited = entry.has(WorkRequest.SOLICITED)
                        && opcode.has(Opcode.LAST)
                        && (opcode.kind == Opcode.Kind.SEND || opcode.has(Opcode.IMMEDIATE));
                if (opcode.isExtended()) {
                    describeExtensions(entry, packet);
                }
                packet.ackRequested = asksForAck && offset + bytes == end;
                transport.reserve(destination.flow);
                if (entry.inline) {
                    MemorySegment.copy(entry.inlineData, offset, packet.buffer, packet.payloadOffset, bytes);
                } else {
                    queuePair.context.keys.gather(
                            entry, offset, packet.buffer, packet.payloadOffset, bytes, end - offset, offset == start);
                }
                transport.commit(destination);
                offset += bytes;
                nextPsn++;
            } while (offset < end);
        } catch (MemoryFault fault) {
            entry.fail(Status.LOCAL_PROTECTION_ERROR, fault);
        }
    }

    private Opcode opcodeOf(SendEntry entry, boolean first, boolean last) {
        int shape = first ? Opcode.FIRST : 0;
        if (last) {
            shape |= Opcode.LAST
                    | (entry.has(WorkRequest.WITH_IMMEDIATE) ? Opcode.IMMEDIATE : 0)
                    | (entry.has(WorkRequest.WITH_INVALIDATE) ? Opcode.INVALIDATE : 0);
        }
        return Opcode.of(
                queuePair.service, entry.operation == Operation.SEND ? Opcode.Kind.SEND : Opcode.Kind.WRITE, shape);
    }

    private void describeExtensions(SendEntry entry, Packet packet) {
        packet.remoteAddress = entry.remoteAddress;
        packet.remoteKey = entry.remoteKey;
        packet.remoteBytes = entry.lengthBytes;
        packet.immediate = packet.opcode.has(Opcode.INVALIDATE) ? entry.remoteKey : entry.immediate;
        if (queuePair.service == Opcode.Service.UD) {
            packet.destinationQueuePair = entry.remoteQueuePair & Psn.MASK;
            packet.sourceQueuePair = queuePair.context.number;
            // A Q_Key with its top bit set is privileged, so a request that names one gets the queue pair's own.
            packet.queueKey = entry.queueKey < 0 ? queuePair.settings().queueKey : entry.queueKey;
        }
    }
}
