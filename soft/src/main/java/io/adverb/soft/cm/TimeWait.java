package io.adverb.soft.cm;

import io.adverb.soft.cm.message.Mad;
import io.adverb.soft.time.Timer;
import java.util.LinkedHashMap;
import java.util.SequencedMap;
import org.jspecify.annotations.Nullable;

/** Remembers ended conversations, so that a late copy of a request is not taken for a new one. */
final class TimeWait {
    /** Beyond this the oldest are forgotten early. A late request then reaches the program, and fails when accepted. */
    static final int CAPACITY = 16_384;

    /** Long enough for Linux to repeat a request twice. */
    static final long KEEP_NANOS = 10_000_000_000L;

    private static final long SWEEP_SLACK_NANOS = 1_000_000_000;

    /** The last message is sent again if the peer shows that it was lost. */
    record Entry(long expiryNanos, @Nullable Mad lastMessage) {}

    private final CmDevice adapter;
    private final SequencedMap<PeerKey, Entry> entries = new LinkedHashMap<>();
    private @Nullable Timer sweeper;

    TimeWait(CmDevice adapter) {
        this.adapter = adapter;
    }

    void remember(PeerKey key, @Nullable Mad lastMessage) {
        entries.putLast(key, new Entry(adapter.nowNanos() + KEEP_NANOS, lastMessage));
        if (entries.size() > CAPACITY) {
            entries.pollFirstEntry();
        }
        scheduleSweep();
    }

    @Nullable
    Entry find(PeerKey key) {
        return entries.get(key);
    }

    private void sweep() {
        while (!entries.isEmpty() && entries.firstEntry().getValue().expiryNanos <= adapter.nowNanos()) {
            entries.pollFirstEntry();
        }
        scheduleSweep();
    }

    private void scheduleSweep() {
        if (sweeper == null) {
            sweeper = adapter.timers().create(this::sweep);
        }
        if (!entries.isEmpty()) {
            sweeper.setAt(entries.firstEntry().getValue().expiryNanos + SWEEP_SLACK_NANOS);
        }
    }
}
