package io.adverb.soft;

import io.adverb.DeviceOptions;
import io.adverb.Faults;
import io.adverb.LinkType;
import io.adverb.linux.Platform;
import io.adverb.soft.link.Link;
import io.adverb.soft.link.capture.CapturingLink;
import io.adverb.soft.link.faults.FaultyLink;
import io.adverb.soft.link.portable.PortableLink;
import io.adverb.soft.link.shm.SharedMemoryLink;
import io.adverb.soft.link.udp.UdpLink;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Opens the link that a device's options and the environment ask for. */
public final class Links {
    private static final String LINK_VARIABLE = "ADVERB_LINK";
    private static final String FAULTS_VARIABLE = "ADVERB_FAULTS";

    private Links() {}

    /** The capture lies under the faults, so that it shows what went on the wire. */
    public static Link open(DeviceOptions options) {
        Faults faults = options.faults() != null ? options.faults() : faultsFromEnvironment();
        Path capture = options.capture();
        Link link = openBare(
                options.link() != null ? options.link() : linkFromEnvironment(), faults != null || capture != null);
        try {
            if (capture != null) {
                link = new CapturingLink(link, capture, options.captureLimitBytes());
            }
            return faults == null ? link : new FaultyLink(link, faults);
        } catch (RuntimeException e) {
            link.close();
            throw e;
        }
    }

    private static Link openBare(LinkType chosen, boolean needsPackets) {
        if (needsPackets && chosen == LinkType.SHARED_MEMORY) {
            throw new IllegalArgumentException(
                    "faults and captures need packets, and the link shm has none: choose the link auto or udp");
        }
        if (chosen == LinkType.PORTABLE || (chosen == LinkType.AUTOMATIC && !hasSystemCalls())) {
            return new PortableLink();
        }
        UdpLink udp = UdpLink.open();
        return chosen == LinkType.UDP || needsPackets
                ? udp
                : SharedMemoryLink.over(udp, chosen == LinkType.SHARED_MEMORY);
    }

    /** Off Linux, the module of system calls is not even asked. */
    private static boolean hasSystemCalls() {
        return "Linux".equals(System.getProperty("os.name")) && Platform.isSupported();
    }

    private static LinkType linkFromEnvironment() {
        String typed = System.getenv(LINK_VARIABLE);
        try {
            return typed == null || typed.isBlank() ? LinkType.AUTOMATIC : LinkType.parse(typed);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(LINK_VARIABLE + ": " + e.getMessage(), e);
        }
    }

    private static @Nullable Faults faultsFromEnvironment() {
        String typed = System.getenv(FAULTS_VARIABLE);
        try {
            return typed == null || typed.isBlank() ? null : Faults.parse(typed);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(FAULTS_VARIABLE + ": " + e.getMessage(), e);
        }
    }
}
