package io.adverb.soft;

import io.adverb.AddressVector;
import io.adverb.Limit;
import io.adverb.LinkType;
import io.adverb.Window;
import io.adverb.linux.MemoryBudget;
import io.adverb.linux.Platform;
import io.adverb.soft.memory.Domain;
import io.adverb.soft.memory.Keys;
import io.adverb.soft.memory.Memory;
import io.adverb.soft.memory.SegmentMemory;
import io.adverb.soft.memory.SharedHeap;
import io.adverb.soft.memory.WindowGrant;
import io.adverb.soft.queue.Destination;
import io.adverb.soft.queue.QueuePairContext;
import io.adverb.soft.roce.DestinationHolder;
import io.adverb.spi.AddressHandleDriver;
import io.adverb.spi.DomainDriver;
import io.adverb.spi.EventListener;
import io.adverb.spi.PoolDriver;
import io.adverb.spi.QueuePairDriver;
import io.adverb.spi.QueuePairSpec;
import io.adverb.spi.RegionDriver;
import io.adverb.spi.WindowDriver;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.function.Supplier;

/** A protection domain of the software adapter. */
public final class SoftDomain implements DomainDriver {
    final ResourceCounts resources;
    final ResourceCounts.Ticket ticket;
    final Domain domain;
    final Keys keys;

    SoftDomain(ResourceCounts resources) {
        this.resources = resources;
        keys = resources.engine.adapter.keys();
        ticket = resources.ticket(Limit.DOMAINS);
        domain = ticket.admit(List.of(), Domain::new);
    }

    @Override
    public MemorySegment allocate(long bytes, Arena arena) {
        MemorySegment lendable =
                resources.engine.link().type() == LinkType.PORTABLE ? null : SharedHeap.allocate(bytes, arena);
        if (lendable != null) {
            return lendable;
        }
        return Platform.isSupported()
                ? MemoryBudget.OF_THIS_PROCESS.commit(bytes, () -> DomainDriver.super.allocate(bytes, arena))
                : DomainDriver.super.allocate(bytes, arena);
    }

    @Override
    public RegionDriver register(MemorySegment memory, long address, int rights, Runnable onWrite) {
        return new SoftRegion(
                this, null, SegmentMemory.untilDeregistered(memory), address, memory.byteSize(), rights, onWrite);
    }

    @Override
    public RegionDriver registerFor(
            QueuePairDriver queuePair, MemorySegment memory, long address, int rights, Runnable onWrite) {
        QueuePairContext only = ((SoftQueuePair) queuePair).queuePair;
        return new SoftRegion(
                this, only, SegmentMemory.untilDeregistered(memory), address, memory.byteSize(), rights, onWrite);
    }

    /** Registers memory that lies elsewhere, such as in another process. */
    public RegionDriver register(Memory memory, long address, long lengthBytes, int rights) {
        return new SoftRegion(this, null, memory, address, lengthBytes, rights, () -> {});
    }

    @Override
    public WindowDriver createWindow(Window.Type type) {
        ResourceCounts.Ticket place = resources.ticket(Limit.WINDOWS);
        WindowGrant window = admit(place, () -> keys.createWindow(domain, type));
        return new SoftWindow(place, keys, window, window.key());
    }

    @Override
    public PoolDriver createPool(int entries, int pageBytes, int maxPages, int rights) {
        return new SoftPool(this, entries, pageBytes, maxPages, rights);
    }

    @Override
    public AddressHandleDriver createAddressHandle(AddressVector vector) {
        ResourceCounts.Ticket place = resources.ticket(Limit.ADDRESS_HANDLES);
        return new SoftAddressHandle(place, admit(place, () -> new Destination(resources.engine.link(), vector)));
    }

    @Override
    public SoftSharedReceiveQueue createSharedReceiveQueue(int depth, int maxPieces, EventListener events) {
        return new SoftSharedReceiveQueue(this, depth, maxPieces, events);
    }

    @Override
    public SoftQueuePair createQueuePair(QueuePairSpec spec, EventListener events) {
        return new SoftQueuePair(this, spec, events);
    }

    @Override
    public void close() {
        ticket.close(() -> {});
    }

    <T> T admit(ResourceCounts.Ticket place, Supplier<T> constructor) {
        return place.admit(List.of(ticket), constructor);
    }

    private record SoftWindow(ResourceCounts.Ticket ticket, Keys keys, WindowGrant window, int firstKey)
            implements WindowDriver {
        @Override
        public void close() {
            ticket.close(() -> keys.destroy(window));
        }
    }

    private record SoftAddressHandle(ResourceCounts.Ticket ticket, Destination destination)
            implements AddressHandleDriver, DestinationHolder {
        @Override
        public AddressVector vector() {
            return destination.vector();
        }

        @Override
        public void close() {
            ticket.close(destination::close);
        }
    }
}
