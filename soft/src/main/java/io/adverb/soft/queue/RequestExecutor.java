package io.adverb.soft.queue;

import io.adverb.Operation;
import io.adverb.Status;
import io.adverb.soft.memory.Grant;
import io.adverb.soft.memory.KeyAccess;
import io.adverb.soft.memory.MemoryFault;
import io.adverb.soft.memory.PoolGrant;
import io.adverb.soft.queue.ResponderError.Cause;
import io.adverb.spi.CompletionRecord;
import io.adverb.spi.Rights;
import io.adverb.spi.WorkRequest;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;

/** Carries out a peer's requests on one queue pair's memory and receives, whichever transport brought them. */
public final class RequestExecutor {
    /** Among a completion's flags: its sender asked that it wake the receiver. */
    public static final int SOLICITED = CompletionRing.SOLICITED;

    /** How much of the current message has been placed. */
    public long placedBytes;

    /** For the memory of receives, whose queue may be in another domain. */
    public final KeyAccess receiveKeys;

    private final QueuePairContext queuePair;
    private final ReceiveQueue receives;

    private final CompletionRing completions;
    private final ReceiveQueue.Entry receive = new ReceiveQueue.Entry();
    private boolean holdsReceive;

    private long writeAddress;
    private int writeKey;
    private long writeBytes;

    RequestExecutor(QueuePairContext queuePair, KeyAccess receiveKeys) {
        this.queuePair = queuePair;
        this.receiveKeys = receiveKeys;
        receives = queuePair.receives;
        completions = queuePair.wiring.receiveCompletions();
    }

    public boolean holdsReceive() {
        return holdsReceive;
    }

    /** Makes sure that a receive is in hand. One left by a message that was dropped is used again. */
    public boolean takeReceive() {
        holdsReceive = holdsReceive || receives.take(receive);
        return holdsReceive;
    }

    public void checkReceiveHolds(long bytes) throws ResponderError {
        if (bytes > Math.min(receive.lengthBytes, Limits.MESSAGE_BYTES)) {
            throw new ResponderError(
                    Cause.RECEIVE_TOO_SHORT,
                    "the message is longer than the receive's " + receive.lengthBytes + " bytes");
        }
    }

    public void fillReceive(MemorySegment from, long offset, int bytes, boolean last) throws ResponderError {
        checkReceiveHolds(placedBytes + bytes);
        try {
            receiveKeys.scatter(receive, placedBytes, from, offset, bytes, last);
        } catch (MemoryFault fault) {
            throw new ResponderError(Cause.LOCAL_FAULT, fault);
        }
        placedBytes += bytes;
    }

    /** Completes the receive in hand. A message that invalidates a key needs the engine's lock. */
    public void completeReceive(Operation operation, int flags, int immediateOrKey, int sourceQueuePair)
            throws ResponderError {
        if ((flags & CompletionRecord.HAS_INVALIDATED_KEY) != 0) {
            invalidate(immediateOrKey);
        }
        holdsReceive = false;
        if (!completions.add(
                queuePair.number,
                receives.occupancy,
                receive.id,
                operation,
                Status.SUCCESS,
                placedBytes,
                flags,
                immediateOrKey,
                sourceQueuePair)) {
            throw new ResponderError(Cause.LOCAL_FAULT, "the completion queue has overrun");
        }
    }

    public void beginWrite(int key, long address, long bytes) throws ResponderError {
        checkEnabled(Rights.REMOTE_WRITE);
        writeKey = key;
        writeAddress = address;
        writeBytes = bytes;
    }

    /** Checks that the next part of a write fits the length that its first part gave. */
    public void checkWriteContinues(int bytes, boolean last) throws ResponderError {
        long leftBytes = writeBytes - placedBytes;
        if (writeBytes > Limits.MESSAGE_BYTES || (last ? bytes != leftBytes : bytes >= leftBytes)) {
            throw new ResponderError(
                    Cause.INVALID_REQUEST, "the write's packets do not add up to its " + writeBytes + " bytes");
        }
    }

    /**
     * An empty write needs no key. Any other is checked to its end, so that one that will not fit changes nothing. Both are as
     * in check_rkey of Linux's rxe_resp.c.
     */
    public void fillWrite(MemorySegment from, long offset, int bytes, boolean last) throws ResponderError {
        if (bytes == 0) {
            return;
        }
        long address = writeAddress + placedBytes;
        Grant grant = grant(writeKey, address, writeBytes - placedBytes, Rights.REMOTE_WRITE);
        try {
            grant.memory().scatter(grant.offsetOf(address), from, offset, bytes, last);
        } catch (MemoryFault fault) {
            throw new ResponderError(Cause.ACCESS_DENIED, fault);
        }
        placedBytes += bytes;
        if (last) {
            grant.onWritten();
        }
    }

    /**
     * Refuses a write from this very process that would overwrite a part of its source before that is copied.
     *
     * @param isInPlace whether the part is yet to be copied from where it lies
     */
    public void checkSourceIntact(long sourceAddress, int bytes, boolean isInPlace) throws ResponderError {
        if (bytes == 0 || (placedBytes == 0 && !isInPlace)) {
            return;
        }
        Grant grant = grant(writeKey, writeAddress, writeBytes, Rights.REMOTE_WRITE);
        // One copy is right whatever overlaps, but a pool's pages are copied one by one.
        long overwrittenBytes = isInPlace && grant instanceof PoolGrant ? placedBytes + bytes : placedBytes;
        if (grant.memory().overlaps(grant.offsetOf(writeAddress), overwrittenBytes, sourceAddress, bytes)) {
            throw new ResponderError(
                    Cause.INVALID_REQUEST, "the write overwrites its own source: move the bytes through other memory");
        }
    }

    public void checkRead(int key, long address, long bytes) throws ResponderError {
        checkEnabled(Rights.REMOTE_READ);
        if (bytes < 0 || bytes > Limits.MESSAGE_BYTES) {
            throw new ResponderError(Cause.INVALID_REQUEST, "the read is longer than 2 GiB");
        }
        if (bytes > 0) {
            grant(key, address, bytes, Rights.REMOTE_READ);
        }
    }

    /** Carries out a compare-and-swap, or else a fetch-and-add, and returns what the word held. */
    public long atomic(boolean compares, int key, long address, long operand, long expected) throws ResponderError {
        Grant grant = word(key, address, Rights.REMOTE_ATOMIC);
        long offset = grant.offsetOf(address);
        try {
            long original = compares
                    ? grant.memory().compareAndSwap(offset, expected, operand)
                    : grant.memory().fetchAndAdd(offset, operand);
            grant.onWritten();
            return original;
        } catch (MemoryFault fault) {
            throw new ResponderError(Cause.ACCESS_DENIED, fault);
        }
    }

    public void atomicWrite(int key, long address, MemorySegment from, long offset) throws ResponderError {
        Grant grant = word(key, address, Rights.REMOTE_WRITE);
        try {
            grant.memory().scatter(grant.offsetOf(address), from, offset, Long.BYTES, true);
        } catch (MemoryFault fault) {
            throw new ResponderError(Cause.ACCESS_DENIED, fault);
        }
        grant.onWritten();
    }

    /**
     * Carries out a flush, with the checks of Linux's rxe_resp.c. Earlier writes have landed already, and no region here is
     * persistent.
     */
    public void flushWrites(int key, long address, long bytes, long asked) throws ResponderError {
        if ((asked & WorkRequest.FLUSH_GLOBAL) != 0) {
            checkEnabled(Rights.REMOTE_FLUSH);
        }
        if ((asked & WorkRequest.FLUSH_PERSISTENT) != 0) {
            throw new ResponderError(Cause.ACCESS_DENIED, "the region is not in persistent memory");
        }
        boolean whole = (asked & WorkRequest.FLUSH_WHOLE_REGION) != 0;
        grant(key, whole ? queuePair.keys.startOf(key) : address, whole ? 0 : bytes, Rights.REMOTE_FLUSH);
        VarHandle.fullFence();
    }

    public Grant grant(int key, long address, long bytes, int right) throws ResponderError {
        try {
            return queuePair.keys.remote(key, address, bytes, right);
        } catch (MemoryFault fault) {
            throw new ResponderError(Cause.ACCESS_DENIED, fault);
        }
    }

    /** Tells the program of a refusal, through the receive in hand or else as an event, and fails the queue pair. */
    public void failWith(ResponderError refusal) {
        if (holdsReceive) {
            queuePair.diagnosis.onReceiveFailed(receive.id, refusal);
            failReceive(refusal.cause.receiveStatus);
        } else {
            queuePair.diagnosis.onRefused(refusal);
            queuePair.raise(refusal.cause.event);
        }
        queuePair.enterError();
    }

    /** Flushes the receive being filled, and with {@code all} the posted ones too. */
    void flush(boolean all) {
        while (holdsReceive || (all && takeReceive())) {
            failReceive(Status.FLUSHED);
        }
    }

    void forget() {
        holdsReceive = false;
    }

    private Grant word(int key, long address, int right) throws ResponderError {
        checkEnabled(right);
        if (address % Long.BYTES != 0) {
            throw new ResponderError(Cause.INVALID_REQUEST, "an atomic needs one word at a multiple of 8");
        }
        return grant(key, address, Long.BYTES, right);
    }

    /** Checks that the queue pair lets its peer do this at all. */
    private void checkEnabled(int right) throws ResponderError {
        if ((queuePair.settings().rights & right) == 0) {
            throw new ResponderError(Cause.INVALID_REQUEST, "the queue pair's access lacks " + Rights.named(right));
        }
    }

    private void invalidate(int key) throws ResponderError {
        try {
            queuePair.keys.invalidate(key);
        } catch (MemoryFault fault) {
            throw new ResponderError(Cause.ACCESS_DENIED, fault);
        }
    }

    private void failReceive(Status status) {
        holdsReceive = false;
        completions.add(queuePair.number, receives.occupancy, receive.id, Operation.RECEIVE, status, 0, 0, 0, 0);
    }
}
