package io.adverb;

import io.adverb.spi.CompletionQueueDriver;
import io.adverb.spi.DeviceDriver;
import io.adverb.spi.IntMap;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Where requests end, in the order of each work queue. Polling a completion gives its buffers back to the program and
 * frees its place in the work queue. If the queue is full when a completion arrives, its queue pair fails, and polling
 * throws an {@link RdmaException} after the completions that fitted.
 */
public final class CompletionQueue implements AutoCloseable, Selectable {
    /** Enough for as many threads polling at once; more would only keep what a burst once needed. */
    private static final int MOST_KEPT_BUFFERS = 16;

    final CompletionQueueDriver driver;
    final Lifetime lifetime;
    final CompletionRoom room = new CompletionRoom(this);
    private final Device device;
    private final @Nullable CompletionChannel channel;
    private final Signal signal = new Signal();
    private final Condition notEmpty = new NotEmpty();

    /** Guards polling the driver, and the fields below. */
    private final Object lock = new Object();

    private final IntMap<QueuePair> queuePairs = new IntMap<>(1);
    private final ArrayDeque<CompletionBuffer> filled = new ArrayDeque<>(1);
    private CompletionBuffer[] buffers = {};

    /** True from before a completion leaves the driver for {@link #filled} until that is empty. Read without the lock. */
    private final AtomicBoolean mayBeFilled = new AtomicBoolean();

    CompletionQueue(Device device, int capacity, @Nullable CompletionChannel channel, int vector) {
        this.device = device;
        this.channel = channel;
        driver = device.driver.createCompletionQueue(
                device.within(Limit.COMPLETION_QUEUE_CAPACITY, "capacity", capacity, 1),
                Arguments.range("vector", vector, 0, device.limit(Limit.COMPLETION_VECTORS) - 1),
                channel == null ? signal::fire : () -> channel.mailbox.add(this),
                (type, port) -> onError(type));
        lifetime = new Lifetime(device, Lifetime.Kind.COMPLETION_QUEUE, this, this::close);
        if (channel != null) {
            lifetime.use(channel.lifetime);
        }
    }

    /** Returns how many completions the queue holds, which may be more than was asked for. */
    public int capacity() {
        lifetime.checkOpen();
        return driver.capacity();
    }

    /** Shows up to {@code limit} completions to the handler without waiting, and returns how many. */
    public int poll(CompletionHandler handler, int limit) {
        int shown = show(handler, limit);
        if (shown > 0) {
            return shown;
        }
        driver.onEmptyPoll();
        return driver.progress() ? show(handler, limit) : 0;
    }

    /**
     * Waits for a completion, spinning briefly and then sleeping, and shows up to {@code limit} to the handler.
     *
     * @return how many were shown, or 0 if the time ran out
     */
    public int poll(CompletionHandler handler, int limit, Duration timeout) throws InterruptedException {
        Condition condition = waitable();
        int shown = show(handler, limit);
        if (shown == 0) {
            long deadlineNanos = Condition.deadlineNanos(device, timeout);
            while (shown == 0 && condition.await(device, deadlineNanos)) {
                shown = show(handler, limit);
            }
        }
        return shown;
    }

    /**
     * Waits for one completion and returns it, successful or not, for the caller to keep. This is the simple form, and
     * unlike {@code poll} it allocates.
     *
     * @throws RdmaException if the time runs out
     */
    public Completion take(Duration timeout) throws InterruptedException {
        Completion[] taken = new Completion[1];
        if (poll(completion -> taken[0] = completion.copy(), 1, timeout) == 0) {
            throw new RdmaException(
                    RdmaException.Reason.TIMED_OUT,
                    "nothing completed in " + timeout.toMillis() + " ms: check that a signalled request is posted, and"
                            + " that the peer sends or has a receive posted");
        }
        return taken[0];
    }

    /** Asks for one event on this queue's channel at the next completion. Poll afterwards, for any that came before. */
    public void arm() {
        arm(false);
    }

    /** Asks for one event on this queue's channel at the next failure or {@linkplain Batch#solicited solicited} receive. */
    public void armForSolicited() {
        arm(true);
    }

    /** Changes the capacity and keeps the completions, which must fit. Needs {@link Capability#COMPLETION_QUEUE_RESIZE}. */
    public void resize(int capacity) {
        device.require(Capability.COMPLETION_QUEUE_RESIZE);
        device.within(Limit.COMPLETION_QUEUE_CAPACITY, "capacity", capacity, 1);
        synchronized (lock) {
            lifetime.checkOpen();
            driver.resize(capacity);
        }
    }

    /** Closes the queue and drops what it holds, or throws {@link IllegalStateException} naming what still uses it. */
    @Override
    public void close() {
        try (HeapReserve _ = HeapReserve.lend()) {
            if (lifetime.close(this::release)) {
                signal.fire();
            }
        }
    }

    @Override
    public String toString() {
        return "CompletionQueue@" + Integer.toHexString(hashCode());
    }

    /** Closes a queue that a queue pair made for itself, unless the program has since shared it with another. */
    void closeIfUnused() {
        synchronized (device.control) {
            if (!lifetime.isUsed()) {
                close();
            }
        }
    }

    Condition waitable() {
        if (channel != null) {
            throw new IllegalStateException(
                    "this queue reports to a completion channel: arm it and wait on the channel");
        }
        return notEmpty;
    }

    void add(QueuePair queuePair) {
        synchronized (lock) {
            queuePairs.put(queuePair.number(), queuePair);
        }
    }

    /** Takes what the driver holds now, while every completion's queue pair can still be named. */
    void drainDriver() {
        synchronized (lock) {
            try {
                // Bounded, because other queue pairs may keep adding.
                int room = lifetime.isClosed() ? 0 : driver.capacity();
                while (room > 0 && fetch(CompletionBuffer.CAPACITY)) {
                    room -= CompletionBuffer.CAPACITY;
                }
            } catch (RdmaException overrun) {
                // The driver reports it again to the next poll.
            }
        }
    }

    void remove(QueuePair queuePair) {
        synchronized (lock) {
            drainDriver();
            queuePairs.remove(queuePair.number());
        }
    }

    private int show(CompletionHandler handler, int limit) {
        Arguments.range("limit", limit, 1, Integer.MAX_VALUE);
        int shown = 0;
        boolean more = isWorthALook();
        while (more && shown < limit) {
            CompletionBuffer buffer = borrow(limit - shown, shown == 0);
            if (buffer == null) {
                break;
            }
            try {
                for (; shown < limit && buffer.hasNext(); shown++) {
                    handler.onCompletion(buffer.next());
                }
            } finally {
                more = giveBack(buffer);
            }
        }
        return shown;
    }

    /** Spares an empty poll the lock. The driver is asked first, so that a completion on its way from there is seen. */
    private boolean isWorthALook() {
        return driver.isWorthPolling() || mayBeFilled.getAcquire() || lifetime.isClosed();
    }

    /** Takes the oldest completions. A poll that has shown some already leaves any failure to the next poll. */
    private @Nullable CompletionBuffer borrow(int limit, boolean reportFailure) {
        synchronized (lock) {
            try {
                lifetime.checkOpen();
                CompletionBuffer buffer = filled.isEmpty() ? takeFromDriver(limit) : filled.poll();
                mayBeFilled.setRelease(!filled.isEmpty());
                if (buffer != null) {
                    buffer.followed = buffer.wasFull() || !filled.isEmpty();
                }
                return buffer;
            } catch (RdmaException | IllegalStateException e) {
                if (reportFailure) {
                    throw e;
                }
                return null;
            }
        }
    }

    /** Takes a buffer back, and tells whether more completions are likely. */
    private boolean giveBack(CompletionBuffer buffer) {
        if (!buffer.hasNext()) {
            boolean followed = buffer.followed;
            buffer.free();
            return followed;
        }
        synchronized (lock) {
            filled.addFirst(buffer);
            mayBeFilled.setRelease(true);
        }
        signal.fire();
        return true;
    }

    private boolean fetch(int limit) {
        mayBeFilled.setRelease(true);
        CompletionBuffer buffer = takeFromDriver(limit);
        if (buffer == null) {
            mayBeFilled.setRelease(!filled.isEmpty());
        }
        return buffer != null && filled.add(buffer);
    }

    /** Returns a buffer of the driver's oldest completions, or null if it has none. */
    private @Nullable CompletionBuffer takeFromDriver(int limit) {
        CompletionBuffer buffer = freeBuffer();
        return buffer.fill(driver, limit, queuePairs) ? buffer : null;
    }

    private CompletionBuffer freeBuffer() {
        for (CompletionBuffer buffer : buffers) {
            if (buffer.isFree()) {
                return buffer;
            }
        }
        CompletionBuffer fresh = new CompletionBuffer();
        if (buffers.length < MOST_KEPT_BUFFERS) {
            buffers = Arrays.copyOf(buffers, buffers.length + 1);
            buffers[buffers.length - 1] = fresh;
        }
        return fresh;
    }

    private void arm(boolean solicitedOnly) {
        lifetime.checkOpen();
        if (channel == null) {
            throw new IllegalStateException("this queue has no completion channel: poll it with a timeout, or make it"
                    + " with CompletionChannel.createCompletionQueue");
        }
        driver.arm(solicitedOnly);
    }

    private void onError(DeviceEvent.Type type) {
        device.events().add(type, this);
        signal.fire();
    }

    private void release() {
        synchronized (lock) {
            driver.close();
            lifetime.markClosed();
            filled.clear();
        }
        device.events().forget(this);
        if (channel != null) {
            channel.mailbox.extract(queue -> queue == this);
        }
    }

    private final class NotEmpty extends Condition {
        NotEmpty() {
            super(true);
        }

        @Override
        Signal signal() {
            return signal;
        }

        @Override
        boolean holds() {
            if (!isWorthALook()) {
                return false;
            }
            synchronized (lock) {
                try {
                    return lifetime.isClosed() || !filled.isEmpty() || fetch(CompletionBuffer.CAPACITY);
                } catch (RdmaException overrun) {
                    return true;
                }
            }
        }

        @Override
        void progress(DeviceDriver unused) {
            driver.progress();
        }

        @Override
        boolean canNap() {
            return driver.canNap();
        }

        @Override
        boolean nap(long mostNanos) {
            return driver.nap(mostNanos);
        }

        @Override
        boolean arm() {
            driver.arm(false);
            return true;
        }
    }
}
