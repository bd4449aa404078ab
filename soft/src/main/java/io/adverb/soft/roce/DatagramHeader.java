package io.adverb.soft.roce;

import io.adverb.soft.link.Envelope;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;

/** Rebuilds the IP header that a socket strips, as the 40 bytes in front of a received datagram (Linux's rdma_network_hdr). */
final class DatagramHeader {
    private static final ValueLayout.OfInt INT = ValueLayout.JAVA_INT_UNALIGNED.withOrder(ByteOrder.BIG_ENDIAN);
    private static final ValueLayout.OfLong LONG = ValueLayout.JAVA_LONG_UNALIGNED.withOrder(ByteOrder.BIG_ENDIAN);
    private static final int UDP_AND_ICRC_BYTES = 8 + 4;
    private static final int IPV4_BYTES = 20;
    private static final int PROTOCOL_UDP = 17;
    private static final int DONT_FRAGMENT = 0x4000;

    private DatagramHeader() {}

    static void write(MemorySegment to, Envelope envelope, int packetBytes) {
        int udpBytes = packetBytes + UDP_AND_ICRC_BYTES;
        if (envelope.source.isIpv4()) {
            writeIpv4(to, envelope, udpBytes);
        } else {
            to.set(INT, 0, 6 << 28 | envelope.trafficClass << 20 | envelope.flowLabel);
            to.set(INT, 4, udpBytes << 16 | PROTOCOL_UDP << 8 | envelope.hopLimit);
            to.set(LONG, 8, envelope.source.high());
            to.set(LONG, 16, envelope.source.low());
            to.set(LONG, 24, envelope.destination.high());
            to.set(LONG, 32, envelope.destination.low());
        }
    }

    /** The checksum must be right: libibverbs tells the versions apart by it. */
    private static void writeIpv4(MemorySegment to, Envelope envelope, int udpBytes) {
        int versionWord = 0x45 << 24 | envelope.trafficClass << 16 | (IPV4_BYTES + udpBytes);
        int protocolWord = envelope.hopLimit << 24 | PROTOCOL_UDP << 16;
        int source = (int) envelope.source.low();
        int destination = (int) envelope.destination.low();
        int sum = halves(versionWord) + DONT_FRAGMENT + halves(protocolWord) + halves(source) + halves(destination);
        to.set(LONG, 0, 0);
        to.set(LONG, 8, 0);
        to.set(INT, 16, 0);
        to.set(INT, 20, versionWord);
        to.set(INT, 24, DONT_FRAGMENT);
        to.set(INT, 28, protocolWord | (~halves(halves(sum)) & 0xffff));
        to.set(INT, 32, source);
        to.set(INT, 36, destination);
    }

    private static int halves(int word) {
        return (word >>> 16) + (word & 0xffff);
    }
}
