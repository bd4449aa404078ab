package io.adverb;

import java.util.Arrays;
import java.util.List;

/** What carries a queue pair's packets, or is to. */
public enum LinkType {
    /** Only as a choice: shared memory where it can be had, UDP elsewhere, and the portable link off Linux. */
    AUTOMATIC("auto"),
    /** The software adapter's RoCEv2 over UDP sockets. */
    UDP("udp"),
    /** The software adapter's memory shared between processes of one user on one host. */
    SHARED_MEMORY("shm"),
    /** The software adapter's RoCEv2 over the JDK's own UDP channels: slower, but for any system. */
    PORTABLE("portable"),
    /** Never as a choice: a device of the kernel's, which is a NIC or Soft-RoCE. */
    KERNEL_DEVICE("kernel");

    private final String shortName;

    LinkType(String shortName) {
        this.shortName = shortName;
    }

    /** Returns the name that users type, such as {@code shm}. */
    public String shortName() {
        return shortName;
    }

    /** Returns the choice with a short name, in either case, or throws {@link IllegalArgumentException} with the choices. */
    public static LinkType parse(String typed) {
        for (LinkType type : values()) {
            if (type != KERNEL_DEVICE && type.shortName.equalsIgnoreCase(typed.strip())) {
                return type;
            }
        }
        List<String> choices = Arrays.stream(values())
                .filter(type -> type != KERNEL_DEVICE)
                .map(LinkType::shortName)
                .toList();
        throw new IllegalArgumentException("there is no link '" + typed + "': use one of " + choices);
    }
}
