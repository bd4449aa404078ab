package io.adverb;

import io.adverb.spi.InUseException;
import io.adverb.spi.Rights;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Memory that a device may use: a {@link MemorySegment} with keys. The program owns its bytes except while a request
 * names them; with remote rights, peers may also use them at any time until the region is closed.
 */
public final class Region implements AutoCloseable {
    final Lifetime lifetime;
    final Signal written = new Signal();

    /** Windows whose binds have named this region. Guarded by the device's control lock. */
    final Set<Window> windows = new LinkedHashSet<>(0);

    private final @Nullable Arena ownArena;
    private final @Nullable Connection owner;
    private final Runnable forceClose = this::forceClose;
    private volatile Registration registration;
    private @Nullable ScopeWatch watch;

    Region(
            ProtectionDomain domain,
            MemorySegment memory,
            long address,
            int rights,
            @Nullable Arena ownArena,
            @Nullable Connection owner) {
        this.ownArena = ownArena;
        this.owner = owner;
        registration = Registration.of(domain, owner, memory, address, rights, written::fire);
        lifetime = domain.adopt(Lifetime.Kind.REGION, this, forceClose);
        if (owner != null) {
            owner.ownRegions.add(this);
        }
        watchScope(memory);
    }

    /** Returns the memory. If the region allocated it, any use after {@link #close} throws. */
    public MemorySegment segment() {
        return registration.memory();
    }

    /** Returns the length in bytes. */
    public long length() {
        return registration.memory().byteSize();
    }

    /** Returns the domain. */
    public ProtectionDomain domain() {
        return registration.domain();
    }

    /** Returns the rights that were granted. */
    public Set<Access> access() {
        return Rights.named(registration.rights());
    }

    /** Returns what a peer needs to reach this region, as far as its rights allow. */
    public RemoteRegion remote() {
        Registration now = current();
        return new RemoteRegion(
                now.address(), now.driver().remoteKey(), now.memory().byteSize());
    }

    /** Changes the rights, as {@link #reregister(ProtectionDomain, MemorySegment, Access...)} does. */
    public void reregister(Access... access) {
        reregister(domain(), segment(), access);
    }

    /**
     * Changes the domain, the memory and the rights at once, after waiting as {@link #close} does. The region gets new keys,
     * and work that names the old ones fails. If this throws, the region is as it was. Memory that the region allocated stays until it is closed.
     *
     * @throws IllegalStateException if a window is bound to the region
     */
    public void reregister(ProtectionDomain domain, MemorySegment memory, Access... access) {
        awaitSends();
        synchronized (lifetime.device.control) {
            Registration old = current();
            domain.lifetime.checkUsableOn(lifetime.device);
            long address = memory.equals(old.memory()) ? old.address() : memory.address();
            Registration fresh = Registration.of(domain, owner, memory, address, Rights.of(access), written::fire);
            try {
                old.driver().close();
            } catch (RuntimeException e) {
                fresh.driver().close();
                throw e;
            }
            registration = fresh;
            lifetime.stopUsingAll();
            lifetime.use(domain.lifetime);
            unwatchScope();
            watchScope(memory);
        }
        written.fire();
    }

    /**
     * Waits for a peer to change an aligned 8-byte word, read in the machine's byte order. The last bytes of a write land
     * last on the software adapter, so a word at its end tells that all of it has come. Only a write or an atomic
     * through this region, or a window or pool over it, wakes the wait: any other change, a receive's included, may not
     * be seen until the time runs out.
     *
     * @return the word's value, which is still {@code seen} if the time ran out
     */
    public long awaitChange(long offset, long seen, Duration timeout) throws InterruptedException {
        MemorySegment memory = current().memory();
        Arguments.within("the region", offset, Long.BYTES, memory.byteSize());
        if ((memory.address() + offset) % Long.BYTES != 0) {
            throw new IllegalArgumentException("the word at offset " + offset + " is not aligned: use a multiple of 8");
        }
        return WordChange.await(this, offset, seen, timeout);
    }

    /**
     * Deregisters the memory, and frees it if the region allocated it. First it waits for the sends, writes and reads of
     * {@link Connection}s that name it, as {@link Connection#close} does; a connection whose peer takes nothing is aborted.
     * The device does not touch the memory afterwards: other requests that name it, local or remote, fail with a protection
     * error.
     *
     * @throws IllegalStateException if a window is bound to the region
     */
    @Override
    public void close() {
        try (HeapReserve _ = HeapReserve.lend()) {
            awaitSends();
            if (lifetime.close(this::deregister)) {
                written.fire();
                freeOwnMemory();
            }
        }
    }

    @Override
    public String toString() {
        return "Region[" + length() + " bytes]";
    }

    Registration current() {
        lifetime.checkOpen();
        return registration;
    }

    private void awaitSends() {
        if (!lifetime.isClosed()) {
            Linger.deliverFrom(registration);
        }
    }

    private void deregister() {
        registration.driver().close();
        windows.forEach(window -> window.forget(this));
        windows.clear();
        if (owner != null) {
            owner.ownRegions.remove(this);
        }
        unwatchScope();
    }

    /** Closes the region because its memory, its connection or its device is going, which cannot be refused. */
    void forceClose() {
        try {
            close();
        } catch (InUseException e) {
            synchronized (lifetime.device.control) {
                closeWindowsAndDeregister();
            }
            written.fire();
            freeOwnMemory();
        }
    }

    private void closeWindowsAndDeregister() {
        List.copyOf(windows).stream()
                .filter(window -> window.wasLastBoundTo(this))
                .forEach(Window::close);
        try {
            lifetime.close(this::deregister);
        } catch (InUseException heldByAnEarlierBind) {
            List.copyOf(windows).forEach(Window::close);
            lifetime.close(this::deregister);
        }
    }

    private void freeOwnMemory() {
        try {
            if (ownArena != null) {
                ownArena.close();
            }
        } catch (IllegalStateException e) {
            throw new IllegalStateException(
                    "the region is closed, but its memory cannot be freed while an I/O call uses it: end that call first",
                    e);
        }
    }

    private void watchScope(MemorySegment memory) {
        if (ownArena != null && ownArena.scope().equals(memory.scope())) {
            return;
        }
        try {
            watch = ScopeWatch.of(memory.scope());
            if (watch != null) {
                watch.add(memory, forceClose);
            }
        } catch (RuntimeException e) {
            // The arena closed while we were registering.
            lifetime.close(this::deregister);
            throw e;
        }
    }

    private void unwatchScope() {
        if (watch != null) {
            watch.remove(forceClose);
            watch = null;
        }
    }
}
