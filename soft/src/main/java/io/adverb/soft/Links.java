package io.adverb.soft;

import io.adverb.DeviceOptions;
import io.adverb.LinkType;
import io.adverb.soft.link.Link;
import io.adverb.soft.link.shm.SharedMemoryLink;
import io.adverb.soft.link.udp.UdpLink;

/** Opens the link that a device's options and the environment ask for. */
public final class Links {
    private static final String VARIABLE = "ADVERB_LINK";

    private Links() {}

    public static Link open(DeviceOptions options) {
        LinkType chosen = options.link() != null ? options.link() : fromEnvironment();
        UdpLink udp = UdpLink.open();
        return chosen == LinkType.UDP ? udp : SharedMemoryLink.over(udp, chosen == LinkType.SHARED_MEMORY);
    }

    private static LinkType fromEnvironment() {
        String typed = System.getenv(VARIABLE);
        try {
            return typed == null || typed.isBlank() ? LinkType.AUTOMATIC : LinkType.parse(typed);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(VARIABLE + ": " + e.getMessage(), e);
        }
    }
}
