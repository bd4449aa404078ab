package io.adverb.soft.queue;

import io.adverb.DeviceEvent;
import io.adverb.Operation;
import io.adverb.RdmaException;
import io.adverb.Status;
import io.adverb.soft.link.Counter;
import io.adverb.soft.link.Counters;
import io.adverb.spi.CompletionRecord;
import io.adverb.spi.EventListener;
import io.adverb.spi.OutOfLine;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * A completion queue. What a poll itself brings about, through the local transport, is written straight into the
 * poller's records. The rest is stored, packed into words and guarded by this object's monitor.
 */
public final class CompletionRing {
    /** Among the flags given to {@link #add}, and never shown. */
    static final int SOLICITED = 1 << 7;

    private static final int UNARMED = 0;
    private static final int ARMED_FOR_SOLICITED = 1;
    private static final int ARMED = 2;

    private static final int WORDS = 4;

    /** Room at first. It grows to the capacity after as many completions, so an idle connection stays small. */
    private static final int FIRST_ENTRIES = 16;

    /** A larger queue, as many idle connections ask for, grows past this only by doubling when it is full. */
    private static final int MOST_EAGER_ENTRIES = 1 << 16;

    private static final Status[] STATUSES = Status.values();
    private static final Operation[] OPERATIONS = Operation.values();
    private static final CompletionRecord[] NO_RECORDS = {};
    private static final long NOBODY = 0;

    /** The local queue pairs that a poll drives. */
    public final ActiveSet active = new ActiveSet();

    private final Runnable onNotify;
    private final EventListener events;
    private final Counters counters;
    private final AtomicBoolean holdsAny = new AtomicBoolean();
    private final Runnable pollMembers = this::pollMembers;

    private int capacity;
    private long[] words;
    private @Nullable Occupancy[] owners;
    private int head;
    private int count;
    private int storedSoFar;
    private boolean overrun;
    private volatile int arming = UNARMED;
    private @Nullable CompletionSink sink;

    // The poll that is under way. Other threads read only the ID, and never find their own there.
    private long pollerId = NOBODY;
    private CompletionRecord[] pollerRecords = NO_RECORDS;
    private int pollerCount;
    private int pollerLimit;
    private int nextMember;

    /** The callbacks run under a queue pair's monitor, so they must not call the drivers. */
    public CompletionRing(int capacity, Runnable onNotify, EventListener events, Counters counters) {
        this.capacity = capacity;
        this.onNotify = onNotify;
        this.events = events;
        this.counters = counters;
        owners = new @Nullable Occupancy[Math.min(capacity, FIRST_ENTRIES)];
        words = new long[owners.length * WORDS];
    }

    /** Hands every completion to a sink from now on, and keeps none. */
    public synchronized void divertTo(CompletionSink taker) {
        sink = taker;
        pollerRecords = new CompletionRecord[] {new CompletionRecord()};
    }

    public synchronized int capacity() {
        return capacity;
    }

    /** Tells whether a poll is likely to find anything. Any thread may call this. */
    public boolean isWorthPolling() {
        // Entering a loop costs more than looking at one ring.
        ActiveSet.Member sole = active.sole();
        return (sole != null ? sole.hasWorkFor(this) : active.size() > 0 && findWork()) || holdsAny();
    }

    private boolean findWork() {
        int members = active.size();
        for (int left = members, index = nextMember; left > 0; left--) {
            index = index + 1 < members ? index + 1 : 0;
            ActiveSet.Member member = active.get(index);
            if (member != null && member.hasWorkFor(this)) {
                nextMember = index - 1;
                return true;
            }
        }
        return false;
    }

    /** Tells whether a completion is stored, or an overrun is to be reported. */
    public boolean holdsAny() {
        return holdsAny.getAcquire();
    }

    /** Tells whether anyone but a poller is to hear of the next completion. */
    public boolean isAwaited() {
        return arming != UNARMED || sink != null;
    }

    /** Tells whether a poller may be handed completions directly. Stored ones are older, and an armed queue owes an event. */
    public boolean takesDirect() {
        return !holdsAny() && arming == UNARMED;
    }

    /** Tells whether the calling thread is polling this queue. */
    public boolean isPolledByCaller() {
        return pollerId != NOBODY && pollerId == Thread.currentThread().threadId();
    }

    /** Tells the thread that is polling whether it has all that it asked for. */
    public boolean isPollerSatisfied() {
        return pollerCount == pollerLimit;
    }

    /** Fills records with the oldest completions, and returns how many. One thread polls at a time. */
    public int poll(CompletionRecord[] records, int limit) {
        ActiveSet.Member sole = active.sole();
        int polled = sole == null ? 0 : sole.pollUsual(this, records, 0, limit);
        return polled > 0 ? polled : pollAll(records, limit);
    }

    @SuppressWarnings("ReferenceEquality")
    private int pollAll(CompletionRecord[] records, int limit) {
        pollerCount = holdsAny() ? takeStored(records, 0, limit) : 0;
        if (active.size() == 0 || pollerCount == limit) {
            return pollerCount;
        }
        if (pollerRecords != records) {
            pollerRecords = records;
        }
        pollerLimit = limit;
        OutOfLine.run(pollMembers);
        return pollerCount;
    }

    private void pollMembers() {
        int members = active.size();
        pollerId = Thread.currentThread().threadId();
        try {
            for (int left = members; left > 0 && pollerCount < pollerLimit; left--) {
                nextMember = nextMember + 1 < members ? nextMember + 1 : 0;
                ActiveSet.Member member = active.get(nextMember);
                if (member != null && member.hasWorkFor(this)) {
                    int before = pollerCount;
                    pollerCount = member.pollUsual(this, pollerRecords, before, pollerLimit);
                    if (pollerCount == before) {
                        member.poll();
                    }
                }
            }
        } finally {
            pollerId = NOBODY;
        }
        if (holdsAny()) {
            pollerCount = takeStored(pollerRecords, pollerCount, pollerLimit);
        }
    }

    public synchronized void arm(boolean solicitedOnly) {
        arming = Math.max(arming, solicitedOnly ? ARMED_FOR_SOLICITED : ARMED);
    }

    public synchronized void resize(int newCapacity) {
        if (newCapacity < count) {
            throw new IllegalArgumentException(
                    "the queue holds " + count + " completions: poll them, or ask for at least that many");
        }
        reallocate(Math.clamp(storedSoFar > FIRST_ENTRIES ? MOST_EAGER_ENTRIES : FIRST_ENTRIES, count, newCapacity));
        capacity = newCapacity;
    }

    /** Adds a completion, or returns false if the queue has overrun, after which it takes no more. */
    boolean add(
            int queuePair,
            Occupancy owner,
            long id,
            Operation operation,
            Status status,
            long bytes,
            int flags,
            int immediate,
            int sourceQueuePair) {

        if (isPolledByCaller() && pollerCount < pollerLimit && takesDirect()) {
            fill(
                    pollerRecords[pollerCount++],
                    queuePair,
                    id,
                    operation,
                    status,
                    bytes,
                    flags,
                    immediate,
                    sourceQueuePair);
            owner.free(1);
            return true;
        }
        synchronized (this) {
            if (sink != null) {
                fill(pollerRecords[0], queuePair, id, operation, status, bytes, flags, immediate, sourceQueuePair);
                owner.free(1);
                return sink.accept(pollerRecords[0], (flags & SOLICITED) != 0);
            }
            if (overrun || count == capacity) {
                reportOverrun();
                return false;
            }
            int at = reserve(owner) * WORDS;
            words[at] = id;
            words[at + 1] = bytes << 32 | Integer.toUnsignedLong(immediate);
            words[at + 2] = (long) queuePair << 32 | sourceQueuePair;
            words[at + 3] = (long) flags << 16 | status.ordinal() << 8 | operation.ordinal();
            count++;
            holdsAny.setRelease(true);
            if (arming == ARMED
                    || (arming == ARMED_FOR_SOLICITED && ((flags & SOLICITED) != 0 || status != Status.SUCCESS))) {
                notifyOnce();
            }
            return true;
        }
    }

    private int reserve(Occupancy owner) {
        if (storedSoFar <= FIRST_ENTRIES && storedSoFar++ == FIRST_ENTRIES) {
            reallocate(Math.min(capacity, MOST_EAGER_ENTRIES));
        } else if (count == owners.length) {
            reallocate(Math.min(capacity, 2 * count));
        }
        int slot = slot(count);
        if (owners[slot] != owner) {
            owners[slot] = owner;
        }
        return slot;
    }

    private synchronized int takeStored(CompletionRecord[] records, int from, int limit) {
        if (count == 0 && overrun && from == 0) {
            throw new RdmaException(
                    RdmaException.Reason.OVERRUN,
                    "the completion queue overran its capacity of " + capacity + ", so completions were lost and their"
                            + " queue pairs failed: give it room for every request that can be posted to them");
        }
        int filled = from;
        for (; filled < limit && count > 0; filled++) {
            int at = head * WORDS;
            int small = (int) words[at + 3];
            fill(
                    records[filled],
                    (int) (words[at + 2] >>> 32),
                    words[at],
                    OPERATIONS[small & 0xff],
                    STATUSES[small >>> 8 & 0xff],
                    words[at + 1] >>> 32,
                    small >>> 16,
                    (int) words[at + 1],
                    (int) words[at + 2]);
            Objects.requireNonNull(owners[head]).free(1);
            head = slot(1);
            count--;
        }
        holdsAny.setRelease(count > 0 || overrun);
        return filled;
    }

    private static void fill(
            CompletionRecord record,
            int queuePair,
            long id,
            Operation operation,
            Status status,
            long bytes,
            int flags,
            int immediate,
            int sourceQueuePair) {
        record.setSuccess(queuePair, id, operation, bytes, flags & ~SOLICITED, immediate, sourceQueuePair);
        if (status != Status.SUCCESS) {
            record.status = status;
        }
    }

    private void reallocate(int entries) {
        long[] newWords = new long[entries * WORDS];
        @Nullable Occupancy[] newOwners = new @Nullable Occupancy[entries];
        for (int index = 0; index < count; index++) {
            System.arraycopy(words, slot(index) * WORDS, newWords, index * WORDS, WORDS);
            newOwners[index] = owners[slot(index)];
        }
        words = newWords;
        owners = newOwners;
        head = 0;
    }

    private void reportOverrun() {
        if (!overrun) {
            overrun = true;
            counters.increment(Counter.COMPLETION_QUEUE_OVERRUNS);
            events.onEvent(DeviceEvent.Type.COMPLETION_QUEUE_ERROR, 0);
            if (arming != UNARMED) {
                notifyOnce();
            }
        }
    }

    private void notifyOnce() {
        arming = UNARMED;
        onNotify.run();
    }

    private int slot(int fromHead) {
        int slot = head + fromHead;
        return slot < owners.length ? slot : slot - owners.length;
    }
}
