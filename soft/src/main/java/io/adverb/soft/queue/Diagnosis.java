package io.adverb.soft.queue;

import io.adverb.AddressVector;
import io.adverb.Operation;
import io.adverb.Status;
import io.adverb.soft.journal.Journal;
import io.adverb.soft.link.Counter;
import io.adverb.soft.wire.Gid;
import io.adverb.spi.CompletionRecord;
import io.adverb.spi.Rights;
import io.adverb.spi.WorkRequest;
import java.net.InetAddress;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Why a queue pair failed, which a status alone cannot say. Completions carry none of this, so that successful ones pay
 * nothing for it: a failure stops the queue, and so the latest is all there is to keep. Any thread may read it.
 */
public final class Diagnosis {

    private record Culprit(long id, Operation operation, Status status, String cause) {}

    private final QueuePairContext queuePair;
    private volatile @Nullable Culprit culprit;
    private volatile @Nullable String failure;

    Diagnosis(QueuePairContext queuePair) {
        this.queuePair = queuePair;
    }

    /** Returns why the queue pair failed, or null if it has not since it was last made ready. */
    public @Nullable String failure() {
        return failure;
    }

    /** Returns why a request failed, or null if no more is known than its status. */
    public @Nullable String causeOf(CompletionRecord completion) {
        Culprit known = culprit;
        if (known != null
                && known.id == completion.id
                && known.operation == completion.operation
                && known.status == completion.status) {
            return known.cause;
        }
        String earlier = failure;
        return completion.status == Status.FLUSHED && earlier != null ? "the queue pair had failed: " + earlier : null;
    }

    void clear() {
        failure = null;
    }

    void onSendFailed(SendEntry entry, Status status) {
        String found = entry.status == status ? entry.cause : null;
        entry.cause = null;
        if (status != Status.FLUSHED) {
            if (status == Status.LOCAL_PROTECTION_ERROR) {
                queuePair.counters.increment(Counter.LOCAL_PROTECTION_ERRORS);
            }
            blame(entry.id, entry.operation, status, found != null ? found : describe(entry, status));
        }
    }

    void onReceiveFailed(long id, ResponderError refusal) {
        count(refusal);
        blame(id, Operation.RECEIVE, refusal.cause.receiveStatus, refusal.why());
    }

    /** Hears of a request of the peer's that fails the queue pair and was filling no receive. */
    public void onRefused(ResponderError refusal) {
        count(refusal);
        onFailure("a request from the peer was refused: " + refusal.why());
    }

    /** Hears of an unreliable message that is dropped, with no harm to the queue pair. */
    public void onDropped(ResponderError refusal) {
        count(refusal);
        Journal.debug(
                () -> "queue pair 0x" + Integer.toHexString(queuePair.number) + " dropped a message: " + refusal.why());
    }

    /** Keeps the first cause, since later ones follow from it. */
    public void onFailure(String cause) {
        if (failure == null) {
            failure = cause;
            queuePair.counters.increment(Counter.QUEUE_PAIR_FAILURES);
            Journal.queuePairFailed(queuePair.number, peerAddress(), cause);
        }
    }

    /** Fails the queue pair because a step of its work was cut short, and may have left a message half delivered. */
    public void onCutShort(Throwable cause) {
        if (cause instanceof OutOfMemoryError) {
            queuePair.failSoon("the Java heap ran out in the middle of its work: raise -Xmx");
        } else if (cause instanceof StackOverflowError) {
            queuePair.failSoon(
                    "a thread's stack overflowed in the middle of its work: raise -Xss, or recurse less deeply");
        } else {
            queuePair.counters.increment(Counter.INTERNAL_ERRORS);
            Journal.bug(
                    "a bug in the software adapter failed queue pair 0x" + Integer.toHexString(queuePair.number),
                    cause);
            queuePair.failSoon("a bug in the software adapter: " + cause);
        }
    }

    private void blame(long id, Operation operation, Status status, String cause) {
        culprit = new Culprit(id, operation, status, cause);
        onFailure(operation + " " + id + " failed with " + status + ": " + cause);
    }

    private void count(ResponderError refusal) {
        queuePair.counters.increment(
                switch (refusal.cause) {
                    case ACCESS_DENIED -> Counter.ACCESS_VIOLATIONS;
                    case INVALID_REQUEST, RECEIVE_TOO_SHORT -> Counter.INVALID_REQUESTS;
                    case LOCAL_FAULT, OWNER_GONE -> Counter.LOCAL_PROTECTION_ERRORS;
                });
    }

    /** A NAK carries no reason, so this side can say only what it asked for. */
    private String describe(SendEntry entry, Status status) {
        QueuePairSettings settings = queuePair.settings();
        return switch (status) {
            case REMOTE_ACCESS_ERROR -> "the peer denied " + remoteUse(entry);
            case REMOTE_INVALID_REQUEST ->
                (entry.operation == Operation.SEND ? "the peer lacked " : "it asked for ") + remoteUse(entry);
            case REMOTE_OPERATION_ERROR -> "it asked for " + remoteUse(entry);
            case RETRY_EXCEEDED ->
                "queue pair 0x" + Integer.toHexString(settings.remoteQueuePair) + " at " + peerName() + " "
                        + Objects.requireNonNull(queuePair.transport()).whyUnanswered(entry);
            case RNR_RETRY_EXCEEDED -> "the peer was not ready in " + (settings.rnrRetries + 1) + " tries";
            default -> "it was for " + entry.lengthBytes + " bytes";
        };
    }

    private @Nullable InetAddress peerAddress() {
        AddressVector vector = queuePair.vector();
        return vector == null ? null : vector.destination();
    }

    private Gid peerName() {
        return Gid.of(Objects.requireNonNull(peerAddress()));
    }

    private static String remoteUse(SendEntry entry) {
        String key = "key 0x" + Integer.toHexString(entry.remoteKey);
        if (entry.operation == Operation.SEND) {
            return "a receive of " + entry.lengthBytes + " bytes"
                    + (entry.has(WorkRequest.WITH_INVALIDATE) ? " that invalidates " + key : "");
        }
        int right = switch (entry.operation) {
            case READ -> Rights.REMOTE_READ;
            case COMPARE_AND_SWAP, FETCH_AND_ADD -> Rights.REMOTE_ATOMIC;
            case FLUSH -> Rights.REMOTE_FLUSH;
            default -> Rights.REMOTE_WRITE;
        };
        return Rights.named(right) + " on " + entry.lengthBytes + " bytes at 0x" + Long.toHexString(entry.remoteAddress)
                + " with " + key;
    }
}
