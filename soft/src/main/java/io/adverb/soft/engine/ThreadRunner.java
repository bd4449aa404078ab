package io.adverb.soft.engine;

import io.adverb.soft.link.Countdown;
import io.adverb.soft.link.Counter;
import io.adverb.soft.link.Link;
import io.adverb.soft.link.Waiter;
import io.adverb.spi.InterruptAlarm;
import io.adverb.spi.OutOfLine;
import io.adverb.spi.Sleeper;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Lets callers make progress themselves, since a hand-off between threads doubles latency.
 *
 * <ul>
 *   <li>A thread that polls runs turns.
 *   <li>The first platform thread that waits for data is the <i>leader</i>: it blocks on the link and runs turns.
 *   <li>Others that wait for data are <i>followers</i>, and park.
 *   <li>The background thread blocks on the link when there is no leader and either a follower waits or nobody has polled
 *       lately, so that a peer's reads and writes are served while the program sleeps.
 *   <li>A leader or follower that gets nothing while other threads keep polling becomes a <i>bystander</i>: it parks, and
 *       leaves its data to their turns or to the background thread's takeover. Otherwise one idle event loop would have
 *       every packet of a busy one wake a thread.
 * </ul>
 */
final class ThreadRunner implements Runner {
    /** With the kernel's timer slack, the background thread takes over within a millisecond. */
    private static final long TAKEOVER_NANOS = 850_000;

    /** While only the local transport has traffic, pollers look at the sockets and the timers this often. */
    private static final long TURN_INTERVAL_NANOS = TAKEOVER_NANOS / 2;

    /** A waiter becomes a bystander after this many wake-ups on its behalf, in one wait, with another's poll before each. */
    static final int MOST_NEEDLESS_WAKE_UPS = 64;

    private static final long SPIN_NANOS = 30_000;
    private static final long REST_AFTER_FAILURE_NANOS = 10_000_000;
    private static final long LONG_AGO = -TAKEOVER_NANOS;

    private final Engine engine;
    private final Link link;
    private final Thread background;
    private final Waiter backgroundWaiter;
    private final Waiter leaderWaiter;

    /** Pollers keep putting it off, so that the background thread does not take a core from them just to look. */
    private final Countdown standBy;

    private final Runnable turn;
    private final Runnable lookOrTurn = this::lookOrTurn;
    private final Runnable wakeLeader;
    private final InterruptAlarm interruptAlarm;
    private final AtomicLong lastPollNanos = new AtomicLong(LONG_AGO);
    private final Followers followers = new Followers();

    // Written under the engine's lock.
    private volatile boolean hasLeader;
    private volatile boolean backgroundOnLink;
    private boolean backgroundDormant;
    private @Nullable Waiter blocked;
    private long blockedUntilNanos;
    private long putOffAtNanos = LONG_AGO;
    private long pollSeenByBackgroundNanos;
    private int needlessBackgroundWakeUps;

    ThreadRunner(Engine engine) {
        this.engine = engine;
        link = engine.link();
        turn = engine::turn;
        backgroundWaiter = link.newWaiter();
        leaderWaiter = link.newWaiter();
        standBy = link.newCountdown();
        wakeLeader = leaderWaiter::wakeUp;
        interruptAlarm = new InterruptAlarm(wakeLeader);
        background = Thread.ofPlatform()
                .name("adverb-soft-" + link.slot())
                .daemon()
                .inheritInheritableThreadLocals(false)
                .unstarted(this::runBackground);
    }

    void start() {
        ExitHook.add(engine);
        background.start();
    }

    @Override
    public long spinNanos() {
        return SPIN_NANOS;
    }

    @Override
    public void progress() {
        if (engine.mayPutOffTurn()) {
            engine.pollLocal();
            turnIfDue();
        } else {
            turn();
        }
    }

    @Override
    public void turnIfDue() {
        if (link.nanoTime() - lastPollNanos.getOpaque() >= TURN_INTERVAL_NANOS) {
            OutOfLine.run(lookOrTurn);
        }
    }

    @Override
    public void relieveBackground() {
        if (backgroundOnLink) {
            turnIfDue();
        }
    }

    @Override
    public void sleep(Sleeper sleeper, long deadlineNanos, boolean forData) {
        boolean leads = false;
        boolean standsAside = false;
        long ticket = 0;
        // Both are undone with plain stores and calls no deeper than those that did them, whatever is thrown.
        try {
            engine.announce();
            synchronized (engine.lock) {
                if (!engine.begin(true)) {
                    return;
                }
                try {
                    long untilNanos = engine.prepareToSleep(true);
                    if (forData && !hasLeader && !Thread.currentThread().isVirtual()) {
                        leads = true;
                        hasLeader = true;
                        callBackgroundOff();
                        blockOn(leaderWaiter, Math.min(deadlineNanos, untilNanos));
                    } else {
                        if (forData) {
                            ticket = followers.join();
                            needlessBackgroundWakeUps = 0;
                        }
                        handOver(untilNanos);
                    }
                } finally {
                    engine.end(true, false);
                }
            }
            if (leads) {
                standsAside = lead(sleeper, deadlineNanos);
            } else {
                sleeper.park(deadlineNanos - link.nanoTime());
            }
        } finally {
            if (leads) {
                synchronized (engine.lock) {
                    hasLeader = false;
                    blocked = null;
                    onResigned();
                }
            } else if (ticket != 0) {
                followers.leave(ticket);
            }
        }
        if (standsAside) {
            sleeper.park(deadlineNanos - link.nanoTime());
        }
    }

    @Override
    public void onDeadlineChanged() {
        if (blocked != null && engine.deadlineNanos() < blockedUntilNanos) {
            blocked.wakeUp();
            blocked = null;
        }
    }

    @Override
    public boolean willTurnSoon() {
        return !hasLeader && !backgroundOnLink;
    }

    @Override
    public void stop() {
        ExitHook.remove(engine);
        backgroundWaiter.wakeUp();
        leaderWaiter.wakeUp();
        standBy.restart(0);
        boolean interrupted = false;
        while (background.isAlive() || hasLeader) {
            interrupted |= Thread.interrupted();
            LockSupport.parkNanos(50_000);
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    /**
     * Returns true if a turn would find nothing to do. Were turns made this often, the JIT compiler would take a core for
     * a second to compile them, in a program that has no use for them.
     */
    private boolean lookInsteadOfTurn() {
        if (backgroundOnLink || engine.isInUse()) {
            return false;
        }
        synchronized (engine.lock) {
            if (!engine.begin(true)) {
                return true;
            }
            try {
                if (backgroundOnLink || engine.needsTurn()) {
                    return false;
                }
                onPolled();
            } finally {
                engine.endTurn();
            }
        }
        engine.pollNeglectedLocal();
        return true;
    }

    private void lookOrTurn() {
        if (!lookInsteadOfTurn()) {
            turn();
        }
    }

    private void turn() {
        if (!shouldEnterToPoll()) {
            return;
        }
        synchronized (engine.lock) {
            if (!engine.begin(true)) {
                return;
            }
            try {
                OutOfLine.run(turn);
                onPolled();
                if (followers.isEmpty()) {
                    callBackgroundOff();
                }
            } finally {
                engine.endTurn();
            }
        }
    }

    private boolean shouldEnterToPoll() {
        if (!backgroundOnLink) {
            return !engine.isInUse();
        }
        // A virtual thread that polls is about to park, so it is no reason to call the background thread off.
        if (Thread.currentThread().isVirtual()) {
            return false;
        }
        // A busy background thread is seldom out of the engine, and the two would compete for a core for ever.
        return followers.isEmpty() ? engine.announce() : !engine.isInUse();
    }

    /** Returns true if the thread has become a bystander, and so has yet to wait. */
    private boolean lead(Sleeper sleeper, long deadlineNanos) {
        try {
            sleeper.setAlarm(wakeLeader);
            interruptAlarm.begin();
            long untilNanos = blockedUntilNanos;
            int needlessWakeUps = 0;
            while (!sleeper.shouldRise() && !engine.isClosed()) {
                long polledNanos = lastPollNanos.getOpaque();
                leaderWaiter.await(untilNanos);
                engine.announce();
                synchronized (engine.lock) {
                    if (!engine.begin(true)) {
                        return false;
                    }
                    try {
                        blocked = null;
                        needlessWakeUps += lastPollNanos.getOpaque() == polledNanos ? 0 : 1;
                        OutOfLine.run(turn);
                        onPolled();
                        if (sleeper.shouldRise() || engine.nowNanos() >= deadlineNanos) {
                            return false;
                        }
                        if (needlessWakeUps >= MOST_NEEDLESS_WAKE_UPS) {
                            return true;
                        }
                        untilNanos = blockOn(leaderWaiter, Math.min(deadlineNanos, engine.prepareToSleep(true)));
                    } finally {
                        engine.end(true, false);
                    }
                }
            }
            return false;
        } finally {
            interruptAlarm.end();
            sleeper.setAlarm(null);
        }
    }

    private void onResigned() {
        if (!followers.isEmpty()) {
            standBy.restart(0);
        } else if (backgroundDormant) {
            putOff();
        }
    }

    private void onPolled() {
        lastPollNanos.setOpaque(engine.nowNanos());
        if (engine.nowNanos() - putOffAtNanos >= TURN_INTERVAL_NANOS && followers.isEmpty()) {
            putOff();
        }
    }

    private void putOff() {
        backgroundDormant = false;
        putOffAtNanos = engine.nowNanos();
        standBy.restart(TAKEOVER_NANOS);
    }

    /** Records who is about to block, so that an earlier deadline can wake it, and returns until when. */
    private long blockOn(Waiter waiter, long untilNanos) {
        blocked = waiter;
        blockedUntilNanos = untilNanos;
        return blockedUntilNanos;
    }

    private void callBackgroundOff() {
        if (backgroundOnLink) {
            backgroundOnLink = false;
            blocked = null;
            backgroundWaiter.wakeUp();
        }
    }

    /** Has the background thread take over at once, because the caller will not poll for a while. */
    private void handOver(long untilNanos) {
        if (!hasLeader && !backgroundOnLink) {
            lastPollNanos.setOpaque(LONG_AGO);
            standBy.restart(0);
        } else if (blocked != null && untilNanos < blockedUntilNanos) {
            blocked.wakeUp();
            blocked = null;
        }
    }

    /** Were this thread to end, peers' reads and writes would go unanswered and followers would wait for ever. */
    private void runBackground() {
        boolean failed = false;
        while (!engine.isClosed()) {
            try {
                if (failed) {
                    // On a full heap even this can fail, so it is not in the handler. Logging would be likelier to.
                    LockSupport.parkNanos(this, REST_AFTER_FAILURE_NANOS);
                    link.counters().increment(Counter.INTERNAL_ERRORS);
                    failed = false;
                }
                standByOrServe();
            } catch (RuntimeException | Error e) {
                // What a turn dropped is sent again.
                failed = true;
            }
        }
    }

    private void standByOrServe() {
        // Nobody should interrupt this thread, but if it happens every park would return at once.
        Thread.interrupted();
        long standByNanos = standByNanos(link.nanoTime());
        if (standByNanos <= 0) {
            serveOnce();
            return;
        }
        standBy.restart(standByNanos);
        // That may have undone a call to take over.
        if (standByNanos(link.nanoTime()) > 0) {
            standBy.await();
        }
    }

    private long standByNanos(long nowNanos) {
        return followers.isEmpty() && !backgroundOnLink ? lastPollNanos.getOpaque() + TAKEOVER_NANOS - nowNanos : 0;
    }

    private void dismissIdleFollowers() {
        long polledNanos = lastPollNanos.getOpaque();
        if (polledNanos != pollSeenByBackgroundNanos && ++needlessBackgroundWakeUps == MOST_NEEDLESS_WAKE_UPS) {
            followers.dismissAll();
        }
        pollSeenByBackgroundNanos = polledNanos;
    }

    private void serveOnce() {
        boolean dormant;
        long untilNanos = 0;
        engine.announce();
        synchronized (engine.lock) {
            if (!engine.begin(true)) {
                return;
            }
            try {
                if (standByNanos(engine.nowNanos()) > 0) {
                    // The poller was only held up, and had its turn while this thread waited for the lock.
                    return;
                }
                dormant = hasLeader;
                backgroundDormant = dormant;
                if (!dormant) {
                    blocked = null;
                    backgroundOnLink = true;
                    dismissIdleFollowers();
                    engine.turnOrLog();
                    untilNanos = blockOn(backgroundWaiter, engine.prepareToSleep(!followers.isEmpty()));
                }
            } finally {
                engine.end(true, false);
            }
        }
        if (dormant) {
            standBy.await();
        } else {
            backgroundWaiter.await(untilNanos);
        }
    }
}
