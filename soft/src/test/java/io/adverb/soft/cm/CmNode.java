package io.adverb.soft.cm;

import io.adverb.PortSpace;
import io.adverb.soft.cm.message.Mad;
import io.adverb.soft.link.Counter;
import io.adverb.soft.link.Envelope;
import io.adverb.soft.link.Flow;
import io.adverb.soft.link.Link;
import io.adverb.soft.time.Timers;
import io.adverb.soft.wire.Gid;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.function.Supplier;

/** A device with a connection manager, a socket buffer of the stock size, and queue pairs that only answer probes. */
final class CmNode implements CmDevice {
    static final int MAX_READ_DEPTH = 64;

    private static final int SOCKET_BUFFER_PACKETS = 160;

    /** A queue pair that is ready to send. */
    static final class Pair {
        final CmNode peer;
        final int peerNumber;
        long heard;

        Pair(CmNode peer, int peerNumber) {
            this.peer = peer;
            this.peerNumber = peerNumber;
        }
    }

    final World world;
    final FakeLink link;
    final InfinibandCm manager = new InfinibandCm(this);
    final List<Mad> sent = new ArrayList<>();
    final List<IdUser> programs = new ArrayList<>();
    final Map<Integer, Pair> queuePairs = new HashMap<>();
    long guid;
    long nanosPerPacket = 20_000;
    boolean paused;
    int timerTurns;

    private final Timers timers = new Timers();
    private final Queue<Runnable> socket = new ArrayDeque<>();
    private long busyUntilNanos;
    private int lastQueuePair = 100;

    CmNode(World world, int slot, String... addresses) {
        this.world = world;
        link = new FakeLink(world, slot, addresses);
        guid = world.random.nextLong();
    }

    InetSocketAddress at(int port) {
        return new InetSocketAddress(link.addresses.getFirst(), port);
    }

    IdUser newId(PortSpace space) {
        return new IdUser(this, space);
    }

    IdUser listen(PortSpace space, int port, int backlog) {
        IdUser listener = newId(space);
        listener.id.bind(at(port));
        listener.id.listen(backlog);
        return listener;
    }

    IdUser routeTo(PortSpace space, InetSocketAddress server) {
        IdUser client = newId(space);
        client.id.resolveAddress(null, server);
        client.id.resolveRoute();
        client.notices.clear();
        return client;
    }

    IdUser connect(InetSocketAddress server) {
        IdUser client = routeTo(PortSpace.RELIABLE, server);
        client.id.connect(client.parameters(), false);
        return client;
    }

    int newQueuePairNumber() {
        return ++lastQueuePair;
    }

    long count(Counter counter) {
        return link.counters().get(counter);
    }

    List<Mad.Kind> sentKinds() {
        return sent.stream().map(Mad::kind).toList();
    }

    void receive(MemorySegment mad, InetAddress source, InetAddress destination) {
        Envelope envelope = new Envelope();
        envelope.source.set(Gid.of(source));
        envelope.destination.set(Gid.of(destination));
        envelope.interfaceIndex = FakeLink.INTERFACE_INDEX;
        manager.onMad(mad, 0, envelope);
    }

    void receive(Mad message, CmNode from) {
        receive(message.segment(), from.at(0).getAddress(), at(0).getAddress());
    }

    void enqueue(Runnable arrival) {
        if (socket.size() < SOCKET_BUFFER_PACKETS) {
            socket.add(arrival);
        }
    }

    long deadlineNanos() {
        return paused
                ? Long.MAX_VALUE
                : Math.min(timers.deadlineNanos(), socket.isEmpty() ? Long.MAX_VALUE : busyUntilNanos);
    }

    void turn() {
        if (paused) {
            return;
        }
        timerTurns += timers.runDue(world.nowNanos) > 0 ? 1 : 0;
        if (!socket.isEmpty() && busyUntilNanos <= world.nowNanos) {
            busyUntilNanos = world.nowNanos + nanosPerPacket;
            socket.remove().run();
        }
    }

    void closeIds() {
        List.copyOf(programs).forEach(IdUser::close);
    }

    @Override
    public <T> T call(Supplier<T> step) {
        return step.get();
    }

    @Override
    public void run(Runnable step) {
        step.run();
    }

    @Override
    public Link link() {
        return link;
    }

    @Override
    public Timers timers() {
        return timers;
    }

    @Override
    public long nowNanos() {
        return world.nowNanos;
    }

    @Override
    public long guid() {
        return guid;
    }

    @Override
    public int maxReadDepth() {
        return MAX_READ_DEPTH;
    }

    @Override
    public void sendMad(Flow flow, MemorySegment mad) {
        FakeLink.OpenFlow way = (FakeLink.OpenFlow) flow;
        if (!link.held.contains(way)) {
            throw new AssertionError("sent on a closed flow");
        }
        Mad copy = Mad.read(mad, 0);
        sent.add(copy);
        CmNode to = world.nodeAt(way.vector.destination());
        if (!world.drop.test(copy)) {
            world.carry(to, () -> to.receive(copy.segment(), way.vector.source(), way.vector.destination()));
        }
    }

    @Override
    public long packetsHeard(int number) {
        Pair pair = queuePairs.get(number);
        return pair == null ? -1 : pair.heard;
    }

    @Override
    public void blame(int number, String cause) {}

    @Override
    public boolean probe(int number) {
        Pair pair = queuePairs.get(number);
        if (pair == null) {
            return false;
        }
        world.carry(pair.peer, () -> {
            Pair far = pair.peer.queuePairs.get(pair.peerNumber);
            if (far != null) {
                if (far.heard++ == 0) {
                    pair.peer.manager.onFirstPacket(pair.peerNumber);
                }
                world.carry(this, () -> pair.heard++);
            }
        });
        return true;
    }
}
