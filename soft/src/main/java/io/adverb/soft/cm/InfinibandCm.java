package io.adverb.soft.cm;

import static io.adverb.soft.cm.message.Fields.RECEIVER_ID;
import static io.adverb.soft.cm.message.Fields.SENDER_ID;

import io.adverb.AddressVector;
import io.adverb.PortSpace;
import io.adverb.soft.cm.message.Fields.Dreq;
import io.adverb.soft.cm.message.Fields.Rej;
import io.adverb.soft.cm.message.Fields.Rep;
import io.adverb.soft.cm.message.Fields.SidrRep;
import io.adverb.soft.cm.message.Mad;
import io.adverb.soft.cm.message.Rejections;
import io.adverb.soft.link.Counter;
import io.adverb.soft.link.Envelope;
import io.adverb.soft.link.HostAddress;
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
    private final Switchboard board;
    private final Reception reception;

    /** Makes a manager, which does not use the adapter until it is used itself. */
    public InfinibandCm(Adapter adapter) {
        board = new Switchboard(adapter);
        reception = new Reception(board);
    }

    @Override
    public ConnectionIdDriver createId(PortSpace space, ConnectionListener listener) {
        Id id = new Id(board, space);
        id.reportTo(listener);
        return id;
    }

    @Override
    public void onMad(MemorySegment buffer, long offset, Envelope envelope) {
        Mad message = Mad.read(buffer, offset);
        InetAddress source = envelope.source.toAddress(envelope.interfaceIndex);
        InetAddress destination = envelope.destination.toAddress(envelope.interfaceIndex);
        if (message == null || !isHost(source) || !isHost(destination)) {
            board.link().counters().increment(Counter.CM_DROPPED_MALFORMED);
            return;
        }
        AddressVector back = AddressVector.to(source).source(destination);
        switch (message.kind()) {
            case REQ -> reception.onRequest(message, back);
            case SIDR_REQ -> reception.onLookup(message, back);
            case SIDR_REP -> {
                if (find(message.get(SidrRep.REQUEST_ID), source) instanceof Lookup.Client lookup) {
                    lookup.onAnswer(message);
                }
            }
            case MRA, REJ, REP, RTU, DREQ, DREP -> {
                Connection connection = connectionOf(message, source);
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
        Connection connection = board.unconfirmed.get(queuePairNumber);
        if (connection != null) {
            connection.onConfirmed();
        }
    }

    @Override
    public void onUnreachable(InetAddress destination, boolean portClosed) {
        board.liveness.doubt(destination);
        board.outbox.onUnreachable(destination, portClosed);
    }

    @Override
    public void onAddressesChanged() {
        Set<InetAddress> present =
                board.link().addresses().stream().map(HostAddress::address).collect(Collectors.toSet());
        List.copyOf(board.ids).forEach(id -> id.onAddressesChanged(present));
    }

    @Override
    public void waitForReturningListeners() {
        board.waitsForReturningListeners = true;
    }

    @Override
    public boolean isDisconnecting() {
        return board.byLocalId.values().stream()
                .anyMatch(
                        conversation -> conversation instanceof Connection connection && connection.isDisconnecting());
    }

    @Override
    public List<Summary> summaries() {
        return board.ids.stream().flatMap(id -> Stream.ofNullable(id.summary())).toList();
    }

    private @Nullable Connection connectionOf(Mad message, InetAddress source) {
        if (find(message.get(RECEIVER_ID), source) instanceof Connection named && named.isAddressedBy(message)) {
            return named;
        }
        if (message.kind() == Mad.Kind.REJ && message.get(Rej.REASON) == Rejections.TIMEOUT) {
            PeerKey requester = new PeerKey(source, message.getLong(Rej.INFO_GUID), message.get(SENDER_ID));
            return board.byRemoteId.get(requester) instanceof Connection withdrawn ? withdrawn : null;
        }
        return null;
    }

    private @Nullable Conversation find(int localId, InetAddress source) {
        Conversation conversation = board.byLocalId.get(localId);
        return conversation != null && conversation.path().peer().equals(source) ? conversation : null;
    }

    /** Tells a peer that the connection which it speaks of is gone, so that it need not wait to find out. */
    private void answerStray(Mad message, AddressVector back) {
        Mad.Kind kind = message.kind();
        boolean ours = board.couldBeOurs(message.get(RECEIVER_ID));
        // We may confirm a disconnection for a dead neighbour, but must not answer its pulse, which names no queue
        // pair.
        if (kind == Mad.Kind.DREQ && (ours || message.get(Dreq.RECEIVER_QUEUE_PAIR) != 0)) {
            board.outbox.sendOnce(back, message.answer(Mad.Kind.DREP));
        } else if ((kind == Mad.Kind.REP || kind == Mad.Kind.RTU) && ours) {
            TimeWait.Entry ended = kind == Mad.Kind.REP
                    ? board.timeWait.find(
                            new PeerKey(back.destination(), message.getLong(Rep.GUID), message.get(SENDER_ID)))
                    : null;
            Mad lastWord = ended == null ? null : ended.lastWord();
            board.outbox.sendOnce(back, lastWord != null ? lastWord : Rejections.of(message, Rejections.UNKNOWN_ID));
        }
    }

    private static boolean isHost(InetAddress address) {
        return !address.isMulticastAddress() && !address.isAnyLocalAddress();
    }
}
