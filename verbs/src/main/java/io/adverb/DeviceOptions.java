package io.adverb;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * How to open a device. Immutable: each setter returns a changed copy. Setting anything but the name, or an automatic link, asks for the software
 * adapter. Where the program leaves a choice open, an environment variable may make it.
 */
public final class DeviceOptions {
    private static final DeviceOptions DEFAULTS = new DeviceOptions();

    private @Nullable String name;
    private @Nullable LinkType link;

    private DeviceOptions() {}

    /** Returns options that leave every choice open. */
    public static DeviceOptions defaults() {
        return DEFAULTS;
    }

    /** Returns the device's name, or null if it is left open. */
    public @Nullable String name() {
        return name;
    }

    /** Chooses one of {@link Device#names}. The variable is {@code ADVERB_DEVICE}. */
    public DeviceOptions name(String deviceName) {
        DeviceOptions copy = copy();
        copy.name = Objects.requireNonNull(deviceName, "deviceName");
        return copy;
    }

    /** Returns the link, or null if it is left open. */
    public @Nullable LinkType link() {
        return link;
    }

    /**
     * Forces the link of the software adapter's connections; one that cannot have it fails. By default they share memory
     * where they can, and use UDP elsewhere. Datagrams and the connection manager never share memory. The variable is
     * {@code ADVERB_LINK}, with a link's short name.
     */
    public DeviceOptions link(LinkType type) {
        if (type == LinkType.KERNEL_DEVICE) {
            throw new IllegalArgumentException(
                    "the software adapter has no such link: choose a kernel device by its name");
        }
        DeviceOptions copy = copy();
        copy.link = Objects.requireNonNull(type, "type");
        return copy;
    }

    /** Tells whether anything is set that only the software adapter has. */
    boolean needsSoftwareAdapter() {
        return link != null && link != LinkType.AUTOMATIC;
    }

    private DeviceOptions copy() {
        DeviceOptions copy = new DeviceOptions();
        copy.name = name;
        copy.link = link;
        return copy;
    }
}
