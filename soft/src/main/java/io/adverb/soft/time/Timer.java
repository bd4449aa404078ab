package io.adverb.soft.time;

/**
 * An action to run once at a deadline, on the thread that runs its queue. Postponing costs a store, since a retransmission timer is
 * postponed at every acknowledgement: the queue finds out when the old deadline comes.
 */
public final class Timer {
    static final int NOT_QUEUED = -1;

    final Runnable action;
    long deadlineNanos = Long.MAX_VALUE;

    /** The deadline that the queue sorts by, which is never later than the real one. */
    long queuedNanos;

    int position = NOT_QUEUED;
    private final Timers timers;

    Timer(Timers timers, Runnable action) {
        this.timers = timers;
        this.action = action;
    }

    /** Sets the deadline, by its queue's clock, in place of any other. */
    public void setAt(long nanos) {
        deadlineNanos = nanos;
        if (position == NOT_QUEUED || nanos < queuedNanos) {
            timers.enqueue(this);
        }
    }

    /** Returns the deadline, or {@link Long#MAX_VALUE}. */
    public long deadlineNanos() {
        return deadlineNanos;
    }

    public boolean isSet() {
        return deadlineNanos != Long.MAX_VALUE;
    }

    /** Stops the timer cheaply, for one that is likely to be set again soon. It may still cause one idle turn. */
    public void suspend() {
        deadlineNanos = Long.MAX_VALUE;
    }

    /** Stops the timer, and lets go of its action's objects. */
    public void cancel() {
        suspend();
        if (position != NOT_QUEUED) {
            timers.remove(this);
        }
    }
}
