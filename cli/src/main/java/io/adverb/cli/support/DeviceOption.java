package io.adverb.cli.support;

import io.adverb.Device;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The option {@code --device}, to mix into a command. */
public final class DeviceOption {
    @Option(
            names = "--device",
            paramLabel = "NAME",
            description = "The device, as 'adverb devices' names it. Default: ADVERB_DEVICE, or else the first.")
    @Nullable
    String name;

    /** Returns the name that was typed, or null if the choice is left to the library. */
    public @Nullable String name() {
        return name;
    }

    /** Opens the chosen device. */
    public Device open() {
        return name == null ? Device.open() : Device.open(name);
    }
}
