package io.adverb;

import io.adverb.spi.DomainDriver;
import io.adverb.spi.Rights;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A group of regions, windows, queues and address handles that may be used together, and with no others. */
public final class ProtectionDomain implements AutoCloseable {
    final Device device;
    final DomainDriver driver;
    final Lifetime lifetime;

    ProtectionDomain(Device device) {
        this.device = device;
        driver = device.driver.createDomain();
        lifetime = new Lifetime(device, Lifetime.Kind.DOMAIN, this, this::close);
    }

    /** Returns the device. */
    public Device device() {
        return device;
    }

    /**
     * Allocates and registers zeroed, page-aligned memory. The region owns it, and frees it when closed. For memory that
     * serves one peer, use {@link Connection#allocate}.
     */
    public Region allocate(long length, Access... access) {
        return allocateFor(null, length, access);
    }

    Region allocateFor(@Nullable Connection owner, long length, Access... access) {
        Arguments.range("length", length, 0, device.limit(Limit.REGION_BYTES));
        lifetime.checkOpen();
        Arena arena = Arena.ofShared();
        try {
            MemorySegment memory = driver.allocate(length, arena);
            return create(() -> new Region(this, memory, memory.address(), Rights.of(access), arena, owner));
        } catch (OutOfMemoryError e) {
            arena.close();
            throw new RdmaException(
                    RdmaException.Reason.LIMIT_REACHED,
                    "there is no memory for a region of " + length + " bytes (" + e.getMessage()
                            + "): ask for less, close other regions or raise the limit",
                    e);
        } catch (RuntimeException e) {
            arena.close();
            throw e;
        }
    }

    /**
     * Registers the caller's memory: a segment of a shared, automatic or global arena, or a mapped file. The caller
     * still owns it. Closing its arena closes the region first. A read-only segment gives a region that can only be read.
     * A shared arena keeps about 100 bytes of heap for each disjoint slice that was ever registered, so register the whole
     * once and post parts of it.
     *
     * @throws IllegalArgumentException if the segment is on the heap or confined to a thread
     */
    public Region register(MemorySegment memory, Access... access) {
        return registerAt(memory.address(), memory, access);
    }

    /** Registers a direct buffer from its position to its limit, and keeps it from being collected until closed. */
    public Region register(ByteBuffer buffer, Access... access) {
        return register(MemorySegment.ofBuffer(buffer), access);
    }

    /**
     * Registers memory as {@link #register(MemorySegment, Access...)} does, under a remote address of the caller's choice.
     * That address must lie as far into a 4 KiB page as the memory does, so 0 suits page-aligned memory.
     */
    public Region registerAt(long remoteAddress, MemorySegment memory, Access... access) {
        return create(() -> new Region(this, memory, remoteAddress, Rights.of(access), null, null));
    }

    /** Makes a window, which grants nothing until it is {@linkplain QueuePair#bind bound}. */
    public Window createWindow(Window.Type type) {
        device.require(type == Window.Type.TYPE_1 ? Capability.WINDOWS_TYPE_1 : Capability.WINDOWS_TYPE_2);
        return create(() -> new Window(this, type));
    }

    /** Makes a pool of short-lived remote ranges. Needs {@link Capability#REGION_POOLS}. */
    public RegionPool createRegionPool(RegionPoolOptions options) {
        device.require(Capability.REGION_POOLS);
        return create(() -> new RegionPool(this, options));
    }

    /** Makes a queue pair in the state {@link QueuePair.State#RESET}. */
    public QueuePair createQueuePair(QueuePairOptions options) {
        return create(() -> new QueuePair(this, options));
    }

    /** Makes a receive queue for many queue pairs. Needs {@link Capability#SHARED_RECEIVE_QUEUES}. */
    public SharedReceiveQueue createSharedReceiveQueue(int depth, int maxPieces) {
        device.require(Capability.SHARED_RECEIVE_QUEUES);
        return create(() -> new SharedReceiveQueue(this, depth, maxPieces));
    }

    /** Makes a destination for datagrams. Needs {@link Capability#DATAGRAMS}. */
    public AddressHandle createAddressHandle(AddressVector vector) {
        device.require(Capability.DATAGRAMS);
        return create(() -> new AddressHandle(this, vector));
    }

    /** Closes the domain, or throws {@link IllegalStateException} naming what still uses it. */
    @Override
    public void close() {
        try (HeapReserve _ = HeapReserve.lend()) {
            lifetime.close(driver::close);
        }
    }

    <T> T create(Supplier<T> constructor) {
        return device.create(() -> {
            lifetime.checkOpen();
            return constructor.get();
        });
    }

    /** Enters one of this domain's objects, which keeps the domain from closing. */
    Lifetime adopt(Lifetime.Kind kind, Object owner, Runnable forceClose) {
        Lifetime child = new Lifetime(device, kind, owner, forceClose);
        child.use(lifetime);
        return child;
    }
}
