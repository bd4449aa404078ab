package io.adverb.soft.local;

import static io.adverb.soft.local.RingLayout.STATE_ENDED;
import static io.adverb.soft.local.RingLayout.STATE_PORT_DOWN;
import static io.adverb.soft.local.RingLayout.STATE_READY;

import io.adverb.AddressVector;
import io.adverb.DeviceEvent;
import io.adverb.QueuePair;
import io.adverb.QueuePair.State;
import io.adverb.soft.link.Counter;
import io.adverb.soft.local.LocalResponder.Wait;
import io.adverb.soft.queue.Destination;
import io.adverb.soft.queue.PortState;
import io.adverb.soft.queue.QueuePairContext;
import io.adverb.soft.queue.QueuePairSettings;
import io.adverb.soft.wire.Gid;
import io.adverb.spi.Rights;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Offers a local queue pair's end to its peer, pairs it with the peer's, and parts them. Used under the engine's lock. */
final class LocalPairing {
    Destination destination;
    boolean offered;

    @Nullable
    String peerGoneBecause;

    private final LocalQueuePair queuePair;
    private final LocalTransport transport;
    private final QueuePairContext context;
    private final OutboundPeer outbound;
    private final OwnEnd own;

    LocalPairing(
            LocalQueuePair queuePair,
            LocalTransport transport,
            Destination destination,
            OutboundPeer outbound,
            OwnEnd own) {
        this.queuePair = queuePair;
        this.transport = transport;
        this.destination = destination;
        this.outbound = outbound;
        this.own = own;
        context = queuePair.context;
    }

    void offerOnce(QueuePairSettings settings) {
        if (!offered) {
            offered = true;
            own.describe(sourceGid(), destination.gid, settings.partitionKey);
            outbound.offer(own, context.number, settings.remoteQueuePair);
            PeerEnd end = transport.findOffer(settings.remoteQueuePair);
            if (end != null) {
                consider(end);
            }
        }
    }

    void readdress(AddressVector vector, QueuePairSettings settings) {
        if (!vector.destination().equals(destination.vector().destination())) {
            throw new IllegalArgumentException(
                    "a connection through shared memory keeps its peer's address: reset the queue pair to change that");
        }
        Destination fresh =
                Destination.ofConnection(transport.link, QueuePair.Type.RELIABLE, vector, settings.pathMtuBytes);
        destination.close();
        destination = fresh;
    }

    boolean writesTo(OutboundPeer device) {
        return outbound.equals(device);
    }

    /** Pairs with an end that the peer offers, if it is the one that this queue pair leads to. */
    void consider(PeerEnd end) {
        synchronized (context) {
            QueuePairSettings settings = context.settings();
            if (queuePair.stopped
                    || !offered
                    || peerGoneBecause != null
                    || end.sourceQueuePair != settings.remoteQueuePair
                    || end.destinationQueuePair != context.number) {
                return;
            }
            if (!end.leadsBetween(destination.gid, sourceGid())) {
                context.counters.increment(Counter.DROPPED_WRONG_SOURCE);
            } else if (!PortState.partitionsMatch(end.partitionKey(), settings.partitionKey)) {
                context.counters.increment(Counter.PARTITION_KEY_VIOLATIONS);
            } else if (end.reader == null && !queuePair.peer.exists()) {
                end.reader = queuePair;
                queuePair.peer = end;
                queuePair.responder.readFrom(end);
                announce();
            }
        }
    }

    /** Takes the last of an end that will not change again. The peer's queue pair may offer another after a reset. */
    void onPeerWithdrawn() {
        synchronized (context) {
            queuePair.settle();
            unpair();
            queuePair.attend();
        }
    }

    void onPeerGone(String cause) {
        synchronized (context) {
            queuePair.settle();
            if (queuePair.stopped || peerGoneBecause != null) {
                return;
            }
            withdraw();
            peerGoneBecause = cause;
            queuePair.unaided = false;
        }
        if (transport.host.onPeerGone(context.number)) {
            queuePair.failures.awaitManager();
        }
        queuePair.attend();
    }

    /** Writes the header afresh, and has the peer look at it. */
    void announce() {
        synchronized (context) {
            if (!queuePair.stopped && peerGoneBecause == null) {
                publishState();
                publishPositions();
                queuePair.peer.ring();
                queuePair.attend();
            }
        }
    }

    void establish() {
        if (queuePair.responder.waitsFor == Wait.EVER) {
            return;
        }
        if (queuePair.peer.startsElsewhere(context.settings().attributes.receivePsn())) {
            queuePair.responder.refuse(Refusal.WRONG_PSN);
            return;
        }
        queuePair.established = true;
        if (context.state() == State.READY_TO_RECEIVE) {
            context.raise(DeviceEvent.Type.ESTABLISHED);
        }
        transport.host.onFirstRequest(context.number);
    }

    void publishState() {
        QueuePairSettings settings = context.settings();
        boolean readable = transport.port.up
                && !queuePair.paced
                && (settings.rights & Rights.REMOTE_READ) != 0
                && settings.incomingReadDepth > 0;
        own.setState(transport.port.up ? STATE_READY : STATE_PORT_DOWN, readable ? context.wiring.domain().number : 0);
    }

    /** A step that was cut short may have passed a message that the program never got. */
    void publishPositions() {
        if (queuePair.peer.exists() && queuePair.cutShortBy == null) {
            queuePair.responder.acknowledge();
            own.setResponsesConsumed(queuePair.peer.responses.position);
        }
    }

    void withdraw() {
        if (peerGoneBecause == null) {
            publishPositions();
            own.setState(STATE_ENDED, 0);
            queuePair.peer.ring();
            outbound.withdraw(own, context.number);
            unpair();
        }
    }

    private void unpair() {
        queuePair.countReceived();
        queuePair.counts.onUnpaired();
        queuePair.established = false;
        if (queuePair.peer.exists()) {
            queuePair.peer.reader = null;
        }
        queuePair.failures.stopAwaitingReceive();
        queuePair.sendsShort = false;
        queuePair.receivesShort = false;
        queuePair.peer = PeerEnd.NONE;
        queuePair.responder.readFrom(queuePair.peer);
        queuePair.requester.onUnpaired();
    }

    private Gid sourceGid() {
        return Gid.of(Objects.requireNonNull(destination.vector().source()));
    }
}
