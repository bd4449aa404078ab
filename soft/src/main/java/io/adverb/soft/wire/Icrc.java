package io.adverb.soft.wire;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.zip.CRC32;

/**
 * The invariant CRC of a whole RoCEv2 packet, given from its IP header through the ICRC itself. This is the plain
 * definition, and it allocates; a link that sees no IP header uses {@link IcrcCalculator}. The fields that a router may
 * change count as ones, as in Linux's rxe_icrc_hdr.
 */
public final class Icrc {
    public static final int BYTES = 4;

    /** Ones stand in for InfiniBand's local route header. */
    private static final int ROUTE_HEADER_BYTES = 8;

    private static final int IPV6_HEADER_BYTES = 40;
    private static final int UDP_HEADER_BYTES = 8;
    private static final byte ONES = -1;

    private Icrc() {}

    /** Returns the ICRC that the packet should end in. */
    public static int of(byte[] ipPacket) {
        byte[] masked = ipPacket.clone();
        int udp;
        if (ipPacket[0] >> 4 == 4) {
            udp = (ipPacket[0] & 0xf) * 4;
            masked[1] = ONES; // type of service
            masked[8] = ONES; // time to live
            Arrays.fill(masked, 10, 12, ONES); // header checksum
        } else {
            udp = IPV6_HEADER_BYTES;
            masked[0] |= 0xf;
            Arrays.fill(masked, 1, 4, ONES); // traffic class and flow label
            masked[7] = ONES; // hop limit
        }
        Arrays.fill(masked, udp + 6, udp + UDP_HEADER_BYTES, ONES); // UDP checksum
        masked[udp + UDP_HEADER_BYTES + 4] = ONES; // congestion bits
        CRC32 crc = new CRC32();
        for (int i = 0; i < ROUTE_HEADER_BYTES; i++) {
            crc.update(ONES);
        }
        crc.update(masked, 0, masked.length - BYTES);
        return (int) crc.getValue();
    }

    /** Writes the ICRC into the packet's last four bytes. */
    public static void seal(byte[] ipPacket) {
        trailer(ipPacket).putInt(of(ipPacket));
    }

    public static boolean isValid(byte[] ipPacket) {
        return trailer(ipPacket).getInt() == of(ipPacket);
    }

    private static ByteBuffer trailer(byte[] ipPacket) {
        return ByteBuffer.wrap(ipPacket, ipPacket.length - BYTES, BYTES).order(ByteOrder.LITTLE_ENDIAN);
    }
}
