package io.adverb.spi;

import static io.adverb.QueuePairAttributes.Name.ACCESS;
import static io.adverb.QueuePairAttributes.Name.ACK_TIMEOUT;
import static io.adverb.QueuePairAttributes.Name.ADDRESS_VECTOR;
import static io.adverb.QueuePairAttributes.Name.INCOMING_READ_DEPTH;
import static io.adverb.QueuePairAttributes.Name.NOTIFY_DRAINED;
import static io.adverb.QueuePairAttributes.Name.OUTGOING_READ_DEPTH;
import static io.adverb.QueuePairAttributes.Name.PARTITION_KEY_INDEX;
import static io.adverb.QueuePairAttributes.Name.PATH_MTU_BYTES;
import static io.adverb.QueuePairAttributes.Name.PORT;
import static io.adverb.QueuePairAttributes.Name.QUEUE_KEY;
import static io.adverb.QueuePairAttributes.Name.RECEIVE_PSN;
import static io.adverb.QueuePairAttributes.Name.REMOTE_QUEUE_PAIR_NUMBER;
import static io.adverb.QueuePairAttributes.Name.RETRIES;
import static io.adverb.QueuePairAttributes.Name.RNR_DELAY;
import static io.adverb.QueuePairAttributes.Name.RNR_RETRIES;
import static io.adverb.QueuePairAttributes.Name.SEND_PSN;
import static io.adverb.QueuePairAttributes.Name.STATE;

import io.adverb.QueuePair;
import io.adverb.QueuePair.State;
import io.adverb.QueuePairAttributes;
import io.adverb.QueuePairAttributes.Name;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The queue pair state machine: which changes exist, and the attributes that each needs and allows. */
public final class Transitions {
    /** The attributes of a change, for all types together; {@link #namesOf} says which a type has. */
    private record Rule(List<Name> required, List<Name> optional) {}

    private static final Rule BARE = new Rule(List.of(), List.of());
    private static final List<Name> IDENTITY = List.of(PORT, PARTITION_KEY_INDEX, ACCESS, QUEUE_KEY);
    private static final List<Name> LIVE = List.of(ACCESS, QUEUE_KEY, RNR_DELAY);
    private static final Rule RECEIVING = new Rule(
            List.of(
                    ADDRESS_VECTOR,
                    PATH_MTU_BYTES,
                    REMOTE_QUEUE_PAIR_NUMBER,
                    RECEIVE_PSN,
                    INCOMING_READ_DEPTH,
                    RNR_DELAY),
            List.of(PARTITION_KEY_INDEX, ACCESS, QUEUE_KEY));
    private static final Rule SENDING =
            new Rule(List.of(SEND_PSN, ACK_TIMEOUT, RETRIES, RNR_RETRIES, OUTGOING_READ_DEPTH), LIVE);
    private static final Rule WHILE_DRAINED = new Rule(
            List.of(),
            List.of(
                    PORT,
                    PARTITION_KEY_INDEX,
                    ACCESS,
                    QUEUE_KEY,
                    ADDRESS_VECTOR,
                    ACK_TIMEOUT,
                    RETRIES,
                    RNR_RETRIES,
                    RNR_DELAY,
                    INCOMING_READ_DEPTH,
                    OUTGOING_READ_DEPTH));

    private Transitions() {}

    /**
     * Returns the state that the attributes lead to.
     *
     * @throws IllegalStateException if there is no such change
     * @throws IllegalArgumentException if attributes are missing or surplus
     */
    public static State check(QueuePair.Type type, State from, QueuePairAttributes attributes) {
        State to = attributes.has(STATE) ? attributes.state() : from;
        Rule rule = rule(from, to);
        if (rule == null) {
            List<State> next = Arrays.stream(State.values())
                    .filter(state -> rule(from, state) != null)
                    .toList();
            throw new IllegalStateException(
                    "a queue pair cannot go from " + from + " to " + to + ": use one of " + next);
        }
        Set<Name> missing = namesOf(type);
        missing.retainAll(rule.required);
        Set<Name> allowed = namesOf(type);
        allowed.removeIf(name -> !rule.required.contains(name) && !rule.optional.contains(name));
        if (from == State.SEND_QUEUE_DRAINED && type != QueuePair.Type.RELIABLE) {
            // Only a reliable queue pair may move to another port.
            allowed.remove(PORT);
        }
        missing.removeIf(attributes::has);
        Set<Name> surplus = EnumSet.allOf(Name.class);
        surplus.removeIf(name -> name == STATE || !attributes.has(name) || allowed.contains(name));
        if (!missing.isEmpty() || !surplus.isEmpty()) {
            throw new IllegalArgumentException("going from " + from + " to " + to + ", a " + type + " queue pair"
                    + (missing.isEmpty() ? "" : " needs " + missing)
                    + (missing.isEmpty() || surplus.isEmpty() ? "" : " and")
                    + (surplus.isEmpty() ? "" : " cannot take " + surplus + "; it takes " + allowed));
        }
        return to;
    }

    private static @Nullable Rule rule(State from, State to) {
        return switch (to) {
            case RESET -> BARE;
            case ERROR -> from == State.RESET ? null : BARE;
            case INIT ->
                switch (from) {
                    case RESET -> new Rule(IDENTITY, List.of());
                    case INIT -> new Rule(List.of(), IDENTITY);
                    default -> null;
                };
            case READY_TO_RECEIVE -> from == State.INIT ? RECEIVING : null;
            case READY_TO_SEND ->
                switch (from) {
                    case READY_TO_RECEIVE -> SENDING;
                    case READY_TO_SEND, SEND_QUEUE_DRAINED, SEND_ERROR -> new Rule(List.of(), LIVE);
                    default -> null;
                };
            case SEND_QUEUE_DRAINED ->
                switch (from) {
                    case READY_TO_SEND -> new Rule(List.of(), List.of(NOTIFY_DRAINED));
                    case SEND_QUEUE_DRAINED -> WHILE_DRAINED;
                    default -> null;
                };
            case SEND_ERROR -> null;
        };
    }

    private static Set<Name> namesOf(QueuePair.Type type) {
        return switch (type) {
            case RELIABLE -> EnumSet.complementOf(EnumSet.of(QUEUE_KEY));
            case UNRELIABLE ->
                EnumSet.of(
                        PORT,
                        PARTITION_KEY_INDEX,
                        ACCESS,
                        ADDRESS_VECTOR,
                        PATH_MTU_BYTES,
                        REMOTE_QUEUE_PAIR_NUMBER,
                        RECEIVE_PSN,
                        SEND_PSN,
                        NOTIFY_DRAINED);
            case DATAGRAM -> EnumSet.of(PORT, PARTITION_KEY_INDEX, QUEUE_KEY, SEND_PSN, NOTIFY_DRAINED);
        };
    }
}
