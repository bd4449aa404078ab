package io.adverb.soft.link.udp.io;

import io.adverb.linux.MessageHeaders;
import io.adverb.linux.SocketMemory;
import io.adverb.linux.Sockets;
import io.adverb.soft.link.Counter;
import io.adverb.soft.link.Counters;
import io.adverb.soft.link.Envelope;
import io.adverb.soft.link.Receiver;
import io.adverb.soft.wire.Ecn;
import io.adverb.soft.wire.Icrc;
import io.adverb.soft.wire.IcrcCalculator;
import io.adverb.soft.wire.PacketBuffer;
import java.lang.foreign.Arena;

/** Reads datagrams, cuts bursts into packets, checks them and hands them on. */
public final class PacketReceiver {
    static final int MIN_PACKET_BYTES = 12;

    /** Holds the largest burst. The extra line keeps the buffers from competing for the same cache sets. */
    private static final int DATAGRAM_BYTES = 65536 + 64;

    private static final int DATAGRAMS_PER_CALL = 4;

    final int socketBufferBytes;

    private final boolean bursts;
    private final Counters counters;
    private final int capacity;
    private final PacketBuffer buffer;
    private final MessageHeaders datagrams;
    private final IcrcCalculator icrc;
    private final Envelope envelope = new Envelope();
    private final SocketMemory memory = new SocketMemory();
    private boolean backlog;
    private boolean crowded;
    private boolean closed;

    public PacketReceiver(boolean bursts, int socketBufferBytes, Counters counters) {
        this.socketBufferBytes = socketBufferBytes;
        this.bursts = bursts;
        this.counters = counters;
        capacity = bursts ? DATAGRAMS_PER_CALL : 1;
        buffer = new PacketBuffer(Arena.ofAuto().allocate((long) capacity * DATAGRAM_BYTES, 64));
        icrc = new IcrcCalculator(buffer.segment());
        datagrams = new MessageHeaders(capacity);
        for (int i = 0; i < capacity; i++) {
            datagrams.setBuffer(i, buffer.segment().address() + (long) i * DATAGRAM_BYTES, DATAGRAM_BYTES);
        }
    }

    boolean takesBursts() {
        return bursts;
    }

    int read(ReceiveSocket socket, Receiver receiver) {
        // A batched call looks for a second datagram before it returns the first, which delays a lone packet.
        int count = datagrams.receive(socket.descriptor(), backlog ? capacity : 1, 0);
        crowded = backlog && count >= Math.min(2, capacity) && wasOverHalfFull(socket, count);
        backlog = count > 0;
        int packets = 0;
        for (int datagram = 0; datagram < count; datagram++) {
            int offset = datagram * DATAGRAM_BYTES;
            int bytes = datagrams.receivedBytes(datagram);
            if (bytes == 0 || datagrams.wasTruncated(datagram)) {
                counters.increment(Counter.DROPPED_BAD_LENGTH);
                packets++;
                continue;
            }
            if (socket.takeOwnDatagram(buffer, offset, bytes)) {
                packets++;
                continue;
            }
            int segmentBytes = readEnvelope(datagram, socket, bytes);
            icrc.address(envelope.source, datagrams.peerPort(datagram), envelope.destination);
            int position = 0;
            for (int end = offset + bytes; offset < end && !closed; offset += segmentBytes, position++) {
                int packetBytes = Math.min(segmentBytes, end - offset) - Icrc.BYTES;
                if (!isPacketLength(packetBytes)) {
                    counters.increment(Counter.DROPPED_BAD_LENGTH);
                    continue;
                }
                envelope.ipId = icrc.findId(offset, packetBytes, position);
                if (envelope.ipId == IcrcCalculator.NO_ID) {
                    counters.increment(Counter.DROPPED_BAD_ICRC);
                } else if (!socket.divert(buffer, offset, packetBytes, envelope)) {
                    counters.increment(Counter.PACKETS_RECEIVED);
                    receiver.onPacket(buffer, offset, packetBytes, envelope);
                }
            }
            packets += position;
        }
        return packets;
    }

    /** Stops a read that is under way. */
    public void close() {
        closed = true;
    }

    /** The socket's buffer is the last queue of the path, and marks packets as a switch would, so that senders slow in time. */
    private boolean wasOverHalfFull(ReceiveSocket socket, int datagramsRead) {
        long readBytes = 0;
        for (int i = 0; i < datagramsRead; i++) {
            readBytes += datagrams.receivedBytes(i);
        }
        return memory.read(socket.descriptor()) && memory.usedBytes() + readBytes > memory.capacityBytes() / 2;
    }

    public static boolean isPacketLength(int bytes) {
        return bytes >= MIN_PACKET_BYTES && bytes <= IcrcCalculator.MAX_PACKET_BYTES && bytes % 4 == 0;
    }

    /** Fills in the envelope, and returns the length of each packet in the datagram but the last. */
    private int readEnvelope(int datagram, ReceiveSocket socket, int bytes) {
        envelope.source.set(datagrams.peerHigh(datagram), datagrams.peerLow(datagram));
        envelope.destination.set(socket.gid());
        int scope = datagrams.peerScope(datagram);
        envelope.interfaceIndex = scope != 0 ? scope : socket.interfaceIndex();
        envelope.hopLimit = 0;
        envelope.trafficClass = 0;
        envelope.flowLabel = 0;
        int segmentBytes = bytes;
        for (int control = datagrams.firstControl(datagram);
                control != MessageHeaders.NO_CONTROL;
                control = datagrams.nextControl(datagram, control)) {
            switch (datagrams.controlKind(control)) {
                case Sockets.UDP_GRO -> segmentBytes = Math.max(datagrams.controlInt(control), 1);
                case Sockets.IP_TTL, Sockets.IPV6_HOPLIMIT -> envelope.hopLimit = datagrams.controlInt(control);
                case Sockets.IP_TOS -> envelope.trafficClass = datagrams.controlByte(control);
                case Sockets.IPV6_FLOWINFO -> {
                    int classAndLabel = Integer.reverseBytes(datagrams.controlInt(control));
                    envelope.trafficClass = classAndLabel >>> 20 & 0xff;
                    envelope.flowLabel = classAndLabel & 0xfffff;
                }
                default -> {}
            }
        }
        if (crowded && Ecn.isCapable(envelope.trafficClass)) {
            envelope.trafficClass = Ecn.withCongestion(envelope.trafficClass);
        }
        return segmentBytes;
    }
}
