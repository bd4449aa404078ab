package io.adverb.soft.cm;

import static io.adverb.soft.cm.message.MadFields.RECEIVER_ID;
import static io.adverb.soft.cm.message.MadFields.SENDER_ID;

import io.adverb.AddressVector;
import io.adverb.PortSpace;
import io.adverb.soft.cm.message.Mad;
import io.adverb.soft.cm.message.MadFields.Dreq;
import io.adverb.soft.cm.message.MadFields.Rej;
import io.adverb.soft.cm.message.MadFields.Rep;
import io.adverb.soft.cm.message.MadFields.SidrRep;
import io.adverb.soft.cm.message.Rejections;
import io.adverb.soft.link.Counter;
import io.adverb.soft.link.Envelope;
import io.adverb.soft.link.HostAddress;
import io.adverb.soft.wire.ServiceSpace;
import io.adverb.spi.ConnectionIdDriver;
import io.adverb.spi.ConnectionListener;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * InfiniBand's connection manager with the RDMA IP service, as Linux speaks it. It is a state machine, with no I/O and no
 * clock of its own. This class leads each message to its conversation, and answers those that have none.
 */
public final class InfinibandCm implements ConnectionManager {
    /** A process that closed its connection and then exited has left a disconnection request, which is read first. */
    private static final long LAST_WORD_NANOS = 2_000_000;

    private final CmTables tables;
    private final RequestDispatcher dispatcher;

    /** Makes a manager, which does not use the adapter until it is used itself. */
    public InfinibandCm(CmDevice adapter) {
        tables = new CmTables(adapter);
        dispatcher = new RequestDispatcher(tables);
    }

    @Override
    public ConnectionIdDriver createId(PortSpace kind, ServiceSpace services, ConnectionListener listener) {
        SoftConnectionId id = new SoftConnectionId(tables, kind, services);
        id.reportTo(listener);
        return id;
    }

    @Override
    public void onMad(MemorySegment buffer, long offset, Envelope envelope) {
        Mad message = Mad.read(buffer, offset);
        InetAddress source = envelope.source.toAddress(envelope.interfaceIndex);
        InetAddress destination = envelope.destination.toAddress(envelope.interfaceIndex);
        if (message == null || !isHost(source) || !isHost(destination)) {
            tables.link().counters().increment(Counter.CM_DROPPED_MALFORMED);
            return;
        }
        AddressVector back = AddressVector.to(source).source(destination);
        switch (message.kind()) {
            case REQ -> dispatcher.onRequest(message, back);
            case SIDR_REQ -> dispatcher.onLookup(message, back);
            case SIDR_REP -> {
                if (find(message.get(SidrRep.REQUEST_ID), source) instanceof SidrLookup.Client lookup) {
                    lookup.onAnswer(message);
                }
            }
            case MRA, REJ, REP, RTU, DREQ, DREP -> {
                CmConnection connection = connectionOf(message, source);
                if (connection != null) {
                    connection.onMessage(message);
                } else {
                    answerStray(message, back);
                }
            }
        }
    }

    @Override
    public void onFirstPacket(int queuePairNumber) {
        CmConnection connection = tables.byLocalQueuePair.get(queuePairNumber);
        if (connection != null) {
            connection.onConfirmed();
        }
    }

    @Override
    public void onUnanswered(int queuePairNumber) {
        CmConnection connection = tables.byLocalQueuePair.get(queuePairNumber);
        if (connection != null) {
            connection.onUnanswered();
        }
    }

    @Override
    public boolean onPeerGone(int queuePairNumber) {
        CmConnection connection = tables.byLocalQueuePair.get(queuePairNumber);
        if (connection != null) {
            tables.adapter
                    .timers()
                    .create(() -> connection.onPeerGone(CmEvents.PROCESS_GONE))
                    .setAt(tables.adapter.nowNanos() + LAST_WORD_NANOS);
        }
        return connection != null;
    }

    @Override
    public void onUnreachable(InetAddress destination, boolean portClosed) {
        if (portClosed) {
            tables.liveness.onPortClosed(destination);
        }
        tables.outbox.onUnreachable(destination, portClosed);
    }

    @Override
    public void onAddressesChanged() {
        Set<InetAddress> present =
                tables.link().addresses().stream().map(HostAddress::address).collect(Collectors.toSet());
        List.copyOf(tables.ids).forEach(id -> id.onAddressesChanged(present));
    }

    @Override
    public void waitForReturningListeners() {
        tables.waitsForReturningListeners = true;
    }

    @Override
    public boolean isDisconnecting() {
        return tables.byLocalId.values().stream()
                .anyMatch(conversation ->
                        conversation instanceof CmConnection connection && connection.isDisconnecting());
    }

    @Override
    public List<IdSummary> summaries() {
        return tables.ids.stream()
                .flatMap(id -> Stream.ofNullable(id.summary()))
                .toList();
    }

    private @Nullable CmConnection connectionOf(Mad message, InetAddress source) {
        if (find(message.get(RECEIVER_ID), source) instanceof CmConnection named && named.isAddressedBy(message)) {
            return named;
        }
        if (message.kind() == Mad.Kind.REJ && message.get(Rej.REASON) == Rejections.TIMEOUT) {
            PeerKey requester = new PeerKey(source, message.getLong(Rej.INFO_GUID), message.get(SENDER_ID));
            return tables.byRemoteId.get(requester) instanceof CmConnection withdrawn ? withdrawn : null;
        }
        return null;
    }

    private @Nullable CmExchange find(int localId, InetAddress source) {
        CmExchange conversation = tables.byLocalId.get(localId);
        return conversation != null && conversation.path().peer().equals(source) ? conversation : null;
    }

    /** Tells a peer that the connection which it speaks of is gone, so that it need not wait to find out. */
    private void answerStray(Mad message, AddressVector back) {
        Mad.Kind kind = message.kind();
        boolean ours = tables.couldBeOurs(message.get(RECEIVER_ID));
        if (kind == Mad.Kind.DREQ && message.getLong(Dreq.CAUSE) == Dreq.KEEP_ALIVE) {
            tables.outbox.sendOnce(back, KeepAlive.answer(message, tables));
        } else if (kind == Mad.Kind.DREQ && (ours || message.get(Dreq.RECEIVER_QUEUE_PAIR) != 0)) {
            // One that names no queue pair is an earlier Adverb's keep-alive, which takes any answer for a sign of
            // life.
            tables.outbox.sendOnce(back, message.answer(Mad.Kind.DREP));
        } else if ((kind == Mad.Kind.REP || kind == Mad.Kind.RTU) && ours) {
            TimeWait.Entry ended = kind == Mad.Kind.REP
                    ? tables.timeWait.find(
                            new PeerKey(back.destination(), message.getLong(Rep.GUID), message.get(SENDER_ID)))
                    : null;
            Mad lastMessage = ended == null ? null : ended.lastMessage();
            tables.outbox.sendOnce(
                    back, lastMessage != null ? lastMessage : Rejections.of(message, Rejections.UNKNOWN_ID));
        }
    }

    private static boolean isHost(InetAddress address) {
        return !address.isMulticastAddress() && !address.isAnyLocalAddress();
    }
}
