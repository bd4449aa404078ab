package io.adverb.fuzz;

import io.adverb.CompletionQueue;
import io.adverb.ConnectionEvent;
import io.adverb.ConnectionEventChannel;
import io.adverb.ConnectionId;
import io.adverb.ConnectionParameters;
import io.adverb.PortSpace;
import io.adverb.QueuePair;
import io.adverb.QueuePairOptions;
import io.adverb.testkit.network.Node;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;

/** The connection manager: two programs listen, connect and hang up, and the input tampers with their messages. */
final class CmPlay extends Play {
    private static final int PORT = 7471;

    /** Up to the end of a request's IP header. */
    private static final int HEADER_BYTES = 220;

    private final List<Node> nodes =
            List.of(network.addHost().addNode(), network.addHost().addNode());
    private final Wiretap wiretap = new Wiretap(
            network,
            input,
            HEADER_BYTES,
            (packet, bytes) -> network.inject(packet.source(), packet.destination(), bytes));
    private final boolean ipv6 = input.oneIn(2);
    private final List<ConnectionEventChannel> channels = new ArrayList<>();
    private final List<CompletionQueue> completions = new ArrayList<>();
    private final List<ConnectionId> ids = new ArrayList<>();
    private final List<ConnectionId> undecided = new ArrayList<>();
    private final List<QueuePair> queuePairs = new ArrayList<>();

    CmPlay(Input input) {
        super(input);
        nodes.getFirst().host().mtuBytes(input.oneIn(4) ? 1500 : 9000);
        for (int side = 0; side < nodes.size(); side++) {
            channels.add(nodes.get(side).device().createConnectionEventChannel());
            completions.add(nodes.get(side).device().createCompletionQueue(16));
            for (PortSpace space : PortSpace.values()) {
                ConnectionId listener = create(side, space);
                listener.bind(new InetSocketAddress(address(side), PORT));
                listener.listen(2);
            }
        }
    }

    @Override
    void step() {
        try {
            switch (input.below(16)) {
                case 0, 1 -> {
                    int side = input.below(2);
                    create(side, input.oneIn(4) ? PortSpace.DATAGRAM : PortSpace.RELIABLE)
                            .resolveAddress(new InetSocketAddress(address(1 - side), input.oneIn(16) ? 1 : PORT));
                }
                case 2, 3, 4 -> decide();
                case 5 -> recent().disconnect();
                case 6 -> recent().close();
                case 7 -> passTime();
                default -> wiretap.meddle();
            }
            for (int side = 0; side < channels.size(); side++) {
                for (ConnectionEvent event; (event = channels.get(side).poll()) != null; ) {
                    answer(event, side);
                }
            }
        } catch (IllegalStateException outOfTurn) {
            REACHED.add("a call out of turn");
        }
    }

    @Override
    void judge() {
        channels.forEach(ConnectionEventChannel::close);
        queuePairs.forEach(QueuePair::close);
        checkNothingIsHeld(nodes);
    }

    private void answer(ConnectionEvent event, int side) {
        REACHED.add(event.type() + (event.status() < 0 ? " with an error" : ""));
        ConnectionId id = event.id();
        switch (event.type()) {
            case ADDRESS_RESOLVED -> id.resolveRoute();
            case ROUTE_RESOLVED -> id.connect(terms(id, side));
            case CONNECT_RESPONSE -> id.establish();
            case CONNECT_REQUEST -> {
                id.setAttachment(event.listener().attachment());
                ids.add(id);
                undecided.add(id);
            }
            default -> {}
        }
    }

    private void decide() {
        if (!undecided.isEmpty()) {
            ConnectionId id = undecided.removeLast();
            if (input.oneIn(8)) {
                id.reject(new byte[] {1});
            } else {
                id.accept(terms(id, channels.indexOf(id.channel())));
            }
        }
    }

    /** Mostly attaches a queue pair, which then takes on whatever the peer's messages said. */
    private ConnectionParameters terms(ConnectionId id, int side) {
        if (input.oneIn(4)) {
            return ConnectionParameters.defaults().queuePairNumber(0x1_0000 + input.below(4));
        }
        queuePairs.add(nodes.get(side)
                .device()
                .defaultDomain()
                .createQueuePair(QueuePairOptions.defaults()
                        .type(id.attachment() == PortSpace.DATAGRAM ? QueuePair.Type.DATAGRAM : QueuePair.Type.RELIABLE)
                        .completions(completions.get(side))
                        .sendDepth(1)
                        .receiveDepth(1)));
        id.attachQueuePair(queuePairs.getLast());
        return ConnectionParameters.defaults();
    }

    private ConnectionId create(int side, PortSpace space) {
        ids.add(channels.get(side).createId(space));
        ids.getLast().setAttachment(space);
        return ids.getLast();
    }

    private ConnectionId recent() {
        ConnectionId id = input.oneOf(ids.reversed());
        // The listeners come first, and without them little else can happen.
        if (ids.indexOf(id) < 4 && !input.oneIn(16)) {
            throw new IllegalStateException("the listener stays");
        }
        return id;
    }

    private InetAddress address(int side) {
        return ipv6 ? nodes.get(side).host().ipv6() : nodes.get(side).host().ipv4();
    }
}
