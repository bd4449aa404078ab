package io.adverb;

import io.adverb.spi.WindowDriver;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A key of its own for part of a region, granted and withdrawn far more cheaply than a registration. It owns no memory.
 * See {@link QueuePair#bind}.
 */
public final class Window implements AutoCloseable {
    /** How a window is reached and withdrawn. */
    public enum Type {
        /** Works through any queue pair of its domain, until it is bound again. Binding zero bytes withdraws it. */
        TYPE_1,
        /** Works only through the queue pair that bound it, until its key is invalidated by either side. */
        TYPE_2
    }

    private static final int KEY_TAG_MASK = 0xff;

    final ProtectionDomain domain;
    final WindowDriver driver;
    final Lifetime lifetime;
    private final Type type;
    private volatile RemoteRegion remote;
    private @Nullable Region region;

    /** The open regions that its binds have named. A bind may fail or be flushed, so any of them may still hold it. */
    private final Set<Region> named = new HashSet<>(1);

    Window(ProtectionDomain domain, Type type) {
        this.domain = domain;
        this.type = type;
        driver = domain.driver.createWindow(type);
        remote = new RemoteRegion(0, driver.firstKey(), 0);
        lifetime = domain.adopt(Lifetime.Kind.WINDOW, this, this::close);
    }

    /** Returns the type. */
    public Type type() {
        return type;
    }

    /**
     * Returns the range and the key of the latest bind that was posted. A send posted after that bind, on the same queue
     * pair, may carry it at once.
     */
    public RemoteRegion remote() {
        lifetime.checkOpen();
        return remote;
    }

    /** Closes the window, bound or not. Its key stops working. */
    @Override
    public void close() {
        try (HeapReserve _ = HeapReserve.lend()) {
            lifetime.close(() -> {
                driver.close();
                named.forEach(target -> target.windows.remove(this));
                named.clear();
            });
        }
    }

    @Override
    public String toString() {
        return "Window[" + type + "]";
    }

    int nextKey() {
        int key = remote.key();
        return (key & ~KEY_TAG_MASK) | ((key + 1) & KEY_TAG_MASK);
    }

    /** Records a posted bind, under the device's control lock. */
    void bound(Region target, RemoteRegion range) {
        region = target;
        named.add(target);
        target.windows.add(this);
        remote = range;
    }

    boolean wasLastBoundTo(Region target) {
        return region == target;
    }

    void forget(Region closed) {
        named.remove(closed);
    }
}
