package io.adverb.soft.link.capture;

import io.adverb.soft.link.Counter;
import io.adverb.soft.link.Counters;
import io.adverb.soft.link.Envelope;
import io.adverb.soft.wire.Icrc;
import io.adverb.soft.wire.IcrcCalculator;
import io.adverb.soft.wire.Packet;
import io.adverb.soft.wire.PacketBuffer;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;

/**
 * Gathers packets as big-endian pcap records with Linux's "cooked" link header, which tells sent from received. A socket
 * shows no IP or UDP header, so those are made from the envelope, with an ICRC to match.
 */
final class Frames {
    enum Passage {
        RECEIVED,
        SENT,
        SENT_DAMAGED
    }

    /** The most that is written at once. */
    static final int BATCH_BYTES = 128 << 10;

    private static final int NANOSECOND_MAGIC = 0xa1b23c4d;
    private static final int VERSION_2_4 = 0x0002_0004;
    private static final int SNAPSHOT_BYTES = 65_535;
    private static final int LINKTYPE_LINUX_SLL = 113;

    private static final int RECORD_HEADER_BYTES = 16;
    private static final int COOKED_HEADER_BYTES = 16;
    private static final int IPV4_HEADER_BYTES = 20;
    private static final int IPV6_HEADER_BYTES = 40;
    private static final int UDP_HEADER_BYTES = 8;

    private static final short PACKET_HOST = 0;
    private static final short PACKET_OUTGOING = 4;
    private static final short ARPHRD_NONE = (short) 0xfffe;
    private static final short ETHERTYPE_IPV4 = 0x0800;
    private static final short ETHERTYPE_IPV6 = (short) 0x86dd;
    private static final short DONT_FRAGMENT = 0x4000;
    private static final byte UDP = 17;
    private static final int SOURCE_PORT = 0xc000;
    private static final long NANOS_PER_SECOND = 1_000_000_000;

    private final CaptureFile file;
    private final Counters counters;
    private final byte[] bytes = new byte[BATCH_BYTES];
    private final ByteBuffer out = ByteBuffer.wrap(bytes);
    private final MemorySegment memory = MemorySegment.ofArray(bytes);
    private final IcrcCalculator icrc = new IcrcCalculator(memory);
    private int gathered;

    Frames(CaptureFile file, Counters counters) {
        this.file = file;
        this.counters = counters;
    }

    static byte[] fileHeader() {
        return ByteBuffer.allocate(24)
                .putInt(NANOSECOND_MAGIC)
                .putInt(VERSION_2_4)
                .putLong(0)
                .putInt(SNAPSHOT_BYTES)
                .putInt(LINKTYPE_LINUX_SLL)
                .array();
    }

    void add(Passage passage, long epochNanos, Envelope envelope, PacketBuffer from, long offset, int packetBytes) {
        boolean ipv4 = envelope.destination.isIpv4();
        int udpBytes = UDP_HEADER_BYTES + packetBytes + Icrc.BYTES;
        int frameBytes = COOKED_HEADER_BYTES + (ipv4 ? IPV4_HEADER_BYTES : IPV6_HEADER_BYTES) + udpBytes;
        if (out.remaining() < RECORD_HEADER_BYTES + frameBytes) {
            flush();
        }
        out.putInt((int) (epochNanos / NANOS_PER_SECOND)).putInt((int) (epochNanos % NANOS_PER_SECOND));
        out.putInt(frameBytes).putInt(frameBytes);
        out.putShort(passage == Passage.RECEIVED ? PACKET_HOST : PACKET_OUTGOING)
                .putShort(ARPHRD_NONE);
        out.putShort((short) 0).putLong(0).putShort(ipv4 ? ETHERTYPE_IPV4 : ETHERTYPE_IPV6);
        if (ipv4) {
            putIpv4(envelope, udpBytes);
        } else {
            putIpv6(envelope, udpBytes);
        }
        int udp = out.position();
        out.putShort((short) SOURCE_PORT).putShort((short) Packet.ROCE_PORT);
        out.putShort((short) udpBytes).putShort((short) 0);
        int packet = out.position();
        MemorySegment.copy(from.segment(), offset, memory, packet, packetBytes);
        icrc.address(envelope.source, SOURCE_PORT, envelope.destination);
        icrc.seal(packet, packetBytes, 0);
        if (passage == Passage.SENT_DAMAGED) {
            icrc.spoil(packet, packetBytes);
        }
        out.position(udp + udpBytes);
        if (!ipv4) {
            // IPv6 demands it. The two addresses lie just before the UDP header.
            short checksum = checksum(udp - 32, udpBytes + UDP);
            out.putShort(udp + 6, checksum == 0 ? -1 : checksum);
        }
        gathered++;
    }

    void flush() {
        if (gathered > 0 && !file.append(bytes, out.position())) {
            counters.add(Counter.CAPTURE_MISSES, gathered);
        }
        gathered = 0;
        out.clear();
    }

    private void putIpv4(Envelope envelope, int udpBytes) {
        int start = out.position();
        out.put((byte) 0x45).put((byte) envelope.trafficClass).putShort((short) (IPV4_HEADER_BYTES + udpBytes));
        out.putShort((short) 0).putShort(DONT_FRAGMENT);
        out.put((byte) envelope.hopLimit).put(UDP).putShort((short) 0);
        out.putInt((int) envelope.source.low()).putInt((int) envelope.destination.low());
        out.putShort(start + 10, checksum(start, 0));
    }

    private void putIpv6(Envelope envelope, int udpBytes) {
        out.putInt(6 << 28 | envelope.trafficClass << 20 | envelope.flowLabel);
        out.putShort((short) udpBytes).put(UDP).put((byte) envelope.hopLimit);
        out.putLong(envelope.source.high()).putLong(envelope.source.low());
        out.putLong(envelope.destination.high()).putLong(envelope.destination.low());
    }

    /** Returns the Internet checksum of what has been written from a place on. */
    private short checksum(int from, int firstSum) {
        int sum = firstSum;
        for (int at = from; at < out.position(); at += Short.BYTES) {
            sum += out.getChar(at);
        }
        sum = (sum & 0xffff) + (sum >>> 16);
        return (short) ~(sum + (sum >>> 16));
    }
}
