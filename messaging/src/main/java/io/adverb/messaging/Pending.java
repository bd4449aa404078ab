package io.adverb.messaging;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * An outcome to wait for. It is settled under the loop's lock, and completed outside it, since completing runs the
 * program's callbacks. A thread that waits for it may poll the device meanwhile.
 */
class Pending<T extends @Nullable Object> extends CompletableFuture<T> implements Runnable {
    final MessengerLoop loop;

    /** Whether a thread relies on others to settle it. */
    boolean isFollowed;

    /** Whether the program holds it, and so may have added callbacks. */
    private final boolean isExposed;

    private boolean isSettled;

    /** Whether the program settled it, and so completes it too. */
    private boolean isWithdrawn;

    private @Nullable T value;
    private @Nullable Throwable failure;

    Pending(MessengerLoop loop, boolean isExposed) {
        this.loop = loop;
        this.isExposed = isExposed;
    }

    final boolean isSettled() {
        return isSettled;
    }

    final void succeed(@Nullable T result) {
        settle(result, null);
    }

    final void fail(Throwable cause) {
        settle(null, cause);
    }

    /** Runs under the lock, once, however it was settled. */
    void onSettled(boolean succeeded) {}

    /** Runs under the lock when the program would end it. Returns true if that must wait, and will be done by a failure. */
    boolean defersEnd(@Nullable Throwable cause) {
        return false;
    }

    /** Completes the future with what was settled. */
    @Override
    @SuppressWarnings("NullAway") // The value is null only where T allows it.
    public final void run() {
        if (isWithdrawn) {
            return;
        }
        if (failure == null) {
            super.complete(value);
        } else {
            super.completeExceptionally(failure);
        }
    }

    /** Waits, and throws a failure as it is. An interrupt withdraws the work. */
    final T await() throws InterruptedException {
        try {
            return get();
        } catch (InterruptedException e) {
            completeExceptionally(e);
            throw e;
        } catch (ExecutionException e) {
            throw switch (e.getCause()) {
                case MessagingException cause -> cause.rethrown();
                case RuntimeException cause -> cause;
                case null, default -> new IllegalStateException(e);
            };
        }
    }

    @Override
    public final T get() throws InterruptedException, ExecutionException {
        attend(MessengerLoop.FOREVER_NANOS);
        return super.get();
    }

    @Override
    public final T get(long timeout, TimeUnit unit) throws InterruptedException, ExecutionException, TimeoutException {
        long timeoutNanos = Math.clamp(unit.toNanos(timeout), 0, MessengerLoop.FOREVER_NANOS);
        long endNanos = loop.nowNanos() + timeoutNanos;
        attend(timeoutNanos);
        return super.get(endNanos - loop.nowNanos(), TimeUnit.NANOSECONDS);
    }

    @Override
    public final T join() {
        attend(MessengerLoop.FOREVER_NANOS);
        return super.join();
    }

    // However the program ends the future, the work is withdrawn before its callbacks run.

    @Override
    public final boolean cancel(boolean mayInterruptIfRunning) {
        return withdraw(null) && super.cancel(mayInterruptIfRunning);
    }

    @Override
    public final boolean complete(T result) {
        return withdraw(null) && super.complete(result);
    }

    @Override
    public final boolean completeExceptionally(Throwable cause) {
        return withdraw(cause) && super.completeExceptionally(cause);
    }

    private void attend(long timeoutNanos) {
        if (!isDone() && loop.attend(this, timeoutNanos)) {
            run();
        }
    }

    private void settle(@Nullable T result, @Nullable Throwable cause) {
        if (isSettled) {
            return;
        }
        isSettled = true;
        value = result;
        failure = cause;
        onSettled(cause == null);
        if (loop.settled(this)) {
            return;
        }
        if (isExposed) {
            loop.execute(this);
        } else {
            run();
        }
    }

    /** Returns false if the future must stay open for now. Without a cause, it will then end as cancelled. */
    private boolean withdraw(@Nullable Throwable cause) {
        synchronized (loop) {
            if (!isSettled) {
                if (defersEnd(cause)) {
                    return false;
                }
                isSettled = true;
                isWithdrawn = true;
                onSettled(false);
                boolean _ = loop.settled(this);
                loop.advanceAll();
            }
            return true;
        }
    }
}
