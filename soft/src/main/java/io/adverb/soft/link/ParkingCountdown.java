package io.adverb.soft.link;

import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** A countdown for any system. Its thread wakes at the time that it last saw, even if that has been put off since. */
final class ParkingCountdown implements Countdown {
    private static final long NOT_SET = Long.MAX_VALUE;

    private final Link clock;
    private final AtomicLong endNanos = new AtomicLong(NOT_SET);
    private volatile @Nullable Thread sleeper;

    ParkingCountdown(Link clock) {
        this.clock = clock;
    }

    @Override
    public void restart(long nanos) {
        long newEndNanos = clock.nanoTime() + nanos;
        if (newEndNanos < endNanos.getAndSet(newEndNanos)) {
            LockSupport.unpark(sleeper);
        }
    }

    @Override
    public void await() {
        sleeper = Thread.currentThread();
        long seenEndNanos = endNanos.get();
        long leftNanos = seenEndNanos - clock.nanoTime();
        if (leftNanos > 0) {
            LockSupport.parkNanos(this, leftNanos);
        } else {
            endNanos.compareAndSet(seenEndNanos, NOT_SET);
        }
    }
}
