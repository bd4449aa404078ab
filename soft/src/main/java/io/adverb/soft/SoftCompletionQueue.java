package io.adverb.soft;

import io.adverb.Limit;
import io.adverb.soft.engine.Engine;
import io.adverb.soft.engine.Runner;
import io.adverb.soft.queue.CompletionRing;
import io.adverb.soft.queue.Limits;
import io.adverb.spi.CompletionQueueDriver;
import io.adverb.spi.CompletionRecord;
import io.adverb.spi.EventListener;
import java.util.List;

/** A completion queue of the software adapter. */
final class SoftCompletionQueue implements CompletionQueueDriver {
    /** A poller that is busy with local queue pairs sees to the rest of the device after this many polls and completions. */
    private static final int POLLS_BETWEEN_LOOKS = 64;

    final ResourceCounts.Ticket ticket;
    final CompletionRing ring;
    private final Engine engine;
    private final Runner runner;
    private final CoreSharing core = new CoreSharing();

    // Not guarded: a lost update only moves a look.
    private int pollsUntilLook;

    SoftCompletionQueue(ResourceCounts resources, int capacity, Runnable onNotify, EventListener events) {
        Limits.check(Limit.COMPLETION_QUEUE_CAPACITY, "capacity", capacity, 1);
        engine = resources.engine;
        runner = engine.runner();
        ticket = resources.ticket(Limit.COMPLETION_QUEUES);
        ring = ticket.admit(
                List.of(),
                () -> new CompletionRing(
                        capacity, onNotify, events, engine.link().counters()));
    }

    @Override
    public int capacity() {
        return ticket.call(ring::capacity);
    }

    @Override
    public boolean isWorthPolling() {
        return ring.isWorthPolling();
    }

    @Override
    public int poll(CompletionRecord[] records, int limit) {
        if (ring.active.size() == 0) {
            runner.relieveBackground();
        } else if (pollsUntilLook <= 0) {
            pollsUntilLook = POLLS_BETWEEN_LOOKS;
            runner.turnIfDue();
        }
        int polled = ring.poll(records, limit);
        pollsUntilLook = Math.max(0, pollsUntilLook - polled - 1);
        core.onWork();
        return polled;
    }

    @Override
    public boolean progress() {
        int own = ring.active.size();
        boolean quiet = engine.mayPutOffTurn();
        if (quiet && own > 0 && --pollsUntilLook > 0) {
            return false;
        }
        pollsUntilLook = POLLS_BETWEEN_LOOKS;
        if (quiet && own == engine.activeLocalCount()) {
            runner.turnIfDue();
        } else {
            runner.progress();
        }
        return true;
    }

    @Override
    public void onEmptyPoll() {
        core.onEmptyPoll();
    }

    @Override
    public boolean canNap() {
        return engine.isNetworkQuiet();
    }

    @Override
    public boolean nap(long mostNanos) {
        runner.turnIfDue();
        return engine.nap(ring, mostNanos);
    }

    @Override
    public void arm(boolean solicitedOnly) {
        ring.arm(solicitedOnly);
    }

    @Override
    public void resize(int capacity) {
        Limits.check(Limit.COMPLETION_QUEUE_CAPACITY, "capacity", capacity, 1);
        ticket.run(() -> ring.resize(capacity));
    }

    @Override
    public void close() {
        ticket.close(() -> {});
    }
}
