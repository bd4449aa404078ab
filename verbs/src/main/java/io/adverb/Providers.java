package io.adverb;

import io.adverb.spi.DeviceDriver;
import io.adverb.spi.Provider;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.ServiceLoader;
import org.jspecify.annotations.Nullable;

/** Finds providers, and the device that a name or an address stands for. */
final class Providers {
    private static final String VARIABLE = "ADVERB_DEVICE";
    private static final String FAULTS_VARIABLE = "ADVERB_FAULTS";
    private static final String SOFTWARE_ADAPTER = "soft";

    private static final List<Provider> ALL = load();

    private Providers() {}

    static List<String> deviceNames() {
        return ALL.stream().flatMap(provider -> provider.deviceNames().stream()).toList();
    }

    static DeviceDriver openFor(@Nullable InetAddress address) {
        return open(choose(address));
    }

    static DeviceDriver openFor(@Nullable InetAddress address, DeviceOptions options) {
        String name = nameIn(options);
        return open(name == null ? choose(address) : name, options);
    }

    private static String choose(@Nullable InetAddress address) {
        String named = System.getenv(VARIABLE);
        if (named != null && !named.isBlank()) {
            return named;
        }
        if (environmentAsksForFaults()) {
            return SOFTWARE_ADAPTER;
        }
        boolean anyWillDo = address == null || address.isAnyLocalAddress() || address.isLoopbackAddress();
        for (Provider provider : ALL) {
            String chosen = provider.choose(anyWillDo ? null : address);
            if (chosen != null) {
                return chosen;
            }
        }
        throw new RdmaException(
                RdmaException.Reason.NO_DEVICE, "no provider has a device: depend on the artifact io.adverb:adverb");
    }

    private static DeviceDriver open(String typedName, DeviceOptions options) {
        String name = normalise(typedName);
        return options.needsSoftwareAdapter() || name.equals(SOFTWARE_ADAPTER)
                ? providerOf(name).open(name, options)
                : open(name);
    }

    /** Returns the name that options or the environment ask for, or null if any device will do. */
    private static @Nullable String nameIn(DeviceOptions options) {
        String name = options.name() != null ? options.name() : System.getenv(VARIABLE);
        if (options.name() != null || (name != null && !name.isBlank())) {
            return name;
        }
        return options.needsSoftwareAdapter() ? SOFTWARE_ADAPTER : null;
    }

    static DeviceDriver open(String typedName) {
        String name = normalise(typedName);
        Provider provider = providerOf(name);
        // A test that believes in faults which never happen would pass for the wrong reason.
        if (environmentAsksForFaults() && !provider.name().equals(SOFTWARE_ADAPTER)) {
            throw new RdmaException(
                    RdmaException.Reason.NO_DEVICE,
                    FAULTS_VARIABLE + " is set, and " + name
                            + " cannot inject faults: unset it, or use the device soft");
        }
        return provider.open(name);
    }

    private static boolean environmentAsksForFaults() {
        String faults = System.getenv(FAULTS_VARIABLE);
        return faults != null && !faults.isBlank();
    }

    /** Takes away spaces, and the case of the provider's part. */
    private static String normalise(String typedName) {
        String name = typedName.strip();
        int colon = name.indexOf(':');
        String family = (colon < 0 ? name : name.substring(0, colon)).toLowerCase(Locale.ROOT);
        return colon < 0 ? family : family.concat(name.substring(colon));
    }

    private static Provider providerOf(String name) {
        for (Provider provider : ALL) {
            if (name.equals(provider.name()) || name.startsWith(provider.name().concat(":"))) {
                return provider;
            }
        }
        throw new RdmaException(
                RdmaException.Reason.NO_DEVICE, "there is no device named '" + name + "': use one of " + deviceNames());
    }

    /** Sorts by hand, because a stream would lengthen every program's start. */
    private static List<Provider> load() {
        List<Provider> sorted = new ArrayList<>();
        for (Provider provider : ServiceLoader.load(Provider.class, Provider.class.getClassLoader())) {
            int place = 0;
            while (place < sorted.size() && sorted.get(place).rank() <= provider.rank()) {
                place++;
            }
            sorted.add(place, provider);
        }
        return List.copyOf(sorted);
    }
}
