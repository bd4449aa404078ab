package io.adverb.netty;

import io.adverb.Device;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A device that is open while anything uses it. Connections can outlive the event loop that opened their device. */
final class SharedDevice {
    private final Supplier<Device> opener;
    private @Nullable Device device;
    private int users;

    SharedDevice(Supplier<Device> opener) {
        this.opener = opener;
    }

    synchronized Device retain() {
        if (device == null) {
            device = Objects.requireNonNull(opener.get(), "the supplier of devices gave null");
        }
        users++;
        return device;
    }

    synchronized void release() {
        if (--users == 0) {
            Device unused = Objects.requireNonNull(device);
            device = null;
            unused.close();
        }
    }
}
