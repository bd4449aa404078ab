package io.adverb.soft.queue;

import io.adverb.DeviceEvent;
import io.adverb.Operation;
import io.adverb.QueuePair;
import io.adverb.QueuePair.State;
import io.adverb.Status;
import io.adverb.soft.memory.KeyAccess;
import io.adverb.soft.memory.MemoryFault;
import io.adverb.soft.memory.SegmentMemory;
import io.adverb.spi.Rights;
import io.adverb.spi.WorkRequest;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A queue pair's posted requests, by an index that only grows. Entries are made when first used, and then reused. */
public final class SendQueue {
    /** The oldest request that has not completed. */
    public long head;

    /** The oldest request that has never been begun. */
    public long unbegun;

    /** The next request to be posted. */
    public long tail;

    /** How many requests have failed or been flushed. */
    long failed;

    private final QueuePairContext queuePair;
    private final CompletionRing completions;
    private final int depth;
    private final Occupancy occupancy = new Occupancy();
    private final @Nullable SendEntry[] entries;
    private boolean announcesDrained;

    SendQueue(QueuePairContext queuePair) {
        this.queuePair = queuePair;
        completions = queuePair.wiring.sendCompletions();
        depth = queuePair.spec.sendDepth();
        entries = new @Nullable SendEntry[Math.max(1, Integer.highestOneBit(depth * 2 - 1))];
    }

    public SendEntry at(long index) {
        return Objects.requireNonNull(entries[(int) index & (entries.length - 1)]);
    }

    public boolean hasRoom() {
        return occupancy.places() < depth;
    }

    /** Returns how many of the requests found room. */
    public int add(WorkRequest[] requests, int from, int to) {
        int count = Math.min(to - from, depth - occupancy.places());
        for (int index = from; index < from + count; index++) {
            copy(requests[index], nextEntry());
            commit();
        }
        return count;
    }

    /** Adds a signalled request of one piece, or returns false if there is no room. */
    public boolean add(
            Operation operation, long id, int key, long address, long bytes, int remoteKey, long remoteAddress) {
        if (!hasRoom()) {
            return false;
        }
        SendEntry entry = nextEntry();
        entry.begin(operation, id, WorkRequest.SIGNALLED, bytes);
        if (bytes > 0) {
            entry.add(key, address, bytes);
        }
        entry.remoteKey = remoteKey;
        entry.remoteAddress = remoteAddress;
        commit();
        return true;
    }

    /** Adds a request that the local transport has sent or done already. It keeps only what its completion needs. */
    public void addBegun(Operation operation, long id, int flags, int bytes, long endPosition) {
        SendEntry entry = nextEntry();
        entry.begin(operation, id, flags, bytes);
        entry.endPosition = endPosition;
        entry.awaitsResponse = false;
        commit();
        unbegun = tail;
    }

    /** Hears that the requests before an index have succeeded, and that their completions have been polled. */
    public void onCompletedUpTo(long index) {
        if (index != head) {
            occupancy.free((int) (index - head));
            head = index;
        }
    }

    /**
     * Begins the oldest request that never was, or returns false while the queue is draining. A bind or an invalidate is
     * done by this, and needs the engine's lock.
     *
     * @param copiesAtOnce whether all of its local memory is about to be used in one copy, which checks it too
     */
    public boolean begin(SendEntry entry, boolean copiesAtOnce) {
        if (queuePair.state() != State.READY_TO_SEND) {
            return false;
        }
        unbegun++;
        if (!copiesAtOnce && entry.status == Status.SUCCESS) {
            prepare(entry);
        }
        return true;
    }

    /**
     * Completes the oldest request. A failure needs the engine's lock, and is reported even if the request is unsignalled
     * (section 10.7.3.1 of the specification, cited at do_complete of Linux's rxe_comp.c).
     */
    public void complete(Status status) {
        SendEntry entry = at(head++);
        long bytes = entry.completedBytes();
        if (status != Status.SUCCESS) {
            queuePair.diagnosis.onSendFailed(entry, status);
            failed++;
            bytes = 0;
        } else if (!entry.has(WorkRequest.SIGNALLED)) {
            occupancy.free(1);
            return;
        }
        if (!completions.add(queuePair.number, occupancy, entry.id, entry.operation, status, bytes, 0, 0, 0)) {
            queuePair.failSoon("its completion queue has overrun");
        }
    }

    public boolean isDraining() {
        return queuePair.state() == State.SEND_QUEUE_DRAINED && head < unbegun;
    }

    /** Announces the end of a drain, once, if that was asked for. */
    public void checkDrained() {
        if (announcesDrained && queuePair.state() == State.SEND_QUEUE_DRAINED && !isDraining()) {
            announcesDrained = false;
            queuePair.raise(DeviceEvent.Type.SEND_QUEUE_DRAINED);
        }
    }

    void beginDrain(boolean announce) {
        announcesDrained = announce;
        checkDrained();
    }

    void flush() {
        while (head < tail) {
            complete(Status.FLUSHED);
        }
        unbegun = tail;
    }

    private SendEntry nextEntry() {
        int slot = (int) tail & (entries.length - 1);
        SendEntry entry = entries[slot];
        if (entry == null) {
            entry = new SendEntry();
            entries[slot] = entry;
        }
        return entry;
    }

    private void commit() {
        occupancy.take();
        tail++;
    }

    /** Carries out a local request, or checks another's memory so that one that is sure to fail has no remote effect. */
    private void prepare(SendEntry entry) {
        KeyAccess keys = queuePair.keys;
        try {
            if (entry.operation == Operation.BIND_WINDOW) {
                keys.bind(entry.remoteKey, entry.key(0), entry.address(0), entry.lengthBytes(0), entry.immediate);
            } else if (entry.operation == Operation.INVALIDATE) {
                keys.invalidate(entry.remoteKey);
            } else if (!entry.isMessage() && queuePair.settings().outgoingReadDepth == 0) {
                entry.status = Status.LOCAL_OPERATION_ERROR;
            } else {
                keys.check(entry, entry.isMessage() ? 0 : Rights.LOCAL_WRITE);
            }
        } catch (MemoryFault fault) {
            entry.fail(
                    switch (entry.operation) {
                        case BIND_WINDOW -> Status.WINDOW_BIND_ERROR;
                        case INVALIDATE -> Status.LOCAL_OPERATION_ERROR;
                        default -> Status.LOCAL_PROTECTION_ERROR;
                    },
                    fault);
        }
    }

    private void copy(WorkRequest request, SendEntry entry) {
        entry.begin(request.operation, request.id, request.flags, request.lengthBytes);
        entry.remoteAddress = request.remoteAddress;
        entry.remoteKey = request.remoteKey;
        entry.immediate = request.operation == Operation.BIND_WINDOW ? request.windowRights : request.immediate;
        entry.operand = request.operand;
        entry.expected = request.expected;
        entry.copyFrom(request.pieces);
        if (queuePair.spec.type() == QueuePair.Type.DATAGRAM) {
            entry.addressHandle = request.addressHandle;
            entry.remoteQueuePair = request.remoteQueuePair;
            entry.queueKey = request.queueKey;
        }
        MemorySegment inlineData = request.inlineData;
        if (inlineData != null) {
            copyInline(inlineData, request.inlineOffset, entry);
        }
        if (!request.isValidated() && entry.status == Status.SUCCESS) {
            entry.status = SendValidation.of(entry, queuePair.spec);
        }
    }

    private void copyInline(MemorySegment data, long offset, SendEntry entry) {
        entry.inline = true;
        if (entry.lengthBytes > queuePair.spec.inlineBytes()) {
            entry.status = Status.LOCAL_LENGTH_ERROR;
            return;
        }
        if (entry.inlineData.byteSize() < entry.lengthBytes) {
            entry.inlineData = MemorySegment.ofArray(new byte[queuePair.spec.inlineBytes()]);
        }
        try {
            SegmentMemory.copyInline(data, offset, entry.inlineData, entry.lengthBytes);
        } catch (MemoryFault fault) {
            entry.fail(Status.LOCAL_PROTECTION_ERROR, fault);
        }
    }
}
