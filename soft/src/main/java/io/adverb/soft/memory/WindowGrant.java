package io.adverb.soft.memory;

import io.adverb.Window;
import io.adverb.spi.Rights;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A memory window. */
public final class WindowGrant extends Grant {
    final Window.Type type;
    private @Nullable RegionGrant region;
    private @Nullable Object boundThrough;
    private long regionOffset;

    WindowGrant(Domain domain, Window.Type type) {
        super(domain);
        this.type = type;
    }

    @Override
    public Memory memory() {
        return Objects.requireNonNull(region).memory();
    }

    @Override
    public long offsetOf(long at) {
        return at - address + regionOffset;
    }

    @Override
    @Nullable
    RegionGrant region() {
        return region;
    }

    @Override
    public @Nullable Object onlyThrough() {
        return type == Window.Type.TYPE_1 ? null : boundThrough;
    }

    /**
     * Binds to part of a region, or unbinds if there is none. A refusal changes nothing. The checks are, in order, the clauses
     * o10-36.2.2, o10-37.2.30, o10-37.2.40 and C10-74 that Linux's rxe_check_bind_mw cites.
     */
    void bind(
            KeyObserver observer,
            Object queuePair,
            int newKey,
            @Nullable RegionGrant target,
            long at,
            long bytes,
            int newRights)
            throws MemoryFault {
        boolean zeroBased = (newRights & Rights.ZERO_BASED) != 0;
        if (type == Window.Type.TYPE_1 && zeroBased) {
            throw new MemoryFault("a type 1 window cannot be zero-based");
        }
        if (type == Window.Type.TYPE_2 && (region != null || target == null)) {
            throw new MemoryFault(region != null ? "the window is still bound" : "a type 2 window cannot be empty");
        }
        if (target != null && Rights.changeMemory(newRights) && (target.rights & Rights.LOCAL_WRITE) == 0) {
            throw new MemoryFault("the region is read-only");
        }
        unbind(observer);
        key = newKey;
        if (target != null) {
            target.boundWindows++;
            region = target;
            boundThrough = queuePair;
            regionOffset = target.offsetOf(at);
            address = zeroBased ? 0 : at;
            lengthBytes = bytes;
            rights = newRights;
            open(observer);
        }
    }

    void unbind(KeyObserver observer) {
        if (region != null) {
            close(observer);
            region.boundWindows--;
            region = null;
            boundThrough = null;
        }
    }
}
