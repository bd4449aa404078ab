package io.adverb;

import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Where the events of some connection IDs arrive, in order. It owns those IDs. */
public final class ConnectionEventChannel implements AutoCloseable, Selectable {
    private static final long NAP_NANOS = 10_000;

    final Device device;
    final EventQueue<ConnectionEvent> mailbox;
    final Lifetime lifetime;
    final Set<ConnectionId> ids = ConcurrentHashMap.newKeySet(1);

    /** How many events are being acted on, and so may have flushed a queue pair, but are not yet in the mailbox. */
    final AtomicInteger arriving = new AtomicInteger();

    /** What the program knows it as: itself, or the listener, request or connection that it serves. */
    volatile Object holder = this;

    ConnectionEventChannel(Device device) {
        this.device = device;
        mailbox = new EventQueue<>(device, false);
        lifetime = new Lifetime(device, Lifetime.Kind.EVENT_CHANNEL, this, this::close);
    }

    /** Makes an ID whose events come here. */
    public ConnectionId createId(PortSpace space) {
        if (space == PortSpace.DATAGRAM) {
            device.require(Capability.DATAGRAMS);
        }
        return device.create(() -> {
            lifetime.checkOpen();
            return new ConnectionId(this, space, null);
        });
    }

    /** Returns the next event, or null if there is none. */
    public @Nullable ConnectionEvent poll() {
        lifetime.checkOpen();
        return delivered(orArriving(mailbox.poll()));
    }

    /** Waits for the next event, and returns null if the time runs out. */
    public @Nullable ConnectionEvent poll(Duration timeout) throws InterruptedException {
        return pollUntil(Condition.deadlineNanos(device, timeout));
    }

    /** Closes its IDs, which disconnects their peers. A waiting thread gets {@link IllegalStateException}. */
    @Override
    public void close() {
        try (HeapReserve _ = HeapReserve.lend()) {
            boolean closedNow = lifetime.close(() -> {
                // A listener may add a request until it is closed itself.
                while (!ids.isEmpty()) {
                    ids.forEach(ConnectionId::close);
                }
            });
            if (closedNow) {
                mailbox.shut();
            }
        }
    }

    @Nullable
    ConnectionEvent pollUntil(long deadlineNanos) throws InterruptedException {
        ConnectionEvent event = orArriving(mailbox.pollUntil(deadlineNanos));
        lifetime.checkOpen();
        return delivered(event);
    }

    /** A thread that has seen a flush must find the event that caused it. The callback that brings it never blocks. */
    private @Nullable ConnectionEvent orArriving(@Nullable ConnectionEvent event) {
        if (event != null) {
            return event;
        }
        while (arriving.get() > 0 && !mailbox.holds()) {
            LockSupport.parkNanos(NAP_NANOS);
        }
        return mailbox.next();
    }

    private static @Nullable ConnectionEvent delivered(@Nullable ConnectionEvent event) {
        ConnectionId listener = event == null ? null : event.listener();
        if (listener != null) {
            listener.onRequestTaken();
        }
        return event;
    }
}
