package io.adverb.run.program;

import io.adverb.linux.Epoll;
import io.adverb.linux.EventFd;
import io.adverb.linux.Poll;
import io.adverb.soft.time.Timers;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * The one thread on which commands are served. It waits for descriptors, timers and tasks. Only {@link #execute} may
 * be called from other threads.
 */
public final class EventLoop implements Executor, AutoCloseable {
    /** A descriptor that is being waited for. */
    public final class Watch {
        private final int descriptor;
        private final boolean isRelease;
        private final Runnable handler;
        private boolean cancelled;

        private Watch(int descriptor, boolean isRelease, Runnable handler) {
            this.descriptor = descriptor;
            this.isRelease = isRelease;
            this.handler = handler;
        }

        /** Stops watching, which must be done before the descriptor is closed. */
        public void cancel() {
            if (!cancelled) {
                cancelled = true;
                byDescriptor[descriptor] = null;
                epoll.remove(descriptor);
            }
        }
    }

    /** Work that shares the loop's thread, and has descriptors and deadlines of its own. */
    public interface Background {
        /** Does some work without blocking, and returns true if there may be more at once. */
        boolean work();

        /** Waits on the loop's descriptors and for more work, or returns false without having looked at them. */
        boolean await(Poll poll, long timeoutNanos);
    }

    private static final int MOST_EVENTS = 1024;

    private final EventFd wakeUp = new EventFd();
    private final Poll poll = new Poll();
    private final Epoll epoll = new Epoll(MOST_EVENTS);
    private final List<Watch> ready = new ArrayList<>();
    private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
    private final Timers timers = new Timers();
    private final long startNanos = System.nanoTime();
    private final Thread thread = Thread.currentThread();
    private @Nullable Background background;
    private @Nullable Watch[] byDescriptor = new Watch[0];

    /** Makes a loop for the calling thread. */
    public EventLoop() {
        poll.add(epoll.descriptor(), Poll.IN);
        watch(wakeUp.descriptor(), wakeUp::clear);
    }

    /** Calls the handler whenever a descriptor is readable, or its other end has closed. */
    public Watch watch(int descriptor, Runnable handler) {
        return add(new Watch(descriptor, false, handler));
    }

    /** Like {@link #watch}, but served first: what a program has closed must be released before its next call. */
    public Watch watchForRelease(int descriptor, Runnable handler) {
        return add(new Watch(descriptor, true, handler));
    }

    private Watch add(Watch watch) {
        epoll.add(watch.descriptor, watch.descriptor);
        if (watch.descriptor >= byDescriptor.length) {
            byDescriptor = Arrays.copyOf(byDescriptor, 2 * watch.descriptor + 1);
        }
        byDescriptor[watch.descriptor] = watch;
        return watch;
    }

    public void setBackground(Background work) {
        background = work;
    }

    public void schedule(long delayNanos, Runnable task) {
        timers.create(task).setAt(nowNanos() + delayNanos);
    }

    @Override
    public void execute(Runnable task) {
        tasks.add(task);
        if (!Thread.currentThread().equals(thread)) {
            wakeUp.signal();
        }
    }

    /** Waits until there is something to do, for no longer than given, and does it. */
    public void turn(long timeoutNanos) {
        boolean busy = (background != null && background.work()) || !tasks.isEmpty();
        long dueNanos = timers.deadlineNanos();
        long waitNanos =
                busy ? 0 : dueNanos == Long.MAX_VALUE ? timeoutNanos : Math.min(timeoutNanos, dueNanos - nowNanos());
        boolean looked = true;
        if (background == null) {
            poll.await(waitNanos);
        } else {
            looked = background.await(poll, waitNanos);
        }
        if (looked && poll.events(0) != 0) {
            serveWatches();
        }
        runTasks();
        if (timers.deadlineNanos() != Long.MAX_VALUE) {
            timers.runDue(nowNanos());
        }
    }

    private void serveWatches() {
        ready.clear();
        for (int i = 0, count = epoll.await(0); i < count; i++) {
            ready.add(Objects.requireNonNull(byDescriptor[(int) epoll.key(i)]));
        }
        serveReady(true);
        serveReady(false);
    }

    private void serveReady(boolean releases) {
        for (int i = 0; i < ready.size(); i++) {
            Watch watch = ready.get(i);
            if (watch.isRelease == releases && !watch.cancelled) {
                watch.handler.run();
            }
        }
    }

    /** Runs the tasks that other threads have left, at once. */
    public void runTasks() {
        for (Runnable task = tasks.poll(); task != null; task = tasks.poll()) {
            task.run();
        }
    }

    private long nowNanos() {
        return System.nanoTime() - startNanos;
    }

    @Override
    public void close() {
        wakeUp.close();
        epoll.close();
    }
}
