package io.adverb.messaging;

import io.adverb.ProtectionDomain;
import io.adverb.Region;
import io.adverb.messaging.Alarms.Alarm;
import io.adverb.messaging.MessagingException.Reason;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One read of ranges of leases, whose target is not touched once it is settled.
 *
 * <p>A device cannot take back a posted read without ending the connection. So an ordinary read, which a cancel or a
 * timeout ends at once, never shows the device its target. A read in place does, and ends only when no piece is under way.
 */
final class LeaseRead extends Pending<@Nullable Void> {
    /** Below this, registering the target costs more than the copy that it saves. */
    private static final int LEAST_REGISTERED_BYTES = 128 << 10;

    enum Kind {
        BLOCKING,
        ASYNC,
        IN_PLACE
    }

    final long lengthBytes;

    /** How much has been split into pieces. */
    long begunBytes;

    private final Peer peer;
    private final LeaseTable table;
    private final Alarm timeout;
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

    LeaseRead(Peer peer, List<LeaseRange> ranges, MemorySegment target, long timeoutNanos, Kind kind) {
        super(peer.loop, kind != Kind.BLOCKING);
        this.peer = peer;
        this.ranges = ranges;
        this.target = target;
        table = peer.messenger.leases;
        lengthBytes = target.byteSize();
        mayRegister = kind == Kind.IN_PLACE && target.isNative() && lengthBytes >= LEAST_REGISTERED_BYTES;
        timeout = new Alarm(() -> abort(new MessagingException(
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
    boolean defersEnd(@Nullable Throwable cause) {
        if (region == null) {
            return false;
        }
        abort(cause != null ? cause : new CancellationException());
        return true;
    }

    @Override
    void onSettled(boolean succeeded) {
        target = MemorySegment.NULL;
        loop.cancel(timeout);
        peer.reads.remove(this);
    }
}
