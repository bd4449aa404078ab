package io.adverb.cli.perf;

import io.adverb.Device;
import io.adverb.cli.support.CommandException;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The values of {@code --link}: what carries the software adapter's packets. */
enum LinkChoice {
    AUTO,
    UDP;

    /** Returns the link that the device will use, or null if it is not the software adapter. */
    @Nullable
    LinkChoice on(Device device) {
        if (device.name().startsWith("soft")) {
            return UDP;
        }
        if (this != AUTO) {
            throw new CommandException(
                    2, "--link " + this + " is for the software adapter, not " + device.name() + "; add --device soft");
        }
        return null;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
