package io.adverb.soft.roce;

import io.adverb.AddressVector;
import io.adverb.DeviceEvent;
import io.adverb.LinkType;
import io.adverb.QueuePair.State;
import io.adverb.QueuePairAttributes;
import io.adverb.QueuePairAttributes.Name;
import io.adverb.RdmaException;
import io.adverb.soft.link.Claim;
import io.adverb.soft.link.Counter;
import io.adverb.soft.link.Envelope;
import io.adverb.soft.link.Flow;
import io.adverb.soft.link.PathTrouble;
import io.adverb.soft.link.QueuePairCounters;
import io.adverb.soft.queue.Destination;
import io.adverb.soft.queue.PortState;
import io.adverb.soft.queue.QueuePairContext;
import io.adverb.soft.queue.QueuePairSettings;
import io.adverb.soft.queue.QueuePairTable;
import io.adverb.soft.queue.QueuePairTransport;
import io.adverb.soft.queue.SendEntry;
import io.adverb.soft.time.Timer;
import io.adverb.soft.wire.Ecn;
import io.adverb.soft.wire.Opcode;
import io.adverb.soft.wire.Packet;
import io.adverb.soft.wire.Psn;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A queue pair's RoCE transport: the owner of its requester, completer and responder. */
public final class RoceQueuePair implements QueuePairTransport {
    /** What a queue pair may send before the next has its turn: sixteen of the largest packets, with their overhead. */
    static final int BURST_BYTES = 16 * (4096 + CongestionWindow.PACKET_OVERHEAD_BYTES);

    /** What fits in Ethernet's 1,500 bytes, and in most tunnels. */
    private static final int USUAL_PATH_MTU_BYTES = 1024;

    /** The least time between congestion notifications. Mellanox NICs have such a limit, min_time_between_cnps. */
    private static final long NOTIFICATION_INTERVAL_NANOS = 50_000;

    /** The zeros that follow a notification's base header, in the captures of a Mellanox NIC. */
    private static final int NOTIFICATION_RESERVED_BYTES = 16;

    final RoceTransport transport;
    final QueuePairContext context;
    final Opcode.Service service;
    final QueuePairCounters counters;

    /** Whether it is in the transport's list of queue pairs with something to send. */
    boolean scheduled;

    private final Timer pacing;
    private final Requester requester;
    private final Responder responder;
    private final @Nullable Completer completer;
    private final List<Claim> datagramAddresses = new ArrayList<>(0);
    private @Nullable Destination destination;
    private @Nullable CongestionWindow window;
    private long packetsHeard;
    private long nextNotificationNanos;
    private boolean doomed;
    private boolean stopped;

    /** Under a static rate whoever goes first uses it all, so requests and responses take turns at that. */
    private boolean requestsFirst;

    /** Takes over the destination, which a datagram queue pair lacks. */
    public RoceQueuePair(
            RoceTransport transport, QueuePairContext context, QueuePairSettings settings, @Nullable Destination peer) {
        this.transport = transport;
        this.context = context;
        counters = context.counters;
        service = switch (context.spec.type()) {
            case RELIABLE -> Opcode.Service.RC;
            case UNRELIABLE -> Opcode.Service.UC;
            case DATAGRAM -> Opcode.Service.UD;
        };
        pacing = createTimer(this::onPaceAllows);
        responder = switch (context.spec.type()) {
            case RELIABLE -> new ReliableResponder(this);
            case UNRELIABLE -> new UnreliableResponder(this);
            case DATAGRAM -> new DatagramResponder(this);
        };
        requester = service == Opcode.Service.RC ? new ReliableRequester(this) : new UnreliableRequester(this);
        completer = requester instanceof ReliableRequester reliable ? new Completer(reliable) : null;
        if (peer == null) {
            bindEveryAddress();
        } else {
            leadTo(peer, settings);
        }
    }

    /** Gives a packet to a queue pair, which may be in no state to take it. */
    static void deliver(QueuePairContext context, Packet packet, Envelope envelope) {
        if (context.transport() instanceof RoceQueuePair roce) {
            roce.onPacket(packet, envelope);
        } else {
            context.counters.increment(Counter.DROPPED_NOT_RECEIVING);
        }
    }

    public boolean sendsOn(Flow flow) {
        return destination != null && destination.flow.equals(flow);
    }

    /** Returns a count that grows whenever the peer is heard, or -1 unless it is a reliable one that can send. */
    public long packetsHeard() {
        return completer != null && context.isSending() ? packetsHeard : -1;
    }

    /** Asks the peer for a sign of life, and returns false if only the connection manager can find out. */
    public boolean probe() {
        if (!(requester instanceof ReliableRequester reliable)) {
            return false;
        }
        if (context.isSending()) {
            reliable.sendLivenessProbe();
        }
        // One that has asked until its retries ran out has its answer, though the peer's process may live.
        return context.isSending() || reliable.retransmission.hasGivenUp();
    }

    /** See {@link io.adverb.soft.cm.CmDevice#outlastSilence}. */
    public void outlastSilence() {
        if (requester instanceof ReliableRequester reliable) {
            reliable.retransmission.outlastSilence();
        }
    }

    /** Returns the PSN that it expects next, or -1 if it has stopped. */
    public int expectedPsn() {
        return stopped ? -1 : responder.expectedPsn;
    }

    /** Takes its messages before a PSN as acknowledged, on the word of the peer's connection manager. */
    public void acknowledgeBefore(int psn) {
        if (requester instanceof ReliableRequester reliable && isSending()) {
            reliable.acknowledgeBefore(reliable.ackedPsn + Psn.distance((int) reliable.ackedPsn, psn));
        }
    }

    @Override
    public boolean isPeerWaitingForReceive() {
        return responder instanceof ReliableResponder reliable && reliable.isRefusingForNow();
    }

    @Override
    public LinkType link() {
        return transport.link.type();
    }

    @Override
    public @Nullable AddressVector vector() {
        return destination == null ? null : destination.vector();
    }

    @Override
    public void readdress(AddressVector vector, QueuePairSettings settings) {
        Destination fresh =
                Destination.ofConnection(transport.link, context.spec.type(), vector, settings.pathMtuBytes);
        requester.stop();
        close();
        leadTo(fresh, settings);
    }

    @Override
    public void settle() {
        responder.sendAck();
    }

    @Override
    public void onModified(QueuePairAttributes change) {
        if (change.has(Name.RECEIVE_PSN)) {
            responder.expectedPsn = change.receivePsn();
        }
        if (change.has(Name.SEND_PSN)) {
            requester.start(change.sendPsn());
        }
        if (context.state() == State.READY_TO_SEND) {
            schedule();
        }
    }

    @Override
    public void onPosted() {
        requester.onPosted();
        schedule();
    }

    @Override
    public void failSoon(String cause) {
        doomed = true;
        schedule();
        context.diagnosis.onFailure(cause);
    }

    @Override
    public void stop() {
        stopped = true;
        responder.stop();
        responder.sendAck();
        pacing.cancel();
        requester.stop();
    }

    @Override
    public void close() {
        if (destination != null) {
            destination.close();
        }
        if (window != null) {
            transport.releaseWindow(window);
        }
        datagramAddresses.forEach(Claim::close);
    }

    @Override
    public QueuePairAttributes withLivePsns(QueuePairAttributes attributes) {
        QueuePairAttributes live = destination == null ? attributes : attributes.receivePsn(responder.expectedPsn);
        return live.has(Name.SEND_PSN) ? live.sendPsn((int) requester.nextPsn & Psn.MASK) : live;
    }

    @Override
    public long sendProgress() {
        return requester instanceof ReliableRequester reliable ? reliable.ackedPsn : 0;
    }

    @Override
    public long countReceived() {
        return packetsHeard;
    }

    @Override
    public String whyUnanswered(SendEntry entry) {
        String timeout = "acknowledged nothing in " + (settings().retries + 1) + " tries, with an ACK timeout of "
                + settings().ackTimeoutNanos / 1000 + " us";
        String trouble = findPathTrouble(entry);
        return trouble == null ? timeout : timeout + "; " + trouble;
    }

    private @Nullable String findPathTrouble(SendEntry entry) {
        int mtuBytes = settings().pathMtuBytes;
        String known = PathTrouble.find(transport.link, destination().vector(), mtuBytes);
        long payloadBytes = Math.min(entry.lengthBytes, mtuBytes);
        return known != null || payloadBytes <= USUAL_PATH_MTU_BYTES
                ? known
                : "if short messages get through, the path drops packets with " + payloadBytes
                        + " bytes of payload without saying so: lower the MTU of the route";
    }

    /** Sends a burst, with any ACK behind it so that both share a system call. Returns true if more could go at once. */
    boolean transmit() {
        if (doomed && !stopped) {
            // The first cause is kept, and only an overflow can have kept failSoon from recording one.
            context.diagnosis.onFailure("a thread's stack overflowed in the middle of its work: raise -Xss");
            context.raise(DeviceEvent.Type.QUEUE_PAIR_FATAL);
            context.enterError();
        }
        try {
            boolean more = requestsFirst && isSending() && requester.transmit();
            more |= !stopped && responder.transmit();
            more |= !requestsFirst && isSending() && requester.transmit();
            responder.sendAck();
            return more;
        } catch (RuntimeException | VirtualMachineError e) {
            context.diagnosis.onCutShort(e);
            return false;
        }
    }

    QueuePairSettings settings() {
        return context.settings();
    }

    void schedule() {
        transport.schedule(this);
    }

    /** Tells whether the static rate forbids sending now, and if so arranges to try again when it allows. */
    boolean isPaced(Destination target) {
        if (target.notBeforeNanos() <= transport.nowNanos) {
            return false;
        }
        pacing.setAt(target.notBeforeNanos());
        return true;
    }

    /** Returns what each packet of a message counts for, in a burst and in the window. */
    int packetCostBytes(long messageBytes) {
        return (int) Math.min(messageBytes, settings().pathMtuBytes) + CongestionWindow.PACKET_OVERHEAD_BYTES;
    }

    Destination destination() {
        return Objects.requireNonNull(destination);
    }

    CongestionWindow window() {
        return Objects.requireNonNull(window);
    }

    Timer createTimer(Runnable action) {
        return transport.timers.create(action);
    }

    /** Fills in the transport's outgoing packet as far as every packet of this queue pair is alike. */
    Packet beginPacket(Opcode opcode, int psn, int payloadBytes) {
        return transport.beginPacket(opcode, settings().partitionKey, settings().remoteQueuePair, psn, payloadBytes);
    }

    private boolean isSending() {
        return !stopped && context.isSending();
    }

    private void onPacket(Packet packet, Envelope envelope) {
        boolean congestion = packet.opcode.service == Opcode.Service.CONGESTION;
        if (stopped || (packet.opcode.service != service && !congestion)) {
            counters.increment(Counter.DROPPED_NOT_RECEIVING);
        } else if (destination != null && !destination.gid.sameAs(envelope.source)) {
            counters.increment(Counter.DROPPED_WRONG_SOURCE);
        } else if (!PortState.partitionsMatch(packet.partitionKey, settings().partitionKey)) {
            counters.increment(Counter.PARTITION_KEY_VIOLATIONS);
        } else if (congestion) {
            onCongestion();
        } else {
            try {
                accept(packet, envelope);
            } catch (RuntimeException | VirtualMachineError e) {
                context.diagnosis.onCutShort(e);
            }
        }
    }

    private void accept(Packet packet, Envelope envelope) {
        if (packetsHeard++ == 0 && service != Opcode.Service.UD) {
            if (context.state() == State.READY_TO_RECEIVE) {
                context.raise(DeviceEvent.Type.ESTABLISHED);
            }
            transport.management.onFirstPacket(context.number);
        }
        if (Ecn.isCongested(envelope.trafficClass)) {
            onMarked(packet);
        }
        if (!packet.opcode.isResponse()) {
            if (!stopped) {
                responder.onRequest(packet, envelope);
            }
        } else if (completer != null && isSending()) {
            completer.onResponse(packet);
        } else {
            counters.increment(Counter.STALE_RESPONSES);
        }
    }

    private void onPaceAllows() {
        requestsFirst = !requestsFirst;
        schedule();
    }

    private void onCongestion() {
        counters.increment(Counter.CONGESTION_NOTIFICATIONS);
        if (window != null) {
            window.onMark();
        }
        // A NIC that reads from us has no window to shrink, so its responses pause until its next notification is due.
        if (destination != null && responder instanceof ReliableResponder reliable && reliable.owesResponses()) {
            destination.pauseUntil(transport.nowNanos + NOTIFICATION_INTERVAL_NANOS);
        }
    }

    /** Answers a congestion mark with a notification (CNP). For a response it is we who decide how much is sent. */
    private void onMarked(Packet packet) {
        if (service != Opcode.Service.RC || packet.opcode.kind == Opcode.Kind.ACKNOWLEDGE) {
            return;
        }
        if (packet.opcode.isResponse()) {
            window().onMark();
        }
        if (transport.nowNanos >= nextNotificationNanos) {
            nextNotificationNanos = transport.nowNanos + NOTIFICATION_INTERVAL_NANOS;
            Opcode opcode = Opcode.only(Opcode.Service.CONGESTION, Opcode.Kind.CONGESTION_NOTICE);
            Packet notification = beginPacket(opcode, 0, NOTIFICATION_RESERVED_BYTES);
            transport.reserve(destination().flow);
            destination().flow.buffer().putLong(notification.payloadOffset, 0);
            destination().flow.buffer().putLong(notification.payloadOffset + Long.BYTES, 0);
            transport.commit(destination());
            counters.increment(Counter.CONGESTION_NOTIFICATIONS_SENT);
        }
    }

    private void leadTo(Destination peer, QueuePairSettings settings) {
        destination = peer;
        window = transport.holdWindow(
                new CongestionWindow.Key(peer.vector().destination(), QueuePairTable.slotOf(settings.remoteQueuePair)));
        window.onConnected(settings.pathMtuBytes);
    }

    /** A datagram queue pair names no address, and receives on all, as on a NIC. One IP version is enough. */
    private void bindEveryAddress() {
        RdmaException failure = null;
        for (String wildcard : List.of("0.0.0.0", "::")) {
            try {
                datagramAddresses.add(transport.link.bind(InetAddress.ofLiteral(wildcard)));
            } catch (RdmaException e) {
                failure = failure == null ? e : failure;
            }
        }
        if (datagramAddresses.isEmpty() && failure != null) {
            throw failure;
        }
    }
}
