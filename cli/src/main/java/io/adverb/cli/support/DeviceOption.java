package io.adverb.cli.support;

import io.adverb.Device;
import io.adverb.DeviceOptions;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The option {@code --device} and the software adapter's options, to mix into a command. */
public final class DeviceOption {
    @Option(
            names = "--device",
            paramLabel = "NAME",
            description =
                    "The device, as 'adverb devices' names it. Default: ADVERB_DEVICE, or else the one that serves the address.")
    @Nullable
    String name;

    @Mixin
    AdapterOptions.ForJava adapter = new AdapterOptions.ForJava();

    /** Opens the chosen device, or else the preferred one. */
    public Device open() {
        return open(InetAddress.getLoopbackAddress());
    }

    /** Opens the chosen device, or else the one for an address: a local one to listen on, or the peer's. */
    public Device open(InetAddress address) {
        DeviceOptions options = name == null ? adapter.typed() : adapter.typed().name(name);
        return Device.openFor(address, options);
    }

    /** Returns the arguments that open the same kind of device, in the same way, in a second process. */
    public List<String> asArguments(Device device) {
        List<String> arguments = new ArrayList<>(adapter.asArguments());
        arguments.add("--device=" + device.name());
        return arguments;
    }
}
