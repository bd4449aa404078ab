package io.adverb.messaging;

import java.util.Comparator;
import java.util.TreeSet;

/** Actions that are due at a time. The JDK's schedulers would run them on another thread, and by the real clock. */
final class Alarms {
    /** One action, which can be set again and again. */
    static final class Alarm {
        private final Runnable action;
        private long dueNanos;

        /** Orders alarms that are due together. 0 while it is not set. */
        private long number;

        Alarm(Runnable action) {
            this.action = action;
        }

        boolean isSet() {
            return number != 0;
        }
    }

    private final TreeSet<Alarm> queue = new TreeSet<>(
            Comparator.<Alarm>comparingLong(alarm -> alarm.dueNanos).thenComparingLong(alarm -> alarm.number));
    private long settings;

    void set(Alarm alarm, long dueNanos) {
        cancel(alarm);
        alarm.dueNanos = dueNanos;
        alarm.number = ++settings;
        queue.add(alarm);
    }

    void cancel(Alarm alarm) {
        if (alarm.isSet()) {
            queue.remove(alarm);
            alarm.number = 0;
        }
    }

    long nextNanos() {
        return queue.isEmpty() ? Long.MAX_VALUE : queue.first().dueNanos;
    }

    void ringDue(long nowNanos) {
        while (nextNanos() <= nowNanos) {
            Alarm due = queue.first();
            cancel(due);
            due.action.run();
        }
    }
}
