package io.adverb.testkit.network;

import io.adverb.soft.wire.Ecn;
import io.adverb.soft.wire.Icrc;
import io.adverb.soft.wire.Packet;
import java.lang.foreign.MemorySegment;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** An IP packet that carries RoCE. Offsets count from the base transport header, and fields past the end read as 0. */
public final class SimulatedPacket {
    record Header(InetAddress source, InetAddress destination, int hopLimit, int trafficClass, int flowLabel) {}

    static final int BASE_HEADER_BYTES = 12;

    private static final int UDP_HEADER_BYTES = 8;
    private static final byte UDP = 17;
    private static final short DONT_FRAGMENT = 0x4000;

    /** The byte that switches may mark, and that the ICRC therefore leaves out. */
    private static final int CONGESTION_BYTE = 4;

    private static final int MANAGEMENT_ATTRIBUTE = 36;

    final @Nullable SimulatedLink sender;
    final Header header;
    private final byte[] ip;
    private final int start;
    private final long sentNanos;

    /** The ICRC costs more than the rest of a packet's trip, so only one that is to be damaged gets it. */
    private boolean sealed;

    /** The IPv4 ID that a receiver's socket link would solve for. */
    int solvedId;

    private SimulatedPacket(@Nullable SimulatedLink sender, Header header, byte[] ip, long sentNanos) {
        this.sender = sender;
        this.header = header;
        this.ip = ip;
        this.sentNanos = sentNanos;
        start = ipHeaderBytes(header) + UDP_HEADER_BYTES;
    }

    static SimulatedPacket of(@Nullable SimulatedLink sender, Header header, byte[] transport, long sentNanos) {
        int udpBytes = UDP_HEADER_BYTES + transport.length + Icrc.BYTES;
        ByteBuffer ip = ByteBuffer.allocate(ipHeaderBytes(header) + udpBytes);
        if (header.destination instanceof Inet4Address) {
            ip.put((byte) 0x45).put((byte) header.trafficClass).putShort((short) ip.capacity());
            ip.putShort((short) 0).putShort(DONT_FRAGMENT);
            ip.put((byte) header.hopLimit).put(UDP).putShort((short) 0);
        } else {
            ip.putInt(6 << 28 | header.trafficClass << 20 | header.flowLabel);
            ip.putShort((short) udpBytes).put(UDP).put((byte) header.hopLimit);
        }
        ip.put(header.source.getAddress()).put(header.destination.getAddress());
        ip.putShort((short) Packet.ROCE_PORT).putShort((short) Packet.ROCE_PORT);
        ip.putShort((short) udpBytes).putShort((short) 0).put(transport);
        return new SimulatedPacket(sender, header, ip.array(), sentNanos);
    }

    public InetAddress source() {
        return header.source;
    }

    public InetAddress destination() {
        return header.destination;
    }

    public boolean from(Host host) {
        return sender == null ? host.has(source()) : sender.host == host;
    }

    public boolean from(Node node) {
        return sender == node.link;
    }

    public int hopLimit() {
        return header.hopLimit;
    }

    public int trafficClass() {
        return header.trafficClass;
    }

    public int flowLabel() {
        return header.flowLabel;
    }

    public long sentNanos() {
        return sentNanos;
    }

    /** Returns the length from the base transport header through the padding. */
    public int length() {
        return ip.length - start - Icrc.BYTES;
    }

    /** Returns a copy of those bytes. */
    public byte[] bytes() {
        return Arrays.copyOfRange(ip, start, start + length());
    }

    /** Reads a big-endian field of one to four bytes. */
    public int field(int offset, int bytes) {
        int value = 0;
        for (int at = offset; at < offset + bytes; at++) {
            value = value << 8 | (at < length() ? Byte.toUnsignedInt(ip[start + at]) : 0);
        }
        return value;
    }

    public int opcode() {
        return field(0, 1);
    }

    public int destinationQueuePair() {
        return field(5, 3);
    }

    public boolean ackRequested() {
        return (field(8, 1) & 0x80) != 0;
    }

    public int psn() {
        return field(9, 3);
    }

    /** Returns the syndrome of an acknowledgement, or of a response that carries one. */
    public int syndrome() {
        return field(BASE_HEADER_BYTES, 1);
    }

    /** Tells whether this is for the connection manager. */
    public boolean isManagement() {
        return destinationQueuePair() == 1;
    }

    /** Returns a connection-manager message's attribute, such as 0x10 for a REQ, or 0 for any other packet. */
    public int managementAttribute() {
        return isManagement() ? field(MANAGEMENT_ATTRIBUTE, 2) : 0;
    }

    @Override
    public String toString() {
        return "%d ns %s > %s opcode %02x qp %06x psn %06x, %d bytes"
                .formatted(
                        sentNanos,
                        source().getHostAddress(),
                        destination().getHostAddress(),
                        opcode(),
                        destinationQueuePair(),
                        psn(),
                        length());
    }

    int ipBytes() {
        return ip.length;
    }

    boolean hasValidIcrc() {
        return !sealed || Icrc.isValid(ip);
    }

    void copyTo(MemorySegment target) {
        MemorySegment.copy(MemorySegment.ofArray(ip), start, target, 0, length());
    }

    /** Returns the packet as a congested switch forwards it. The ICRC does not cover the mark. */
    SimulatedPacket congested() {
        if (!Ecn.isCapable(header.trafficClass)) {
            return this;
        }
        Header marked =
                new Header(source(), destination(), hopLimit(), Ecn.withCongestion(header.trafficClass), flowLabel());
        SimulatedPacket copy = new SimulatedPacket(sender, marked, ip, sentNanos);
        copy.sealed = sealed;
        copy.solvedId = solvedId;
        return copy;
    }

    SimulatedPacket corrupted(RandomGenerator random) {
        byte[] damaged = ip.clone();
        Icrc.seal(damaged);
        int at = random.nextInt(damaged.length - start);
        damaged[start + (at == CONGESTION_BYTE ? 0 : at)] ^= (byte) (1 << random.nextInt(Byte.SIZE));
        SimulatedPacket copy = new SimulatedPacket(sender, header, damaged, sentNanos);
        copy.sealed = true;
        return copy;
    }

    private static int ipHeaderBytes(Header header) {
        return header.destination instanceof Inet4Address ? 20 : 40;
    }
}
