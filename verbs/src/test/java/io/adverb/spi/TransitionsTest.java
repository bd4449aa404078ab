package io.adverb.spi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.adverb.AddressVector;
import io.adverb.QueuePair;
import io.adverb.QueuePair.State;
import io.adverb.QueuePairAttributes;
import io.adverb.QueuePairAttributes.Name;
import java.net.InetAddress;
import java.time.Duration;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class TransitionsTest {
    private static final List<String> STATES = List.of("RESET", "INIT", "RTR", "RTS", "SQD", "SQE", "ERR");

    /** What Linux accepts, without alternate paths: the change, then RC, UC and UD. A question mark means optional. */
    private static final String LINUX = """
            RESET INIT | PORT PARTITION_KEY_INDEX ACCESS | PORT PARTITION_KEY_INDEX ACCESS | PORT PARTITION_KEY_INDEX QUEUE_KEY
            INIT INIT | PORT? PARTITION_KEY_INDEX? ACCESS? | PORT? PARTITION_KEY_INDEX? ACCESS? \
              | PORT? PARTITION_KEY_INDEX? QUEUE_KEY?
            INIT RTR | ADDRESS_VECTOR PATH_MTU_BYTES REMOTE_QUEUE_PAIR_NUMBER RECEIVE_PSN INCOMING_READ_DEPTH RNR_DELAY \
                ACCESS? PARTITION_KEY_INDEX? \
              | ADDRESS_VECTOR PATH_MTU_BYTES REMOTE_QUEUE_PAIR_NUMBER RECEIVE_PSN ACCESS? PARTITION_KEY_INDEX? \
              | PARTITION_KEY_INDEX? QUEUE_KEY?
            RTR RTS | SEND_PSN ACK_TIMEOUT RETRIES RNR_RETRIES OUTGOING_READ_DEPTH ACCESS? RNR_DELAY? \
              | SEND_PSN ACCESS? | SEND_PSN QUEUE_KEY?
            RTS RTS | ACCESS? RNR_DELAY? | ACCESS? | QUEUE_KEY?
            RTS SQD | NOTIFY_DRAINED? | NOTIFY_DRAINED? | NOTIFY_DRAINED?
            SQD RTS | ACCESS? RNR_DELAY? | ACCESS? | QUEUE_KEY?
            SQD SQD | PORT? ADDRESS_VECTOR? ACK_TIMEOUT? RETRIES? RNR_RETRIES? OUTGOING_READ_DEPTH? \
                INCOMING_READ_DEPTH? ACCESS? PARTITION_KEY_INDEX? RNR_DELAY? \
              | ADDRESS_VECTOR? ACCESS? PARTITION_KEY_INDEX? | PARTITION_KEY_INDEX? QUEUE_KEY?
            SQE RTS | | ACCESS? | QUEUE_KEY?
            """;

    @ParameterizedTest
    @EnumSource
    void agreesWithLinux(QueuePair.Type type) {
        Map<String, String> table = new HashMap<>();
        LINUX.lines()
                .map(row -> row.split("\\|", -1))
                .forEach(row -> table.put(row[0].trim(), row[type.ordinal() + 1]));
        for (State from : State.values()) {
            // A reliable queue pair is never in this state.
            if (from == State.SEND_ERROR && type == QueuePair.Type.RELIABLE) {
                continue;
            }
            for (State to : State.values()) {
                boolean bare = to == State.RESET || (to == State.ERROR && from != State.RESET);
                String names = bare ? "" : table.get(STATES.get(from.ordinal()) + " " + STATES.get(to.ordinal()));
                if (names == null) {
                    assertThatIllegalStateException()
                            .isThrownBy(() -> Transitions.check(type, from, QueuePairAttributes.to(to)))
                            .withMessageContaining(from + " to " + to);
                } else {
                    checkAttributes(type, from, to, List.of(names.split(" ", -1)));
                }
            }
        }
    }

    /** Starts from the required attributes, and adds or removes each name in turn. */
    private static void checkAttributes(QueuePair.Type type, State from, State to, List<String> listed) {
        Set<Name> required = EnumSet.allOf(Name.class);
        required.removeIf(name -> !listed.contains(name.name()));
        assertThat(Transitions.check(type, from, change(to, required))).isEqualTo(to);
        for (Name name : EnumSet.complementOf(EnumSet.of(Name.STATE))) {
            Set<Name> names = EnumSet.copyOf(required);
            if (!names.remove(name)) {
                names.add(name);
            }
            if (listed.contains(name + "?")) {
                assertThat(Transitions.check(type, from, change(to, names))).isEqualTo(to);
            } else {
                assertThatIllegalArgumentException()
                        .as("%s from %s to %s", name, from, to)
                        .isThrownBy(() -> Transitions.check(type, from, change(to, names)))
                        .withMessageContaining("[" + name + "]");
            }
        }
    }

    private static QueuePairAttributes change(State to, Set<Name> names) {
        QueuePairAttributes change = QueuePairAttributes.to(to);
        for (Name name : names) {
            change = switch (name) {
                case STATE -> change;
                case PORT -> change.port(1);
                case PARTITION_KEY_INDEX -> change.partitionKeyIndex(0);
                case ACCESS -> change.access(Set.of());
                case QUEUE_KEY -> change.queueKey(1);
                case ADDRESS_VECTOR -> change.addressVector(AddressVector.to(InetAddress.getLoopbackAddress()));
                case PATH_MTU_BYTES -> change.pathMtuBytes(1024);
                case REMOTE_QUEUE_PAIR_NUMBER -> change.remoteQueuePairNumber(2);
                case RECEIVE_PSN -> change.receivePsn(0);
                case INCOMING_READ_DEPTH -> change.incomingReadDepth(1);
                case RNR_DELAY -> change.rnrDelay(Duration.ZERO);
                case SEND_PSN -> change.sendPsn(0);
                case ACK_TIMEOUT -> change.ackTimeout(Duration.ZERO);
                case RETRIES -> change.retries(0);
                case RNR_RETRIES -> change.rnrRetries(0);
                case OUTGOING_READ_DEPTH -> change.outgoingReadDepth(1);
                case NOTIFY_DRAINED -> change.notifyDrained(true);
                case DRAINING -> change.draining(true);
            };
        }
        return change;
    }
}
