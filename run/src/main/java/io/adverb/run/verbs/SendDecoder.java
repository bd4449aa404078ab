package io.adverb.run.verbs;

import io.adverb.Operation;
import io.adverb.QueuePair;
import io.adverb.Status;
import io.adverb.abi.Codes;
import io.adverb.abi.Flush;
import io.adverb.abi.Rxe.SendWqe;
import io.adverb.abi.Rxe.Sge;
import io.adverb.abi.RxeRing;
import io.adverb.run.device.GidTable;
import io.adverb.spi.AddressHandleDriver;
import io.adverb.spi.WorkRequest;
import org.jspecify.annotations.Nullable;

/**
 * Turns an entry of a send ring into the adapter's request. The program can change the entry at any moment, so it
 * is copied, and the copy is checked. The adapter checks the lengths, and that the queue pair's type has the
 * operation.
 */
final class SendDecoder {
    private static final int KEY_TAG_MASK = 0xff;

    private final QueuePair.Type type;
    private final int maxPieces;
    private final Handles handles;
    private final GidTable gids;
    private final RxeRing ring;
    private final long[] entry;
    private int index;

    SendDecoder(RxeRing ring, QueuePair.Type type, int maxPieces, UverbsContext context) {
        this.ring = ring;
        this.type = type;
        this.maxPieces = maxPieces;
        handles = context.handles;
        gids = context.device.gids();
        entry = new long[(SendWqe.DATA.offset() + Math.max(maxPieces * Sge.LAYOUT.size(), Long.BYTES)) / Long.BYTES];
    }

    /** Copies the entry that is to be decoded, and returns the copy. */
    long[] load(int ringIndex) {
        index = ringIndex;
        ring.read(index, entry);
        return entry;
    }

    /** Adds a scatter list to a request, and returns false if it is too long. */
    static boolean addPieces(WorkRequest request, long[] entry, int at, long count, int maxPieces) {
        if (count > maxPieces) {
            return false;
        }
        for (int piece = at, end = at + (int) count * Sge.LAYOUT.size(); piece < end; piece += Sge.LAYOUT.size()) {
            long bytes = Sge.LENGTH.getLong(entry, piece);
            if (bytes > 0) {
                request.addPiece((int) Sge.LKEY.getLong(entry, piece), Sge.ADDR.getLong(entry, piece), bytes);
            }
        }
        return true;
    }

    /** Fills a request, always signalled, and returns {@code SUCCESS} or the status with which it must fail. */
    Status decode(WorkRequest request) {
        int flags = SendWqe.SEND_FLAGS.getInt(entry);
        int opcode = SendWqe.OPCODE.getInt(entry);
        Operation operation = operationOf(opcode);
        if (operation == null) {
            return Status.LOCAL_OPERATION_ERROR;
        }
        request.reset(
                operation,
                0,
                WorkRequest.SIGNALLED
                        | ((flags & Codes.IBV_SEND_FENCE) != 0 ? WorkRequest.FENCE : 0)
                        | ((flags & Codes.IBV_SEND_SOLICITED) != 0 ? WorkRequest.SOLICITED : 0));
        request.remoteAddress = SendWqe.REMOTE_ADDR.getLong(entry);
        request.remoteKey = SendWqe.RKEY.getInt(entry);
        int extra = SendWqe.EX.getInt(entry);
        if (opcode == Codes.IBV_WR_SEND_WITH_IMM || opcode == Codes.IBV_WR_RDMA_WRITE_WITH_IMM) {
            request.flags |= WorkRequest.WITH_IMMEDIATE;
            request.immediate = Integer.reverseBytes(extra);
        } else if (opcode == Codes.IBV_WR_SEND_WITH_INV) {
            request.flags |= WorkRequest.WITH_INVALIDATE;
            request.remoteKey = extra;
        }
        if (type == QueuePair.Type.DATAGRAM && !addDestination(request)) {
            return Status.LOCAL_OPERATION_ERROR;
        }
        return switch (operation) {
            case SEND, WRITE -> {
                Status status = addData((flags & Codes.IBV_SEND_INLINE) != 0, request);
                // The route may carry more than the port, as loopback does.
                boolean isTooLong = type == QueuePair.Type.DATAGRAM && request.lengthBytes > gids.portMtuBytes();
                yield isTooLong ? Status.LOCAL_LENGTH_ERROR : status;
            }
            case READ -> addPieces(SendWqe.NUM_SGE.getLong(entry), request);
            case COMPARE_AND_SWAP, FETCH_AND_ADD -> addAtomic(request);
            case BIND_WINDOW -> addWindow(request);
            case ATOMIC_WRITE -> {
                request.operand = entry[SendWqe.DATA.offset() / Long.BYTES];
                request.lengthBytes = Long.BYTES;
                yield Status.SUCCESS;
            }
            case FLUSH -> {
                request.remoteKey = Flush.Wqe.RKEY.getInt(entry);
                request.operand = SendWqe.LENGTH.getLong(entry);
                request.expected =
                        (Flush.Wqe.TYPE.getInt(entry) & (WorkRequest.FLUSH_GLOBAL | WorkRequest.FLUSH_PERSISTENT))
                                | (Flush.Wqe.LEVEL.getInt(entry) == 0 ? 0 : WorkRequest.FLUSH_WHOLE_REGION);
                yield Status.SUCCESS;
            }
            case INVALIDATE -> {
                request.remoteKey = extra;
                yield Status.SUCCESS;
            }
            case RECEIVE, RECEIVE_WRITE -> Status.LOCAL_OPERATION_ERROR;
        };
    }

    private boolean addDestination(WorkRequest request) {
        request.addressHandle = handles.find(SendWqe.AH_NUM.getInt(entry), AddressHandleDriver.class);
        request.remoteQueuePair = SendWqe.REMOTE_QPN.getInt(entry) & 0xffffff;
        request.queueKey = SendWqe.REMOTE_QKEY.getInt(entry);
        return request.addressHandle != null;
    }

    /** Some versions of the library put data inline without setting the flag, and then leave the list empty. */
    private Status addData(boolean isInline, WorkRequest request) {
        long count = SendWqe.NUM_SGE.getLong(entry);
        if (!isInline && count > 0) {
            return addPieces(count, request);
        }
        long bytes = SendWqe.LENGTH.getLong(entry);
        request.inlineData = bytes == 0 ? null : ring.memory();
        request.inlineOffset = ring.slot(index) + SendWqe.DATA.offset();
        request.lengthBytes = bytes;
        return Status.SUCCESS;
    }

    private Status addPieces(long count, WorkRequest request) {
        return addPieces(request, entry, SendWqe.DATA.offset(), count, maxPieces)
                ? Status.SUCCESS
                : Status.LOCAL_OPERATION_ERROR;
    }

    /** The result goes to the first eight bytes of a buffer that may be longer. */
    private Status addAtomic(WorkRequest request) {
        long compareOrAdd = SendWqe.COMPARE_ADD.getLong(entry);
        request.remoteKey = SendWqe.ATOMIC_RKEY.getInt(entry);
        request.expected = compareOrAdd;
        request.operand = request.operation == Operation.FETCH_AND_ADD ? compareOrAdd : SendWqe.SWAP.getLong(entry);
        int piece = SendWqe.DATA.offset();
        if (maxPieces == 0 || SendWqe.NUM_SGE.getInt(entry) == 0 || Sge.LENGTH.getLong(entry, piece) < Long.BYTES) {
            return Status.LOCAL_LENGTH_ERROR;
        }
        request.addPiece((int) Sge.LKEY.getLong(entry, piece), Sge.ADDR.getLong(entry, piece), Long.BYTES);
        return Status.SUCCESS;
    }

    private Status addWindow(WorkRequest request) {
        long bytes = SendWqe.MW_LENGTH.getLong(entry);
        request.addPiece(SendWqe.MW_MR_LKEY.getInt(entry), SendWqe.MW_ADDR.getLong(entry), bytes);
        request.remoteKey =
                (SendWqe.MW_RKEY.getInt(entry) & ~KEY_TAG_MASK) | (SendWqe.MW_NEW_RKEY.getInt(entry) & KEY_TAG_MASK);
        request.windowRights = SendWqe.MW_ACCESS.getInt(entry);
        return bytes < 0 ? Status.WINDOW_BIND_ERROR : Status.SUCCESS;
    }

    private static @Nullable Operation operationOf(int opcode) {
        return switch (opcode) {
            case Codes.IBV_WR_SEND, Codes.IBV_WR_SEND_WITH_IMM, Codes.IBV_WR_SEND_WITH_INV -> Operation.SEND;
            case Codes.IBV_WR_RDMA_WRITE, Codes.IBV_WR_RDMA_WRITE_WITH_IMM -> Operation.WRITE;
            case Codes.IBV_WR_RDMA_READ -> Operation.READ;
            case Codes.IBV_WR_ATOMIC_CMP_AND_SWP -> Operation.COMPARE_AND_SWAP;
            case Codes.IBV_WR_ATOMIC_FETCH_AND_ADD -> Operation.FETCH_AND_ADD;
            case Codes.IBV_WR_ATOMIC_WRITE -> Operation.ATOMIC_WRITE;
            case Flush.IBV_WR_FLUSH -> Operation.FLUSH;
            case Codes.IBV_WR_BIND_MW -> Operation.BIND_WINDOW;
            case Codes.IBV_WR_LOCAL_INV -> Operation.INVALIDATE;
            default -> null;
        };
    }
}
