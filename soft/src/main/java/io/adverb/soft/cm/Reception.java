package io.adverb.soft.cm;

import io.adverb.AddressVector;
import io.adverb.ConnectionEvent;
import io.adverb.ConnectionParameters;
import io.adverb.PortSpace;
import io.adverb.RdmaException;
import io.adverb.soft.cm.message.Fields;
import io.adverb.soft.cm.message.Fields.Rej;
import io.adverb.soft.cm.message.Fields.Req;
import io.adverb.soft.cm.message.Fields.SidrReq;
import io.adverb.soft.cm.message.IpService;
import io.adverb.soft.cm.message.Mad;
import io.adverb.soft.cm.message.Rejections;
import io.adverb.soft.link.Counter;
import io.adverb.spi.ConnectionNotice;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Turns requests into new IDs for their listeners. A request that is refused or put off leaves nothing behind. */
final class Reception {
    private static final int RELIABLE_TRANSPORT = 0;

    private final Switchboard board;

    Reception(Switchboard board) {
        this.board = board;
    }

    void onRequest(Mad request, AddressVector back) {
        PeerKey remote = new PeerKey(back.destination(), request.getLong(Req.GUID), request.get(Fields.SENDER_ID));
        if (board.byRemoteId.get(remote) instanceof Connection known) {
            known.onMessage(request);
            return;
        }
        TimeWait.Entry ended = board.timeWait.find(remote);
        if (ended != null) {
            // A peer that still asks never saw our ID, and Linux then heeds only a rejection of the request itself.
            Mad rejection = ended.lastWord() != null && ended.lastWord().kind() == Mad.Kind.REJ
                    ? ended.lastWord().set(Rej.SUBJECT, Mad.ABOUT_REQUEST)
                    : Rejections.of(request, Rejections.STALE);
            board.outbox.sendOnce(back, rejection);
            return;
        }
        int port = IpService.port(PortSpace.RELIABLE, request.getLong(Req.SERVICE_ID));
        int sourcePort = IpService.sourcePort(request.getBytes(Req.IP_HEADER));
        Backlog backlog = board.ports.listenerFor(PortSpace.RELIABLE, localOf(back), port);
        if (backlog == null && board.mayListenAgain(localOf(back), port)) {
            return;
        }
        if (backlog == null || sourcePort == IpService.NO_PORT) {
            refuse(request, back, Rejections.NO_LISTENER);
        } else if (request.get(Req.TRANSPORT) != RELIABLE_TRANSPORT) {
            refuse(request, back, Rejections.INVALID_TRANSPORT);
        } else if (hasRoom(backlog)) {
            Path path = pathOf(back, port, sourcePort);
            if (path != null) {
                admit(request, remote, backlog, path);
            }
        }
    }

    void onLookup(Mad request, AddressVector back) {
        PeerKey remote = new PeerKey(back.destination(), request.transaction(), request.get(SidrReq.REQUEST_ID));
        if (board.byRemoteId.containsKey(remote)) {
            return;
        }
        TimeWait.Entry answered = board.timeWait.find(remote);
        if (answered != null && answered.lastWord() != null) {
            board.outbox.sendOnce(back, answered.lastWord());
            return;
        }
        int port = IpService.port(PortSpace.DATAGRAM, request.getLong(SidrReq.SERVICE_ID));
        int sourcePort = IpService.sourcePort(request.getBytes(SidrReq.IP_HEADER));
        Backlog backlog = board.ports.listenerFor(PortSpace.DATAGRAM, localOf(back), port);
        if (backlog == null || sourcePort == IpService.NO_PORT) {
            board.outbox.sendOnce(back, Lookup.answer(request, Lookup.NO_SERVICE));
        } else if (hasRoom(backlog)) {
            Path path = pathOf(back, port, sourcePort);
            if (path != null) {
                Id id = new Id(board, PortSpace.DATAGRAM);
                try {
                    id.begin(new Lookup.Server(board, backlog, path, remote, request));
                } catch (RdmaException addressGone) {
                    board.link().counters().increment(Counter.SEND_FAILURES);
                    return;
                }
                byte[] privateData = request.getBytes(SidrReq.PRIVATE_DATA);
                backlog.report(id, requestNotice(ConnectionParameters.defaults().privateData(privateData)));
            }
        }
    }

    private void admit(Mad request, PeerKey remote, Backlog backlog, Path widest) {
        AddressVector back = widest.vector();
        int mtuBytes = Mad.mtuBytes(request.get(Req.PATH_MTU));
        if (mtuBytes == 0 || mtuBytes > widest.mtuBytes()) {
            // Accepting would work until the first large message, which could never be sent.
            board.outbox.sendOnce(
                    back,
                    Rejections.of(request, Rejections.INVALID_MTU)
                            .set(Rej.INFO_BYTES, 1)
                            .set(Rej.INFO_PATH_MTU, Mad.mtuCode(widest.mtuBytes())));
            return;
        }
        if (Connection.endStale(board, remote, request.get(Req.QUEUE_PAIR))) {
            refuse(request, back, Rejections.STALE);
            return;
        }
        int hopLimit = request.get(Req.HOP_LIMIT);
        AddressVector vector = back.flowLabel(request.get(Req.FLOW_LABEL))
                .trafficClass(request.get(Req.TRAFFIC_CLASS))
                .hopLimit(hopLimit == 0 ? back.hopLimit() : hopLimit);
        Path path = new Path(widest.local(), widest.remote(), vector, mtuBytes);
        Terms terms = new Terms(board.adapter);
        ConnectionParameters theirs = terms.readRequest(request);
        Id id = new Id(board, PortSpace.RELIABLE);
        try {
            id.begin(Connection.requested(board, id, backlog, path, terms, remote, request.transaction()));
        } catch (RdmaException noFlow) {
            refuse(request, back, Rejections.NO_RESOURCES);
            return;
        }
        backlog.report(id, requestNotice(theirs));
    }

    private boolean hasRoom(Backlog backlog) {
        if (backlog.isFull()) {
            board.link().counters().increment(Counter.CM_REQUESTS_OVER_BACKLOG);
        }
        return !backlog.isFull();
    }

    /** Returns the path to a requester, or null if there is no route by which to answer it. */
    private @Nullable Path pathOf(AddressVector back, int port, int sourcePort) {
        try {
            return new Path(
                    new InetSocketAddress(localOf(back), port),
                    new InetSocketAddress(back.destination(), sourcePort),
                    back,
                    board.link().route(localOf(back), back.destination()).pathMtuBytes());
        } catch (RdmaException noRoute) {
            board.link().counters().increment(Counter.SEND_FAILURES);
            return null;
        }
    }

    private void refuse(Mad request, AddressVector back, int reason) {
        board.outbox.sendOnce(back, Rejections.of(request, reason));
    }

    private static InetAddress localOf(AddressVector back) {
        return Objects.requireNonNull(back.source());
    }

    private static ConnectionNotice requestNotice(ConnectionParameters theirs) {
        return Notices.with(ConnectionEvent.Type.CONNECT_REQUEST, theirs);
    }
}
