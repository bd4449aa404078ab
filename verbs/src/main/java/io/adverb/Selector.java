package io.adverb;

import io.adverb.spi.OutOfLine;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Waits for any of many queues, channels, listeners and connections, and can be woken: the heart of an event loop. Idle
 * sources cost nothing. A source is reported for as long as it is ready, and leaves the selector when it is closed.
 * Sources may be of other devices, but then a wake-up takes longer.
 *
 * @param <T> what the program attaches to each source, and is handed when that source is ready
 */
public final class Selector<T> implements AutoCloseable {
    private final Lifetime lifetime;
    private final Map<Selectable, Member> members = new HashMap<>();

    /** Members that may be ready, each at most once. It is locked last, even under a provider's lock. */
    private final ArrayDeque<Member> candidates = new ArrayDeque<>();

    private final Signal signal = new Signal();
    private final Condition anything = new Anything();
    private volatile boolean wakeRequested;

    Selector(Device device) {
        lifetime = new Lifetime(device, Lifetime.Kind.SELECTOR, this, this::close);
    }

    /** Adds a source, or replaces its attachment. */
    public void register(Selectable source, T attachment) {
        Member member = switch (source) {
            case CompletionQueue queue -> new Member(source, attachment, queue.waitable(), queue.lifetime::isClosed);
            case CompletionChannel channel ->
                new Member(source, attachment, channel.mailbox, channel.lifetime::isClosed);
            case ConnectionEventChannel channel ->
                new Member(source, attachment, channel.mailbox, channel.lifetime::isClosed);
            case DeviceEventChannel channel ->
                new Member(source, attachment, channel.mailbox, () -> !channel.device.isOpen());
            case Listener listener ->
                new Member(source, attachment, listener.channel.mailbox, listener.channel.lifetime::isClosed);
            case Connection connection ->
                new Member(source, attachment, connection.ending(), connection.lifetime::isClosed);
        };
        if (member.isClosed.getAsBoolean()) {
            throw new IllegalStateException(source + " is closed: register only open sources");
        }
        synchronized (members) {
            lifetime.checkOpen();
            unregister(source);
            members.put(source, member);
            member.condition.signal().subscribe(member);
        }
        member.run();
    }

    /** Removes a source, if it is there. */
    public void unregister(Selectable source) {
        synchronized (members) {
            Member member = members.remove(source);
            if (member != null) {
                member.registered = false;
                member.condition.signal().unsubscribe(member);
            }
        }
    }

    /**
     * Waits until a source is ready, {@link #wakeUp} is called or the time runs out, and hands the attachment of each
     * ready source to the handler, with no lock held. A zero timeout does not wait.
     *
     * @return how many sources were ready
     */
    public int select(Consumer<? super T> handler, Duration timeout) throws InterruptedException {
        lifetime.checkOpen();
        if (wakeRequested) {
            // The wait will end before it lets the device work, and a loop that is always woken would starve that.
            lifetime.device.driver.progress();
        }
        anything.await(lifetime.device, Condition.deadlineNanos(lifetime.device, timeout));
        lifetime.checkOpen();
        wakeRequested = false;
        int reported = 0;
        for (int turns = candidateCount(); turns > 0; turns--) {
            Member member = takeCandidate();
            if (member != null && member.isReady()) {
                // It stays a candidate, in case the handler leaves something behind.
                member.enqueue(false);
                reported++;
                handler.accept(member.attachment);
            }
        }
        return reported;
    }

    /** Makes the current {@link #select} return, or else the next one. */
    public void wakeUp() {
        wakeRequested = true;
        signal.fire();
    }

    /** Removes every source and leaves them open. A thread in {@link #select} gets {@link IllegalStateException}. */
    @Override
    public void close() {
        try (HeapReserve _ = HeapReserve.lend()) {
            if (lifetime.close(() -> {})) {
                synchronized (members) {
                    List.copyOf(members.keySet()).forEach(this::unregister);
                }
                signal.fire();
            }
        }
    }

    private int candidateCount() {
        synchronized (candidates) {
            return candidates.size();
        }
    }

    private @Nullable Member takeCandidate() {
        synchronized (candidates) {
            Member member = candidates.poll();
            if (member != null) {
                member.queued = false;
            }
            return member;
        }
    }

    private final class Anything extends Condition {
        Anything() {
            super(true);
        }

        @Override
        Signal signal() {
            return signal;
        }

        @Override
        boolean holds() {
            for (Member member = takeCandidate(); member != null; member = takeCandidate()) {
                if (member.isReady()) {
                    member.enqueue(true);
                    return true;
                }
            }
            return wakeRequested || lifetime.isClosed();
        }
    }

    private final class Member implements Runnable, BooleanSupplier {
        final Selectable source;
        final T attachment;
        final Condition condition;
        final BooleanSupplier isClosed;
        volatile boolean registered = true;
        boolean queued;

        Member(Selectable source, T attachment, Condition condition, BooleanSupplier isClosed) {
            this.source = source;
            this.attachment = attachment;
            this.condition = condition;
            this.isClosed = isClosed;
        }

        /** Hears the source's signal. */
        @Override
        public void run() {
            enqueue(false);
        }

        /** Makes it a candidate. A ready source is not armed, so a thread that missed it meanwhile would sleep on. */
        void enqueue(boolean first) {
            synchronized (candidates) {
                if (!queued) {
                    queued = true;
                    if (first) {
                        candidates.addFirst(this);
                    } else {
                        candidates.addLast(this);
                    }
                }
            }
            signal.fire();
        }

        /** Tells whether the source is ready, and if not leaves it armed. */
        boolean isReady() {
            return OutOfLine.test(this);
        }

        @Override
        public boolean getAsBoolean() {
            if (!registered) {
                return false;
            }
            boolean ready = condition.holds() || (condition.arm() && condition.holds());
            if (isClosed.getAsBoolean()) {
                unregister(source);
                return false;
            }
            return ready;
        }
    }
}
