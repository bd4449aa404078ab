package io.adverb.nic.kernel;

import io.adverb.Operation;
import io.adverb.QueuePair;
import io.adverb.RdmaException;
import io.adverb.spi.WorkRequest;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/**
 * The requests that the provider puts into a reliable send queue for itself: probes, and the binds of {@link
 * ExclusiveRegion}s. They have places of their own, and the program sees none of their completions.
 */
final class HiddenRequests {
    /** The longest wait for a request that nothing holds up. */
    private static final long PATIENCE_NANOS = 1_000_000_000;

    /** The longest wait for one behind the program's, and the most that a nap counts for if this process was paused. */
    private static final long BRIEF_NANOS = 10_000_000;

    private static final long NAP_NANOS = 20_000;

    private final KernelQueuePair owner;
    private final int sendDepth;

    /** The regions that wait for the queue pair to be ready to send. Guarded by the device's lock. */
    private final Set<ExclusiveRegion> unbound = new LinkedHashSet<>(0);

    HiddenRequests(KernelQueuePair owner, int sendDepth) {
        this.owner = owner;
        this.sendDepth = sendDepth;
    }

    /**
     * Posts an empty request that completes when the peer has answered it and all before it. It needs no key and no
     * receive. On iWARP a write completes unanswered, so there it is a read.
     */
    void probe() {
        WorkRequest probe = new WorkRequest();
        boolean reads = owner.device.quirks.iwarp() && owner.mayRead();
        probe.reset(reads ? Operation.READ : Operation.WRITE, 0, WorkRequest.SIGNALLED);
        if (owner.askedState() == QueuePair.State.READY_TO_SEND) {
            owner.sends().postHidden(probe, false);
        }
    }

    /** Binds a new region's window, now or when the queue pair is ready. The caller holds none of the provider's locks. */
    void bind(ExclusiveRegion region) {
        synchronized (owner.device.lock) {
            if (owner.askedState().compareTo(QueuePair.State.READY_TO_SEND) < 0) {
                int most = Math.max(sendDepth, OrderedLedger.HIDDEN_PLACES);
                if (unbound.size() == most) {
                    throw noRoom("more than " + most + " regions before it is connected: raise sendDepth");
                }
                unbound.add(region);
                return;
            }
        }
        WorkRequest bind = region.bind(true);
        if (!await(() -> owner.sends().postHidden(bind, false), PATIENCE_NANOS)) {
            throw noRoom(
                    "another region while the peer holds up its sends: allocate earlier, or fewer and larger regions");
        }
        // What the program sends from here on is behind the bind. The wait is for a key that travels another way.
        await(() -> !region.window.isBinding(), owner.sends().isIdle() ? PATIENCE_NANOS : BRIEF_NANOS);
    }

    /** Posts the binds that have waited, under the device's lock. The send queue is empty, so they all find room. */
    void onReadyToSend() {
        int left = unbound.size();
        for (ExclusiveRegion region : unbound) {
            owner.sends().postHidden(region.bind(--left == 0), true);
        }
        unbound.clear();
    }

    void awaitBound(ExclusiveRegion region) {
        await(() -> !region.window.isBinding() || owner.isClosed(), PATIENCE_NANOS);
    }

    void forget(ExclusiveRegion region) {
        unbound.remove(region);
    }

    /** Waits for them all to end, where nothing can hold them up: binds in a new queue, or any in the error state. */
    void awaitAll() {
        await(() -> !owner.sends().holdsHidden(), PATIENCE_NANOS);
    }

    /** Has the queue pair's completions polled until a condition holds, and returns false if the time ran out. */
    boolean await(BooleanSupplier condition, long nanos) {
        long waitedNanos = 0;
        while (!condition.getAsBoolean()) {
            if (waitedNanos >= nanos) {
                return false;
            }
            long startNanos = System.nanoTime();
            LockSupport.parkNanos(NAP_NANOS);
            owner.takeCompletions();
            waitedNanos += Math.min(System.nanoTime() - startNanos, BRIEF_NANOS);
        }
        return true;
    }

    private RdmaException noRoom(String what) {
        return new RdmaException(
                RdmaException.Reason.LIMIT_REACHED,
                "on " + owner.device.name() + " a connection cannot allocate " + what);
    }
}
