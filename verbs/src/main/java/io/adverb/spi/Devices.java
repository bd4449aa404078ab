package io.adverb.spi;

import io.adverb.Device;
import java.lang.invoke.MethodHandles;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Puts the public API over a driver that no provider opened, such as a simulated one. */
public final class Devices {
    private static volatile @Nullable Function<DeviceDriver, Device> constructor;

    private Devices() {}

    /** Called by {@link Device} alone, whose constructor is not public. */
    public static void lend(Function<DeviceDriver, Device> deviceConstructor) {
        constructor = deviceConstructor;
    }

    public static Device over(DeviceDriver driver) {
        try {
            MethodHandles.lookup().ensureInitialized(Device.class);
        } catch (IllegalAccessException e) {
            throw new AssertionError("Device is public", e);
        }
        return Objects.requireNonNull(constructor).apply(driver);
    }
}
