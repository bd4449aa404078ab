package io.adverb.testkit.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.Access;
import io.adverb.AddressHandle;
import io.adverb.AddressVector;
import io.adverb.Batch;
import io.adverb.Operation;
import io.adverb.QueuePair;
import io.adverb.QueuePairOptions;
import io.adverb.Region;
import io.adverb.soft.link.Counter;
import io.adverb.testkit.conformance.Wiring;
import io.adverb.testkit.network.Network;
import io.adverb.testkit.network.Node;
import java.lang.foreign.Arena;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** On a bad network, UC and UD deliver whole messages or nothing, and recover when it heals. */
class UnreliableFaultRunsTest {
    private static final int MESSAGES = 40;

    /** These are sent after the network has healed. */
    private static final int LATE_MESSAGES = 5;

    private int lost;

    @Test
    void unreliableConnections() {
        Seeds.run(150, network -> run(network, QueuePair.Type.UNRELIABLE));
        assertThat(lost > 100 || !Seeds.areDefault()).as("messages were lost").isTrue();
    }

    @Test
    void datagrams() {
        Seeds.run(100, network -> run(network, QueuePair.Type.DATAGRAM));
        assertThat(lost > 50 || !Seeds.areDefault()).as("messages were lost").isTrue();
    }

    private void run(Network network, QueuePair.Type type) throws InterruptedException {
        RandomGenerator random = network.newRandom();
        Wiring wiring = new Wiring();
        wiring.pathMtuBytes = 256 << random.nextInt(3);
        wiring.psn = Weather.firstPsn(random);
        Node from = network.addHost().addNode();
        Node to = network.addHost().addNode();
        QueuePair sender = from.device()
                .defaultDomain()
                .createQueuePair(QueuePairOptions.defaults().type(type));
        QueuePair receiver = to.device()
                .defaultDomain()
                .createQueuePair(QueuePairOptions.defaults().type(type));
        wiring.join(sender, from.host().ipv4(), receiver, to.host().ipv4());
        AddressHandle handle =
                sender.domain().createAddressHandle(AddressVector.to(to.host().ipv4()));
        boolean datagram = type == QueuePair.Type.DATAGRAM;
        int header = datagram ? QueuePair.DATAGRAM_HEADER_BYTES : 0;
        int room = header + wiring.pathMtuBytes * (datagram ? 1 : 5);

        // Each message has a place of its own to be written to. The receives lie behind those, with spares for
        // duplicates.
        Region source = sender.domain().register(Arena.ofAuto().allocate((long) MESSAGES * room));
        Region target = receiver.domain().register(Arena.ofAuto().allocate(3L * MESSAGES * room), Access.REMOTE_WRITE);
        source.segment().copyFrom(Weather.noise(random, MESSAGES * room));
        for (long place = MESSAGES; place < 3 * MESSAGES; place++) {
            receiver.receive(place, target, place * room, room);
        }
        int[] lengths = random.ints(MESSAGES, 0, room - header + 1).toArray();
        Weather.start(network, random);
        Weather.partitionSoon(network, random, from.host(), to.host(), Duration.ofNanos(random.nextLong(500_000)));
        for (int id = 0; id < MESSAGES; id++) {
            if (id == MESSAGES - LATE_MESSAGES) {
                network.runFor(Duration.ofMillis(50));
                network.faults().heal();
            }
            long at = (long) id * room;
            Batch batch = datagram || random.nextBoolean()
                    ? new Batch().send(id, source, at, lengths[id])
                    : new Batch().write(id, source, at, lengths[id], target.remote(), at);
            batch.withImmediate(id);
            sender.post(datagram ? batch.to(handle, receiver.number(), Wiring.QUEUE_KEY) : batch);
            assertThat(sender.sendCompletions()
                            .take(Duration.ofSeconds(1))
                            .orThrow()
                            .id())
                    .isEqualTo(id);
            network.runFor(Duration.ofNanos(random.nextLong(100_000)));
        }
        network.settle();

        List<Integer> arrived = new ArrayList<>();
        receiver.receiveCompletions()
                .poll(
                        completion -> {
                            int id = completion.orThrow().immediate();
                            assertThat(completion.id()).as("the receive used").isEqualTo(MESSAGES + arrived.size());
                            assertThat(completion.length())
                                    .as("the length of message %d", id)
                                    .isEqualTo(header + lengths[id]);
                            long at = (completion.operation() == Operation.RECEIVE ? completion.id() : id) * room
                                    + header;
                            assertThat(target.segment()
                                            .asSlice(at, lengths[id])
                                            .mismatch(source.segment().asSlice((long) id * room, lengths[id])))
                                    .as("the first wrong byte of message %d", id)
                                    .isEqualTo(-1);
                            arrived.add(id);
                        },
                        Integer.MAX_VALUE);
        assertThat(arrived)
                .endsWith(IntStream.range(MESSAGES - LATE_MESSAGES, MESSAGES)
                        .boxed()
                        .toArray(Integer[]::new));
        assertThat(to.count(Counter.INTERNAL_ERRORS)).isZero();
        lost += MESSAGES - new HashSet<>(arrived).size();
    }
}
