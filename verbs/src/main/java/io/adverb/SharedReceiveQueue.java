package io.adverb;

import io.adverb.spi.SharedReceiveQueueDriver;
import java.util.HashSet;
import java.util.Set;

/**
 * Receives that any of many queue pairs may use, so that memory follows the traffic and not the number of peers. The
 * device owns a buffer from its post until its completion is polled, on the queue of whichever queue pair used it, or
 * until this queue is closed.
 */
public final class SharedReceiveQueue implements AutoCloseable {
    final SharedReceiveQueueDriver driver;
    final Lifetime lifetime;

    /** The completion queues that take their capacity from this queue's depth. Guarded by the device's control lock. */
    final Set<CompletionQueue> followers = new HashSet<>();

    private final ProtectionDomain domain;
    private final int maxPieces;
    private final Object lock = new Object();
    private final Batch single = new Batch();

    SharedReceiveQueue(ProtectionDomain domain, int depth, int maxPieces) {
        Device device = domain.device;
        this.domain = domain;
        this.maxPieces = device.within(Limit.PIECES, "maxPieces", maxPieces, 1);
        driver = domain.driver.createSharedReceiveQueue(
                device.within(Limit.SHARED_RECEIVE_DEPTH, "depth", depth, 1),
                maxPieces,
                (type, port) -> device.events().add(type, this));
        lifetime = domain.adopt(Lifetime.Kind.SHARED_RECEIVE_QUEUE, this, this::close);
    }

    /** Posts a buffer, and returns false if the queue is full. */
    public boolean receive(long id, Region region, long offset, long length) {
        synchronized (lock) {
            return post(single.clear().receive(id, region, offset, length)) == 1;
        }
    }

    /** Posts a batch of receives, and returns how many of them, from the first, found room. */
    public int post(Batch batch) {
        return post(batch, 0);
    }

    /** Posts the rest of a batch, starting at an index, and returns how many more found room. */
    public int post(Batch batch, int from) {
        int to = batch.size();
        if (Arguments.range("from", from, 0, to) == to) {
            return 0;
        }
        if (!batch.holdsReceives()) {
            throw new IllegalArgumentException(
                    "a shared receive queue takes only receives: post these to a queue pair");
        }
        for (int index = from; index < to; index++) {
            batch.requests[index].checkFits(domain, maxPieces);
        }
        synchronized (lock) {
            lifetime.checkOpen();
            return driver.postReceives(batch.requests, from, to);
        }
    }

    /** Returns how many receives the queue holds, which may be more than was asked for. */
    public int depth() {
        lifetime.checkOpen();
        return driver.depth();
    }

    /**
     * Changes the depth and keeps the receives, which must fit. Its connections' completion queues grow with it, as
     * do those that other queue pairs made for themselves. Needs
     * {@link Capability#SHARED_RECEIVE_QUEUE_RESIZE}, and for those queues {@link Capability#COMPLETION_QUEUE_RESIZE}.
     */
    public void resize(int depth) {
        Device device = domain.device;
        device.require(Capability.SHARED_RECEIVE_QUEUE_RESIZE);
        device.within(Limit.SHARED_RECEIVE_DEPTH, "depth", depth, 1);
        int capacity = (int) Math.min(depth, device.limit(Limit.COMPLETION_QUEUE_CAPACITY));
        synchronized (device.control) {
            int more = depth - depth();
            device.connections().stream()
                    .map(connection -> connection.receiveCompletions().room)
                    .distinct()
                    .filter(room -> room.takesFrom(this))
                    .forEach(room -> room.ensure(device, more));
            for (CompletionQueue queue : followers) {
                if (queue.capacity() < capacity) {
                    queue.resize(capacity);
                }
            }
            synchronized (lock) {
                lifetime.checkOpen();
                driver.resize(depth);
            }
        }
    }

    /** Returns the limit, which is 0 when no event is asked for. */
    public int limit() {
        lifetime.checkOpen();
        return driver.limit();
    }

    /** Asks for one {@link DeviceEvent.Type#SHARED_RECEIVE_LIMIT_REACHED} when a message leaves fewer receives than this. */
    public void setLimit(int receives) {
        driver.setLimit(Arguments.range("the limit", receives, 0, depth()));
    }

    /** Closes the queue, or throws {@link IllegalStateException} naming the queue pairs that still use it. */
    @Override
    public void close() {
        try (HeapReserve _ = HeapReserve.lend()) {
            lifetime.close(() -> {
                synchronized (lock) {
                    driver.close();
                    lifetime.markClosed();
                }
                domain.device.events().forget(this);
            });
        }
    }

    @Override
    public String toString() {
        return "SharedReceiveQueue@" + Integer.toHexString(hashCode());
    }
}
