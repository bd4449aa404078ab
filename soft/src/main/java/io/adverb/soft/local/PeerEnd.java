package io.adverb.soft.local;

import static io.adverb.soft.local.RingLayout.ARMING;
import static io.adverb.soft.local.RingLayout.DESTINATION_GID;
import static io.adverb.soft.local.RingLayout.FIRST_POSITION;
import static io.adverb.soft.local.RingLayout.LINE_BYTES;
import static io.adverb.soft.local.RingLayout.PAGE_BYTES;
import static io.adverb.soft.local.RingLayout.PARTITION_KEY;
import static io.adverb.soft.local.RingLayout.READABLE_DOMAIN;
import static io.adverb.soft.local.RingLayout.RECEIVE_WAITS;
import static io.adverb.soft.local.RingLayout.REFUSAL;
import static io.adverb.soft.local.RingLayout.REFUSED_POSITION;
import static io.adverb.soft.local.RingLayout.REQUESTS_CONSUMED;
import static io.adverb.soft.local.RingLayout.RESPONSES_CONSUMED;
import static io.adverb.soft.local.RingLayout.RESPONSE_POSITIONS;
import static io.adverb.soft.local.RingLayout.RESPONSE_RING_BYTES;
import static io.adverb.soft.local.RingLayout.RING_BYTES;
import static io.adverb.soft.local.RingLayout.RNR_RETRIES;
import static io.adverb.soft.local.RingLayout.SEND_PSN;
import static io.adverb.soft.local.RingLayout.SOURCE_GID;
import static io.adverb.soft.local.RingLayout.STATE;

import io.adverb.soft.wire.Gid;
import io.adverb.spi.OutOfLine;
import java.lang.foreign.Arena;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The header and the rings that a peer's queue pair has offered. It lasts until the peer withdraws it, and keeps the places
 * that were reached in it, so a queue pair that is reset and connected again goes on from there.
 */
final class PeerEnd implements Runnable {
    /** Stands in while a queue pair has no peer. Its rings are always empty. */
    static final PeerEnd NONE = new PeerEnd();

    final @Nullable InboundPeer device;
    final int sourceQueuePair;
    final int destinationQueuePair;
    final RingReader requests;
    final RingReader responses;

    /** The queue pair that reads it. */
    @Nullable
    LocalQueuePair reader;

    private final ByteBuffer fields;
    private final int header;
    private int rungArming;

    PeerEnd(InboundPeer device, SharedMapping file, int index, int sourceQueuePair, int destinationQueuePair) {
        this.device = device;
        this.sourceQueuePair = sourceQueuePair;
        this.destinationQueuePair = destinationQueuePair;
        fields = file.fields();
        header = OwnEnd.offsetOf(index);
        long firstPosition = fields.getLong(header + FIRST_POSITION);
        requests = new RingReader(file, header, RING_BYTES, firstPosition);
        responses = new RingReader(file, header + RING_BYTES, RESPONSE_RING_BYTES, firstPosition + RESPONSE_POSITIONS);
    }

    private PeerEnd() {
        SharedMapping zeros = SharedMapping.of(Arena.global().allocate(PAGE_BYTES, LINE_BYTES));
        device = null;
        sourceQueuePair = 0;
        destinationQueuePair = 0;
        fields = zeros.fields();
        header = 0;
        requests = new RingReader(zeros, 0, RING_BYTES, -1);
        responses = requests;
    }

    boolean exists() {
        return device != null;
    }

    /** Tells whether RoCE would carry packets between the two. */
    boolean leadsBetween(Gid source, Gid destination) {
        return holds(SOURCE_GID, source) && holds(DESTINATION_GID, destination);
    }

    int partitionKey() {
        return fields.getInt(header + PARTITION_KEY);
    }

    /** Tells whether the peer was given another PSN than this, as an end of an earlier connection is. */
    boolean startsElsewhere(int receivePsn) {
        return fields.getInt(header + SEND_PSN) != receivePsn;
    }

    int rnrRetries() {
        return fields.getInt(header + RNR_RETRIES);
    }

    long receiveWaits() {
        return fields.getLong(header + RECEIVE_WAITS);
    }

    /** Returns the state, read after all earlier loads and before all later ones. */
    int state() {
        VarHandle.acquireFence();
        int state = fields.getInt(header + STATE);
        VarHandle.acquireFence();
        return state;
    }

    long readableDomain() {
        return acquire(READABLE_DOMAIN);
    }

    long requestsConsumed() {
        return acquire(REQUESTS_CONSUMED);
    }

    long responsesConsumed() {
        return acquire(RESPONSES_CONSUMED);
    }

    long refusedPosition() {
        return acquire(REFUSED_POSITION);
    }

    Refusal refusal() {
        return Refusal.ofCode(fields.getInt(header + REFUSAL));
    }

    /** Rings if the peer has stopped polling. This is the mirror image of {@link OwnEnd#arm}. */
    void ringIfArmed() {
        VarHandle.fullFence();
        int arming = fields.getInt(header + ARMING);
        if (arming != rungArming) {
            if (device != null && (arming & RingLayout.NAPPING) != 0) {
                device.endNap();
            } else {
                ring();
            }
            rungArming = arming;
        }
    }

    /** Has the peer look at all of this connection's header. */
    void ring() {
        OutOfLine.run(this);
    }

    /** Rings, for {@link #ring}. */
    @Override
    public void run() {
        if (device != null) {
            device.ring(sourceQueuePair);
        }
    }

    private long acquire(int field) {
        long value = fields.getLong(header + field);
        VarHandle.acquireFence();
        return value;
    }

    private boolean holds(int field, Gid gid) {
        return fields.getLong(header + field) == gid.high() && fields.getLong(header + field + Long.BYTES) == gid.low();
    }
}
