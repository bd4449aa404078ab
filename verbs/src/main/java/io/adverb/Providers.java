package io.adverb;

import io.adverb.spi.DeviceDriver;
import io.adverb.spi.Provider;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.ServiceLoader;

/** Finds providers, and the device that a name stands for. */
final class Providers {
    private static final String VARIABLE = "ADVERB_DEVICE";

    private static final List<Provider> ALL =
            ServiceLoader.load(Provider.class, Provider.class.getClassLoader()).stream()
                    .map(ServiceLoader.Provider::get)
                    .sorted(Comparator.comparingInt(Provider::rank))
                    .toList();

    private Providers() {}

    static List<String> deviceNames() {
        return ALL.stream().flatMap(provider -> provider.deviceNames().stream()).toList();
    }

    static DeviceDriver openDefault() {
        String chosen = System.getenv(VARIABLE);
        if (chosen != null && !chosen.isBlank()) {
            return open(chosen);
        }
        List<String> names = deviceNames();
        if (names.isEmpty()) {
            throw new RdmaException(
                    RdmaException.Reason.NO_DEVICE, "no provider was found: depend on the artifact io.adverb:adverb");
        }
        return open(names.getFirst());
    }

    static DeviceDriver open(String typedName) {
        String name = typedName.strip();
        int colon = name.indexOf(':');
        String family = (colon < 0 ? name : name.substring(0, colon)).toLowerCase(Locale.ROOT);
        for (Provider provider : ALL) {
            if (provider.name().equals(family)) {
                return provider.open(colon < 0 ? family : family + name.substring(colon));
            }
        }
        throw new RdmaException(
                RdmaException.Reason.NO_DEVICE, "there is no device named '" + name + "': use one of " + deviceNames());
    }
}
