package io.adverb.testkit.network;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.Semaphore;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The virtual clock. Whichever thread waits runs the network, and passes a baton to another thread whose wait is over.
 * Only the baton's holder runs, so the order of everything follows from the seed.
 */
final class Scheduler {
    private static final int MOST_STEPS_IN_AN_INSTANT = 5_000_000;

    /** Reached before a modest heap is full, after which no thread could hand the baton on. */
    private static final int MOST_PENDING_EVENTS = 200_000;

    private record Event(long dueNanos, long order, Runnable action) {}

    private record Wait(BooleanSupplier isOver, long deadlineNanos, Semaphore baton) {}

    private final long seed;
    private final PriorityQueue<Event> events =
            new PriorityQueue<>(Comparator.comparingLong(Event::dueNanos).thenComparingLong(Event::order));
    private final ArrayDeque<Wait> waits = new ArrayDeque<>();
    private final List<SimulatedLink> links = new ArrayList<>();
    private final List<Task<?>> tasks = new ArrayList<>();
    private volatile long nowNanos = 1_000_000_000;
    private long eventsMade;
    private long actionsRun;
    private int stepsInInstant;
    private boolean stepping;
    private boolean idle;
    private boolean stopping;
    private @Nullable AssertionError failure;

    Scheduler(long seed) {
        this.seed = seed;
    }

    long nowNanos() {
        return nowNanos;
    }

    long actionsRun() {
        return actionsRun;
    }

    void add(SimulatedLink link) {
        links.add(link);
    }

    void remove(SimulatedLink link) {
        links.remove(link);
    }

    void schedule(long dueNanos, Runnable action) {
        events.add(new Event(dueNanos, eventsMade++, action));
    }

    /** Schedules a test's own action, which may end any wait. */
    void act(long dueNanos, Runnable action) {
        schedule(dueNanos, () -> {
            actionsRun++;
            action.run();
        });
    }

    /** Fails a loop that polls without ever letting time pass. */
    void countStep() {
        if (++stepsInInstant > MOST_STEPS_IN_AN_INSTANT) {
            stepsInInstant = 0;
            throw fail("time stands still: a device never rests, or a loop polls without a timeout", null);
        }
    }

    <T> Task<T> fork(Callable<T> body) {
        Task<T> task = new Task<>(this, body);
        Wait start = new Wait(() -> true, nowNanos, new Semaphore(0));
        tasks.add(task);
        waits.add(start);
        task.start(() -> {
            start.baton.acquireUninterruptibly();
            task.run(stopping);
            nextToRun().baton.release();
        });
        return task;
    }

    /** Runs the network until the wait is over or the deadline comes. */
    void await(BooleanSupplier isOver, long deadlineNanos) {
        if (stepping) {
            throw fail("an action, a condition or a fault's predicate tried to wait: use Network.fork", null);
        }
        if (!stopping && failure == null) {
            yieldUntil(isOver, deadlineNanos);
        }
        if (stopping) {
            throw new Task.Stopped();
        }
        if (failure != null) {
            throw failure;
        }
    }

    /** Runs everything that can happen without time passing. */
    void finishInstant() {
        await(() -> idle, Long.MAX_VALUE);
    }

    /** Makes each unfinished task's wait throw, and reports failures that nobody has seen. */
    void stopTasks() {
        stopping = true;
        while (!waits.isEmpty()) {
            yieldUntil(() -> true, nowNanos);
        }
        stopping = false;
        tasks.forEach(Task::throwUnseenFailure);
    }

    private void yieldUntil(BooleanSupplier isOver, long deadlineNanos) {
        Wait wait = new Wait(isOver, deadlineNanos, new Semaphore(0));
        waits.add(wait);
        nextToRun().baton.release();
        wait.baton.acquireUninterruptibly();
    }

    private Wait nextToRun() {
        stepping = true;
        try {
            while (!stopping && failure == null) {
                Wait over = step();
                if (over != null) {
                    return over;
                }
            }
        } catch (RuntimeException | Error e) {
            if (failure == null) {
                failure = fail("the network's turn threw " + e, e);
            }
        } finally {
            stepping = false;
            idle = false;
        }
        return waits.remove();
    }

    private @Nullable Wait step() {
        countStep();
        if (events.size() > MOST_PENDING_EVENTS) {
            failure = fail("a storm: over " + MOST_PENDING_EVENTS + " packets and actions are under way at once", null);
            events.clear();
            return null;
        }
        while (!events.isEmpty() && events.element().dueNanos <= nowNanos) {
            events.remove().action.run();
        }
        Wait over = takeWait(false);
        if (over != null) {
            return over;
        }
        int work = 0;
        for (int index = 0; index < links.size(); index++) {
            work += links.get(index).turnIfUnattended();
        }
        long nextNanos = nextDeviceOrEventNanos();
        if (work > 0 || nextNanos <= nowNanos) {
            return null;
        }
        idle = true;
        over = takeWait(true);
        idle = false;
        if (over == null) {
            advance(nextNanos);
        }
        return over;
    }

    /** A deadline ends a wait only once all else in its instant is done. */
    private @Nullable Wait takeWait(boolean orExpired) {
        for (Wait wait : waits) {
            if (wait.isOver.getAsBoolean() || (orExpired && wait.deadlineNanos <= nowNanos)) {
                waits.remove(wait);
                return wait;
            }
        }
        return null;
    }

    private long nextDeviceOrEventNanos() {
        long next = events.isEmpty() ? Long.MAX_VALUE : events.element().dueNanos;
        for (SimulatedLink link : links) {
            next = Math.min(next, link.nextTurnNanos());
        }
        return next;
    }

    private void advance(long nextNanos) {
        long firstDeadline = Long.MAX_VALUE;
        for (Wait wait : waits) {
            firstDeadline = Math.min(firstDeadline, wait.deadlineNanos);
        }
        long target = Math.min(nextNanos, firstDeadline);
        if (target == Long.MAX_VALUE) {
            failure = fail("every thread waits without a deadline, and nothing more can happen", null);
        } else if (target > Network.END_OF_TIME.toNanos()) {
            failure =
                    fail("a wait has not ended within the network's " + Network.END_OF_TIME.toHours() + " hours", null);
        } else {
            nowNanos = target;
            stepsInInstant = 0;
        }
    }

    private AssertionError fail(String why, @Nullable Throwable cause) {
        return new AssertionError("seed " + seed + ", at " + Duration.ofNanos(nowNanos) + ": " + why, cause);
    }
}
