package io.adverb.soft.local;

import io.adverb.soft.queue.ActiveSet;
import io.adverb.soft.queue.CompletionRing;
import io.adverb.soft.queue.QueuePairContext;
import io.adverb.soft.time.Timer;
import java.util.function.IntConsumer;

/**
 * Decides which of a device's local queue pairs are polled, and which wait for the doorbell. One becomes active when it is
 * rung for, and inactive after 20 ms with no traffic or when the thread that polled it goes to sleep. While any
 * is active, a timer keeps threads from blocking for longer than a millisecond.
 */
final class ActiveQueuePairs {
    private static final long LONGEST_BLOCK_NANOS = 1_000_000;

    /** Longer than a time slice, so that a peer that has only lost its core does not count as idle. */
    private static final long IDLE_NANOS = 20_000_000;

    private final ActiveSet all = new ActiveSet();
    private final LocalTransport transport;
    private final Doorbell doorbell;
    private final Timer ageing;
    private final IntConsumer onRung = this::onRung;
    private long sleepNumber;
    private long findIdleAtNanos;

    ActiveQueuePairs(LocalTransport transport, Doorbell doorbell) {
        this.transport = transport;
        this.doorbell = doorbell;
        ageing = transport.timers.create(this::onLook);
    }

    /** Needs no lock. */
    int size() {
        return all.size();
    }

    boolean isEmpty() {
        return all.size() == 0;
    }

    /** Needs no lock. */
    boolean isRung() {
        try {
            return doorbell.isRung();
        } catch (IllegalStateException deviceClosed) {
            return false;
        }
    }

    /** Does a piece of each active queue pair's work, and returns how many had any. Needs no lock. */
    int poll() {
        int busy = 0;
        for (int index = all.size() - 1; index >= 0; index--) {
            ActiveSet.Member member = all.get(index);
            if (member != null && member.poll()) {
                busy++;
            }
        }
        return busy;
    }

    void pollUnlessOthersDo() {
        for (int index = all.size() - 1; index >= 0; index--) {
            if (all.get(index) instanceof LocalQueuePair queuePair && !queuePair.isPolledByAnother()) {
                queuePair.poll();
            }
        }
    }

    void pollNeglected() {
        for (int index = all.size() - 1; index >= 0; index--) {
            if (all.get(index) instanceof LocalQueuePair queuePair) {
                queuePair.pollIfNeglected();
            }
        }
    }

    /** See {@link LocalTransport#nap}. */
    boolean nap(CompletionRing queue, long mostNanos) {
        return mostNanos >= Doorbell.NAP_NANOS
                && all.size() == 1
                && queue.active.sole() instanceof LocalQueuePair queuePair
                && queuePair.nap(doorbell, queue);
    }

    int answerDoorbell() {
        if (!doorbell.isRung()) {
            return 0;
        }
        doorbell.answer(onRung);
        return 1;
    }

    /**
     * Hands queue pairs over to the doorbell, and asks to be woken by it. Returns false if there is work to do instead.
     *
     * @param othersPoll whether to spare those that another thread has polled lately
     */
    boolean prepareToSleep(boolean othersPoll) {
        boolean idle = true;
        for (int index = 0; index < all.size(); index++) {
            if (all.get(index) instanceof LocalQueuePair queuePair) {
                if (!othersPoll || !queuePair.isPolledByAnother()) {
                    idle &= queuePair.tryDeactivate();
                }
                queuePair.forgetPoller();
            }
        }
        removeInactive();
        if (!isEmpty()) {
            lookSoon();
        }
        return idle && doorbell.announceSleep(++sleepNumber);
    }

    /** A poller may have read a wake-up that was for a sleeper. The timer then wakes that one, and it asks afresh. */
    void onWoken() {
        lookSoon();
    }

    /** Makes pollers look at a queue pair that has just become active. */
    void add(LocalQueuePair queuePair) {
        if (!queuePair.listed) {
            queuePair.listed = true;
            all.add(queuePair);
            queuePair.sendCompletions.active.add(queuePair);
            if (!queuePair.hasOneCompletionQueue) {
                queuePair.receiveCompletions.active.add(queuePair);
            }
        }
        lookSoon();
    }

    private void lookSoon() {
        long atNanos = transport.host.nowNanos() + LONGEST_BLOCK_NANOS;
        if (atNanos < ageing.deadlineNanos()) {
            ageing.setAt(atNanos);
        }
    }

    private void onRung(int index) {
        QueuePairContext context = transport.table.atIndex(index);
        if (context != null && context.transport() instanceof LocalQueuePair queuePair) {
            queuePair.onRung();
        }
    }

    private void onLook() {
        long nowNanos = transport.host.nowNanos();
        if (nowNanos >= findIdleAtNanos) {
            findIdleAtNanos = nowNanos + IDLE_NANOS;
            for (int index = 0; index < all.size(); index++) {
                if (all.get(index) instanceof LocalQueuePair queuePair && !queuePair.hasMovedSinceAsked()) {
                    queuePair.tryDeactivate();
                }
            }
        }
        if (!ageing.isSet()) {
            ageing.setAt(findIdleAtNanos);
        }
        removeInactive();
    }

    private void removeInactive() {
        for (int index = 0; index < all.size(); index++) {
            if (all.get(index) instanceof LocalQueuePair queuePair && !queuePair.isActive()) {
                queuePair.listed = false;
                queuePair.sendCompletions.active.onDeactivated();
                queuePair.receiveCompletions.active.onDeactivated();
                all.onDeactivated();
            }
        }
        for (int index = 0; index < all.size(); index++) {
            if (all.get(index) instanceof LocalQueuePair queuePair && !queuePair.listed) {
                queuePair.sendCompletions.active.compact();
                queuePair.receiveCompletions.active.compact();
            }
        }
        all.compact();
        if (isEmpty()) {
            ageing.cancel();
        }
    }
}
