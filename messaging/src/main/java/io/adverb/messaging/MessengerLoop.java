package io.adverb.messaging;

import io.adverb.CompletionHandler;
import io.adverb.CompletionQueue;
import io.adverb.ConnectionEvent;
import io.adverb.ConnectionEventChannel;
import io.adverb.Device;
import io.adverb.Selector;
import io.adverb.messaging.Alarms.Alarm;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Decides which thread polls the device and which runs the program's code. Its monitor guards all of a messenger's state.
 *
 * <p>A turn, under the lock, takes completions, connection events and alarms. Whatever would run the program's code is
 * queued as a task, and runs without the lock. One worker, the lead, alternates between turns and tasks, so a message is
 * handled on the thread that saw it arrive. A watchdog appoints another lead when the lead is stuck in a task.
 * The tasks that had to wait for that may block too, so a lead appoints its successor before it runs one of them. It does
 * the same before a handler that blocked the last time.
 *
 * <p>The lead retires while the program polls, and while a thread that waits for a reply can poll for it, which saves two
 * thread switches for each call. The watchdog appoints a lead again when the turns stop.
 */
@SuppressWarnings("ReferenceEquality") // Threads and outcomes are told apart by identity.
final class MessengerLoop {
    /** Longer than any program runs, and safe to add to the clock. */
    static final long FOREVER_NANOS = Long.MAX_VALUE / 4;

    static final System.Logger LOG = System.getLogger("io.adverb.messaging");

    /** A task that takes this long is worth the thread switch of a new lead. */
    static final long SLOW_NANOS = 250_000;

    /** A close waits for handlers in such steps, so that a pause of this process counts as only one. */
    private static final long DRAIN_STEP_NANOS = 100_000_000;

    private static final long WATCH_NANOS = 500_000;
    private static final int COMPLETIONS_PER_TURN = 256;
    private static final int PARTS_PER_TURN = 16;
    private static final int EVENTS_PER_TURN = 64;

    /** A thread that spins looks at the clock and at connection events once in this many turns. */
    private static final int TURNS_PER_LOOK = 64;

    /** Timeouts of 2^n nanoseconds, so that a wait allocates none. */
    private static final List<Duration> TIMEOUTS =
            IntStream.range(0, 40).mapToObj(n -> Duration.ofNanos(1L << n)).toList();

    /** What the loop drives. */
    interface Owner extends CompletionHandler {
        void onEvent(ConnectionEvent event);

        /** The loop can take no more turns. */
        void onBroken(Throwable cause);
    }

    final CompletionQueue completions;
    final ConnectionEventChannel events;

    /** How often the watchdog has found the work held up by a task. */
    long reliefs;

    private final Selector<Boolean> selector;
    private final Consumer<Boolean> onReady = this::noteReady;
    private final LongSupplier clock;
    private final long startNanos;
    private final Alarms alarms = new Alarms();
    private final ArrayDeque<Runnable> tasks = new ArrayDeque<>();
    private final ArrayDeque<PeerConnection> stirred = new ArrayDeque<>();

    /** The threads that are running a task. */
    private final List<Thread> busy = new ArrayList<>();

    private final ExecutorService workers = Executors.newCachedThreadPool(
            Thread.ofPlatform().name("adverb-messenger-", 1).daemon().factory());
    private final Owner owner;

    /** Null where a simulation drives the loop, and no thread may be started. */
    private @Nullable Thread watchdog;

    private @Nullable Thread lead;
    private boolean isLeadStarting;
    private boolean isWatchdogAsleep;

    /** The thread in the selector, what it waits for if it is the program's, and when it will wake. */
    private @Nullable Thread selecting;

    private @Nullable Pending<?> attended;
    private long selectingUntilNanos;
    private volatile boolean hasEvents;

    /** Unsettled outcomes whose waiters are parked. */
    private int followers;

    /** Whether a thread of the program has offered to take the turns. */
    private boolean hasVolunteer;

    /** Whether peers may ask for something at any time, so that a gap between two waits must not go unattended. */
    private boolean serves;

    private long turns;
    private long tasksTaken;

    /** Whether the lead that is starting replaces one that is stuck, and the number of the last task that waited for it. */
    private boolean isRelieving;

    private long lastOverdueTask;
    private boolean isPolling;

    /** How many threads wait for the tasks to end. */
    private volatile int drainers;

    private long handledWhileDraining;
    private boolean isStopped;

    MessengerLoop(Device device, int completionCapacity, LongSupplier clock, Owner owner) {
        this.clock = clock;
        this.owner = owner;
        startNanos = clock.getAsLong();
        completions = device.createCompletionQueue(completionCapacity);
        events = device.createConnectionEventChannel();
        selector = device.createSelector();
        selector.register(completions, false);
        selector.register(events, true);
    }

    static long nanos(Duration time) {
        return Math.clamp(TimeUnit.NANOSECONDS.convert(time), 0, FOREVER_NANOS);
    }

    synchronized void startThreads() {
        watchdog =
                Thread.ofPlatform().name("adverb-messenger-watchdog").daemon().start(this::watch);
        appointLead();
    }

    synchronized boolean hasThreads() {
        return watchdog != null;
    }

    long nowNanos() {
        return clock.getAsLong() - startNanos;
    }

    // The caller of each of these holds the lock.

    void set(Alarm alarm, long delayNanos) {
        long dueNanos = nowNanos() + delayNanos;
        alarms.set(alarm, dueNanos);
        if (selecting != null && dueNanos < selectingUntilNanos) {
            selectingUntilNanos = dueNanos;
            selector.wakeUp();
        }
    }

    void cancel(Alarm alarm) {
        alarms.cancel(alarm);
    }

    /** Queues the program's code, or slow work, to run without the lock. */
    void execute(Runnable task) {
        if (isStopped) {
            Thread.ofVirtual().start(task);
        } else {
            tasks.add(task);
        }
    }

    /** Runs slow work that neither a thread that polls nor a close should wait for. */
    void executeAside(Runnable work) {
        if (watchdog == null) {
            execute(work);
        } else if (!isStopped) {
            workers.execute(work);
        }
    }

    /** Appoints a successor if this thread is the lead, since it is about to block. */
    void handOver() {
        if (lead == Thread.currentThread()) {
            try {
                appointLead();
            } catch (OutOfMemoryError noThread) {
                // The task must run all the same.
            }
        }
    }

    /** Notes that a connection may have something to do, which {@link #advanceAll} lets it. */
    void stir(PeerConnection connection) {
        if (!connection.isStirred) {
            connection.isStirred = true;
            stirred.add(connection);
        }
    }

    /** Ends a change made outside a turn. */
    void advanceAll() {
        advanceStirred();
        if (tasks.isEmpty()) {
            return;
        }
        if (isInTask()) {
            // This thread runs them next, unless it is stuck.
            wakeWatchdog();
        } else {
            ensureLead();
        }
    }

    boolean isInTask() {
        return busy.contains(Thread.currentThread());
    }

    void beginServing() {
        serves = true;
        ensureLead();
    }

    /** Takes a turn for a sender that is ahead of its peer, and may be relied on for the next ones. */
    void help(boolean takesOver) {
        if (takesOver && !serves && !Thread.currentThread().isVirtual()) {
            volunteer();
        }
        turn(false);
        advanceAll();
    }

    /** Hears that an outcome is settled, and tells whether a thread that polls for it will complete it. */
    boolean settled(Pending<?> pending) {
        if (pending.isFollowed) {
            pending.isFollowed = false;
            followers--;
        }
        if (pending != attended) {
            return false;
        }
        if (selecting != Thread.currentThread()) {
            selector.wakeUp();
        }
        return true;
    }

    // The callers of the rest do not.

    /** Takes a turn and runs the tasks, for a program that spins. Returns whether there was anything to do. */
    boolean poll() {
        boolean found;
        Runnable task;
        synchronized (this) {
            volunteer();
            found = turn(false) > 0;
            task = takeTask();
            if (!tasks.isEmpty()) {
                // The task may block, and a lead in the selector has not seen those behind it.
                wakeWatchdog();
            }
        }
        found |= task != null;
        runTasks(task, false);
        return found;
    }

    /** Waits for something to do and does it, where a simulation drives the loop. */
    void step(long timeoutNanos) throws InterruptedException {
        synchronized (this) {
            selecting = Thread.currentThread();
            selectingUntilNanos = tasks.isEmpty() ? Math.min(alarms.nextNanos(), nowNanos() + timeoutNanos) : 0;
        }
        select(selectingUntilNanos);
        Runnable task;
        synchronized (this) {
            turn(true);
            task = takeTask();
        }
        runTasks(task, false);
    }

    /**
     * Polls until an outcome is settled, if this thread should, and otherwise sees that another does. Returns whether it
     * is settled.
     */
    boolean attend(Pending<?> pending, long timeoutNanos) {
        Thread current = Thread.currentThread();
        long endNanos = timeoutNanos == FOREVER_NANOS ? FOREVER_NANOS : nowNanos() + timeoutNanos;
        boolean mayPoll = !current.isVirtual();
        while (true) {
            long untilNanos;
            synchronized (this) {
                if (attended == pending && selecting == current) {
                    turn(true);
                    leaveSelector();
                    wakeWatchdog();
                    mayPoll = !current.isInterrupted() && (endNanos == FOREVER_NANOS || nowNanos() < endNanos);
                }
                if (pending.isSettled()) {
                    if (followers > 0 || serves || !tasks.isEmpty()) {
                        ensureLead();
                    }
                    return true;
                }
                if (watchdog == null) {
                    break;
                }
                if (lead == current) {
                    lead = null;
                }
                hasVolunteer |= mayPoll && !serves;
                if (!mayPoll || serves || selecting != null || !tasks.isEmpty() || isStopped) {
                    followers += pending.isFollowed ? 0 : 1;
                    pending.isFollowed = true;
                    ensureLead();
                    return false;
                }
                attended = pending;
                untilNanos = enterSelector(endNanos);
            }
            selectKeepingInterrupt(untilNanos);
        }
        return stepUntilSettled(pending, endNanos);
    }

    /** Hears that a task has handled one of its messages. */
    void noteProgress() {
        if (drainers > 0) {
            synchronized (this) {
                handledWhileDraining++;
                notifyAll();
            }
        }
    }

    /** Waits until no task but the caller's own is queued or running, for as long as they make progress. */
    synchronized void awaitTasks(long patienceNanos) throws InterruptedException {
        int own = isInTask() ? 1 : 0;
        awaitTasks(() -> !tasks.isEmpty() || busy.size() > own, () -> tasksTaken + handledWhileDraining, patienceNanos);
    }

    /** Waits while some tasks remain, for as long as a measure of their progress changes. */
    synchronized void awaitTasks(BooleanSupplier remain, LongSupplier progress, long patienceNanos)
            throws InterruptedException {
        if (watchdog == null) {
            runTasks(takeTask(), false);
            return;
        }
        drainers++;
        try {
            drain(remain, progress, patienceNanos);
        } finally {
            drainers--;
        }
    }

    private void drain(BooleanSupplier remain, LongSupplier progress, long patienceNanos) throws InterruptedException {
        long seen = -1;
        long stalledNanos = 0;
        while (remain.getAsBoolean()) {
            if (seen != progress.getAsLong()) {
                seen = progress.getAsLong();
                stalledNanos = 0;
            } else if (stalledNanos >= patienceNanos) {
                return;
            }
            ensureLead();
            long startNanos = nowNanos();
            TimeUnit.NANOSECONDS.timedWait(this, Math.min(patienceNanos - stalledNanos, DRAIN_STEP_NANOS));
            stalledNanos += Math.min(nowNanos() - startNanos, DRAIN_STEP_NANOS);
        }
    }

    /** Ends the threads, interrupts the tasks that still run, and closes the loop's objects. */
    synchronized void stop() {
        if (isStopped) {
            return;
        }
        isStopped = true;
        LockSupport.unpark(watchdog);
        workers.shutdown();
        busy.stream().filter(thread -> thread != Thread.currentThread()).forEach(Thread::interrupt);
        for (Runnable task = tasks.poll(); task != null; task = tasks.poll()) {
            execute(task);
        }
        selector.close();
        events.close();
        completions.close();
    }

    private int turn(boolean afterWait) {
        if (isStopped) {
            return 0;
        }
        try {
            boolean looks = ++turns % TURNS_PER_LOOK == 0;
            int count = pollCompletions();
            if (looks || hasEvents) {
                count += takeEvents();
            }
            if ((looks || afterWait) && alarms.nextNanos() != Long.MAX_VALUE) {
                alarms.ringDue(nowNanos());
            }
            advanceStirred();
            return count;
        } catch (RuntimeException | Error e) {
            owner.onBroken(e);
            return 0;
        }
    }

    private int pollCompletions() {
        isPolling = true;
        try {
            return completions.poll(owner, COMPLETIONS_PER_TURN);
        } finally {
            isPolling = false;
        }
    }

    private int takeEvents() {
        hasEvents = false;
        int count = 0;
        for (ConnectionEvent event; count < EVENTS_PER_TURN && (event = events.poll()) != null; count++) {
            // What a peer sent before it left comes first.
            while (event.type() == ConnectionEvent.Type.DISCONNECTED && pollCompletions() == COMPLETIONS_PER_TURN) {}
            owner.onEvent(event);
        }
        return count;
    }

    /** Polls between the parts of a long message, since the peer's next read may wait until its last send has arrived. */
    private void advanceStirred() {
        int partsLeft = PARTS_PER_TURN;
        for (PeerConnection connection; (connection = stirred.poll()) != null; ) {
            connection.isStirred = false;
            connection.advance();
            if (connection.hasMoreToCopy && !isPolling && partsLeft-- > 0) {
                pollCompletions();
                stir(connection);
            }
        }
    }

    private @Nullable Runnable takeTask() {
        Runnable task = tasks.poll();
        if (task != null) {
            tasksTaken++;
            busy.add(Thread.currentThread());
        }
        return task;
    }

    /** Runs a task that was taken, and those that wait behind it now. Later ones wait for the next turn. */
    private void runTasks(@Nullable Runnable first, boolean onlyWhileLead) {
        int left = -1;
        for (Runnable task = first; task != null; ) {
            try {
                task.run();
            } catch (RuntimeException | Error e) {
                LOG.log(System.Logger.Level.ERROR, "a task of the messenger failed", e);
            }
            synchronized (this) {
                busy.remove(Thread.currentThread());
                left = left < 0 ? tasks.size() : left - 1;
                task = (left > 0 && (!onlyWhileLead || lead == Thread.currentThread())) ? takeTask() : null;
                if (drainers > 0) {
                    notifyAll();
                }
            }
        }
    }

    private void work() {
        Thread current = Thread.currentThread();
        synchronized (this) {
            isLeadStarting = false;
            lead = current;
            if (isRelieving) {
                isRelieving = false;
                turn(true);
                lastOverdueTask = tasksTaken + tasks.size();
            }
        }
        while (true) {
            Runnable task;
            long untilNanos = 0;
            synchronized (this) {
                if (selecting == current) {
                    leaveSelector();
                    turn(true);
                } else if (lead != current && (lead != null || isLeadStarting)) {
                    wakeWatchdog();
                    ensureLead();
                    return;
                } else if (!tasks.isEmpty()) {
                    turn(true);
                }
                lead = current;
                task = takeTask();
                if (task == null) {
                    if (isStopped || selecting != null || (hasVolunteer && followers == 0)) {
                        lead = null;
                        wakeWatchdog();
                        return;
                    }
                    untilNanos = enterSelector(FOREVER_NANOS);
                } else {
                    wakeWatchdog();
                    if (tasksTaken <= lastOverdueTask) {
                        handOver();
                    }
                }
            }
            if (task == null) {
                selectKeepingInterrupt(untilNanos);
            } else {
                runTasks(task, true);
            }
            // A handler's interrupt is not the next one's.
            boolean _ = Thread.interrupted();
        }
    }

    private void volunteer() {
        if (!hasVolunteer && lead != null && lead == selecting) {
            selector.wakeUp();
        }
        hasVolunteer = true;
    }

    private long enterSelector(long endNanos) {
        selecting = Thread.currentThread();
        selectingUntilNanos = Math.min(endNanos, alarms.nextNanos());
        return selectingUntilNanos;
    }

    private void leaveSelector() {
        selecting = null;
        attended = null;
    }

    private void selectKeepingInterrupt(long untilNanos) {
        try {
            select(untilNanos);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void select(long untilNanos) throws InterruptedException {
        long leftNanos = Math.max(1, untilNanos - nowNanos());
        int power = Long.SIZE - 1 - Long.numberOfLeadingZeros(leftNanos);
        try {
            selector.select(onReady, TIMEOUTS.get(Math.min(power, TIMEOUTS.size() - 1)));
        } catch (RuntimeException e) {
            synchronized (this) {
                if (!isStopped) {
                    owner.onBroken(e);
                }
            }
        }
    }

    private void noteReady(Boolean isEvents) {
        if (isEvents) {
            hasEvents = true;
        }
    }

    private boolean stepUntilSettled(Pending<?> pending, long endNanos) {
        try {
            while (!pending.isSettled() && nowNanos() < endNanos) {
                step(WATCH_NANOS);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        return pending.isSettled();
    }

    /** Sees that the tasks get run and that some thread polls. */
    private void ensureLead() {
        if (watchdog == null) {
            selector.wakeUp();
            return;
        }
        if (!tasks.isEmpty()) {
            wakeWatchdog();
        }
        if (lead == null && (selecting == null || !tasks.isEmpty())) {
            appointLead();
        } else if (lead != null && lead == selecting && !tasks.isEmpty()) {
            selector.wakeUp();
        }
    }

    private void appointLead() {
        if (!isLeadStarting && !isStopped) {
            workers.execute(this::work);
            isLeadStarting = true;
        }
    }

    private void wakeWatchdog() {
        if (isWatchdogAsleep) {
            isWatchdogAsleep = false;
            LockSupport.unpark(watchdog);
        }
    }

    private void watch() {
        long seenTurns = -1;
        long seenTaken = -1;
        long lastTaken = -1;
        while (true) {
            boolean sleeps;
            synchronized (this) {
                if (isStopped) {
                    return;
                }
                boolean isStill = turns == seenTurns;
                if ((isStill && selecting == null) || (!tasks.isEmpty() && tasksTaken == seenTaken)) {
                    hasVolunteer = false;
                    if (lead != null && lead == selecting) {
                        selector.wakeUp();
                    } else {
                        if (!busy.isEmpty() && !isLeadStarting) {
                            isRelieving = true;
                            reliefs++;
                        }
                        appointLead();
                    }
                }
                // A lead that only takes turns cannot get stuck.
                boolean isOnlyTurning = selecting == lead && tasksTaken == lastTaken;
                lastTaken = tasksTaken;
                sleeps = (isStill || isOnlyTurning) && selecting != null && tasks.isEmpty();
                isWatchdogAsleep = sleeps;
                seenTurns = sleeps ? -1 : turns;
                seenTaken = tasks.isEmpty() ? -1 : tasksTaken;
            }
            LockSupport.parkNanos(sleeps ? FOREVER_NANOS : WATCH_NANOS);
            boolean _ = Thread.interrupted();
        }
    }
}
