package io.adverb;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Tells which {@linkplain CompletionQueue#arm armed} queues have a completion: one event for each arming. Events need no
 * acknowledgement. A waiting poll or a {@link Selector} is simpler, unless only solicited completions should wake.
 */
public final class CompletionChannel implements AutoCloseable, Selectable {
    final EventQueue<CompletionQueue> mailbox;
    final Lifetime lifetime;

    CompletionChannel(Device device) {
        mailbox = new EventQueue<>(device, true);
        lifetime = new Lifetime(device, Lifetime.Kind.COMPLETION_CHANNEL, this, this::close);
    }

    /** Makes a completion queue that reports here, on a vector below {@link Limit#COMPLETION_VECTORS}. */
    public CompletionQueue createCompletionQueue(int capacity, int vector) {
        return lifetime.device.create(() -> {
            lifetime.checkOpen();
            return new CompletionQueue(lifetime.device, capacity, this, vector);
        });
    }

    /** Returns the queue of the next event, or null if there is none. */
    public @Nullable CompletionQueue poll() {
        lifetime.checkOpen();
        return mailbox.poll();
    }

    /** Waits for an event and returns its queue, or null if the time runs out. */
    public @Nullable CompletionQueue poll(Duration timeout) throws InterruptedException {
        CompletionQueue queue = mailbox.poll(timeout);
        lifetime.checkOpen();
        return queue;
    }

    /** Closes the channel, or throws {@link IllegalStateException} naming the queues that still use it. */
    @Override
    public void close() {
        try (HeapReserve _ = HeapReserve.lend()) {
            if (lifetime.close(() -> {})) {
                mailbox.shut();
            }
        }
    }
}
