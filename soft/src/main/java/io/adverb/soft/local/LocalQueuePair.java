package io.adverb.soft.local;

import static io.adverb.soft.local.RingLayout.RING_BYTES;
import static io.adverb.soft.local.RingLayout.STATE_ENDED;
import static io.adverb.soft.local.RingLayout.STEP_BYTES;

import io.adverb.AddressVector;
import io.adverb.LinkType;
import io.adverb.Operation;
import io.adverb.QueuePair.State;
import io.adverb.QueuePairAttributes;
import io.adverb.Status;
import io.adverb.soft.local.LocalResponder.Wait;
import io.adverb.soft.queue.ActiveSet;
import io.adverb.soft.queue.CompletionRing;
import io.adverb.soft.queue.Destination;
import io.adverb.soft.queue.QueuePairContext;
import io.adverb.soft.queue.QueuePairSettings;
import io.adverb.soft.queue.QueuePairTransport;
import io.adverb.soft.queue.SendEntry;
import io.adverb.spi.CompletionRecord;
import io.adverb.spi.OutOfLine;
import io.adverb.spi.WorkRequest;
import org.jspecify.annotations.Nullable;

/**
 * A queue pair's local transport: the owner of its requester and responder.
 *
 * <p>A post or a poll does a <i>step</i> under the queue pair's monitor alone, and reads no clock. Whatever is rare, such
 * as a failure, a timer, a change of keys or a call to the program, needs the engine's lock, which comes first in the order
 * of locks. So the step stops short of it, and its thread then calls {@link #attend} with both.
 */
public final class LocalQueuePair implements QueuePairTransport, ActiveSet.Member {
    /** What a post returns if the queue pair has stopped, and the engine must take the request. */
    public static final int STOPPED = -1;

    private static final long NOBODY = 0;

    final QueuePairContext context;
    final CompletionRing sendCompletions;
    final CompletionRing receiveCompletions;
    final boolean hasOneCompletionQueue;
    final LocalRequester requester;
    final LocalResponder responder;
    final LocalPairing pairing;
    final LocalFailures failures;
    final LocalCounts counts;

    // Guarded by the engine's lock.
    boolean listed;
    int placeInList;

    private final LocalTransport transport;
    private final OwnEnd own;
    private final ShortSends shortSends;
    private final ShortReads shortReads;
    private final Runnable attend = this::attend;
    private final Runnable attendWithEngine = this::attendWithEngine;
    private final Runnable transmit = this::transmit;
    private final Runnable step = this::step;
    private final Runnable onRung = this::onRung;

    PeerEnd peer = PeerEnd.NONE;
    private volatile boolean active;
    boolean established;
    boolean stopped;
    boolean paced;

    /** Whether steps may be made without the engine's lock, and whether the current one has it. */
    boolean unaided;

    private boolean hasEngine;
    private boolean needsEngine;

    /** Whether nothing stands in the way of {@link ShortSends}. Whatever changes that clears these, and attending sets them. */
    boolean sendsShort;

    boolean receivesShort;

    private boolean responsesConsumed;

    @Nullable
    Throwable cutShortBy;

    private long pollerId = NOBODY;
    private long progressWhenAsked;
    private long servedAtLastLook;

    LocalQueuePair(
            LocalTransport transport,
            QueuePairContext context,
            Destination destination,
            OutboundPeer outbound,
            OwnEnd own) {
        this.transport = transport;
        this.context = context;
        this.own = own;
        sendCompletions = context.wiring.sendCompletions();
        receiveCompletions = context.wiring.receiveCompletions();
        hasOneCompletionQueue = sendCompletions.equals(receiveCompletions);
        requester = new LocalRequester(this, own.requests);
        responder = new LocalResponder(this, own);
        shortSends = new ShortSends(context, requester, responder, own.requests, transport.link);
        shortReads = new ShortReads(context, requester);
        pairing = new LocalPairing(this, transport, destination, outbound, own);
        failures = new LocalFailures(this, transport, own);
        counts = new LocalCounts(transport.counters, context.counters);
    }

    // The data path. Its callers hold no lock.

    /** Returns 1 if the request found room, 0 if it did not, or {@link #STOPPED}. See {@link io.adverb.spi.QueuePairDriver#postSend}. */
    public int post(
            Operation operation, long id, int key, long address, long bytes, int remoteKey, long remoteAddress) {
        boolean posted = operation == Operation.SEND
                ? postShortSend(id, key, address, bytes)
                : operation == Operation.READ && postShortRead(id, key, address, bytes, remoteKey, remoteAddress);
        return posted ? 1 : postOther(operation, id, key, address, bytes, remoteKey, remoteAddress);
    }

    private boolean postShortSend(long id, int key, long address, long bytes) {
        synchronized (context) {
            try {
                if (!sendsShort || !shortSends.post(id, key, address, bytes)) {
                    return false;
                }
                peer.ringIfArmed();
                return true;
            } catch (VirtualMachineError e) {
                cutShortBy = e;
                unaided = false;
                sendsShort = false;
                receivesShort = false;
                needsEngine = true;
                throw e;
            }
        }
    }

    /** The completion waits for a poller, so the queue must have nobody to wake, and must be polling this queue pair. */
    private boolean postShortRead(long id, int key, long address, long bytes, int remoteKey, long remoteAddress) {
        synchronized (context) {
            try {
                if (!sendsShort
                        || sendCompletions.isAwaited()
                        || !shortReads.read(peer, id, key, address, bytes, remoteKey, remoteAddress)) {
                    return false;
                }
                if (active) {
                    return true;
                }
            } catch (VirtualMachineError e) {
                cutShortBy = e;
                unaided = false;
                sendsShort = false;
                receivesShort = false;
                needsEngine = true;
                throw e;
            }
        }
        transport.host.runIfOpen(onRung);
        return true;
    }

    private int postOther(
            Operation operation, long id, int key, long address, long bytes, int remoteKey, long remoteAddress) {
        synchronized (context) {
            if (stopped || !context.isSending()) {
                return STOPPED;
            }
            if (!requester.queue.add(operation, id, key, address, bytes, remoteKey, remoteAddress)) {
                return 0;
            }
            sendPosted();
        }
        attendIfNeeded();
        return 1;
    }

    /** Returns how many of the requests found room, or {@link #STOPPED}. */
    public int post(WorkRequest[] requests, int from, int to) {
        int posted;
        synchronized (context) {
            if (stopped || !context.isSending()) {
                return STOPPED;
            }
            int next = from;
            try {
                while (sendsShort && next < to && shortSends.post(requests[next])) {
                    next++;
                }
                if (next > from) {
                    peer.ringIfArmed();
                }
            } catch (VirtualMachineError e) {
                cutShortBy = e;
                unaided = false;
                sendsShort = false;
                receivesShort = false;
                needsEngine = true;
                throw e;
            }
            posted = next - from;
            if (next < to) {
                int others = requester.queue.add(requests, next, to);
                if (others > 0) {
                    sendPosted();
                }
                posted += others;
            }
        }
        attendIfNeeded();
        return posted;
    }

    @Override
    public boolean hasWorkFor(CompletionRing queue) {
        pollerId = Thread.currentThread().threadId();
        return !shortSends.isResting() && hasWork(queue == sendCompletions);
    }

    @Override
    public int pollUsual(CompletionRing queue, CompletionRecord[] records, int from, int limit) {
        synchronized (context) {
            if (!receivesShort || !active || !queue.takesDirect() || !requester.isCaughtUp()) {
                return from;
            }
            int filled = from;
            try {
                if (queue == sendCompletions && requester.queue.head < requester.cursor) {
                    // Half is left to receives, so that neither kind of completion can keep the other out.
                    filled = shortSends.complete(
                            peer, records, from, hasOneCompletionQueue ? (from + limit + 1) / 2 : limit);
                }
                if (queue == receiveCompletions && established) {
                    long position = peer.requests.position;
                    filled = shortSends.deliver(peer, records, filled, limit);
                    if (peer.requests.position != position && responder.onDelivered(position)) {
                        peer.ringIfArmed();
                    }
                }
            } catch (VirtualMachineError e) {
                cutShortBy = e;
                unaided = false;
                sendsShort = false;
                receivesShort = false;
                needsEngine = true;
                throw e;
            }
            return filled;
        }
    }

    @Override
    public boolean poll() {
        if (!hasWork(sendCompletions.isPolledByCaller())) {
            return false;
        }
        synchronized (context) {
            if (stopped) {
                return false;
            }
            if (unaided) {
                OutOfLine.run(step);
            }
            needsEngine |= !unaided || !active;
        }
        attendIfNeeded();
        return true;
    }

    /** Blocks until the peer writes, or for a moment, and tells whether there may be work. It stays active. */
    boolean nap(Doorbell doorbell, CompletionRing queue) {
        int napNumber;
        synchronized (context) {
            if (!receivesShort || !active) {
                return false;
            }
            napNumber = doorbell.announceNap();
            own.arm(true);
            if (hasWork(queue == sendCompletions) || queue.holdsAny() || doorbell.isRung()) {
                return true;
            }
        }
        return doorbell.nap(napNumber);
    }

    @Override
    public boolean isActive() {
        return active;
    }

    @Override
    public boolean onReceivesPosted() {
        if (responder.waitsFor != Wait.RECEIVE) {
            return false;
        }
        retryReceive();
        return !active;
    }

    /** Sends complete only when someone asks for them, which keeps that work out of the way of receives. */
    private boolean hasWork(boolean pollsSends) {
        try {
            PeerEnd end = peer;
            return responder.hasWork(end)
                    || ((pollsSends || !requester.isCaughtUp() || sendCompletions.isAwaited())
                            && requester.hasWork(end))
                    || needsEngine;
        } catch (IllegalStateException unmapped) {
            return false;
        }
    }

    private boolean peerAwaitsService() {
        try {
            return responder.hasWork(peer);
        } catch (IllegalStateException unmapped) {
            return false;
        }
    }

    private void sendPosted() {
        if (!unaided) {
            needsEngine = true;
            return;
        }
        try {
            long before = own.requests.position;
            OutOfLine.run(transmit);
            if (own.requests.position != before) {
                peer.ringIfArmed();
                needsEngine |= !failures.watched;
            } else {
                requester.retire();
                needsEngine |= !failures.watched && requester.hasOutstanding();
            }
            needsEngine |= !active && requester.hasWork(peer);
        } catch (RuntimeException | VirtualMachineError e) {
            cutShortBy = e;
            unaided = false;
            sendsShort = false;
            receivesShort = false;
            needsEngine = true;
        }
    }

    private void step() {
        try {
            PeerEnd end = peer;
            long writtenBefore = own.requests.position + own.responses.position;
            boolean forReceives = !hasEngine && receiveCompletions.isPolledByCaller();
            if (hasOneCompletionQueue) {
                // Or else a stream of receives would fill every poll.
                requester.retire();
            }
            boolean changed = responder.poll(end, forReceives);
            requester.poll(end);
            if (hasEngine
                    || sendCompletions.isPolledByCaller()
                    || sendCompletions.isAwaited()
                    || !requester.isCaughtUp()) {
                requester.retire();
            }
            boolean wrote = own.requests.position + own.responses.position != writtenBefore;
            if (changed || wrote || responsesConsumed) {
                responsesConsumed = false;
                end.ringIfArmed();
                needsEngine |= wrote && !failures.watched;
            }
        } catch (RuntimeException | VirtualMachineError e) {
            // Only stores, since the stack may have no room for a call.
            cutShortBy = e;
            unaided = false;
            sendsShort = false;
            receivesShort = false;
            needsEngine = true;
        }
    }

    private void attendIfNeeded() {
        if (needsEngine) {
            OutOfLine.run(attendWithEngine);
        }
    }

    private void attendWithEngine() {
        transport.host.runIfOpen(attend);
    }

    private void transmit() {
        requester.transmit(peer);
    }

    // For the requester and the responder, during a step.

    PeerEnd peer() {
        return peer;
    }

    boolean hasEngine() {
        return hasEngine;
    }

    void needEngine() {
        needsEngine = true;
    }

    boolean isEstablished() {
        return established;
    }

    boolean mayHoldAck() {
        return active && transport.host.holdsAcks();
    }

    boolean isPaced() {
        return paced;
    }

    int mostFragmentBytes() {
        return paced ? context.settings().pathMtuBytes : STEP_BYTES;
    }

    boolean rateAllows() {
        return !paced || failures.deadlines.wakeAt(pairing.destination.notBeforeNanos(), transport.host.nowNanos());
    }

    void spendRate(int bytes) {
        if (paced) {
            pairing.destination.pace(bytes, transport.host.nowNanos());
        }
    }

    void onResponsesConsumed(long position) {
        own.setResponsesConsumed(position);
        responsesConsumed = true;
    }

    void onReceiveMissing() {
        needsEngine |= context.wiring.sharedReceives() != null
                || context.receives.hasSource()
                || peer.rnrRetries() != LocalDeadlines.ENDLESS_RNR_RETRIES;
    }

    void onCorruption() {
        failures.corrupt = true;
        needsEngine = true;
    }

    @Override
    public void failSoon(String cause) {
        failures.fatal = failures.fatal == null ? cause : failures.fatal;
        needsEngine = true;
    }

    // The rest is called under the engine's lock.

    @Override
    public LinkType link() {
        return LinkType.SHARED_MEMORY;
    }

    @Override
    public AddressVector vector() {
        return pairing.destination.vector();
    }

    @Override
    public void readdress(AddressVector vector, QueuePairSettings settings) {
        pairing.readdress(vector, settings);
    }

    /** Takes what the peer's ring holds now, which is at most one lap. */
    @Override
    public void settle() {
        synchronized (context) {
            long start = responder.progress();
            long before;
            do {
                before = responder.progress();
                attend();
            } while (!stopped && responder.progress() != before && responder.progress() - start < RING_BYTES);
        }
    }

    @Override
    public void onModified(QueuePairAttributes change) {
        QueuePairSettings settings = context.settings();
        if (pairing.peerGoneBecause != null) {
            attend();
            return;
        }
        paced = pairing.destination.hasRate();
        if (context.isSending()) {
            own.setSending(settings.attributes.sendPsn(), settings.rnrRetries);
        }
        pairing.publishState();
        pairing.offerOnce(settings);
        attend();
    }

    @Override
    public void onPosted() {
        attend();
    }

    @Override
    public void resume() {
        failures.inLineForReceive = false;
        // More of a backlog may follow. Left inactive, each receive would take one message under the engine's lock.
        onRung();
    }

    @Override
    public void stop() {
        synchronized (context) {
            if (stopped) {
                return;
            }
            stopped = true;
            sendsShort = false;
            receivesShort = false;
            active = false;
            failures.deadlines.cancel();
            pairing.withdraw();
            transport.remove(this);
        }
    }

    @Override
    public void close() {
        pairing.destination.close();
    }

    @Override
    public void completeDelivered() {
        attend();
    }

    @Override
    public long sendProgress() {
        return own.requests.consumed + peer.responses.position;
    }

    @Override
    public boolean isPeerWaitingForReceive() {
        return responder.waitsFor == Wait.RECEIVE;
    }

    @Override
    public long countReceived() {
        synchronized (context) {
            counts.update(requester.slotsWritten + responder.slotsWritten, responder.receiveWaits, peer.receiveWaits());
            return responder.slotsRead;
        }
    }

    @Override
    public String whyUnanswered(SendEntry entry) {
        return "takes nothing from shared memory; " + failures.whyPeerTakesNothing();
    }

    /** Returns when a step that is under way has ended. */
    void awaitStep() {
        synchronized (context) {
            Thread.onSpinWait();
        }
    }

    void onRung() {
        synchronized (context) {
            if (!stopped) {
                activate();
                attend();
            }
        }
    }

    /** A poller that always finds a usual completion never comes to the peer's other requests. Needs no lock. */
    void pollIfNeglected() {
        if (!isPolled() || (responder.progress() == servedAtLastLook && peerAwaitsService())) {
            poll();
        }
        servedAtLastLook = responder.progress();
        forgetPoller();
    }

    /** Tells whether a thread has polled since {@link #forgetPoller}, with nobody waiting. Needs no lock. */
    private boolean isPolled() {
        return pollerId != NOBODY && !sendCompletions.isAwaited() && !receiveCompletions.isAwaited();
    }

    boolean isPolledByAnother() {
        return isPolled() && pollerId != Thread.currentThread().threadId();
    }

    void forgetPoller() {
        pollerId = NOBODY;
    }

    boolean hasMovedSinceAsked() {
        long before = progressWhenAsked;
        progressWhenAsked = progress();
        return progressWhenAsked != before;
    }

    /** Leaves it to the doorbell, or returns false if it turns out to have work. */
    boolean tryDeactivate() {
        synchronized (context) {
            if (!active) {
                return true;
            }
            long before = progress();
            active = false;
            if (pairing.peerGoneBecause == null) {
                own.arm(false);
            }
            attend();
            if (progress() != before && !stopped) {
                activate();
            }
            return !active && !stopped;
        }
    }

    /** Makes a step with both locks, and then does all that steps leave to this. */
    void attend() {
        synchronized (context) {
            needsEngine = false;
            if (stopped || !pairing.offered || hasEngine) {
                return;
            }
            boolean working = transport.port.up && pairing.peerGoneBecause == null && cutShortBy == null;
            unaided = working && !paced && context.state() != State.SEND_QUEUE_DRAINED;
            if (working && !established && peer.requests.hasSlot()) {
                pairing.establish();
            }
            Status failure = Status.SUCCESS;
            if (working && !stopped) {
                failure = stepWithEngine();
            }
            if (!stopped && !failures.failIfDue(failure)) {
                needsEngine = false;
                requester.queue.checkDrained();
                boolean usual = unaided && !stopped && peer.exists();
                sendsShort = usual && failures.watched && context.state() == State.READY_TO_SEND;
                receivesShort = usual;
                if (!stopped && working && hasWork(true)) {
                    activate();
                }
            }
        }
    }

    private Status stepWithEngine() {
        hasEngine = true;
        try {
            if (responder.waitsFor == Wait.ENGINE) {
                responder.waitsFor = Wait.NOTHING;
            } else if (responder.waitsFor == Wait.RECEIVE) {
                retryReceive();
            }
            // Under a static rate whoever goes first uses it all, so requests and responses take turns at that.
            if (paced && requester.slotsWritten < responder.slotsWritten) {
                long before = requester.progress();
                requester.poll(peer);
                if (requester.progress() != before) {
                    peer.ringIfArmed();
                }
            }
            OutOfLine.run(step);
            return cutShortBy == null ? requester.failure(peer) : Status.SUCCESS;
        } finally {
            hasEngine = false;
        }
    }

    /** A request whose sender has ended while it waited has been flushed there, and RoCE would not send it again. */
    void retryReceive() {
        responder.waitsFor = peer.state() == STATE_ENDED ? Wait.EVER : Wait.NOTHING;
    }

    private void activate() {
        active = true;
        transport.active.add(this);
    }

    long progress() {
        return requester.progress() + responder.progress();
    }
}
