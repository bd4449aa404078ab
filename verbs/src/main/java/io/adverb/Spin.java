package io.adverb;

import io.adverb.spi.DeviceDriver;
import io.adverb.spi.YieldLengths;

/**
 * How a platform thread waits before it sleeps. The scheduler often puts a thread and its peer on one core, where plain
 * spinning only delays the answer, so the thread offers its core now and then.
 */
class Spin {
    private static final boolean HAS_OTHER_CORES = Runtime.getRuntime().availableProcessors() > 1;
    private static final ThreadLocal<Spin> CURRENT =
            ThreadLocal.withInitial(() -> new Spin(System.nanoTime(), HAS_OTHER_CORES));
    private static final long YIELD_INTERVAL_NANOS = 2_000;

    /** A yield that takes this long has gone to a thread that keeps the core, from which only a wake-up wins it back. */
    private static final long HOG_NANOS = 1_000_000;

    /** Yielding then stops for this many times as long, which bounds the share of time that is lost to it. */
    private static final int HOG_PENALTY = 16;

    private static final long LONGEST_PENALTY_NANOS = 100_000_000;

    /** Beside such a thread a spin can only fail if the peer is not running. Each failure doubles the waits without one. */
    private static final int MOST_SKIPPED_SPINS = 255;

    private final boolean hasOtherCores;
    private final YieldLengths yields = new YieldLengths();
    private int skipsAfterFailure;
    private int skipsLeft;
    private boolean sharesCore;

    /** By {@link System#nanoTime}, since a thread may wait on several devices, and each has a clock of its own. */
    private long yieldsAgainAtNanos;

    Spin(long nowNanos, boolean hasOtherCores) {
        this.hasOtherCores = hasOtherCores;
        yieldsAgainAtNanos = nowNanos;
    }

    /** Lets the device work until the condition holds, at least once, and returns false if the time runs out. */
    static boolean until(Condition condition, DeviceDriver driver, long nanos) {
        condition.progress(driver);
        return condition.holds()
                || (nanos > 0
                        && !Thread.currentThread().isVirtual()
                        && CURRENT.get().repeat(condition, driver, nanos));
    }

    /** Tells whether the calling thread's spins are failing for want of a core, so that most are skipped. */
    static boolean isFailing() {
        return !Thread.currentThread().isVirtual() && CURRENT.get().skipsAfterFailure > 0;
    }

    final boolean repeat(Condition condition, DeviceDriver driver, long nanos) {
        if (skipsLeft > 0) {
            skipsLeft--;
            return false;
        }
        long nowNanos = nanoTime();
        long endNanos = nowNanos + nanos;
        long yieldAtNanos = sharesCore ? nowNanos : nowNanos + YIELD_INTERVAL_NANOS;
        for (; nowNanos - endNanos < 0; nowNanos = nanoTime()) {
            if (nowNanos - yieldAtNanos >= 0 && !isBesideHog(nowNanos)) {
                yieldAtNanos = offerCore(nowNanos) + (sharesCore ? 0 : YIELD_INTERVAL_NANOS);
            }
            condition.progress(driver);
            if (condition.holds()) {
                skipsAfterFailure = 0;
                return true;
            }
        }
        // A sleep costs more than spins that often fail, so they are given up only for a nap, or on a single core.
        boolean skips = isBesideHog(nowNanos) && (condition.canNap() || !hasOtherCores);
        skipsAfterFailure = skips ? Math.min(2 * skipsAfterFailure + 1, MOST_SKIPPED_SPINS) : 0;
        skipsLeft = skipsAfterFailure;
        return false;
    }

    private boolean isBesideHog(long nowNanos) {
        return nowNanos - yieldsAgainAtNanos < 0;
    }

    // Tests replace these two, to stand in for the scheduler.

    long nanoTime() {
        return System.nanoTime();
    }

    @SuppressWarnings("ThreadPriorityCheck")
    void yieldCore() {
        Thread.yield();
    }

    /** Returns the time afterwards. */
    private long offerCore(long beforeNanos) {
        yieldCore();
        long afterNanos = nanoTime();
        long awayNanos = afterNanos - beforeNanos;
        sharesCore = yields.ranAnother(awayNanos);
        if (awayNanos > HOG_NANOS) {
            yieldsAgainAtNanos = afterNanos + Math.min(LONGEST_PENALTY_NANOS, HOG_PENALTY * awayNanos);
        }
        return afterNanos;
    }
}
