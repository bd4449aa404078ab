package io.adverb.spi;

import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** One thread's way of being woken, whether it is parked or blocked in the kernel. */
public final class Sleeper {
    private static final ThreadLocal<Sleeper> CURRENT = ThreadLocal.withInitial(Sleeper::new);

    private final Thread thread = Thread.currentThread();
    private volatile boolean woken;
    private volatile @Nullable Runnable alarm;

    private Sleeper() {}

    public static Sleeper current() {
        return CURRENT.get();
    }

    public void reset() {
        woken = false;
    }

    /** Tells the sleeping thread whether to get up. */
    public boolean shouldRise() {
        return woken || thread.isInterrupted();
    }

    public void wake() {
        woken = true;
        if (!thread.equals(Thread.currentThread())) {
            Runnable ring = alarm;
            if (ring == null) {
                LockSupport.unpark(thread);
            } else {
                ring.run();
            }
        }
    }

    /** Sets what ends the thread's blocking call, or null if it parks. Check {@link #shouldRise} afterwards. */
    public void setAlarm(@Nullable Runnable ring) {
        alarm = ring;
    }

    public void park(long nanos) {
        if (!shouldRise()) {
            LockSupport.parkNanos(this, nanos);
        }
    }
}
