package io.adverb.soft.local;

import static io.adverb.soft.local.RingLayout.STATE_ENDED;
import static io.adverb.soft.local.RingLayout.STATE_PORT_DOWN;
import static io.adverb.soft.local.RingLayout.STATE_READY;

import io.adverb.DeviceEvent;
import io.adverb.Status;
import io.adverb.soft.link.Counter;
import io.adverb.soft.local.LocalResponder.Wait;
import io.adverb.soft.queue.QueuePairContext;
import io.adverb.soft.queue.ReceiveQueue;
import io.adverb.soft.queue.ResponderError;
import org.jspecify.annotations.Nullable;

/**
 * Notices what has gone wrong with a local queue pair, or has timed out, and fails it. Its methods are called under the
 * engine's lock and the queue pair's monitor, but for those that a timer calls.
 */
final class LocalFailures {
    static final String CORRUPT = "the connection's shared memory is corrupt: look for a stray write in either process";

    /** How long the connection manager has to end a dead peer's connection, with its cause, before requests fail. */
    private static final long MANAGER_GRACE_NANOS = 50_000_000;

    final LocalDeadlines deadlines;

    /** Whether a timer will notice if a request that is posted now goes unanswered. */
    boolean watched;

    boolean corrupt;

    @Nullable
    String fatal;

    boolean inLineForReceive;

    private final LocalQueuePair queuePair;
    private final LocalTransport transport;
    private final QueuePairContext context;
    private final OwnEnd own;
    private final LocalRequester requester;
    private final LocalResponder responder;
    private boolean awaitsManager;
    private long progressWhenChecked;
    private boolean movedBeforeCheck;

    LocalFailures(LocalQueuePair queuePair, LocalTransport transport, OwnEnd own) {
        this.queuePair = queuePair;
        this.transport = transport;
        this.own = own;
        context = queuePair.context;
        requester = queuePair.requester;
        responder = queuePair.responder;
        deadlines = new LocalDeadlines(transport.timers.create(this::onTimer));
    }

    void awaitManager() {
        awaitsManager = true;
        transport.timers.create(this::onManagerLate).setAt(transport.host.nowNanos() + MANAGER_GRACE_NANOS);
    }

    void stopAwaitingReceive() {
        if (inLineForReceive) {
            inLineForReceive = false;
            context.receives.stopAwaiting(context);
        }
    }

    /** Acts on what has gone wrong or timed out, and returns true if the queue pair has failed. */
    boolean failIfDue(Status sendFailure) {
        long nowNanos = transport.host.nowNanos();
        if (responder.waitsFor == Wait.RECEIVE) {
            awaitReceive(nowNanos);
        }
        if (deadlines.isCheckDue(nowNanos) && queuePair.pairing.peerGoneBecause == null) {
            checkRings();
        }
        if (corrupt) {
            transport.counters.increment(Counter.SHARED_MEMORY_FAILURES);
            queuePair.failSoon(CORRUPT);
        }
        if (queuePair.cutShortBy != null) {
            context.diagnosis.onCutShort(queuePair.cutShortBy);
        }
        ResponderError refused = responder.error;
        reportRefusal();
        if (refused != null) {
            context.executor.failWith(refused);
        } else if (sendFailure != Status.SUCCESS) {
            failOldest(sendFailure);
        } else if (fatal != null) {
            context.diagnosis.onFailure(fatal);
            context.raise(DeviceEvent.Type.QUEUE_PAIR_FATAL);
            context.enterError();
        } else if (queuePair.pairing.peerGoneBecause == null) {
            watchPeer(nowNanos);
        } else if (requester.hasOutstanding() && !awaitsManager) {
            failOldest(Status.RETRY_EXCEEDED);
        }
        return queuePair.stopped;
    }

    /** Only this gives up on a peer, since its offer may lie unread in a socket if this process has been paused. */
    private void onTimer() {
        if (deadlines.haveRetriesRunOut(transport.host.nowNanos())) {
            transport.readSockets();
        }
        synchronized (context) {
            queuePair.attend();
            if (!queuePair.stopped
                    && requester.hasOutstanding()
                    && deadlines.haveRetriesRunOut(transport.host.nowNanos())) {
                failOldest(Status.RETRY_EXCEEDED);
            }
        }
    }

    /** A program that changes its queue pair's states itself may leave it ready to send. */
    private void onManagerLate() {
        awaitsManager = false;
        queuePair.attend();
    }

    /** The peer stops copying from the request's buffers before they are handed back. */
    private void failOldest(Status status) {
        if (queuePair.pairing.peerGoneBecause == null) {
            own.setState(STATE_ENDED, 0);
        }
        requester.queue.complete(status);
        context.enterError();
    }

    private void watchPeer(long nowNanos) {
        boolean outstanding = requester.hasOutstanding();
        boolean answers = transport.port.up
                && queuePair.peer.state() == STATE_READY
                && requester.refusal(queuePair.peer) != Refusal.WRONG_PSN;
        boolean wantsCheck = outstanding
                || movedBeforeCheck
                || queuePair.progress() != progressWhenChecked
                || !own.responses.isEmpty()
                || own.requests.isGrown()
                || own.responses.isGrown();
        watched = deadlines.scheduleCheck(wantsCheck, nowNanos) && answers;
        deadlines.timeRetries(outstanding && !answers, context.settings(), nowNanos);
    }

    /** After a second with no traffic, gives grown rings' memory back, and looks for damage that would stall the peer. */
    private void checkRings() {
        own.responses.onConsumed(queuePair.peer.responsesConsumed());
        movedBeforeCheck = queuePair.progress() != progressWhenChecked;
        if (!movedBeforeCheck) {
            corrupt |= !own.requests.isIntact() || !own.responses.isIntact() || requester.lacksResponse(queuePair.peer);
            own.requests.shrink();
            own.responses.shrink();
            if (!own.requests.isEmpty() || !own.responses.isEmpty()) {
                queuePair.peer.ring();
            }
        }
        queuePair.pairing.publishPositions();
        // That may have written an acknowledgement that was held, for which no step would ring now.
        queuePair.peer.ringIfArmed();
        progressWhenChecked = queuePair.progress();
    }

    private void awaitReceive(long nowNanos) {
        ReceiveQueue receives = context.receives;
        if (deadlines.haveRnrRetriesRunOut(
                responder.receiveWaits,
                queuePair.peer.rnrRetries(),
                context.settings().rnrTimerCode,
                receives.hasSource(),
                nowNanos)) {
            responder.refuse(Refusal.NO_RECEIVE);
        } else if (context.wiring.sharedReceives() != null && !receives.hasSource() && !inLineForReceive) {
            inLineForReceive = receives.await(context);
            if (!inLineForReceive) {
                queuePair.retryReceive();
            }
        }
    }

    private void reportRefusal() {
        Refusal refusal = responder.refusal;
        if (refusal == Refusal.NONE) {
            return;
        }
        responder.refusal = Refusal.NONE;
        responder.acknowledge();
        own.refuse(refusal, queuePair.peer.requests.position);
        queuePair.peer.ring();
        switch (refusal) {
            case SOURCE_WITHDRAWN -> transport.counters.increment(Counter.DROPPED_RECALLED);
            case WRONG_PSN -> context.counters.increment(Counter.OUT_OF_SEQUENCE_REQUESTS);
            case NO_RECEIVE -> {}
            default -> context.counters.increment(Counter.ERROR_NAKS_SENT);
        }
    }

    String whyPeerTakesNothing() {
        if (queuePair.pairing.peerGoneBecause != null) {
            return queuePair.pairing.peerGoneBecause;
        }
        if (!transport.port.up || queuePair.peer.state() == STATE_PORT_DOWN) {
            return "the port at one end is down";
        }
        return requester.refusal(queuePair.peer) == Refusal.WRONG_PSN
                ? "its receive PSN is not this queue pair's send PSN"
                : "it has failed or is closed, or it is not connected to this queue pair's number, address and partition";
    }
}
