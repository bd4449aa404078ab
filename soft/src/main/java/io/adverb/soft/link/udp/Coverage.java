package io.adverb.soft.link.udp;

import io.adverb.linux.InetSockets;
import java.net.Inet6Address;
import java.net.InetAddress;

/**
 * One address or a wildcard, in the form that the {@link Registry} publishes: {@code *} for every address, {@code 4} or
 * {@code 6} for a family, or the family followed by an address.
 */
record Coverage(String text) {
    static final Coverage EVERYTHING = new Coverage("*");

    static Coverage of(InetAddress address) {
        String plain = InetSockets.address(address.getAddress(), InetSockets.scope(address))
                .getHostAddress();
        return new Coverage((address instanceof Inet6Address ? "6:" : "4:").concat(plain));
    }

    static Coverage wildcard(InetAddress any, boolean ipv6Only) {
        if (any instanceof Inet6Address) {
            return ipv6Only ? new Coverage("6") : EVERYTHING;
        }
        return new Coverage("4");
    }

    boolean covers(Coverage other) {
        return text.equals(EVERYTHING.text) || (isWildcard() ? other.text.startsWith(text) : text.equals(other.text));
    }

    boolean overlaps(Coverage other) {
        return covers(other) || other.covers(this);
    }

    /** Returns words for an error message. */
    String describe() {
        return isWildcard() ? "the wildcard address" : text.substring(2);
    }

    private boolean isWildcard() {
        return text.length() == 1;
    }
}
