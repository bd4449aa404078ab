package io.adverb;

import io.adverb.spi.DeviceDriver;
import io.adverb.spi.Sleeper;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** Something that a thread can wait for, and the one way in which all waiting is done. */
abstract class Condition {
    private static final long FIRST_PAUSE_NANOS = 20_000;
    private static final long LONGEST_PAUSE_NANOS = 1_000_000;

    private final boolean forData;

    /** {@code forData} is true where traffic is awaited, which is worth spinning for. */
    Condition(boolean forData) {
        this.forData = forData;
    }

    /** Returns what is fired when the condition may have come true. */
    abstract Signal signal();

    /** Tells, without blocking, whether the wait is over. That includes its object being closed or broken. */
    abstract boolean holds();

    /** Makes sure that the signal will fire, or returns false if the device cannot promise that. */
    boolean arm() {
        return true;
    }

    boolean canNap() {
        return false;
    }

    /** See {@link io.adverb.spi.CompletionQueueDriver#nap}. */
    boolean nap(long mostNanos) {
        return false;
    }

    /** Lends the waiting thread to the device. */
    void progress(DeviceDriver driver) {
        driver.progress();
    }

    static long deadlineNanos(Device device, Duration timeout) {
        long deadline = device.driver.nanoTime() + Math.max(0, TimeUnit.NANOSECONDS.convert(timeout));
        return deadline < 0 ? Long.MAX_VALUE : deadline;
    }

    /** Waits until the condition holds, and returns false if the deadline came first. */
    final boolean await(Device device, long deadlineNanos) throws InterruptedException {
        checkInterrupt();
        DeviceDriver driver = device.driver;
        return holds()
                || spin(driver, deadlineNanos)
                || napUntilItHolds(driver, deadlineNanos)
                || sleep(driver, deadlineNanos);
    }

    private boolean spin(DeviceDriver driver, long deadlineNanos) {
        return Spin.until(this, driver, forData ? Math.min(deadlineNanos - driver.nanoTime(), driver.spinNanos()) : 0);
    }

    /** The first nap may end at an acknowledgement, which is no completion on a queue of receives. */
    private boolean napUntilItHolds(DeviceDriver driver, long deadlineNanos) {
        for (int naps = 0; naps < 2 && Spin.isFailing() && nap(deadlineNanos - driver.nanoTime()); naps++) {
            if (holds()) {
                return true;
            }
        }
        return false;
    }

    private boolean sleep(DeviceDriver driver, long deadlineNanos) throws InterruptedException {
        Sleeper sleeper = Sleeper.current();
        Signal signal = signal();
        long pauseNanos = FIRST_PAUSE_NANOS;
        signal.add(sleeper);
        try {
            for (long now = driver.nanoTime(); now < deadlineNanos; now = driver.nanoTime()) {
                sleeper.reset();
                boolean armed = arm();
                if (holds()) {
                    return true;
                }
                driver.sleep(sleeper, armed ? deadlineNanos : Math.min(deadlineNanos, now + pauseNanos), forData);
                if (holds()) {
                    return true;
                }
                checkInterrupt();
                pauseNanos = Math.min(pauseNanos * 2, LONGEST_PAUSE_NANOS);
            }
            return false;
        } finally {
            signal.remove(sleeper);
        }
    }

    private static void checkInterrupt() throws InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
    }
}
