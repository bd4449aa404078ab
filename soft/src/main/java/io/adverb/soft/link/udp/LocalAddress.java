package io.adverb.soft.link.udp;

import java.net.InetAddress;

/** An address known to be the host's, with its scope filled in if it needs one. */
record LocalAddress(InetAddress address, int interfaceIndex, Coverage coverage) {
    LocalAddress(InetAddress address, int interfaceIndex) {
        this(address, interfaceIndex, Coverage.of(address));
    }
}
