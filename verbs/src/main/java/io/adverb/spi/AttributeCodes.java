package io.adverb.spi;

import io.adverb.QueuePair.State;
import io.adverb.QueuePairAttributes;
import io.adverb.QueuePairAttributes.Name;
import java.time.Duration;
import java.util.function.IntUnaryOperator;

/** A queue pair's attributes, all but the address vector, as the numbers of {@code struct ibv_qp_attr}. */
public final class AttributeCodes {
    /** Takes the number of the attribute that has a bit in the mask. */
    public interface Sink {
        void set(int bit, int value);
    }

    private static final int PSN_MASK = 0xffffff;
    private static final int TIMER_MASK = 31;
    private static final int RETRY_MASK = 7;
    private static final int MTU_256 = 1;
    private static final int MTU_4096 = 5;

    private AttributeCodes() {}

    /** Returns the {@code enum ibv_qp_state} of a state. */
    public static int stateCode(State state) {
        return switch (state) {
            case RESET -> 0;
            case INIT -> 1;
            case READY_TO_RECEIVE -> 2;
            case READY_TO_SEND -> 3;
            case SEND_QUEUE_DRAINED -> 4;
            case SEND_ERROR -> 5;
            case ERROR -> 6;
        };
    }

    public static State state(int code) {
        for (State state : State.values()) {
            if (stateCode(state) == code) {
                return state;
            }
        }
        throw new IllegalArgumentException(code + " is not a state");
    }

    /** Returns the {@code enum ibv_mtu} of a size. */
    public static int mtuCode(int bytes) {
        return Integer.numberOfTrailingZeros(bytes / 256) + MTU_256;
    }

    /** Returns the attributes that a mask selects, given the number for each of its bits. */
    public static QueuePairAttributes read(int mask, IntUnaryOperator values) {
        QueuePairAttributes attributes = QueuePairAttributes.none();
        for (Name name : Name.values()) {
            if ((mask & bitOf(name)) != 0) {
                attributes = with(attributes, name, values.applyAsInt(bitOf(name)));
            }
        }
        return attributes;
    }

    /** Passes on the attributes that are set, and returns their mask. */
    public static int write(QueuePairAttributes attributes, Sink values) {
        int mask = 0;
        for (Name name : Name.values()) {
            if (attributes.has(name) && bitOf(name) != 0) {
                mask |= bitOf(name);
                values.set(bitOf(name), valueOf(attributes, name));
            }
        }
        return mask;
    }

    /** Returns an attribute's bit in {@code enum ibv_qp_attr_mask}, or 0 for one that is not converted here. */
    public static int bitOf(Name name) {
        return switch (name) {
            case STATE -> 1;
            case NOTIFY_DRAINED -> 1 << 2;
            case ACCESS -> 1 << 3;
            case PARTITION_KEY_INDEX -> 1 << 4;
            case PORT -> 1 << 5;
            case QUEUE_KEY -> 1 << 6;
            case PATH_MTU_BYTES -> 1 << 8;
            case ACK_TIMEOUT -> 1 << 9;
            case RETRIES -> 1 << 10;
            case RNR_RETRIES -> 1 << 11;
            case RECEIVE_PSN -> 1 << 12;
            case OUTGOING_READ_DEPTH -> 1 << 13;
            case RNR_DELAY -> 1 << 15;
            case SEND_PSN -> 1 << 16;
            case INCOMING_READ_DEPTH -> 1 << 17;
            case REMOTE_QUEUE_PAIR_NUMBER -> 1 << 20;
            case ADDRESS_VECTOR, DRAINING -> 0;
        };
    }

    /** Sets an attribute from its number. */
    public static QueuePairAttributes with(QueuePairAttributes attributes, Name name, int value) {
        return switch (name) {
            case STATE -> attributes.plus(QueuePairAttributes.to(state(value)));
            case PORT -> attributes.port(value);
            case PARTITION_KEY_INDEX -> attributes.partitionKeyIndex(value);
            case ACCESS -> attributes.access(Rights.named(value));
            case QUEUE_KEY -> attributes.queueKey(value);
            case PATH_MTU_BYTES -> {
                if (!(value >= MTU_256 && value <= MTU_4096)) {
                    throw new IllegalArgumentException("no such MTU");
                }
                yield attributes.pathMtuBytes(256 << (value - MTU_256));
            }
            case REMOTE_QUEUE_PAIR_NUMBER -> attributes.remoteQueuePairNumber(value);
            case RECEIVE_PSN -> attributes.receivePsn(value & PSN_MASK);
            case INCOMING_READ_DEPTH -> attributes.incomingReadDepth(value);
            case RNR_DELAY -> attributes.rnrDelay(Duration.ofNanos(TimerCodes.rnrDelayNanos(value & TIMER_MASK)));
            case SEND_PSN -> attributes.sendPsn(value & PSN_MASK);
            case ACK_TIMEOUT -> attributes.ackTimeout(TimerCodes.ackTimeout(value));
            case RETRIES -> attributes.retries(Math.min(value, RETRY_MASK));
            case RNR_RETRIES -> attributes.rnrRetries(Math.min(value, RETRY_MASK));
            case OUTGOING_READ_DEPTH -> attributes.outgoingReadDepth(value);
            case NOTIFY_DRAINED -> attributes.notifyDrained(value != 0);
            case ADDRESS_VECTOR, DRAINING -> attributes;
        };
    }

    /** Returns an attribute's number. */
    private static int valueOf(QueuePairAttributes attributes, Name name) {
        return switch (name) {
            case STATE -> stateCode(attributes.state());
            case PORT -> attributes.port();
            case PARTITION_KEY_INDEX -> attributes.partitionKeyIndex();
            case ACCESS -> Rights.of(attributes.access());
            case QUEUE_KEY -> attributes.queueKey();
            case PATH_MTU_BYTES -> mtuCode(attributes.pathMtuBytes());
            case REMOTE_QUEUE_PAIR_NUMBER -> attributes.remoteQueuePairNumber();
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
}
