package io.adverb;

import java.nio.file.Path;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * How to open a device. Immutable: each setter returns a changed copy. Setting anything but the name, or an automatic link, asks for the software
 * adapter. Where the program leaves a choice open, an environment variable may make it.
 */
public final class DeviceOptions {
    private static final long DEFAULT_CAPTURE_BYTES = 256 << 20;
    private static final long LEAST_CAPTURE_BYTES = 1 << 20;
    private static final DeviceOptions DEFAULTS = new DeviceOptions();

    private @Nullable String name;
    private @Nullable LinkType link;
    private @Nullable Faults faults;
    private @Nullable Path capture;
    private long captureLimitBytes = DEFAULT_CAPTURE_BYTES;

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

    /** Returns the faults, or null if they are left open. */
    public @Nullable Faults faults() {
        return faults;
    }

    /**
     * Injects faults, which {@link Device#injectFaults} can change later. Such a device shares no memory with its peers,
     * even with {@link Faults#none}. The variable is {@code ADVERB_FAULTS}, as {@link Faults#parse} reads it.
     */
    public DeviceOptions faults(Faults injected) {
        DeviceOptions copy = copy();
        copy.faults = Objects.requireNonNull(injected, "injected");
        return copy;
    }

    /** Returns the capture file, or null if there is none. */
    public @Nullable Path capture() {
        return capture;
    }

    /**
     * Writes the device's packets to a pcap file, which replaces any that is there. Such a device shares no memory with
     * its peers. At half of the {@linkplain #captureLimitBytes(long) limit}, {@code x.pcap} becomes {@code x.older.pcap}
     * and starts afresh.
     */
    public DeviceOptions capture(Path file) {
        DeviceOptions copy = copy();
        copy.capture = Objects.requireNonNull(file, "file");
        return copy;
    }

    /** Returns the most that a capture's two files hold together. */
    public long captureLimitBytes() {
        return captureLimitBytes;
    }

    /** Sets the most that a capture's two files hold together: at least 1 MiB, and by default 256 MiB. */
    public DeviceOptions captureLimitBytes(long bytes) {
        if (bytes < LEAST_CAPTURE_BYTES) {
            throw new IllegalArgumentException("the capture's limit is " + bytes + " bytes: use at least 1 MiB");
        }
        DeviceOptions copy = copy();
        copy.captureLimitBytes = bytes;
        return copy;
    }

    /** Tells whether anything is set that only the software adapter has. */
    boolean needsSoftwareAdapter() {
        return (link != null && link != LinkType.AUTOMATIC) || faults != null || capture != null;
    }

    private DeviceOptions copy() {
        DeviceOptions copy = new DeviceOptions();
        copy.name = name;
        copy.link = link;
        copy.faults = faults;
        copy.capture = capture;
        copy.captureLimitBytes = captureLimitBytes;
        return copy;
    }
}
