package io.adverb.uverbs.kernel;

import io.adverb.QueuePair.State;
import io.adverb.QueuePairAttributes;
import io.adverb.QueuePairAttributes.Name;
import io.adverb.spi.Rights;
import io.adverb.spi.TimerCodes;
import io.adverb.uverbs.abi.Codes;
import io.adverb.uverbs.abi.Field;
import io.adverb.uverbs.abi.Uverbs;
import io.adverb.uverbs.abi.Uverbs.QpAttr;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.List;

/** Converts queue pair attributes to and from an {@link Uverbs.QpAttr}. */
final class AttributeCodec {
    /** In the order of {@code enum ibv_qp_state}. */
    private static final List<State> STATES = List.of(
            State.RESET,
            State.INIT,
            State.READY_TO_RECEIVE,
            State.READY_TO_SEND,
            State.SEND_DRAINED,
            State.SEND_ERROR,
            State.ERROR);

    private static final int MAX_24_BITS = 0xffffff;

    /** Where an attribute lies, and its bit in the mask. */
    private record Place(int bit, Field field) {}

    private AttributeCodec() {}

    static int code(State state) {
        return STATES.indexOf(state);
    }

    static State state(MemorySegment encoded) {
        return STATES.get(Math.min(QpAttr.QP_STATE.getInt(encoded), STATES.size() - 1));
    }

    static MemorySegment encode(QueuePairAttributes attributes, Ports ports) {
        MemorySegment encoded = QpAttr.LAYOUT.allocate();
        int mask = 0;
        for (Name name : Name.values()) {
            if (attributes.has(name)) {
                mask |= place(name).bit;
                if (name == Name.ADDRESS_VECTOR) {
                    ports.encode(attributes.addressVector(), QpAttr.AH_ATTR.slice(encoded));
                } else {
                    place(name).field.set(encoded, number(attributes, name));
                }
            }
        }
        QpAttr.QP_ATTR_MASK.set(encoded, mask);
        return encoded;
    }

    static QueuePairAttributes decode(MemorySegment encoded, int mask, Ports ports) {
        QueuePairAttributes attributes = QueuePairAttributes.to(state(encoded));
        for (Name name : Name.values()) {
            if ((mask & place(name).bit) != 0) {
                attributes = name == Name.ADDRESS_VECTOR
                        ? attributes.addressVector(ports.decode(QpAttr.AH_ATTR.slice(encoded)))
                        : with(attributes, name, place(name).field.getInt(encoded));
            }
        }
        return attributes;
    }

    private static Place place(Name name) {
        return switch (name) {
            case STATE -> new Place(Codes.IBV_QP_STATE, QpAttr.QP_STATE);
            case PORT -> new Place(Codes.IBV_QP_PORT, QpAttr.PORT_NUM);
            case PARTITION_INDEX -> new Place(Codes.IBV_QP_PKEY_INDEX, QpAttr.PKEY_INDEX);
            case ACCESS -> new Place(Codes.IBV_QP_ACCESS_FLAGS, QpAttr.QP_ACCESS_FLAGS);
            case QUEUE_KEY -> new Place(Codes.IBV_QP_QKEY, QpAttr.QKEY);
            case ADDRESS_VECTOR -> new Place(Codes.IBV_QP_AV, QpAttr.AH_ATTR);
            case PATH_MTU -> new Place(Codes.IBV_QP_PATH_MTU, QpAttr.PATH_MTU);
            case REMOTE_QUEUE_PAIR -> new Place(Codes.IBV_QP_DEST_QPN, QpAttr.DEST_QP_NUM);
            case RECEIVE_PSN -> new Place(Codes.IBV_QP_RQ_PSN, QpAttr.RQ_PSN);
            case INCOMING_READ_DEPTH -> new Place(Codes.IBV_QP_MAX_DEST_RD_ATOMIC, QpAttr.MAX_DEST_RD_ATOMIC);
            case RNR_DELAY -> new Place(Codes.IBV_QP_MIN_RNR_TIMER, QpAttr.MIN_RNR_TIMER);
            case SEND_PSN -> new Place(Codes.IBV_QP_SQ_PSN, QpAttr.SQ_PSN);
            case ACK_TIMEOUT -> new Place(Codes.IBV_QP_TIMEOUT, QpAttr.TIMEOUT);
            case RETRIES -> new Place(Codes.IBV_QP_RETRY_CNT, QpAttr.RETRY_CNT);
            case RNR_RETRIES -> new Place(Codes.IBV_QP_RNR_RETRY, QpAttr.RNR_RETRY);
            case OUTGOING_READ_DEPTH -> new Place(Codes.IBV_QP_MAX_QP_RD_ATOMIC, QpAttr.MAX_RD_ATOMIC);
            case NOTIFY_DRAINED -> new Place(Codes.IBV_QP_EN_SQD_ASYNC_NOTIFY, QpAttr.EN_SQD_ASYNC_NOTIFY);
            case DRAINING -> new Place(0, QpAttr.SQ_DRAINING);
        };
    }

    private static int number(QueuePairAttributes attributes, Name name) {
        return switch (name) {
            case STATE -> code(attributes.state());
            case PORT -> attributes.port();
            case PARTITION_INDEX -> attributes.partitionIndex();
            case ACCESS -> Rights.of(attributes.access()) & ~Rights.WINDOW_BIND;
            case QUEUE_KEY -> attributes.queueKey();
            case PATH_MTU -> Integer.numberOfTrailingZeros(attributes.pathMtuBytes() / 128);
            case REMOTE_QUEUE_PAIR -> attributes.remoteQueuePair();
            case RECEIVE_PSN -> attributes.receivePsn();
            case INCOMING_READ_DEPTH -> attributes.incomingReadDepth();
            case RNR_DELAY -> TimerCodes.rnrDelayCode(attributes.rnrDelay());
            case SEND_PSN -> attributes.sendPsn();
            case ACK_TIMEOUT -> TimerCodes.ackTimeoutCode(attributes.ackTimeout());
            case RETRIES -> attributes.retries();
            case RNR_RETRIES -> attributes.rnrRetries();
            case OUTGOING_READ_DEPTH -> attributes.outgoingReadDepth();
            case NOTIFY_DRAINED -> attributes.notifyDrained() ? 1 : 0;
            case ADDRESS_VECTOR, DRAINING -> 0;
        };
    }

    private static QueuePairAttributes with(QueuePairAttributes attributes, Name name, int number) {
        return switch (name) {
            case PORT -> attributes.port(number);
            case PARTITION_INDEX -> attributes.partitionIndex(number);
            case ACCESS -> attributes.access(Rights.named(number));
            case QUEUE_KEY -> attributes.queueKey(number);
            case PATH_MTU -> attributes.pathMtuBytes(Ports.mtuBytes(number));
            case REMOTE_QUEUE_PAIR -> attributes.remoteQueuePair(number & MAX_24_BITS);
            case RECEIVE_PSN -> attributes.receivePsn(number & MAX_24_BITS);
            case INCOMING_READ_DEPTH -> attributes.incomingReadDepth(number);
            case RNR_DELAY -> attributes.rnrDelay(Duration.ofNanos(TimerCodes.rnrDelayNanos(number)));
            case SEND_PSN -> attributes.sendPsn(number & MAX_24_BITS);
            case ACK_TIMEOUT -> attributes.ackTimeout(TimerCodes.ackTimeout(number));
            case RETRIES -> attributes.retries(number);
            case RNR_RETRIES -> attributes.rnrRetries(number);
            case OUTGOING_READ_DEPTH -> attributes.outgoingReadDepth(number);
            case STATE, ADDRESS_VECTOR, NOTIFY_DRAINED, DRAINING -> attributes;
        };
    }
}
