package io.adverb;

import io.adverb.spi.CompletionRecord;
import java.net.InetAddress;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The end of a request. From here on its buffers, and those of unsignalled requests before it, are the program's again.
 * One shown to a {@link CompletionHandler} is reused when the handler returns: keep its values, or a {@link #copy}.
 */
public final class Completion {
    final CompletionRecord record = new CompletionRecord();

    @Nullable
    QueuePair queuePair;

    /** Set in a copy, which may be kept until the queue pair has forgotten. */
    private @Nullable String keptCause;

    Completion() {}

    /** Returns the number that the request was posted with. */
    public long id() {
        return record.id;
    }

    /** Returns how the request ended. After a failure only the id, the operation and the queue pair mean anything. */
    public Status status() {
        return isSuccess() ? Status.SUCCESS : record.status;
    }

    /** Tells whether the status is {@link Status#SUCCESS}. */
    public boolean isSuccess() {
        if (record.status == Status.SUCCESS) {
            return true;
        }
        onFailureSeen();
        return false;
    }

    /** Returns this completion if it succeeded, and otherwise throws an {@link RdmaException} that explains it. */
    public Completion orThrow() {
        if (!isSuccess()) {
            throw new RdmaException(RdmaException.Reason.WORK_FAILED, explanation());
        }
        return this;
    }

    /**
     * Says how the request ended, for people to read. For a failure that is the usual cause and remedy, and on the software
     * adapter also the particulars, such as which key, range or right was wrong.
     */
    public String explanation() {
        if (isSuccess()) {
            return operation() + " " + id() + " succeeded";
        }
        String particulars = cause();
        String failure = operation() + " " + id() + " failed with " + status() + ": ";
        if (particulars == null) {
            return failure + advice();
        }
        return failure + (status() == Status.FLUSHED ? particulars : advice() + " (" + particulars + ")");
    }

    /** Returns what the request was. */
    public Operation operation() {
        return record.operation;
    }

    /** Returns the queue pair, which is a {@link Connection} if it was made as one. It may be closed by now. */
    public QueuePair queuePair() {
        return Objects.requireNonNull(queuePair);
    }

    /** Returns how many bytes arrived, for a receive, a read or an atomic. A datagram's 40-byte header is counted. */
    public long length() {
        return record.lengthBytes;
    }

    /** Tells whether the sender gave an immediate value. */
    public boolean hasImmediate() {
        return (record.flags & CompletionRecord.HAS_IMMEDIATE) != 0;
    }

    /** Returns the sender's immediate value, or 0 if there was none. */
    public int immediate() {
        return hasImmediate() ? record.immediate : 0;
    }

    /** Tells whether the received message invalidated one of this side's keys. */
    public boolean hasInvalidatedKey() {
        return (record.flags & CompletionRecord.HAS_INVALIDATED_KEY) != 0;
    }

    /** Returns the key that the received message invalidated, or 0 if there was none. */
    public int invalidatedKey() {
        return hasInvalidatedKey() ? record.immediate : 0;
    }

    /** Returns the number of the queue pair that sent a received datagram. */
    public int sourceQueuePairNumber() {
        return record.sourceQueuePair;
    }

    /**
     * Returns the way back to the sender of a received datagram, from which to make an {@link AddressHandle}. Call this
     * before the buffer is reused, since it reads the header there.
     *
     * @param offset where in the region the receive was posted
     */
    public AddressVector replyVector(Region region, long offset) {
        if (!isSuccess() || operation() != Operation.RECEIVE || queuePair().type() != QueuePair.Type.DATAGRAM) {
            throw new IllegalStateException("only a received datagram has a sender to reply to, and this is " + this);
        }
        Arguments.within("the region", offset, QueuePair.DATAGRAM_HEADER_BYTES, region.length());
        // Inside an InfiniBand subnet a datagram has no header, and its sender is known only by its LID.
        AddressVector vector = (record.flags & CompletionRecord.HAS_ROUTING_HEADER) != 0
                ? RoutingHeader.replyVector(region.segment(), offset)
                : AddressVector.to(InetAddress.ofLiteral("::"))
                        .port(queuePair().query().port());
        return vector.destinationLid(record.sourceLid).serviceLevel(record.serviceLevel);
    }

    /** Returns a completion with the same values that is the caller's to keep. */
    public Completion copy() {
        Completion copy = new Completion();
        copy.record.copyFrom(record);
        copy.queuePair = queuePair;
        copy.keptCause = record.status == Status.SUCCESS ? null : cause();
        return copy;
    }

    @Override
    public String toString() {
        return "Completion[" + operation() + " " + id() + " " + status() + ", " + length() + " bytes]";
    }

    private void onFailureSeen() {
        if (queuePair != null && !isReceive()) {
            queuePair.lossKnown = true;
        }
    }

    private boolean isReceive() {
        return operation() == Operation.RECEIVE || operation() == Operation.RECEIVE_WRITE;
    }

    /** Leaves out the causes of a status that this operation cannot have. */
    private String advice() {
        if (status() == Status.LOCAL_LENGTH_ERROR && isReceive()) {
            return "the message did not fit; post larger receives, or have the peer send less";
        }
        if (status() == Status.REMOTE_INVALID_REQUEST && operation() == Operation.SEND) {
            return "the message was refused, as is one longer than the peer's receive; have the peer post"
                    + " larger receives, or send less";
        }
        return status().advice();
    }

    private @Nullable String cause() {
        return keptCause != null || queuePair == null ? keptCause : queuePair.causeOf(record);
    }
}
