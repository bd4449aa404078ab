package io.adverb.testkit.faults;

import io.adverb.Access;
import io.adverb.AddressHandle;
import io.adverb.AddressVector;
import io.adverb.Batch;
import io.adverb.ConnectionEvent;
import io.adverb.ConnectionId;
import io.adverb.ConnectionParameters;
import io.adverb.Operation;
import io.adverb.PortSpace;
import io.adverb.QueuePair;
import io.adverb.QueuePairOptions;
import io.adverb.Region;
import io.adverb.RemoteRegion;
import io.adverb.testkit.network.Network;
import io.adverb.testkit.network.Node;
import io.adverb.testkit.network.Rule;
import io.adverb.testkit.network.Wiring;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.stream.IntStream;

/** UC and UD deliver whole messages or nothing, no more often than the network did, and recover when it heals. */
final class UnreliableRun extends SeededRun {
    enum Kind {
        CONNECTION,
        DATAGRAMS,
        /** Datagrams to a service that is looked up under the faults. */
        SERVICE,
        /** Datagrams to a group of two, joined through the connection manager. */
        GROUP
    }

    private static final int MESSAGES = 16;

    /** These are sent after the network has healed. */
    private static final int LATE_MESSAGES = 3;

    private final Kind kind;
    private final Node from = addNode();
    private final Node to = addNode();
    private final QueuePairOptions queues;
    private final QueuePair sender;
    private final List<QueuePair> receivers = new ArrayList<>();
    private final int headerBytes;
    private final int roomBytes;
    private final int[] lengths;
    private final Region source;
    private AddressHandle handle;
    private int remoteQueuePair;
    private int queueKey = Wiring.QUEUE_KEY;

    UnreliableRun(Network network, Kind kind) {
        super(network);
        this.kind = kind;
        boolean connected = kind == Kind.CONNECTION;
        queues = QueuePairOptions.defaults()
                .type(connected ? QueuePair.Type.UNRELIABLE : QueuePair.Type.DATAGRAM)
                .sendDepth(1)
                .receiveDepth(2 * MESSAGES);
        sender = queuePair(from, queues);
        receivers.add(queuePair(to, queues));
        headerBytes = connected ? 0 : QueuePair.DATAGRAM_HEADER_BYTES;
        roomBytes = headerBytes + mtuBytes * (connected ? 4 : 1);
        lengths = random.ints(MESSAGES, 0, roomBytes - headerBytes + 1).toArray();
        source = region(sender.domain(), (long) MESSAGES * roomBytes);
        source.segment().copyFrom(Weather.noise(random, MESSAGES * roomBytes));
    }

    @Override
    void play() throws InterruptedException {
        Rule duplication = Weather.start(network, random);
        switch (kind) {
            case CONNECTION, DATAGRAMS -> joinByHand();
            case SERVICE -> lookUp();
            case GROUP -> joinGroup();
        }
        List<Region> targets = receivers.stream().map(this::prepare).toList();
        Weather.partitionSoon(network, random, from.host(), to.host(), Duration.ofNanos(random.nextLong(500_000)));
        for (int id = 0; id < MESSAGES; id++) {
            if (id == MESSAGES - LATE_MESSAGES) {
                network.runFor(Duration.ofMillis(50));
                network.faults().heal();
            }
            send(id, targets.getFirst().remote());
            network.runFor(Duration.ofNanos(random.nextLong(200_000)));
        }
        network.settle();
        for (int index = 0; index < receivers.size(); index++) {
            checkArrivals(receivers.get(index), targets.get(index), duplication.hits());
        }
    }

    private void joinByHand() {
        wiring().join(sender, addressOf(from), receivers.getFirst(), addressOf(to));
        handle = own(sender.domain().createAddressHandle(AddressVector.to(addressOf(to))));
        remoteQueuePair = receivers.getFirst().number();
    }

    private void lookUp() throws InterruptedException {
        ConnectionId listener = listening(to, PortSpace.DATAGRAM, 1);
        ConnectionId client = resolved(from, PortSpace.DATAGRAM, listener);
        client.attachQueuePair(sender);
        client.connect(ConnectionParameters.defaults());
        ConnectionId service =
                await(listener, ConnectionEvent.Type.CONNECT_REQUEST).id();
        service.attachQueuePair(receivers.getFirst());
        service.accept(ConnectionParameters.defaults());
        sendAsTold(await(client, ConnectionEvent.Type.ESTABLISHED));
        check(listener.channel().poll(Duration.ofSeconds(1)) == null, "a look-up comes once");
    }

    private void joinGroup() throws InterruptedException {
        Node second = addNode(random.nextBoolean() ? to.host() : from.host());
        receivers.add(queuePair(second, queues));
        join(to, receivers.getFirst());
        join(second, receivers.getLast());
        sendAsTold(join(from, sender));
    }

    private ConnectionEvent join(Node node, QueuePair queuePair) throws InterruptedException {
        ConnectionId id = id(node, PortSpace.DATAGRAM);
        id.bind(new InetSocketAddress(addressOf(node), 0));
        id.attachQueuePair(queuePair);
        if (queuePair == sender) {
            id.joinGroupToSend(group());
        } else {
            id.joinGroup(group());
        }
        return await(id, ConnectionEvent.Type.MULTICAST_JOINED);
    }

    private void sendAsTold(ConnectionEvent told) {
        handle = own(sender.domain().createAddressHandle(told.addressVector()));
        remoteQueuePair = told.parameters().queuePairNumber();
        queueKey = told.parameters().queueKey();
    }

    /** Each message has a place of its own to be written to. The receives lie behind those, with spares for copies. */
    private Region prepare(QueuePair receiver) {
        Region target = region(receiver.domain(), 3L * MESSAGES * roomBytes, Access.REMOTE_WRITE);
        Batch batch = new Batch();
        for (long place = MESSAGES; place < 3 * MESSAGES; place++) {
            batch.receive(place, target, place * roomBytes, roomBytes);
        }
        receiver.post(batch);
        return target;
    }

    private void send(int id, RemoteRegion target) throws InterruptedException {
        long at = (long) id * roomBytes;
        Batch batch = kind == Kind.CONNECTION && random.nextBoolean()
                ? new Batch().write(id, source, at, lengths[id], target, at)
                : new Batch().send(id, source, at, lengths[id]);
        batch.withImmediate(id);
        sender.post(kind == Kind.CONNECTION ? batch : batch.to(handle, remoteQueuePair, queueKey));
        check(sender.sendCompletions().take(PATIENCE).orThrow().id() == id, "a send completes once", id);
    }

    private void checkArrivals(QueuePair receiver, Region target, long duplicates) {
        List<Integer> arrived = new ArrayList<>();
        receiver.receiveCompletions()
                .poll(
                        completion -> {
                            int id = completion.orThrow().immediate();
                            check(
                                    completion.id() == MESSAGES + arrived.size(),
                                    "receives are used once and in order",
                                    completion);
                            check(
                                    completion.length() == headerBytes + lengths[id],
                                    "a message keeps its length",
                                    completion);
                            long at = (completion.operation() == Operation.RECEIVE ? completion.id() : id) * roomBytes
                                    + headerBytes;
                            MemorySegment sent = source.segment().asSlice((long) id * roomBytes, lengths[id]);
                            check(
                                    target.segment().asSlice(at, lengths[id]).mismatch(sent) < 0,
                                    "a message keeps its bytes",
                                    id);
                            arrived.add(id);
                        },
                        Integer.MAX_VALUE);
        List<Integer> late =
                IntStream.range(MESSAGES - LATE_MESSAGES, MESSAGES).boxed().toList();
        check(
                arrived.subList(Math.max(0, arrived.size() - LATE_MESSAGES), arrived.size())
                        .equals(late),
                "a healed network loses nothing",
                arrived);
        int distinct = new HashSet<>(arrived).size();
        check(arrived.size() - distinct <= duplicates, "only the network makes copies", arrived);
        casualties += MESSAGES - distinct;
    }
}
