package io.adverb.testkit.faults;

import io.adverb.ConnectionEvent;
import io.adverb.ConnectionEventChannel;
import io.adverb.ConnectionId;
import io.adverb.ConnectionParameters;
import io.adverb.PortSpace;
import io.adverb.testkit.network.Network;
import io.adverb.testkit.network.Node;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Programs connect, accept, reject, disconnect and close at any moment, and in the end both sides agree. */
final class HandshakeRun extends SeededRun {
    private record Deed(long dueNanos, Runnable action) {}

    private final Node server = addNode();
    private final ConnectionId listener = listening(server, PortSpace.RELIABLE, random.nextInt(2, 5));
    private final List<Party> clients = new ArrayList<>();
    private final Map<Integer, Party> servers = new TreeMap<>();
    private final List<Deed> deeds = new ArrayList<>();
    private int deedsDone;

    HandshakeRun(Network network) {
        super(network);
    }

    @Override
    void play() throws InterruptedException {
        Weather.start(network, random);
        Node stranger = addNode();
        List<Node> callers = random.nextBoolean() ? List.of(stranger) : List.of(stranger, addNode(server.host()));
        Weather.partitionSoon(network, random, stranger.host(), server.host(), Duration.ofNanos(moment()));
        for (int number = random.nextInt(1, 6); number > 0; number--) {
            connect(Weather.oneOf(random, callers), number);
        }
        drive(this::turn, () -> deeds.isEmpty() && clients.stream().allMatch(Party::isSettled));
        network.faults().heal();
        network.settle();
        turn();
        drive(this::turn, () -> deeds.isEmpty() && clients.stream().allMatch(this::agreesWithItsServer));
        for (Party client : clients) {
            Party peer = servers.get(client.number);
            check(peer != null || !client.willing, "a request reaches the server", client);
            if (peer != null) {
                client.checkAgainst(peer);
                peer.checkAgainst(client);
            }
            casualties += client.isUp() ? 0 : 1;
        }
    }

    private void connect(Node node, int number) throws InterruptedException {
        Party client = new Party(this, node, resolved(node, PortSpace.RELIABLE, listener), number);
        client.attach();
        client.id.connect(ConnectionParameters.defaults().privateData(new byte[] {(byte) number}));
        clients.add(client);
        meddleWith(client);
    }

    private boolean agreesWithItsServer(Party client) {
        Party peer = servers.get(client.number);
        return client.isSettled() && (peer == null ? !client.isUp() : peer.isSettled() && peer.isUp() == client.isUp());
    }

    private int turn() {
        hearAll(listener.channel());
        for (Party client : clients) {
            if (!client.gone) {
                hearAll(client.id.channel());
            }
        }
        List<Deed> due = deeds.stream()
                .filter(deed -> deed.dueNanos <= network.nowNanos())
                .toList();
        deeds.removeAll(due);
        due.forEach(deed -> deed.action.run());
        deedsDone += due.size();
        return deedsDone
                + Stream.concat(clients.stream(), servers.values().stream())
                        .mapToInt(Party::poll)
                        .sum();
    }

    private void hearAll(ConnectionEventChannel channel) {
        for (ConnectionEvent event = channel.poll(); event != null; event = channel.poll()) {
            if (event.type() == ConnectionEvent.Type.CONNECT_REQUEST) {
                Party party =
                        new Party(this, server, event.id(), event.parameters().privateData()[0]);
                check(servers.put(party.number, party) == null, "a request comes once", party);
                later(() -> answer(party));
                meddleWith(party);
            } else {
                ((Party) event.id().attachment()).hear(event);
            }
        }
    }

    private void answer(Party party) {
        if (!party.hasHeardNothing()) {
            return;
        }
        if (random.nextInt(8) == 0) {
            party.id.reject(new byte[0]);
            party.close();
        } else {
            party.attach();
            party.id.accept(ConnectionParameters.defaults());
        }
    }

    private void meddleWith(Party party) {
        switch (random.nextInt(8)) {
            case 0 -> later(party::close);
            case 1, 2 -> later(party::disconnect);
            default -> {}
        }
    }

    private void later(Runnable action) {
        deeds.add(new Deed(network.nowNanos() + moment(), action));
    }

    /** Returns a delay of anything from microseconds to a tenth of a second. */
    private long moment() {
        return random.nextLong(1L << random.nextInt(14, 28));
    }
}
