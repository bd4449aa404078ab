package io.adverb.soft.roce;

import io.adverb.QueuePair;
import io.adverb.soft.link.Counter;
import io.adverb.soft.link.Counters;
import io.adverb.soft.link.Envelope;
import io.adverb.soft.link.Flow;
import io.adverb.soft.link.Link;
import io.adverb.soft.queue.Destination;
import io.adverb.soft.queue.PortState;
import io.adverb.soft.queue.QueuePairContext;
import io.adverb.soft.queue.QueuePairTable;
import io.adverb.soft.time.Timers;
import io.adverb.soft.wire.Opcode;
import io.adverb.soft.wire.Packet;
import io.adverb.soft.wire.PacketBuffer;
import io.adverb.soft.wire.Psn;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A device's queue pairs together: which one a packet is for, and whose turn it is to send. It does no I/O, and its
 * work in a turn does not depend on how many queue pairs are idle.
 */
public final class RoceTransport {
    private static final int MANAGEMENT_QUEUE_KEY = 0x80010000;
    private static final int MAD_BYTES = 256;

    /** How much is sent before the device listens again. */
    private static final int TURN_BYTES = 256 << 10;

    public final MulticastAttachments groups;
    public final DelayedAcks acks = new DelayedAcks();

    final PortState port;
    final Link link;
    final Timers timers;
    final Counters counters;
    final Management management;
    final ReorderQueue.Pool reorderPool = new ReorderQueue.Pool();

    // Reused for each packet.
    final MemorySegment scratch = Arena.ofAuto().allocate(QueuePair.DATAGRAM_HEADER_BYTES, Long.BYTES);
    private final Packet incoming = new Packet();
    private final Packet outgoing = new Packet();

    long nowNanos;
    private final QueuePairTable queuePairs;
    private final IpIdFilter ipIds = new IpIdFilter(this);
    private final Map<CongestionWindow.Key, CongestionWindow> windows = new HashMap<>();
    private final ArrayDeque<RoceQueuePair> ready = new ArrayDeque<>();
    private long sentPackets;
    private long sentPayloadBytes;
    private long stopAtBytes;

    public RoceTransport(Link link, Timers timers, QueuePairTable queuePairs, PortState port, Management management) {
        this.queuePairs = queuePairs;
        this.port = port;
        this.link = link;
        this.timers = timers;
        this.management = management;
        counters = link.counters();

        groups = new MulticastAttachments(link);
    }

    public long nowNanos() {
        return nowNanos;
    }

    public void setNowNanos(long nanos) {
        nowNanos = nanos;
    }

    /** Returns when {@link #transmit} must next be called, or {@link Long#MAX_VALUE}. */
    public long deadlineNanos() {
        return ready.isEmpty() ? acks.deadlineNanos() : nowNanos;
    }

    public long sentPackets() {
        return sentPackets;
    }

    public @Nullable RoceQueuePair find(int queuePairNumber) {
        QueuePairContext context = queuePairs.find(queuePairNumber);
        return context != null && context.transport() instanceof RoceQueuePair roce ? roce : null;
    }

    public void onPacket(PacketBuffer buffer, long offset, int packetBytes, Envelope envelope) {
        if (ipIds.admits(buffer, offset, packetBytes, envelope)) {
            onSoundPacket(buffer, offset, packetBytes, envelope);
        }
    }

    void onSoundPacket(PacketBuffer buffer, long offset, int packetBytes, Envelope envelope) {
        if (!port.up) {
            counters.increment(Counter.DROPPED_PORT_DOWN);
        } else if (!incoming.read(buffer, offset, packetBytes)) {
            counters.increment(Counter.DROPPED_MALFORMED);
        } else if (!deliver(incoming, envelope)) {
            counters.increment(Counter.DROPPED_UNKNOWN_QUEUE_PAIR);
        }
    }

    /** Lets the queue pairs that have something to send take turns, and returns how many turns there were. */
    public int transmit() {
        int turns = 0;
        stopAtBytes = sentCostBytes() + TURN_BYTES;
        for (; sentCostBytes() < stopAtBytes && !ready.isEmpty(); turns++) {
            RoceQueuePair queuePair = ready.remove();
            queuePair.scheduled = false;
            if (queuePair.transmit()) {
                schedule(queuePair);
            }
        }
        acks.sendDue(nowNanos);
        return turns;
    }

    public void sendMad(Flow flow, MemorySegment mad) {
        acks.sendAll();
        Opcode opcode = Opcode.only(Opcode.Service.UD, Opcode.Kind.SEND);
        Packet packet =
                beginPacket(opcode, PortState.DEFAULT_PARTITION_KEY, Packet.MANAGEMENT_QUEUE_PAIR, 0, MAD_BYTES);
        packet.queueKey = MANAGEMENT_QUEUE_KEY;
        packet.sourceQueuePair = Packet.MANAGEMENT_QUEUE_PAIR;
        reserve(flow);
        MemorySegment.copy(mad, 0, packet.buffer, packet.payloadOffset, MAD_BYTES);
        commit(flow);
    }

    CongestionWindow holdWindow(CongestionWindow.Key key) {
        CongestionWindow window = windows.computeIfAbsent(key, absent -> new CongestionWindow(absent, this));
        window.users++;
        return window;
    }

    void releaseWindow(CongestionWindow window) {
        if (--window.users == 0) {
            windows.remove(window.key);
            window.close();
        }
    }

    /** Tells the queue pair that is sending whether another waits for its turn. */
    boolean hasOthersReady() {
        return !ready.isEmpty();
    }

    /** Ends this turn's sending after the queue pair that is at it. */
    void listenNext() {
        stopAtBytes = sentCostBytes();
    }

    void schedule(RoceQueuePair queuePair) {
        if (!queuePair.scheduled) {
            // In this order, an overflow of the stack cannot leave it marked and yet never served.
            ready.add(queuePair);
            queuePair.scheduled = true;
        }
    }

    /** Starts the outgoing packet. The caller adds its other fields, then reserves, fills in the payload and commits. */
    Packet beginPacket(Opcode opcode, int partitionKey, int queuePairNumber, int psn, int payloadBytes) {
        outgoing.opcode = opcode;
        outgoing.solicited = false;
        outgoing.partitionKey = partitionKey;
        outgoing.destinationQueuePair = queuePairNumber;
        outgoing.ackRequested = false;
        outgoing.psn = psn & Psn.MASK;
        outgoing.payloadBytes = payloadBytes;
        return outgoing;
    }

    void reserve(Flow flow) {
        long offset = flow.reserve(outgoing.packetBytes());
        outgoing.write(flow.buffer(), offset);
    }

    void commit(Destination destination) {
        destination.pace(outgoing.payloadBytes, nowNanos);
        commit(destination.flow);
    }

    /** Sends the outgoing packet, which has no payload. */
    void send(Destination destination) {
        reserve(destination.flow);
        commit(destination);
    }

    private long sentCostBytes() {
        return sentPayloadBytes + sentPackets * CongestionWindow.PACKET_OVERHEAD_BYTES;
    }

    private void commit(Flow flow) {
        sentPackets++;
        sentPayloadBytes += outgoing.payloadBytes;
        if (port.up) {
            flow.commit();
        } else {
            counters.increment(Counter.DROPPED_PORT_DOWN);
        }
    }

    private boolean deliver(Packet packet, Envelope envelope) {
        QueuePairContext queuePair = queuePairs.find(packet.destinationQueuePair);
        if (queuePair != null) {
            RoceQueuePair.deliver(queuePair, packet, envelope);
            return true;
        }
        if (packet.opcode.service != Opcode.Service.UD) {
            return false;
        }
        if (packet.destinationQueuePair != Packet.MANAGEMENT_QUEUE_PAIR) {
            return packet.destinationQueuePair == QueuePair.MULTICAST_NUMBER && groups.deliver(packet, envelope);
        }
        if (!PortState.isInPartition(packet.partitionKey)) {
            counters.increment(Counter.PARTITION_KEY_VIOLATIONS);
        } else if (packet.queueKey != MANAGEMENT_QUEUE_KEY) {
            counters.increment(Counter.QUEUE_KEY_VIOLATIONS);
        } else if (packet.payloadBytes != MAD_BYTES) {
            counters.increment(Counter.CM_DROPPED_MALFORMED);
        } else {
            management.onMad(packet.buffer, packet.payloadOffset, envelope);
        }
        return true;
    }
}
