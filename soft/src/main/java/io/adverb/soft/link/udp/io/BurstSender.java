package io.adverb.soft.link.udp.io;

import io.adverb.linux.Errno;
import io.adverb.linux.MessageHeaders;
import io.adverb.linux.Sockets;
import io.adverb.soft.link.Counter;
import io.adverb.soft.link.Counters;
import io.adverb.soft.wire.Icrc;
import io.adverb.soft.wire.IcrcCalculator;
import io.adverb.soft.wire.Packet;
import io.adverb.soft.wire.PacketBuffer;
import java.lang.foreign.Arena;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Packets that wait for a flush, laid end to end and grouped into bursts. A burst is one datagram that the kernel cuts
 * at a fixed length: packets of one size to one device, and perhaps a shorter one last.
 */
public final class BurstSender {
    private static final int BUFFER_BYTES = 192 * 1024;
    private static final int MAX_BURSTS = 64;
    private static final int MAX_BURST_PACKETS = 64;

    /** The largest UDP payload over IPv4. */
    private static final int MAX_BURST_BYTES = 65507;

    /** The JDK's CRC takes the bytes before and after a multiple of 16 one by one, and full packets are such a multiple. */
    private static final int BURST_ALIGNMENT_BYTES = 64;

    /** An ICMP error for an earlier packet fails the next send once, whatever its destination. */
    private static final int ATTEMPTS = 3;

    /** In place of a slot: messages to queue pair 1 each have their own owner. */
    private static final int ALONE = -1;

    private final boolean batches;
    private final Counters counters;
    private final PacketBuffer buffer = new PacketBuffer(Arena.ofAuto().allocate(BUFFER_BYTES, 64));
    private final IcrcCalculator icrc = new IcrcCalculator(buffer.segment());
    private final MessageHeaders datagrams = new MessageHeaders(MAX_BURSTS);
    private final Burst[] bursts = new Burst[MAX_BURSTS];
    private int burstCount;
    private int usedBytes;
    private int reservedBytes;

    public BurstSender(boolean batches, Counters counters) {
        this.batches = batches;
        this.counters = counters;
        for (int i = 0; i < MAX_BURSTS; i++) {
            bursts[i] = new Burst();
        }
    }

    public boolean sendsBursts() {
        return batches;
    }

    PacketBuffer buffer() {
        return buffer;
    }

    long reserve(int packetBytes) {
        if (!PacketReceiver.isPacketLength(packetBytes)) {
            throw new IllegalArgumentException("No RoCE packet is " + packetBytes + " bytes long");
        }
        int wireBytes = packetBytes + Icrc.BYTES;
        // Flush between bursts where possible, since cutting one in two costs a further trip through the network stack.
        boolean endsBurst = burstCount > 0 && !bursts[burstCount - 1].hasRoomFor(wireBytes);
        if (endsBurst) {
            bursts[burstCount - 1].isClosed = true;
            usedBytes = (usedBytes + BURST_ALIGNMENT_BYTES - 1) & -BURST_ALIGNMENT_BYTES;
        }
        if (usedBytes > BUFFER_BYTES - (endsBurst ? MAX_BURST_BYTES : wireBytes) || burstCount == MAX_BURSTS) {
            flush();
        }
        reservedBytes = packetBytes;
        return usedBytes;
    }

    void commit(UdpFlow flow) {
        int packetBytes = reservedBytes;
        if (packetBytes == 0) {
            throw new IllegalStateException("No packet is reserved");
        }
        reservedBytes = 0;
        int wireBytes = packetBytes + Icrc.BYTES;
        int queuePair = Packet.destinationQueuePairAt(buffer, usedBytes);
        int slot = queuePair == Packet.MANAGEMENT_QUEUE_PAIR ? ALONE : queuePair >>> Short.SIZE;
        if (burstCount == 0 || !bursts[burstCount - 1].accepts(flow, slot, wireBytes)) {
            bursts[burstCount++].start(flow, slot, usedBytes, wireBytes);
            icrc.address(flow.socket.gid, flow.socket.port(), flow.destination);
        }
        Burst burst = bursts[burstCount - 1];
        icrc.seal(usedBytes, packetBytes, burst.packets);
        burst.packets++;
        burst.bytes += wireBytes;
        usedBytes += wireBytes;
    }

    void commitDamaged(UdpFlow flow) {
        int offset = usedBytes;
        int packetBytes = reservedBytes;
        commit(flow);
        icrc.spoil(offset, packetBytes);
    }

    public void flush() {
        reservedBytes = 0;
        if (burstCount == 0) {
            return;
        }
        for (int i = 0; i < burstCount; i++) {
            describe(i, bursts[i].offset, bursts[i].bytes);
        }
        int next = 0;
        while (next < burstCount) {
            int sent = datagrams.send(bursts[next].flow().socket.descriptor(), next, batchFrom(next));
            if (sent <= 0) {
                recover(next++);
            }
            for (; sent > 0; sent--) {
                counters.add(Counter.PACKETS_SENT, bursts[next++].packets);
            }
        }
        burstCount = 0;
        usedBytes = 0;
    }

    /** Returns how many bursts can leave in one call. */
    private int batchFrom(int first) {
        SendSocket socket = bursts[first].flow().socket;
        int end = first + 1;
        while (batches && end < burstCount && bursts[end].flow().socket.equals(socket)) {
            end++;
        }
        return end - first;
    }

    private void describe(int index, int offset, int bytes) {
        Burst burst = bursts[index];
        datagrams.setBuffer(index, buffer.segment().address() + offset, bytes);
        burst.flow().address(datagrams, index);
        if (bytes > burst.segmentBytes) {
            datagrams.addControl(index, Sockets.UDP_SEGMENT, burst.segmentBytes, Short.BYTES);
        }
    }

    /** Tries a refused burst again, and then packet by packet. */
    private void recover(int index) {
        Burst burst = bursts[index];
        int result = sendAlone(index, burst.offset, burst.bytes);
        if (result > 0) {
            counters.add(Counter.PACKETS_SENT, burst.packets);
        } else if (burst.packets > 1
                && (result == -Errno.EIO || result == -Errno.EINVAL || result == -Errno.EMSGSIZE)) {
            sendApart(index);
        } else {
            counters.add(Counter.SEND_FAILURES, burst.packets);
        }
    }

    private void sendApart(int index) {
        Burst burst = bursts[index];
        UdpFlow flow = burst.flow();
        icrc.address(flow.socket.gid, flow.socket.port(), flow.destination);
        int end = burst.offset + burst.bytes;
        int failures = 0;
        for (int offset = burst.offset; offset < end; offset += burst.segmentBytes) {
            int wireBytes = Math.min(burst.segmentBytes, end - offset);
            icrc.seal(offset, wireBytes - Icrc.BYTES, 0);
            failures += sendAlone(index, offset, wireBytes) > 0 ? 0 : 1;
        }
        counters.add(Counter.PACKETS_SENT, burst.packets - failures);
        counters.add(Counter.SEND_FAILURES, failures);
        if (failures == 0) {
            // The packets were fine, so it is bursts that the kernel or the interface cannot take.
            counters.increment(Counter.BURSTS_REFUSED);
            flow.socket.stopSegmenting();
        }
    }

    private int sendAlone(int index, int offset, int bytes) {
        UdpFlow flow = bursts[index].flow();
        int result = 0;
        for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
            describe(index, offset, bytes);
            result = datagrams.send(flow.socket.descriptor(), index, 1);
            // Once any program leases a flow label for itself alone, Linux refuses every label that is not leased.
            boolean mayPass = result == -Errno.EINVAL ? flow.dropFlowLabel() : result != -Errno.EAGAIN;
            if (result > 0 || !mayPass) {
                break;
            }
        }
        return result;
    }

    private static final class Burst {
        @Nullable
        UdpFlow flow;

        int slot;
        int offset;
        int segmentBytes;
        int bytes;
        int packets;
        boolean isClosed;

        void start(UdpFlow flow, int slot, int offset, int segmentBytes) {
            this.flow = flow;
            this.slot = slot;
            this.offset = offset;
            this.segmentBytes = segmentBytes;
            bytes = 0;
            packets = 0;
            isClosed = false;
        }

        UdpFlow flow() {
            return Objects.requireNonNull(flow);
        }

        boolean hasRoomFor(int wireBytes) {
            return !isClosed
                    && wireBytes <= segmentBytes
                    && bytes == packets * segmentBytes
                    && packets < MAX_BURST_PACKETS
                    && bytes + wireBytes <= MAX_BURST_BYTES;
        }

        /** The kernel steers a whole burst by its first packet, so all must be for one slot. */
        boolean accepts(UdpFlow next, int nextSlot, int wireBytes) {
            return hasRoomFor(wireBytes)
                    && nextSlot == slot
                    && slot != ALONE
                    && next.socket.segments()
                    && next.travelsWith(flow());
        }
    }
}
