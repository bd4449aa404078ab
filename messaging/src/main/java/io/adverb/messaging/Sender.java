package io.adverb.messaging;

import io.adverb.Access;
import io.adverb.ProtectionDomain;
import io.adverb.RdmaException;
import io.adverb.Region;
import io.adverb.RemoteRegion;
import io.adverb.messaging.MessagingException.Reason;
import io.adverb.messaging.Outgoing.Lane;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * Turns one connection's messages and replies into frames. A long one is copied into a ring, part by part, for the peer
 * to read, unless its memory can be lent. Messages wait for the peer's window, and replies do not, so a handler that waits for a reply gets it.
 */
final class Sender {
    static final int MESSAGE_LANE = 0;
    static final int REPLY_LANE = 1;

    /** Senders wait while this much waits for credits. */
    private static final int BACKLOG_BYTES = 64 << 10;

    /** A shorter message takes less time to copy than to wait for. */
    private static final int LEAST_LENT_BYTES = 64 << 10;

    /** In place of a part's length: it takes nothing of the ring. */
    private static final int LENT = 0;

    final Lane replies = new Lane();

    private final Lane messages;
    private final PacketStream stream;
    private final ByteQueue out;
    private final BufferRing ring;
    private final ProtectionDomain domain;
    private final ArrayDeque<Outgoing> lent = new ArrayDeque<>(0);
    private final ArrayDeque<Integer> partLengths = new ArrayDeque<>(0);

    /** In each lane, the long one whose parts are being sent. */
    private final @Nullable Outgoing[] begun = new Outgoing[2];

    private int peerMaxBytes;
    private boolean holdsMessages;
    private long chargedBytes;
    private long handledBytes;
    private long partsFetched;

    /** The charge at the end of the latest one-way message. */
    private long oneWayEndBytes;

    Sender(Lane messages, PacketStream stream, BufferRing ring, ProtectionDomain domain) {
        this.domain = domain;
        this.messages = messages;
        this.stream = stream;
        out = stream.out;
        this.ring = ring;
    }

    void open(Greeting peer) {
        peerMaxBytes = peer.maxMessageBytes;
    }

    /** Leaves the messages that have not begun for the next connection. */
    void holdMessages() {
        holdsMessages = true;
    }

    boolean hasMessages() {
        return (!holdsMessages && !messages.isEmpty()) || begun[MESSAGE_LANE] != null;
    }

    /** Tells whether nothing waits to leave, and the peer has read every part. */
    boolean isFetched() {
        return isIdle() && partLengths.isEmpty();
    }

    /** Returns how many parts the peer will have read when it has those offered so far. */
    long mark() {
        return partsFetched + partLengths.size();
    }

    boolean hasDelivered(long mark) {
        return partsFetched >= mark;
    }

    /** Tells whether a one-way message has left that the peer is not known to have handled. */
    boolean hasUnconfirmed() {
        return oneWayEndBytes > handledBytes;
    }

    /** Tells whether a message would begin to leave at once. */
    boolean takesMessage() {
        return messages.isEmpty() && hasWindow() && out.size() < BACKLOG_BYTES;
    }

    void addShortMessage(long number, MemorySegment data) {
        FrameCodec.add(out, FrameType.MESSAGE, number, data);
        charge(number, data.byteSize());
    }

    /** Sends a reply at once, if it is short and there is room. */
    boolean offerReply(long number, MemorySegment data) {
        if (data.byteSize() > FrameCodec.SHORT_BYTES || out.size() >= BACKLOG_BYTES) {
            return false;
        }
        FrameCodec.add(out, FrameType.REPLY, number, data);
        return true;
    }

    @Nullable
    MessagingException refusalOf(long lengthBytes) {
        return lengthBytes <= peerMaxBytes
                ? null
                : new MessagingException(
                        Reason.TOO_LONG,
                        "the message has " + lengthBytes + " bytes and its receiver takes " + peerMaxBytes
                                + ": raise maxMessageBytes there, or offer a lease");
    }

    void onHandled(long bytes) {
        if (bytes <= 0 || bytes > chargedBytes - handledBytes) {
            throw MessagingException.violation("freeing " + bytes + " bytes of the window, which were not in use");
        }
        handledBytes += bytes;
    }

    void onFetched(long parts) {
        if (parts <= 0 || parts > partLengths.size()) {
            throw MessagingException.violation("fetching " + parts + " parts, which were not offered");
        }
        partsFetched += parts;
        for (long part = 0; part < parts; part++) {
            int length = partLengths.remove();
            if (length == LENT) {
                lent.remove().endLoan();
            } else {
                ring.release(length);
            }
        }
    }

    /**
     * Lets the lanes take turns, so that neither keeps the ring from the other. It stops once it has copied a part, and
     * returns true if there may be more to copy.
     */
    boolean advance() {
        int partsBefore = partLengths.size();
        boolean moved = !isIdle();
        while (moved && partLengths.size() == partsBefore) {
            moved = step(replies, REPLY_LANE);
            moved |= step(messages, MESSAGE_LANE);
            // The peer reads one part while the next is copied.
            moved |= stream.flush();
        }
        return moved && !isIdle();
    }

    void close() {
        ring.close();
    }

    private boolean isIdle() {
        return !hasMessages() && replies.isEmpty() && begun[REPLY_LANE] == null;
    }

    private boolean hasWindow() {
        return chargedBytes - handledBytes < FrameCodec.WINDOW_BYTES;
    }

    private void charge(long number, long lengthBytes) {
        chargedBytes += FrameCodec.charge(lengthBytes);
        if (number == 0) {
            oneWayEndBytes = chargedBytes;
        }
    }

    /** Adds a frame or two for the lane's first, and returns false if it must wait. */
    private boolean step(Lane lane, int index) {
        Outgoing current = begun[index];
        if (current != null && current.isFinished()) {
            FrameCodec.add(out, FrameType.ABANDON, index);
            begun[index] = null;
        }
        if (lane.isEmpty() || out.size() >= BACKLOG_BYTES) {
            return false;
        }
        Outgoing first = lane.first();
        if (first.sentBytes < 0 && index == MESSAGE_LANE && (holdsMessages || !hasWindow())) {
            return false;
        }
        if (!first.data.isAccessibleBy(Thread.currentThread())) {
            first.wakeSender();
            return false;
        }
        try {
            if (first.sentBytes >= 0) {
                return first.loan == null && (lend(first, index) || addPart(first, index));
            }
            begin(first, index);
        } catch (IllegalStateException memoryGone) {
            first.finish(memoryGone);
        } catch (InternalError e) {
            first.finish(new IllegalStateException("the mapped file has been truncated", e));
        }
        return true;
    }

    private void begin(Outgoing first, int index) {
        long length = first.data.byteSize();
        boolean isMessage = index == MESSAGE_LANE;
        MessagingException refusal = isMessage ? refusalOf(length) : null;
        if (refusal != null) {
            first.finish(refusal);
            return;
        }
        if (length <= FrameCodec.SHORT_BYTES) {
            FrameCodec.add(out, isMessage ? FrameType.MESSAGE : FrameType.REPLY, first.number, first.data);
        } else {
            FrameCodec.add(out, isMessage ? FrameType.LONG_MESSAGE : FrameType.LONG_REPLY, first.number)
                    .addLong(length);
            begun[index] = first;
        }
        first.sentBytes = 0;
        if (isMessage) {
            charge(first.number, length);
        }
        if (length <= FrameCodec.SHORT_BYTES) {
            first.finish(null);
        }
    }

    /**
     * Offers all but the last byte where it lies. That byte follows once the rest has been read, so a message whose sender
     * gave up, and may have changed it, is never whole.
     */
    private boolean lend(Outgoing first, int index) {
        int length = (int) first.data.byteSize() - 1;
        if (!first.mayLend
                || first.sentBytes > 0
                || first.data.byteSize() < LEAST_LENT_BYTES
                || partLengths.size() == FrameCodec.MOST_PARTS) {
            return false;
        }
        Region loan;
        try {
            loan = domain.register(first.data.asReadOnly(), Access.REMOTE_READ);
        } catch (RdmaException refused) {
            // The system allows no more locked memory.
            first.mayLend = false;
            return false;
        }
        first.loan = loan;
        RemoteRegion range = loan.remote();
        lent.add(first);
        partLengths.add(LENT);
        FrameCodec.addRange(FrameCodec.add(out, FrameType.PART, index), range, 0, length);
        first.sentBytes = length;
        return true;
    }

    private boolean addPart(Outgoing first, int index) {
        int length = partLengths.size() < FrameCodec.MOST_PARTS
                ? ring.reserve(first.data.byteSize() - first.sentBytes, false)
                : 0;
        if (length == 0) {
            return false;
        }
        try {
            Copies.copy(first.data, first.sentBytes, ring.region().segment(), ring.offset(), length);
        } catch (IllegalStateException e) {
            ring.unreserve(length);
            throw e;
        }
        partLengths.add(length);
        FrameCodec.addRange(
                FrameCodec.add(out, FrameType.PART, index), ring.region().remote(), ring.offset(), length);
        first.sentBytes += length;
        if (first.sentBytes == first.data.byteSize()) {
            begun[index] = null;
            first.finish(null);
        }
        return true;
    }
}
