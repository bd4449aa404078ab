package io.adverb.soft.queue;

import io.adverb.AddressVector;
import io.adverb.DeviceEvent;
import io.adverb.LinkType;
import io.adverb.Operation;
import io.adverb.QueuePair.State;
import io.adverb.QueuePairAttributes;
import io.adverb.QueuePairAttributes.Name;
import io.adverb.soft.link.Counters;
import io.adverb.soft.link.QueuePairCounters;
import io.adverb.soft.memory.Domain;
import io.adverb.soft.memory.KeyAccess;
import io.adverb.soft.memory.Keys;
import io.adverb.spi.EventListener;
import io.adverb.spi.QueuePairDriver;
import io.adverb.spi.QueuePairSpec;
import io.adverb.spi.Transitions;
import io.adverb.spi.WorkRequest;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A queue pair apart from its transport: its state, attributes and work queues.
 *
 * <p>Its monitor is the queue pair's lock. That alone guards the posting of receives, and all of the local transport's
 * data path. RoCE's data path runs under the engine's lock, and changes of state take both.
 */
public final class QueuePairContext {
    /** What all queue pairs of a device share. */
    public record Adapter(QueuePairTable table, Keys keys, Counters counters, QueuePairTransport.Factory transports) {}

    /** What a queue pair is connected to inside its device. */
    public record Wiring(
            Domain domain,
            CompletionRing sendCompletions,
            CompletionRing receiveCompletions,
            @Nullable ReceiveQueue sharedReceives,
            EventListener events) {}

    public final QueuePairSpec spec;
    public final Wiring wiring;
    public final int number;
    public final KeyAccess keys;
    public final ReceiveQueue receives;
    public final RequestExecutor executor;
    public final QueuePairCounters counters;
    public final Diagnosis diagnosis = new Diagnosis(this);

    private final Adapter adapter;
    private volatile State state = State.RESET;
    private volatile @Nullable QueuePairTransport transport;
    private QueuePairSettings settings = QueuePairSettings.UNSET;
    private SendQueue sends;
    private boolean destroyed;
    private boolean reused;

    public QueuePairContext(Adapter adapter, QueuePairSpec spec, Wiring wiring) {
        this.adapter = adapter;
        this.spec = spec;
        this.wiring = wiring;
        counters = new QueuePairCounters(adapter.counters);
        keys = new KeyAccess(adapter.keys, wiring.domain, this);
        receives = wiring.sharedReceives != null
                ? wiring.sharedReceives
                : ReceiveQueue.ownedBy(this, wiring.domain, spec.receiveDepth(), spec.maxReceivePieces());
        executor = new RequestExecutor(this, new KeyAccess(adapter.keys, receives.domain, this));
        sends = new SendQueue(this);
        number = adapter.table.add(this);
    }

    public State state() {
        return state;
    }

    public QueuePairSettings settings() {
        return settings;
    }

    /** Returns the send queue, which a reset replaces. */
    public SendQueue sends() {
        return sends;
    }

    /** Returns the transport, or null before the queue pair is first ready to receive. Any thread may call this. */
    public @Nullable QueuePairTransport transport() {
        return transport;
    }

    public @Nullable AddressVector vector() {
        QueuePairTransport carrier = transport;
        return carrier == null ? null : carrier.vector();
    }

    /** Returns what carries its requests, or else the device's link. */
    public LinkType link(LinkType ofDevice) {
        QueuePairTransport carrier = transport;
        return carrier == null ? ofDevice : carrier.link();
    }

    public synchronized long sendPosition() {
        return sends.tail;
    }

    /** See {@link QueuePairDriver#sendPositionAfter}. Without the engine's lock it may count a request that has just ended. */
    public synchronized long sendPositionAfter(int localKey) {
        for (long position = sends.tail; position > sends.head; position--) {
            SendEntry entry = sends.at(position - 1);
            for (int piece = 0; piece < entry.count(); piece++) {
                if (entry.key(piece) == localKey) {
                    return position;
                }
            }
        }
        return QueuePairDriver.NO_SEND;
    }

    /** See {@link QueuePairDriver#undeliveredSends(long)}. No request succeeds after one that failed. */
    public synchronized long undeliveredSends(long position) {
        QueuePairTransport carrier = transport;
        if (carrier != null) {
            carrier.completeDelivered();
        }
        return Math.max(0, Math.min(position, sends.tail) - sends.head + sends.failed);
    }

    public synchronized long sendProgress() {
        QueuePairTransport carrier = transport;
        return carrier == null ? 0 : carrier.sendProgress();
    }

    public synchronized boolean isPeerWaitingForReceive() {
        QueuePairTransport carrier = transport;
        return carrier != null && carrier.isPeerWaitingForReceive();
    }

    /** Tells whether it had a peer before its last reset. */
    public boolean isReused() {
        return reused;
    }

    public boolean isReceiving() {
        State now = state;
        return now != State.RESET && now != State.INIT && now != State.ERROR;
    }

    public boolean isSending() {
        State now = state;
        return now == State.READY_TO_SEND || now == State.SEND_QUEUE_DRAINED;
    }

    /** Returns its counts by name. Those of its traffic start again when it is reset. */
    public synchronized Map<String, Long> countersByName() {
        QueuePairTransport carrier = transport;
        Map<String, Long> named = new LinkedHashMap<>();
        named.put("sends_posted", sends.tail);
        named.put("sends_finished", sends.head);
        named.put("packets_received", carrier == null ? 0 : carrier.countReceived());
        named.putAll(counters.snapshot());
        return Collections.unmodifiableMap(named);
    }

    public synchronized void modify(QueuePairAttributes change) {
        QueuePairTransport carrier = transport;
        if (carrier != null) {
            carrier.settle();
        }
        State from = state;
        State to = Transitions.check(spec.type(), from, change);
        if (to == State.RESET) {
            reset();
            diagnosis.clear();
            return;
        }
        QueuePairSettings changed = new QueuePairSettings(settings.attributes.plus(change));
        if (carrier == null && to == State.READY_TO_RECEIVE) {
            carrier = adapter.transports.attach(this, changed);
            transport = carrier;
        } else if (carrier != null && change.has(Name.ADDRESS_VECTOR)) {
            if (sends.isDraining()) {
                throw new IllegalStateException(
                        "the send queue is still draining: change its address when it has drained");
            }
            carrier.readdress(change.addressVector(), changed);
        }
        settings = changed;
        if (to == State.ERROR) {
            enterError();
            return;
        }
        state = to;
        if (from == State.SEND_ERROR) {
            diagnosis.clear();
        }
        if (to == State.SEND_QUEUE_DRAINED && from != to) {
            sends.beginDrain(change.has(Name.NOTIFY_DRAINED) && change.notifyDrained());
        }
        if (carrier != null) {
            carrier.onModified(change);
        }
    }

    public synchronized QueuePairAttributes query() {
        QueuePairAttributes now =
                settings.attributes.plus(QueuePairAttributes.to(state)).draining(sends.isDraining());
        QueuePairTransport carrier = transport;
        AddressVector vector = vector();
        now = vector == null ? now : now.addressVector(vector);
        return carrier == null ? now : carrier.withLivePsns(now);
    }

    /** Posts under the engine's lock, and returns how many requests found room. */
    public synchronized int postSends(WorkRequest[] requests, int from, int to) {
        checkTakesSends();
        int posted = sends.add(requests, from, to);
        onPosted();
        return posted;
    }

    /** Posts under the engine's lock. See {@link io.adverb.spi.QueuePairDriver#postSend}. */
    public synchronized boolean postSend(
            Operation operation, long id, int key, long address, long bytes, int remoteKey, long remoteAddress) {
        checkTakesSends();
        boolean posted = sends.add(operation, id, key, address, bytes, remoteKey, remoteAddress);
        onPosted();
        return posted;
    }

    /** Throws unless receives may be posted. The caller holds the monitor. */
    public void checkTakesReceives() {
        if (state == State.RESET || wiring.sharedReceives != null) {
            throw refuse("takes no receives in state RESET, or if it has a shared queue");
        }
    }

    /** Hears of new receives, under the monitor, and tells whether {@link #useNewReceives} must follow. */
    public boolean onReceivesPosted() {
        QueuePairTransport carrier = transport;
        return state == State.ERROR || (carrier != null && carrier.onReceivesPosted());
    }

    /** Flushes the receives in the error state, and otherwise gives them to a request that waits. */
    public synchronized void useNewReceives() {
        QueuePairTransport carrier = transport;
        if (state == State.ERROR) {
            executor.flush(wiring.sharedReceives == null);
        } else if (carrier != null) {
            carrier.resume();
        }
    }

    public synchronized void destroy() {
        QueuePairTransport carrier = transport;
        if (carrier != null) {
            carrier.settle();
        }
        reset();
        destroyed = true;
        adapter.table.remove(this);
    }

    public void raise(DeviceEvent.Type event) {
        wiring.events.onEvent(event, 0);
    }

    /** Fails the queue pair before the turn ends, for callers that are in the middle of its queues. */
    public void failSoon(String cause) {
        QueuePairTransport carrier = transport;
        if (state != State.ERROR && carrier != null) {
            carrier.failSoon(cause);
        }
    }

    public void enterSendError() {
        state = State.SEND_ERROR;
        sends.flush();
    }

    public synchronized void enterError() {
        if (state == State.ERROR) {
            return;
        }
        stopTransport();
        sends.flush();
        executor.flush(wiring.sharedReceives == null);
        if (wiring.sharedReceives != null) {
            raise(DeviceEvent.Type.LAST_REQUEST_REACHED);
        }
        String failure = diagnosis.failure();
        if (failure != null) {
            wiring.events.onFailure(failure);
        }
    }

    private void checkTakesSends() {
        if (state.compareTo(State.READY_TO_SEND) < 0) {
            throw refuse("is in state " + state + ": move it to READY_TO_SEND before sending");
        }
    }

    private IllegalStateException refuse(String why) {
        return new IllegalStateException("the queue pair " + (destroyed ? "is closed: make a new one" : why));
    }

    private void onPosted() {
        QueuePairTransport carrier = transport;
        if (isSending() && carrier != null) {
            carrier.onPosted();
        } else {
            sends.flush();
        }
    }

    private void stopTransport() {
        state = State.ERROR;
        QueuePairTransport carrier = transport;
        if (carrier != null) {
            carrier.stop();
        }
    }

    private void reset() {
        if (state != State.ERROR) {
            stopTransport();
        }
        if (wiring.sharedReceives == null) {
            executor.forget();
            receives.clear();
        } else {
            // The shared queue outlives this queue pair, so the program must get that buffer back.
            executor.flush(false);
        }
        QueuePairTransport carrier = transport;
        if (carrier != null) {
            carrier.close();
            reused = true;
        }
        transport = null;
        settings = QueuePairSettings.UNSET;
        sends = new SendQueue(this);
        state = State.RESET;
    }
}
