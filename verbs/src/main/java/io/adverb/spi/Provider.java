package io.adverb.spi;

import io.adverb.DeviceOptions;
import java.net.InetAddress;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A family of devices, found as a service. Every program makes each provider, so making one must cost nothing. */
public interface Provider {
    /** Returns what its device names are, or start with before a colon. */
    String name();

    /** Returns its place in the order in which devices are listed and chosen; lower is earlier. */
    int rank();

    /** Returns the full names of its devices, and none where the system lacks them. Prints nothing. */
    List<String> deviceNames();

    /**
     * Returns the name of a device that can carry traffic now, or null if there is none. Prints nothing.
     *
     * @param address a local address or a peer's that the device must serve, or null for any
     */
    default @Nullable String choose(@Nullable InetAddress address) {
        List<String> names = deviceNames();
        return names.isEmpty() ? null : names.getFirst();
    }

    /** Opens a device, or throws with the reason that it cannot be had. */
    DeviceDriver open(String deviceName);

    /** Opens a device with options that only the software adapter has. */
    default DeviceDriver open(String deviceName, DeviceOptions options) {
        throw new IllegalArgumentException("these options are for the software adapter, not for " + deviceName
                + ": leave them out, or use the device soft");
    }
}
