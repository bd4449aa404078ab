package io.adverb.testkit.network;

import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;

/** A blocking side that takes turns with the test's own thread. See {@link Network#fork}. */
public final class Task<T> {
    /** Unwinds a task whose network is closing. */
    static final class Stopped extends Error {}

    private final Scheduler scheduler;
    private final Callable<T> body;
    private @Nullable Thread thread;
    private @Nullable T result;
    private @Nullable Throwable failure;
    private boolean done;
    private boolean seen;

    Task(Scheduler scheduler, Callable<T> body) {
        this.scheduler = scheduler;
        this.body = body;
    }

    public boolean isDone() {
        return done;
    }

    public void interrupt() {
        if (thread != null) {
            thread.interrupt();
            scheduler.act(scheduler.nowNanos(), () -> {});
        }
    }

    /** Runs the network until the task ends, and returns its result or throws what it threw. */
    @SuppressWarnings("NullAway") // The result is null only if the body returned that.
    public T join() throws Exception {
        scheduler.await(this::isDone, Long.MAX_VALUE);
        seen = true;
        return switch (failure) {
            case null -> result;
            case Exception exception -> throw exception;
            default -> throw (Error) failure;
        };
    }

    void start(Runnable turnTaking) {
        thread = Thread.ofPlatform().daemon().name("adverb-simulated-task").start(turnTaking);
    }

    void run(boolean cancelled) {
        try {
            result = cancelled ? null : body.call();
        } catch (Stopped stopped) {
            seen = true;
        } catch (Exception | Error e) {
            failure = e;
        }
        done = true;
    }

    void throwUnseenFailure() {
        if (failure != null && !seen) {
            seen = true;
            throw new AssertionError("a task that was never joined failed", failure);
        }
    }
}
