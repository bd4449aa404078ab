package io.adverb.messaging;

import io.adverb.messaging.Alarms.Alarm;
import io.adverb.messaging.MessagingException.Reason;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One read of ranges of leases. The device never sees its target, which is not touched once the read is settled. */
final class LeaseRead extends Pending<@Nullable Void> {
    final long lengthBytes;

    /** How much has been split into pieces. */
    long begunBytes;

    private final Peer peer;
    private final Alarm timeout;
    private MemorySegment target;
    private long arrivedBytes;
    private final List<LeaseRange> ranges;

    /** The range that is being split, and where in the target it begins. */
    private int index;

    private long rangeStartBytes;

    LeaseRead(Peer peer, List<LeaseRange> ranges, MemorySegment target, long timeoutNanos, boolean isExposed) {
        super(peer.loop, isExposed);
        this.peer = peer;
        this.ranges = ranges;
        this.target = target;
        lengthBytes = target.byteSize();
        timeout = new Alarm(() -> fail(new MessagingException(
                Reason.TIMED_OUT,
                "a read from " + peer.name() + " took more than " + TimeUnit.NANOSECONDS.toMillis(timeoutNanos) + " ms"
                        + peer.whyNotConnected())));
        loop.set(timeout, timeoutNanos);
    }

    /** Returns the rest of the first range that has not been split into pieces. There must be one. */
    LeaseRange next() {
        while (begunBytes - rangeStartBytes == ranges.get(index).length()) {
            rangeStartBytes = begunBytes;
            index++;
        }
        LeaseRange range = ranges.get(index);
        long doneBytes = begunBytes - rangeStartBytes;
        return new LeaseRange(range.handle(), range.offset() + doneBytes, range.length() - doneBytes);
    }

    void accept(MemorySegment from, long fromOffset, long toOffset, int length) {
        if (isSettled()) {
            return;
        }
        try {
            Copies.copy(from, fromOffset, target, toOffset, length);
        } catch (IllegalStateException targetGone) {
            fail(targetGone);
            return;
        }
        arrivedBytes += length;
        if (arrivedBytes == lengthBytes) {
            succeed(null);
        }
    }

    @Override
    void onSettled(boolean succeeded) {
        target = MemorySegment.NULL;
        loop.cancel(timeout);
        peer.reads.remove(this);
    }
}
