package io.adverb.soft.cm;

import java.net.InetAddress;
import java.util.Arrays;

/**
 * Names something of a peer's: a communication ID or a queue pair on the adapter with that GUID. A look-up carries no
 * GUID, and its transaction ID stands in.
 */
record PeerKey(InetAddress address, long guid, int number) implements Comparable<PeerKey> {
    PeerKey withNumber(int other) {
        return new PeerKey(address, guid, other);
    }

    /** Peers choose these values, and could make their hashes collide; an order keeps a hash map quick even then. */
    @Override
    public int compareTo(PeerKey other) {
        int order = Long.compare(guid, other.guid);
        order = order != 0 ? order : Integer.compare(number, other.number);
        return order != 0 ? order : Arrays.compare(address.getAddress(), other.address.getAddress());
    }
}
