package io.adverb.run.verbs;

import io.adverb.DeviceEvent;
import io.adverb.Operation;
import io.adverb.Status;
import io.adverb.abi.Codes;
import io.adverb.abi.Flush;
import io.adverb.abi.RxeRing;
import io.adverb.abi.Uverbs.Wc;
import io.adverb.linux.Errno;
import io.adverb.run.program.CommandError;
import io.adverb.run.program.EventPipe;
import io.adverb.run.verbs.ContextFile.SharedRing;
import io.adverb.spi.CompletionRecord;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A program's completion queue. Completions are written as they happen, but published only once the acknowledgements
 * that go with them have left: a program that sees one may exit at once.
 */
final class ProgramCompletionQueue {
    static final int ENTRY_BYTES = Wc.LAYOUT.size();

    /** RoCE has no service level, and Mellanox's devices report the IP version there. UCX relies on that. */
    private static final int IPV6_PACKET = 1;

    private static final int IPV4_PACKET = 2;

    private enum Armed {
        NO,
        FOR_SOLICITED,
        FOR_ANY
    }

    final AsyncEvents asyncEvents;
    private final @Nullable EventPipe channel;
    private final long[] entry = new long[ENTRY_BYTES / Long.BYTES];
    private final long[] notification;
    private final Consumer<ProgramCompletionQueue> onUnpublished;
    private SharedRing shared;
    private RxeRing ring;
    private int written;

    /** Where the consumer was last seen, so that its cache line is fetched only when the ring seems full. */
    private int knownConsumer;

    private boolean hasUnpublished;
    private boolean hasSolicited;
    private boolean hasOverrun;
    private Armed armed = Armed.NO;
    private int notifications;

    ProgramCompletionQueue(
            SharedRing shared,
            long userHandle,
            @Nullable EventPipe channel,
            AsyncEvents asyncEvents,
            Consumer<ProgramCompletionQueue> onUnpublished) {
        this.shared = shared;
        this.ring = shared.ring();
        this.notification = new long[] {userHandle};
        this.channel = channel;
        this.asyncEvents = asyncEvents;
        this.onUnpublished = onUnpublished;
    }

    /** Writes a completion, with the program's own ID for the request and the status that it is to see, or returns false if there is no room. */
    boolean add(CompletionRecord record, long id, Status status, boolean solicited) {
        if (ring.next(written) == knownConsumer) {
            knownConsumer = ring.consumer();
        }
        if (hasOverrun || ring.next(written) == knownConsumer) {
            if (!hasOverrun) {
                hasOverrun = true;
                asyncEvents.onEvent(DeviceEvent.Type.COMPLETION_QUEUE_ERROR, 0);
            }
            return false;
        }
        boolean hasImmediate = (record.flags & CompletionRecord.HAS_IMMEDIATE) != 0;
        boolean hasHeader = (record.flags & CompletionRecord.HAS_ROUTING_HEADER) != 0;
        Wc.WR_ID.set(entry, id);
        Wc.STATUS.set(entry, codeOf(status));
        Wc.OPCODE.set(entry, codeOf(record.operation));
        Wc.BYTE_LEN.set(entry, record.lengthBytes);
        Wc.EX.set(entry, hasImmediate ? Integer.reverseBytes(record.immediate) : record.immediate);
        Wc.QP_NUM.set(entry, record.queuePairNumber);
        Wc.SRC_QP.set(entry, record.sourceQueuePair);
        Wc.WC_FLAGS.set(
                entry,
                (hasImmediate ? Codes.IBV_WC_WITH_IMM : 0)
                        | (hasHeader ? Codes.IBV_WC_GRH : 0)
                        | ((record.flags & CompletionRecord.HAS_INVALIDATED_KEY) != 0 ? Codes.IBV_WC_WITH_INV : 0));
        Wc.SL.set(entry, !hasHeader ? 0 : (record.flags & CompletionRecord.IS_IPV4) != 0 ? IPV4_PACKET : IPV6_PACKET);
        Wc.PORT_NUM.set(entry, 1);
        ring.write(written, entry);
        written = ring.next(written);
        if (!hasUnpublished) {
            hasUnpublished = true;
            onUnpublished.accept(this);
        }
        hasSolicited |= solicited || status != Status.SUCCESS;
        return true;
    }

    int capacity() {
        return ring.capacity();
    }

    boolean hasOverrun() {
        return hasOverrun;
    }

    void publish() {
        if (!hasUnpublished) {
            return;
        }
        ring.setProducer(written);
        if (armed == Armed.FOR_ANY || (armed == Armed.FOR_SOLICITED && hasSolicited)) {
            armed = Armed.NO;
            if (channel != null) {
                notifications++;
                channel.post(notification);
            }
        }
        hasUnpublished = false;
        hasSolicited = false;
    }

    void arm(boolean solicitedOnly) {
        armed = solicitedOnly && armed != Armed.FOR_ANY ? Armed.FOR_SOLICITED : Armed.FOR_ANY;
    }

    /** Moves to another ring. The program does not poll meanwhile. */
    SharedRing resize(ContextFile file, int entries) {
        int first = ring.consumer();
        int held = ring.distance(first, written);
        CommandError.unless(held <= entries, Errno.EINVAL, "the queue holds more completions than that");
        SharedRing old = shared;
        shared = file.newRing(entries, ENTRY_BYTES);
        ring = shared.ring();
        old.moveTo(ring, first, held);
        written = held;
        knownConsumer = 0;
        return shared;
    }

    /** Takes back the notifications that are unread, and returns how many were read. */
    int settleNotifications() {
        return channel == null || notifications == 0
                ? 0
                : notifications - channel.retract(event -> event[0] == notification[0]);
    }

    void close() {
        hasUnpublished = false;
        shared.close();
    }

    private static int codeOf(Status status) {
        return switch (status) {
            case SUCCESS -> Codes.IBV_WC_SUCCESS;
            case LOCAL_LENGTH_ERROR -> Codes.IBV_WC_LOC_LEN_ERR;
            case LOCAL_OPERATION_ERROR -> Codes.IBV_WC_LOC_QP_OP_ERR;
            case LOCAL_PROTECTION_ERROR -> Codes.IBV_WC_LOC_PROT_ERR;
            case FLUSHED -> Codes.IBV_WC_WR_FLUSH_ERR;
            case WINDOW_BIND_ERROR -> Codes.IBV_WC_MW_BIND_ERR;
            case BAD_RESPONSE -> Codes.IBV_WC_BAD_RESP_ERR;
            case LOCAL_ACCESS_ERROR -> Codes.IBV_WC_LOC_ACCESS_ERR;
            case REMOTE_INVALID_REQUEST -> Codes.IBV_WC_REM_INV_REQ_ERR;
            case REMOTE_ACCESS_ERROR -> Codes.IBV_WC_REM_ACCESS_ERR;
            case REMOTE_OPERATION_ERROR -> Codes.IBV_WC_REM_OP_ERR;
            case RETRY_EXCEEDED -> Codes.IBV_WC_RETRY_EXC_ERR;
            case RNR_RETRY_EXCEEDED -> Codes.IBV_WC_RNR_RETRY_EXC_ERR;
            case GENERAL_ERROR -> Codes.IBV_WC_GENERAL_ERR;
        };
    }

    private static int codeOf(Operation operation) {
        return switch (operation) {
            case SEND -> Codes.IBV_WC_SEND;
            case WRITE -> Codes.IBV_WC_RDMA_WRITE;
            case READ -> Codes.IBV_WC_RDMA_READ;
            case COMPARE_AND_SWAP -> Codes.IBV_WC_COMP_SWAP;
            case FETCH_AND_ADD -> Codes.IBV_WC_FETCH_ADD;
            case ATOMIC_WRITE -> Codes.IBV_WC_ATOMIC_WRITE;
            case FLUSH -> Flush.IBV_WC_FLUSH;
            case BIND_WINDOW -> Codes.IBV_WC_BIND_MW;
            case INVALIDATE -> Codes.IBV_WC_LOCAL_INV;
            case RECEIVE -> Codes.IBV_WC_RECV;
            case RECEIVE_WRITE -> Codes.IBV_WC_RECV_RDMA_WITH_IMM;
        };
    }
}
