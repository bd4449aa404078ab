package io.adverb.soft.link;

import java.net.InetAddress;

/** The way to a destination: the address to send from, and the largest IP packet that fits. */
public record Route(InetAddress source, int ipMtuBytes) {
    /** IPv6, UDP, the longest run of transport headers before a payload, and the ICRC. */
    private static final int HEADER_BYTES = 40 + 8 + 12 + 16 + 4 + 4;

    /** Returns the largest RoCE path MTU, 256 to 4096, whose packets fit in an IP MTU. */
    public static int pathMtuBytes(int ipMtuBytes) {
        return Integer.highestOneBit(Math.clamp(ipMtuBytes - HEADER_BYTES, 256, 4096));
    }

    public int pathMtuBytes() {
        return pathMtuBytes(ipMtuBytes);
    }
}
