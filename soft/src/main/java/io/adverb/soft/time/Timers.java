package io.adverb.soft.time;

import java.util.ArrayList;
import java.util.List;

/** Timers in a binary heap, so that idle ones cost a turn nothing. */
public final class Timers {
    /** Bounds a turn when many timers fall due together. */
    private static final int MOST_PER_TURN = 256;

    private final List<Timer> heap = new ArrayList<>();

    public Timer create(Runnable action) {
        return new Timer(this, action);
    }

    /** Returns a time no later than the first deadline, or {@link Long#MAX_VALUE}. */
    public long deadlineNanos() {
        return heap.isEmpty() ? Long.MAX_VALUE : heap.getFirst().queuedNanos;
    }

    /** Runs timers that are due, and returns how many. */
    public int runDue(long nowNanos) {
        int ran = 0;
        while (ran < MOST_PER_TURN && deadlineNanos() <= nowNanos) {
            Timer timer = heap.getFirst();
            remove(timer);
            if (timer.deadlineNanos <= nowNanos) {
                timer.suspend();
                ran++;
                timer.action.run();
            } else if (timer.isSet()) {
                enqueue(timer);
            }
        }
        return ran;
    }

    void enqueue(Timer timer) {
        timer.queuedNanos = timer.deadlineNanos;
        if (timer.position == Timer.NOT_QUEUED) {
            timer.position = heap.size();
            heap.add(timer);
        }
        siftUp(timer);
    }

    void remove(Timer timer) {
        int position = timer.position;
        timer.position = Timer.NOT_QUEUED;
        Timer last = heap.removeLast();
        if (position < heap.size()) {
            place(last, position);
            siftDown(last);
            siftUp(last);
        }
    }

    private void siftUp(Timer timer) {
        while (timer.position > 0) {
            Timer parent = heap.get((timer.position - 1) / 2);
            if (parent.queuedNanos <= timer.queuedNanos) {
                return;
            }
            swap(timer, parent);
        }
    }

    private void siftDown(Timer timer) {
        for (int left = timer.position * 2 + 1; left < heap.size(); left = timer.position * 2 + 1) {
            Timer child = heap.get(left);
            if (left + 1 < heap.size() && heap.get(left + 1).queuedNanos < child.queuedNanos) {
                child = heap.get(left + 1);
            }
            if (timer.queuedNanos <= child.queuedNanos) {
                return;
            }
            swap(timer, child);
        }
    }

    private void swap(Timer one, Timer other) {
        int position = one.position;
        place(one, other.position);
        place(other, position);
    }

    private void place(Timer timer, int position) {
        heap.set(position, timer);
        timer.position = position;
    }
}
