package io.adverb.soft.transport;

import io.adverb.Status;
import io.adverb.soft.link.Counter;
import io.adverb.soft.time.Timer;
import io.adverb.spi.TimerCodes;

/**
 * Decides when a reliable requester goes back, and when it gives up. A silence of about a round trip is repaired without
 * spending a retry, so the ACK timeout can be long enough to outlast a garbage collection at no cost in speed.
 */
final class Recovery {
    private static final int ENDLESS_RNR_RETRIES = 7;
    private static final long NEVER = -1;
    private static final long LONGEST_REPAIR_NANOS = 500_000_000;

    /** No program in user space answers as fast as the shortest timeouts ask. Hardware has such a floor too. */
    private static final long LEAST_ACK_TIMEOUT_NANOS =
            TimerCodes.ackTimeout(12).toNanos();

    /** Endless RNR retries slow down to this, so that a receiver that posts nothing for long costs little. */
    private static final long SLOWEST_RNR_NANOS = 4_000_000;

    private final ReliableRequester requester;
    private final Endpoint endpoint;
    private final Transport transport;
    private final Timer silence;
    private final Timer receiverWait;
    private long silentSinceNanos;
    private long repairNanos;
    private int timeouts;
    private int refusals;
    private boolean probing;
    private boolean givenUp;

    // How far the requester had come when it last went back for a reported loss, and when that was.
    private long wentBackFromPsn;
    private long wentBackAtNanos;

    /** When the silence began that is being repaired. */
    private long repairedSinceNanos = NEVER;

    /** How long the last repaired silence lasted, or 0 once that has been learnt from, and when it ended. */
    private long lastSilenceNanos;

    private long lastSilenceEndNanos;

    Recovery(ReliableRequester requester) {
        this.requester = requester;
        endpoint = requester.endpoint;
        transport = requester.transport;
        silence = endpoint.createTimer(this::onSilence);
        receiverWait = endpoint.createTimer(endpoint::schedule);
    }

    /** Tells whether only one packet may be in flight, until the peer answers. */
    boolean isProbing() {
        return probing;
    }

    boolean hasGivenUp() {
        return givenUp;
    }

    boolean isWaitingForReceiver() {
        return receiverWait.isSet();
    }

    void onSent() {
        if (!silence.isSet()) {
            restartSilence();
        }
    }

    /**
     * A second answer soon after a repair shows that nothing was lost: the silence was a round trip. A repair is
     * never timed, so without this a path slower than the repair time would have every flight sent twice, for ever.
     */
    void onRepeatedAnswer() {
        if (transport.nowNanos - lastSilenceEndNanos < lastSilenceNanos) {
            endpoint.peer().roundTrip.onSuspected(Math.min(LONGEST_REPAIR_NANOS, lastSilenceNanos), transport.nowNanos);
            lastSilenceNanos = 0;
        }
    }

    void onProgress() {
        if (repairedSinceNanos != NEVER) {
            lastSilenceNanos = transport.nowNanos - repairedSinceNanos;
            lastSilenceEndNanos = transport.nowNanos;
            repairedSinceNanos = NEVER;
        }
        timeouts = 0;
        refusals = 0;
        probing = false;
        receiverWait.suspend();
        if (requester.hasOutstanding()) {
            restartSilence();
        } else {
            silence.suspend();
        }
    }

    /**
     * Goes back because the peer is known to lack a packet, unless that news is older than the last resending. Reordering
     * draws many such reports from one flight, and a new flight for each would multiply without end.
     */
    void onLoss() {
        Peer peer = endpoint.peer();
        peer.onGap(transport.nowNanos);
        if (requester.ackedPsn < wentBackFromPsn
                && transport.nowNanos - wentBackAtNanos < peer.roundTrip.soonestAnswerNanos()) {
            return;
        }
        wentBackFromPsn = requester.highestPsn;
        wentBackAtNanos = transport.nowNanos;
        requester.goBack();
        if (!isWaitingForReceiver()) {
            requester.timeOldest();
        }
    }

    void onReceiverNotReady(int timerCode) {
        if (isWaitingForReceiver()) {
            return;
        }
        int allowed = endpoint.settings.rnrRetries;
        if (allowed != ENDLESS_RNR_RETRIES && refusals >= allowed) {
            requester.fail(Status.RNR_RETRY_EXCEEDED);
            return;
        }
        long waitNanos = TimerCodes.rnrDelayNanos(timerCode);
        if (allowed == ENDLESS_RNR_RETRIES) {
            waitNanos = Math.max(waitNanos, Math.min(SLOWEST_RNR_NANOS, waitNanos << (refusals / 2)));
        }
        endpoint.counters.increment(Counter.RNR_WAITS);
        refusals = Math.min(refusals + 1, 20);
        timeouts = 0;
        probing = true;
        repairedSinceNanos = NEVER;
        silence.suspend();
        receiverWait.setAt(transport.nowNanos + waitNanos);
        requester.goBack();
    }

    void stop() {
        silence.cancel();
        receiverWait.cancel();
    }

    private void restartSilence() {
        silentSinceNanos = transport.nowNanos;
        repairNanos = Math.min(LONGEST_REPAIR_NANOS, endpoint.peer().roundTrip.repairNanos(transport.nowNanos));
        setSilenceTimer();
    }

    private void setSilenceTimer() {
        silence.setAt(Math.min(transport.nowNanos + repairNanos, timeoutAtNanos()));
    }

    private long timeoutAtNanos() {
        long timeoutNanos = endpoint.settings.ackTimeoutNanos;
        return timeoutNanos == 0 ? Long.MAX_VALUE : silentSinceNanos + Math.max(timeoutNanos, LEAST_ACK_TIMEOUT_NANOS);
    }

    private void onSilence() {
        if (!requester.hasAsked()) {
            // Other adapters answer only when asked, which a packet that is sent again always does.
            probing = true;
            restartSilence();
            requester.goBack();
            return;
        }
        if (!probing) {
            repairedSinceNanos = silentSinceNanos;
        }
        if (transport.nowNanos < timeoutAtNanos()) {
            endpoint.counters.increment(Counter.TAIL_REPAIRS);
        } else {
            endpoint.counters.increment(Counter.ACK_TIMEOUTS);
            if (timeouts++ >= endpoint.settings.retries) {
                givenUp = true;
                requester.fail(Status.RETRY_EXCEEDED);
                return;
            }
            silentSinceNanos = transport.nowNanos;
        }
        // A queue pair that is dead for good must not keep shrinking the window of its neighbours.
        // Shared memory loses nothing that a NAK would not report: its silences are pauses.
        if (!probing && endpoint.destination().lender() == null) {
            endpoint.peer().onLoss(transport.nowNanos);
        }
        probing = true;
        repairNanos = Math.min(LONGEST_REPAIR_NANOS, repairNanos * 2);
        setSilenceTimer();
        requester.goBack();
    }
}
