package io.adverb.abi;

import io.adverb.abi.Uverbs.ModifyQp;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * A queue pair's attributes in a structure, by their bits in the mask. The kernel has three structures for them, whose
 * members have the same names.
 */
public record QpMembers(Struct layout, MemorySegment struct) {
    /** Returns 0 for an attribute that the structure lacks. */
    public int get(int bit) {
        Field member = find(bit);
        return member == null ? 0 : member.getInt(struct);
    }

    /** Passes over an attribute that the structure lacks. */
    public void set(int bit, int value) {
        Field member = find(bit);
        if (member != null) {
            member.set(struct, value);
        }
    }

    private @Nullable Field find(int bit) {
        String name = inModify(bit).name();
        for (Field member : layout.fields()) {
            if (member.name().equals(name)) {
                return member;
            }
        }
        return null;
    }

    private static Field inModify(int bit) {
        return switch (bit) {
            case Codes.IBV_QP_STATE -> ModifyQp.QP_STATE;
            case Codes.IBV_QP_PORT -> ModifyQp.PORT_NUM;
            case Codes.IBV_QP_PKEY_INDEX -> ModifyQp.PKEY_INDEX;
            case Codes.IBV_QP_ACCESS_FLAGS -> ModifyQp.QP_ACCESS_FLAGS;
            case Codes.IBV_QP_QKEY -> ModifyQp.QKEY;
            case Codes.IBV_QP_PATH_MTU -> ModifyQp.PATH_MTU;
            case Codes.IBV_QP_DEST_QPN -> ModifyQp.DEST_QP_NUM;
            case Codes.IBV_QP_RQ_PSN -> ModifyQp.RQ_PSN;
            case Codes.IBV_QP_MAX_DEST_RD_ATOMIC -> ModifyQp.MAX_DEST_RD_ATOMIC;
            case Codes.IBV_QP_MIN_RNR_TIMER -> ModifyQp.MIN_RNR_TIMER;
            case Codes.IBV_QP_SQ_PSN -> ModifyQp.SQ_PSN;
            case Codes.IBV_QP_TIMEOUT -> ModifyQp.TIMEOUT;
            case Codes.IBV_QP_RETRY_CNT -> ModifyQp.RETRY_CNT;
            case Codes.IBV_QP_RNR_RETRY -> ModifyQp.RNR_RETRY;
            case Codes.IBV_QP_MAX_QP_RD_ATOMIC -> ModifyQp.MAX_RD_ATOMIC;
            case Codes.IBV_QP_EN_SQD_ASYNC_NOTIFY -> ModifyQp.EN_SQD_ASYNC_NOTIFY;
            default -> throw new IllegalArgumentException("no one member has the mask " + bit);
        };
    }
}
