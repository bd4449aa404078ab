package io.adverb.testkit;

import io.adverb.testkit.network.Task;

/** A side that takes turns with the test's own thread. If it fails and nobody joins it, the test fails at its end. */
public final class SimulatedTask<T> {
    private final Task<T> task;

    SimulatedTask(Task<T> task) {
        this.task = task;
    }

    /** Lets time pass until the task ends, and returns its result or throws what it threw. */
    public T join() throws Exception {
        return task.join();
    }

    /** Tells whether it has ended. */
    public boolean isDone() {
        return task.isDone();
    }

    /** Interrupts its thread, which ends a wait in the API with {@link InterruptedException}. */
    public void interrupt() {
        task.interrupt();
    }
}
