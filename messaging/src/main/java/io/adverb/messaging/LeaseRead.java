package io.adverb.messaging;

import io.adverb.ProtectionDomain;
import io.adverb.Region;
import io.adverb.messaging.Alarms.Alarm;
import io.adverb.messaging.MessagingException.Reason;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One read of ranges of leases, whose target is not touched once it is settled.
 *
 * <p>A device cannot take back a posted read without ending the connection. So a read that can be cancelled never shows
 * the device its target, and a read in place is settled only when none of its pieces is under way.
 */
final class LeaseRead extends Pending<@Nullable Void> {
    /** Below this, registering the target costs more than the copy that it saves. */
    private static final int LEAST_REGISTERED_BYTES = 128 << 10;

    final long lengthBytes;

    /** How much has been split into pieces. */
    long begunBytes;

    private final Peer peer;
    private final LeaseTable table;
    private final @Nullable Alarm timeout;
    private MemorySegment target;
    private long arrivedBytes;
    private final List<LeaseRange> ranges;

    /** The range that is being split, and where in the target it begins. */
    private int index;

    private long rangeStartBytes;

    private int piecesUnderWay;
    private boolean mayRegister;

    /** The target's registration, which lasts while pieces are under way. */
    private @Nullable Region region;

    private @Nullable Throwable failure;

    /** Without a timeout it is a read in place, which must not be exposed to cancellation. */
    LeaseRead(
            Peer peer, List<LeaseRange> ranges, MemorySegment target, @Nullable Duration patience, boolean isExposed) {
        super(peer.loop, isExposed);
        this.peer = peer;
        this.ranges = ranges;
        this.target = target;
        table = peer.messenger.leases;
        lengthBytes = target.byteSize();
        mayRegister = patience == null && target.isNative() && lengthBytes >= LEAST_REGISTERED_BYTES;
        if (patience == null) {
            timeout = null;
            return;
        }
        long timeoutNanos = MessengerLoop.nanos(patience);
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

    /** Returns the region that the device may fill for this piece, or null if its bytes must be given to {@link #accept}. */
    @Nullable
    Region beginPiece(int bytes, ProtectionDomain domain) {
        if (mayRegister && region == null) {
            region = table.registerTarget(domain, target);
            mayRegister = region != null;
        }
        piecesUnderWay++;
        begunBytes += bytes;
        if (begunBytes == lengthBytes) {
            peer.reads.remove(this);
        }
        return region;
    }

    void accept(MemorySegment from, long fromOffset, long toOffset, int length) {
        if (isSettled()) {
            return;
        }
        try {
            Copies.copy(from, fromOffset, target, toOffset, length);
        } catch (IllegalStateException targetGone) {
            abort(targetGone);
        }
    }

    /** Hears that the device is done with a piece, or that its connection is ending. */
    void endPiece(int bytes) {
        arrivedBytes += bytes;
        if (--piecesUnderWay > 0) {
            return;
        }
        if (region != null) {
            table.closeTarget(region);
            region = null;
        }
        if (failure != null) {
            fail(failure);
        } else if (arrivedBytes == lengthBytes) {
            succeed(null);
        }
    }

    /** Begins no more pieces, and fails as soon as the device has let go of the target. */
    void abort(Throwable cause) {
        if (region == null) {
            fail(cause);
        } else if (failure == null) {
            failure = cause;
            peer.reads.remove(this);
        }
    }

    @Override
    void onSettled(boolean succeeded) {
        target = MemorySegment.NULL;
        if (timeout != null) {
            loop.cancel(timeout);
        }
        peer.reads.remove(this);
    }
}
