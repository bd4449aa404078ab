package io.adverb.soft.cm;

import io.adverb.AddressVector;
import io.adverb.ConnectionEvent;
import io.adverb.ConnectionParameters;
import io.adverb.PortSpace;
import io.adverb.RdmaException;
import io.adverb.soft.cm.message.IpService;
import io.adverb.soft.cm.message.Mad;
import io.adverb.soft.cm.message.MadFields;
import io.adverb.soft.cm.message.MadFields.Rej;
import io.adverb.soft.cm.message.MadFields.Req;
import io.adverb.soft.cm.message.MadFields.SidrReq;
import io.adverb.soft.cm.message.Rejections;
import io.adverb.soft.link.Counter;
import io.adverb.spi.ConnectionNotice;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Turns requests into new IDs for their listeners. A request that is refused or put off leaves nothing behind. */
final class RequestDispatcher {
    private static final int RELIABLE_TRANSPORT = 0;

    private final CmTables tables;

    RequestDispatcher(CmTables tables) {
        this.tables = tables;
    }

    void onRequest(Mad request, AddressVector back) {
        PeerKey remote = new PeerKey(back.destination(), request.getLong(Req.GUID), request.get(MadFields.SENDER_ID));
        if (tables.byRemoteId.get(remote) instanceof CmConnection known) {
            known.onMessage(request);
            return;
        }
        TimeWait.Entry ended = tables.timeWait.find(remote);
        if (ended != null) {
            // A peer that still asks never saw our ID, and Linux then heeds only a rejection of the request itself.
            Mad rejection = ended.lastMessage() != null && ended.lastMessage().kind() == Mad.Kind.REJ
                    ? ended.lastMessage().set(Rej.SUBJECT, Mad.ABOUT_REQUEST)
                    : Rejections.of(request, Rejections.STALE);
            tables.outbox.sendOnce(back, rejection);
            return;
        }
        long serviceId = request.getLong(Req.SERVICE_ID);
        int port = IpService.port(serviceId);
        int sourcePort = IpService.sourcePort(request.getBytes(Req.IP_HEADER));
        ListenBacklog backlog = tables.ports.listenerFor(PortSpace.RELIABLE, serviceId, localOf(back));
        if (backlog == null && tables.mayListenAgain(localOf(back), port)) {
            return;
        }
        if (backlog == null || sourcePort == IpService.NO_PORT) {
            refuse(request, back, Rejections.NO_LISTENER);
        } else if (request.get(Req.TRANSPORT) != RELIABLE_TRANSPORT) {
            refuse(request, back, Rejections.INVALID_TRANSPORT);
        } else if (hasRoom(backlog)) {
            CmPath path = pathOf(back, serviceId, sourcePort);
            if (path != null) {
                admit(request, remote, backlog, path);
            }
        }
    }

    void onLookup(Mad request, AddressVector back) {
        PeerKey remote = new PeerKey(back.destination(), request.transaction(), request.get(SidrReq.REQUEST_ID));
        if (tables.byRemoteId.containsKey(remote)) {
            return;
        }
        TimeWait.Entry answered = tables.timeWait.find(remote);
        if (answered != null && answered.lastMessage() != null) {
            tables.outbox.sendOnce(back, answered.lastMessage());
            return;
        }
        long serviceId = request.getLong(SidrReq.SERVICE_ID);
        int sourcePort = IpService.sourcePort(request.getBytes(SidrReq.IP_HEADER));
        ListenBacklog backlog = tables.ports.listenerFor(PortSpace.DATAGRAM, serviceId, localOf(back));
        if (backlog == null || sourcePort == IpService.NO_PORT) {
            tables.outbox.sendOnce(back, SidrLookup.answer(request, SidrLookup.NO_SERVICE));
        } else if (hasRoom(backlog)) {
            CmPath path = pathOf(back, serviceId, sourcePort);
            if (path != null) {
                SoftConnectionId id = new SoftConnectionId(tables, PortSpace.DATAGRAM, path.services());
                try {
                    id.begin(new SidrLookup.Server(tables, backlog, path, remote, request));
                } catch (RdmaException addressGone) {
                    tables.link().counters().increment(Counter.SEND_FAILURES);
                    return;
                }
                byte[] privateData = request.getBytes(SidrReq.PRIVATE_DATA);
                backlog.report(id, requestNotice(ConnectionParameters.defaults().privateData(privateData)));
            }
        }
    }

    private void admit(Mad request, PeerKey remote, ListenBacklog backlog, CmPath widest) {
        AddressVector back = widest.vector();
        int mtuBytes = Mad.mtuBytes(request.get(Req.PATH_MTU));
        if (mtuBytes == 0 || mtuBytes > widest.mtuBytes()) {
            // Accepting would work until the first large message, which could never be sent.
            tables.outbox.sendOnce(
                    back,
                    Rejections.of(request, Rejections.INVALID_MTU)
                            .set(Rej.INFO_BYTES, 1)
                            .set(Rej.INFO_PATH_MTU, Mad.mtuCode(widest.mtuBytes())));
            return;
        }
        if (CmConnection.endStale(tables, remote, request.get(Req.QUEUE_PAIR))) {
            refuse(request, back, Rejections.STALE);
            return;
        }
        int hopLimit = request.get(Req.HOP_LIMIT);
        AddressVector vector = back.flowLabel(request.get(Req.FLOW_LABEL))
                .trafficClass(request.get(Req.TRAFFIC_CLASS))
                .hopLimit(hopLimit == 0 ? back.hopLimit() : hopLimit);
        CmPath path = new CmPath(widest.services(), widest.local(), widest.remote(), vector, mtuBytes);
        NegotiatedParameters negotiated = new NegotiatedParameters(tables.adapter);
        ConnectionParameters theirs = negotiated.readRequest(request);
        SoftConnectionId id = new SoftConnectionId(tables, PortSpace.RELIABLE, path.services());
        try {
            id.begin(CmConnection.requested(tables, id, backlog, path, negotiated, remote, request.transaction()));
        } catch (RdmaException noFlow) {
            refuse(request, back, Rejections.NO_RESOURCES);
            return;
        }
        backlog.report(id, requestNotice(theirs));
    }

    private boolean hasRoom(ListenBacklog backlog) {
        if (backlog.isFull()) {
            tables.link().counters().increment(Counter.CM_REQUESTS_OVER_BACKLOG);
        }
        return !backlog.isFull();
    }

    /** Returns the path to a requester, or null if there is no route by which to answer it. */
    private @Nullable CmPath pathOf(AddressVector back, long serviceId, int sourcePort) {
        int port = IpService.port(serviceId);
        try {
            return new CmPath(
                    Objects.requireNonNull(IpService.space(serviceId)),
                    new InetSocketAddress(localOf(back), port),
                    new InetSocketAddress(back.destination(), sourcePort),
                    back,
                    tables.link().route(localOf(back), back.destination()).pathMtuBytes());
        } catch (RdmaException noRoute) {
            tables.link().counters().increment(Counter.SEND_FAILURES);
            return null;
        }
    }

    private void refuse(Mad request, AddressVector back, int reason) {
        tables.outbox.sendOnce(back, Rejections.of(request, reason));
    }

    private static InetAddress localOf(AddressVector back) {
        return Objects.requireNonNull(back.source());
    }

    private static ConnectionNotice requestNotice(ConnectionParameters theirs) {
        return CmEvents.with(ConnectionEvent.Type.CONNECT_REQUEST, theirs);
    }
}
