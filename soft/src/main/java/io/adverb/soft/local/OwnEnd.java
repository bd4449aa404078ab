package io.adverb.soft.local;

import static io.adverb.soft.local.RingLayout.ARMING;
import static io.adverb.soft.local.RingLayout.DESTINATION_GID;
import static io.adverb.soft.local.RingLayout.ENDS_PER_FILE;
import static io.adverb.soft.local.RingLayout.END_BYTES;
import static io.adverb.soft.local.RingLayout.FIRST_POSITION;
import static io.adverb.soft.local.RingLayout.LINE_BYTES;
import static io.adverb.soft.local.RingLayout.NAPPING;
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

import io.adverb.linux.SealedFile;
import io.adverb.soft.wire.Gid;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.util.random.RandomGenerator;

/** The header and the rings that this side of a connection writes. */
final class OwnEnd {
    /** Its number among the ends that lead to one peer. */
    final int index;

    final RingWriter requests;
    final RingWriter responses;

    private final ByteBuffer fields;
    private final int header;
    private int arming = 2 * NAPPING;

    /** Reserves the first pages of an end, or throws {@link ErrnoException}. */
    OwnEnd(int index, SealedFile file, SharedMapping mapping, RandomGenerator random) {
        this.index = index;
        fields = mapping.fields();
        header = offsetOf(index);
        file.reserve(header, PAGE_BYTES);
        file.reserve((long) header + RING_BYTES, PAGE_BYTES);
        long firstPosition = (RESPONSE_POSITIONS + (random.nextLong() >>> 4)) & -LINE_BYTES;
        requests = new RingWriter(file, mapping, header, RING_BYTES, firstPosition);
        responses = new RingWriter(
                file, mapping, header + RING_BYTES, RESPONSE_RING_BYTES, firstPosition + RESPONSE_POSITIONS);
        fields.putLong(header + FIRST_POSITION, firstPosition);
        fields.putInt(header + ARMING, arming);
    }

    /** Returns where in its file an end lies. */
    static int offsetOf(int index) {
        return index % ENDS_PER_FILE * END_BYTES;
    }

    /** Says what the peer checks before it takes the offer. */
    void describe(Gid source, Gid destination, int partitionKey) {
        fields.putLong(header + SOURCE_GID, source.high());
        fields.putLong(header + SOURCE_GID + Long.BYTES, source.low());
        fields.putLong(header + DESTINATION_GID, destination.high());
        fields.putLong(header + DESTINATION_GID + Long.BYTES, destination.low());
        fields.putInt(header + PARTITION_KEY, partitionKey);
    }

    void setSending(int psn, int rnrRetries) {
        fields.putInt(header + SEND_PSN, psn);
        fields.putInt(header + RNR_RETRIES, rnrRetries);
    }

    /** The change is visible before anything that the caller does next, such as handing buffers back. */
    void setState(int state, long readableDomain) {
        VarHandle.releaseFence();
        fields.putLong(header + READABLE_DOMAIN, readableDomain);
        fields.putInt(header + STATE, state);
        VarHandle.fullFence();
    }

    /** Asks for the doorbell, or for the end of a nap. A look at the peer's end after this sees whatever it wrote unasked. */
    void arm(boolean naps) {
        arming = (arming | NAPPING) + 1 + (naps ? NAPPING : 0);
        fields.putInt(header + ARMING, arming);
        VarHandle.fullFence();
    }

    /** The release orders this side's reads of the slots, and its writes for them, before the peer learns of it. */
    void setRequestsConsumed(long position) {
        VarHandle.releaseFence();
        fields.putLong(header + REQUESTS_CONSUMED, position);
    }

    void setResponsesConsumed(long position) {
        VarHandle.releaseFence();
        fields.putLong(header + RESPONSES_CONSUMED, position);
    }

    void refuse(Refusal refusal, long position) {
        fields.putInt(header + REFUSAL, refusal.ordinal());
        VarHandle.releaseFence();
        fields.putLong(header + REFUSED_POSITION, position);
    }

    void setReceiveWaits(long count) {
        fields.putLong(header + RECEIVE_WAITS, count);
    }
}
