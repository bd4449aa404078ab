package io.adverb.soft.link.udp.reactor;

import io.adverb.linux.Descriptors;
import io.adverb.linux.Poll;
import io.adverb.linux.TimerFd;
import io.adverb.soft.link.Countdown;
import io.adverb.soft.link.Receiver;
import io.adverb.soft.link.Waiter;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Decides what a turn reads, so that an empty one costs a single system call. Most turns read only the socket that last
 * had packets; now and then one polls everything instead.
 *
 * <p>There is no epoll, which would add its wake-up work to every packet even while nobody sleeps.
 */
public final class Reactor {
    private static final long ORIGIN_NANOS = System.nanoTime();
    private static final long POLL_INTERVAL_NANOS = 150_000;

    /** For this long after traffic moves from one socket to another, every turn polls. */
    private static final long MIXED_TRAFFIC_NANOS = 1_000_000;

    private final List<Pollable> sources = new ArrayList<>();
    private final List<UdpWaiter> waiters = new ArrayList<>();
    private final List<TimerFd> timers = new ArrayList<>();
    private final Map<ScheduledTask, Long> tasks = new LinkedHashMap<>();
    private final Poll poll = new Poll();

    /** The sources in the order of the poll's entries; null after a change. */
    private Pollable @Nullable [] polled;

    private @Nullable Pollable hot;
    private long nextPollNanos;
    private long mixedUntilNanos;
    private long deadlineNanos = Long.MAX_VALUE;

    private volatile int[] descriptors = {};
    private volatile boolean waiterSawEvents;
    private long quietUntilNanos;

    public static long now() {
        return System.nanoTime() - ORIGIN_NANOS;
    }

    public void watch(Pollable source) {
        sources.add(source);
        sourcesChanged();
    }

    /** Stops watching a source and leaves it open. */
    public void ignore(Pollable source) {
        sources.remove(source);
        sourcesChanged();
    }

    public void close(Pollable source) {
        Descriptors.close(source.descriptor());
        source.markClosed();
        if (hot != null && !hot.isOpen()) {
            hot = null;
        }
        ignore(source);
    }

    /** Runs a task at a time, unless it is already due sooner. */
    public void schedule(ScheduledTask task, long atNanos) {
        tasks.put(task, Math.min(atNanos, tasks.getOrDefault(task, Long.MAX_VALUE)));
        if (atNanos < deadlineNanos) {
            deadlineNanos = atNanos;
            wakeWaiters();
        }
    }

    public void cancel(ScheduledTask task) {
        tasks.remove(task);
        deadlineNanos = Long.MAX_VALUE;
        for (long atNanos : tasks.values()) {
            deadlineNanos = Math.min(deadlineNanos, atNanos);
        }
    }

    public long deadlineNanos() {
        return deadlineNanos;
    }

    public int turn(Receiver receiver, long nowNanos) {
        int work = nowNanos >= deadlineNanos ? runDueTasks(receiver, nowNanos) : 0;
        Pollable likely = hot;
        if (!waiterSawEvents && (nowNanos < quietUntilNanos || (likely != null && nowNanos < nextPollNanos))) {
            return likely == null ? work : work + likely.read(receiver);
        }
        return work + readAll(receiver, nowNanos);
    }

    public boolean hasInput() {
        if (polled == null || poll.await(0) > 0) {
            waiterSawEvents = true;
            return true;
        }
        return false;
    }

    public Waiter newWaiter() {
        UdpWaiter waiter = new UdpWaiter(this);
        waiters.add(waiter);
        return waiter;
    }

    public Countdown newCountdown() {
        timers.add(new TimerFd());
        return new KernelCountdown(timers.getLast());
    }

    /** Returns what a waiter must watch. The array is replaced, never changed. Any thread may call this. */
    int[] descriptors() {
        return descriptors;
    }

    /** Makes the next turn look at every source. Any thread may call this. */
    void pollNextTurn() {
        waiterSawEvents = true;
    }

    /** Spares the next turns a look at every source, which the thread that runs them has just had. */
    void skipPollsBriefly() {
        quietUntilNanos = now() + POLL_INTERVAL_NANOS;
    }

    public void close() {
        while (!sources.isEmpty()) {
            close(sources.getLast());
        }
        for (UdpWaiter waiter : waiters) {
            waiter.close();
        }
        timers.forEach(TimerFd::close);
        tasks.clear();
        deadlineNanos = Long.MAX_VALUE;
    }

    private int readAll(Receiver receiver, long nowNanos) {
        if (waiterSawEvents) {
            waiterSawEvents = false;
        }
        Pollable[] entries = polled != null ? polled : rebuildPoll();
        int work = 0;
        int ready = poll.await(0);
        for (int i = 0; ready > 0 && i < entries.length; i++) {
            Pollable source = entries[i];
            if (poll.events(i) != 0 && source.isOpen()) {
                ready--;
                if (source.carriesPackets() && !source.equals(hot)) {
                    mixedUntilNanos = hot == null ? 0 : nowNanos + MIXED_TRAFFIC_NANOS;
                    hot = source;
                } else if (!source.carriesPackets()) {
                    mixedUntilNanos = Math.max(mixedUntilNanos, nowNanos + POLL_INTERVAL_NANOS);
                }
                work += source.read(receiver);
            }
        }
        nextPollNanos = nowNanos < mixedUntilNanos ? nowNanos : nowNanos + POLL_INTERVAL_NANOS;
        return work;
    }

    private Pollable[] rebuildPoll() {
        poll.clear();
        for (Pollable source : sources) {
            poll.add(source.descriptor(), Poll.IN);
        }
        Pollable[] entries = sources.toArray(new Pollable[0]);
        polled = entries;
        return entries;
    }

    private int runDueTasks(Receiver receiver, long nowNanos) {
        int count = 0;
        for (ScheduledTask task : new ArrayList<>(tasks.keySet())) {
            if (tasks.getOrDefault(task, Long.MAX_VALUE) <= nowNanos) {
                cancel(task);
                task.run(receiver);
                count++;
            }
        }
        return count;
    }

    private void sourcesChanged() {
        int[] current = new int[sources.size()];
        for (int i = 0; i < current.length; i++) {
            current[i] = sources.get(i).descriptor();
        }
        descriptors = current;
        polled = null;
        // A sleeping waiter would miss a new socket, and keeps a closed one alive.
        wakeWaiters();
    }

    private void wakeWaiters() {
        for (UdpWaiter waiter : waiters) {
            waiter.wakeUp();
        }
    }
}
