package io.adverb.testkit.faults;

import io.adverb.ConnectionEvent;
import io.adverb.ConnectionId;
import io.adverb.ConnectionParameters;
import io.adverb.PortSpace;
import io.adverb.QueuePair;
import io.adverb.QueuePair.State;
import io.adverb.QueuePairAttributes;
import io.adverb.QueuePairOptions;
import io.adverb.testkit.network.Network;
import io.adverb.testkit.network.Node;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Every reliable request runs exactly once, in order and with the right bytes, or is flushed. */
final class ReliableRun extends SeededRun {
    private static final List<Integer> DEPTHS = List.of(1, 2, 3, 7, 64);

    private final boolean managed;
    private final Node one;
    private final Node other;
    private final List<QueuePair> ends = new ArrayList<>();

    /** The ID of each of the ends, if the connection manager joined them. */
    private final List<ConnectionId> ids = new ArrayList<>();

    private final List<Traffic> streams = new ArrayList<>();
    private boolean mayFail;
    private boolean paused;

    ReliableRun(Network network, boolean managed) {
        super(network);
        this.managed = managed;
        one = addNode();
        other = addNode();
        int queueBytes = Weather.oneOf(random, List.of(20_000, 208 << 10, 4 << 20));
        nodes.forEach(node -> node.host().receiveQueueBytes(queueBytes));
    }

    @Override
    void play() throws InterruptedException {
        Weather.start(network, random);
        // Connections between two devices share a window.
        for (int pairs = random.nextInt(6) == 0 ? 3 : 1; pairs > 0; pairs--) {
            addPair();
        }
        addMishap();
        drive(this::turn, () -> streams.stream().allMatch(Traffic::isDone));
        casualties = streams.stream().mapToInt(Traffic::failedRequests).sum();
        check(
                mayFail || streams.stream().noneMatch(Traffic::hasFailed),
                "nothing fails on a network that heals in time");

        // Packets that were held back arrive now, and must change nothing.
        network.faults().heal();
        network.runFor(Duration.ofMillis(100));
        check(mayFail || ends.stream().noneMatch(end -> end.state() == State.ERROR), "every queue pair still works");
        for (int pair = 0; pair < ids.size(); pair += 2) {
            ids.get(pair + random.nextInt(2)).disconnect();
        }
        if (managed) {
            drive(this::pollEvents, () -> ends.stream().allMatch(end -> end.state() == State.ERROR));
        } else {
            ends.forEach(end -> end.modify(QueuePairAttributes.to(State.ERROR)));
        }
        streams.forEach(Traffic::checkEnd);
    }

    private void addPair() throws InterruptedException {
        QueuePair near = queuePair(one, queues());
        QueuePair far = queuePair(other, queues());
        if (managed) {
            connect(near, far);
        } else {
            wiring().join(near, addressOf(one), far, addressOf(other));
        }
        ends.addAll(List.of(near, far));
        streams.add(new Traffic(this, near, far));
        if (random.nextBoolean()) {
            streams.add(new Traffic(this, far, near));
        }
    }

    /** Does not wait for the server to hear that it is established, so data may overtake that message. */
    private void connect(QueuePair near, QueuePair far) throws InterruptedException {
        ConnectionId listener = listening(other, PortSpace.RELIABLE, 1);
        ConnectionId client = resolved(one, PortSpace.RELIABLE, listener);
        client.attachQueuePair(near);
        client.connect(parameters());
        ConnectionId server =
                await(listener, ConnectionEvent.Type.CONNECT_REQUEST).id();
        server.attachQueuePair(far);
        server.accept(parameters());
        await(client, ConnectionEvent.Type.ESTABLISHED);
        ids.addAll(List.of(client, server));
    }

    private int turn() {
        int progress = 0;
        for (Traffic stream : streams) {
            if (!paused) {
                stream.turn();
            }
            progress += stream.progress();
        }
        return progress;
    }

    /** Polling is also all that runs the timers of a device that has been killed. */
    private int pollEvents() {
        for (ConnectionId id : ids) {
            ConnectionEvent event = id.channel().poll();
            check(event == null || event.type() != ConnectionEvent.Type.CONNECT_REQUEST, "a request comes once");
        }
        return 0;
    }

    /** Schedules one larger misfortune, or none. */
    private void addMishap() {
        int victim = random.nextInt(ends.size());
        Node node = Weather.oneOf(random, nodes);
        int kind = random.nextInt(16);
        mayFail = kind < 3;
        switch (kind) {
            case 0 ->
                Weather.partitionSoon(
                        network, random, one.host(), other.host(), Duration.ofSeconds(random.nextInt(1, 60)));
            case 1 -> soon(node::kill);
            case 2 ->
                soon(
                        managed
                                ? ids.get(victim)::disconnect
                                : () -> ends.get(victim).modify(QueuePairAttributes.to(State.ERROR)));
            case 3, 4, 5 -> Weather.partitionSoon(network, random, one.host(), other.host(), shortWhile());
            case 6 -> soon(() -> pause(node));
            case 7 -> soon(() -> drain(ends.get(victim)));
            default -> {}
        }
    }

    private void pause(Node node) {
        paused = true;
        node.pause();
        network.after(shortWhile(), () -> {
            paused = false;
            node.resume();
        });
    }

    private void drain(QueuePair end) {
        if (end.state() == State.READY_TO_SEND) {
            end.modify(QueuePairAttributes.to(State.SEND_QUEUE_DRAINED));
            resumeWhenDrained(end);
        }
    }

    private void resumeWhenDrained(QueuePair end) {
        network.after(Duration.ofMillis(1), () -> {
            if (end.query().draining()) {
                resumeWhenDrained(end);
            } else if (end.state() == State.SEND_QUEUE_DRAINED) {
                end.modify(QueuePairAttributes.to(State.READY_TO_SEND));
            }
        });
    }

    private void soon(Runnable mishap) {
        network.after(Duration.ofNanos(random.nextLong(1L << random.nextInt(16, 23))), mishap);
    }

    private Duration shortWhile() {
        return Duration.ofMillis(random.nextInt(1, 500));
    }

    private ConnectionParameters parameters() {
        return ConnectionParameters.defaults()
                .incomingReadDepth(random.nextInt(1, 8))
                .outgoingReadDepth(random.nextInt(1, 8));
    }

    private QueuePairOptions queues() {
        return QueuePairOptions.defaults()
                .sendDepth(Weather.oneOf(random, DEPTHS))
                .receiveDepth(Weather.oneOf(random, DEPTHS))
                .maxPieces(Step.MOST_PIECES)
                .inlineBytes(Step.INLINE_BYTES);
    }
}
