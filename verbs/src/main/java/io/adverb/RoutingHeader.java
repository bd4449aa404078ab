package io.adverb;

import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.util.Arrays;

/** Reads the 40 bytes in front of a received datagram: an IPv6 header, or an IPv4 header in the last 20. */
final class RoutingHeader {
    private static final int IPV4_OFFSET = 20;
    private static final byte IPV4_WITHOUT_OPTIONS = 0x45;

    private RoutingHeader() {}

    /** Returns the way back to the datagram's sender. */
    static AddressVector replyVector(MemorySegment memory, long offset) {
        byte[] bytes = new byte[QueuePair.DATAGRAM_HEADER_BYTES];
        MemorySegment.copy(memory, offset, MemorySegment.ofArray(bytes), 0, bytes.length);
        ByteBuffer header = ByteBuffer.wrap(bytes);
        int firstWord = header.getInt(0);
        boolean mayBeIpv6 = firstWord >>> 28 == 6;
        if (bytes[IPV4_OFFSET] == IPV4_WITHOUT_OPTIONS && (!mayBeIpv6 || hasIpv4Checksum(header))) {
            return between(bytes, IPV4_OFFSET + 12, 4).trafficClass(Byte.toUnsignedInt(bytes[IPV4_OFFSET + 1]));
        }
        if (!mayBeIpv6) {
            throw new IllegalArgumentException(
                    "there is no IP header at offset " + offset + ": give the offset at which the receive was posted");
        }
        return between(bytes, 8, 16).trafficClass(firstWord >>> 20 & 0xff).flowLabel(firstWord & 0xfffff);
    }

    /** Hardware leaves the first 20 bytes undefined for IPv4, so they may look like IPv6. */
    private static boolean hasIpv4Checksum(ByteBuffer header) {
        int sum = 0;
        for (int at = IPV4_OFFSET; at < header.limit(); at += Character.BYTES) {
            sum += header.getChar(at);
        }
        return sum % 0xffff == 0;
    }

    private static AddressVector between(byte[] header, int senderOffset, int addressBytes) {
        AddressVector vector = AddressVector.to(address(header, senderOffset, addressBytes));
        InetAddress local = address(header, senderOffset + addressBytes, addressBytes);
        return local.isMulticastAddress() ? vector : vector.source(local);
    }

    private static InetAddress address(byte[] header, int offset, int addressBytes) {
        try {
            return InetAddress.getByAddress(Arrays.copyOfRange(header, offset, offset + addressBytes));
        } catch (UnknownHostException e) {
            throw new AssertionError("4 or 16 bytes are always an address", e);
        }
    }
}
