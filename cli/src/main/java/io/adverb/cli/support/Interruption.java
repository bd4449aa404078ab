package io.adverb.cli.support;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/**
 * While open, turns Ctrl-C and SIGTERM into an interrupt of the thread that opened it, and delays the exit until it is
 * closed. That gives a command time to tell its peers and print its summary.
 */
public final class Interruption implements AutoCloseable {
    private static final int GRACE_SECONDS = 3;

    private final Thread command = Thread.currentThread();
    private final CountDownLatch closed = new CountDownLatch(1);
    private final Thread hook = new Thread(this::interruptAndWait, "adverb-exit");

    private Interruption() {}

    /** Starts to pass signals on to the calling thread. */
    public static Interruption onSignal() {
        Interruption interruption = new Interruption();
        Runtime.getRuntime().addShutdownHook(interruption.hook);
        return interruption;
    }

    @Override
    public void close() {
        closed.countDown();
        try {
            Runtime.getRuntime().removeShutdownHook(hook);
        } catch (IllegalStateException exiting) {
            // The hook is running, and the count lets it go.
        }
    }

    private void interruptAndWait() {
        command.interrupt();
        try {
            closed.await(GRACE_SECONDS, TimeUnit.SECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
