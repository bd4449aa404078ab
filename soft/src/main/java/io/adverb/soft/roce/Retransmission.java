package io.adverb.soft.roce;

import io.adverb.Status;
import io.adverb.soft.link.Counter;
import io.adverb.soft.time.Timer;
import io.adverb.spi.TimerCodes;

/**
 * Decides when a reliable requester goes back, and when it gives up. After about a round trip without an answer it resends one
 * packet as a probe, which spends no retry, so the ACK timeout can be long enough to outlast a garbage collection at no cost in speed.
 */
final class Retransmission {
    private static final int ENDLESS_RNR_RETRIES = 7;
    private static final long NEVER = -1;
    private static final long LONGEST_PROBE_TIMEOUT_NANOS = 500_000_000;

    /** No program in user space answers as fast as the shortest timeouts ask. Hardware has such a floor too. */
    private static final long LEAST_ACK_TIMEOUT_NANOS =
            TimerCodes.ackTimeout(12).toNanos();

    /** Endless RNR retries slow down to this, so that a receiver that posts nothing for long costs little. */
    private static final long SLOWEST_RNR_NANOS = 4_000_000;

    private final ReliableRequester requester;
    private final RoceQueuePair queuePair;
    private final RoceTransport transport;
    private final Timer timer;
    private final Timer receiverWait;
    private final GapRepair repair = new GapRepair();
    private long waitingSinceNanos;
    private long probeTimeoutNanos;

    /**
     * The doubled timeout of a read or an atomic, which holds until a round trip is measured (Karn's algorithm); or 0. A
     * responder that is behind answers a request and its probe only once, so no repeated answer shows a needless probe.
     */
    private long backedOffNanos;

    private int timeouts;
    private int rnrNaks;
    private boolean probing;

    /** Whether it went back for a timeout alone, so that the flight may only be late. */
    private boolean lossUnproven;

    /** Whether it has gone back for a reported loss, and sent nothing since. */
    private boolean resendIsDue;

    private boolean givenUp;
    private boolean outlastsSilence;
    private long heardAtLastTimeout;

    // How far the requester had come when it last went back for a reported loss, and when that was.
    private long wentBackFromPsn;
    private long wentBackAtNanos;

    /** The gap that an ACK has shown. A NAK for it follows if a later packet does, and is no news. */
    private long nakDuePsn = NEVER;

    /** When the wait began that led to the current probe. */
    private long probedSinceNanos = NEVER;

    /** How long the last wait with a probe lasted, or 0 once it has been counted as a round trip, and when it ended. */
    private long lastTimeoutNanos;

    private long lastTimeoutEndNanos;

    Retransmission(ReliableRequester requester) {
        this.requester = requester;
        queuePair = requester.queuePair;
        transport = requester.transport;
        timer = queuePair.createTimer(this::onTimeout);
        receiverWait = queuePair.createTimer(queuePair::schedule);
    }

    /** Tells whether only one packet may be in flight, until the peer answers. */
    boolean isProbing() {
        return probing;
    }

    boolean hasGivenUp() {
        return givenUp;
    }

    void outlastSilence() {
        outlastsSilence = true;
    }

    boolean isWaitingForReceiver() {
        return receiverWait.isSet();
    }

    void onSent() {
        if (!timer.isSet()) {
            restartTimer();
        } else if (resendIsDue) {
            // It may have waited for a queue to drain, which is no part of its round trip.
            setTimer();
        }
        resendIsDue = false;
    }

    /**
     * A second answer soon after a probe shows that nothing was lost, and that the wait was one round trip. A probe is never
     * timed, so without this a path that is slower than the timeout would be probed for ever.
     */
    void onRepeatedAnswer() {
        if (transport.nowNanos - lastTimeoutEndNanos < lastTimeoutNanos) {
            queuePair
                    .window()
                    .roundTrip
                    .onSuspected(Math.min(LONGEST_PROBE_TIMEOUT_NANOS, lastTimeoutNanos), transport.nowNanos);
            lastTimeoutNanos = 0;
        }
    }

    void onMeasured() {
        backedOffNanos = 0;
    }

    /** Hears that so many more packets have been answered. */
    void onProgress(long packets) {
        // An ACK for more than the probe answers a first copy, as in TCP's F-RTO (Linux's tcp_process_loss).
        if (lossUnproven && requester.hasOutstanding()) {
            if (packets > 1) {
                requester.resumeFlight();
            } else if (requester.oldest().isMessage()) {
                // Responses to a read come one by one either way, so there only a gap shows a loss.
                queuePair.window().onLoss();
            }
        }
        lossUnproven = false;
        repair.onProgress(requester.ackedPsn);
        if (probedSinceNanos != NEVER) {
            lastTimeoutNanos = transport.nowNanos - probedSinceNanos;
            lastTimeoutEndNanos = transport.nowNanos;
            probedSinceNanos = NEVER;
        }
        timeouts = 0;
        rnrNaks = 0;
        probing = false;
        receiverWait.suspend();
        if (requester.hasOutstanding()) {
            restartTimer();
        } else {
            timer.suspend();
        }
    }

    /** Hears a plain ACK, after the progress that it made. */
    void onAck() {
        if (!repair.showsGap(requester.ackedPsn)) {
            return;
        }
        if (isTooSoon()) {
            // The first copy was only overtaken, so the ACKs that follow stop short of a flight that is still on its
            // way.
            repair.cancel();
        } else {
            onLoss();
            nakDuePsn = requester.ackedPsn;
        }
    }

    /**
     * Goes back because the peer is known to lack a packet, unless that news is older than the last resending. Reordering
     * draws many such reports from one flight, and a new flight for each would multiply without end.
     */
    void onLoss() {
        if (nakDuePsn == requester.ackedPsn) {
            nakDuePsn = NEVER;
            return;
        }
        // Slow start ends in a queue that has dropped up to half of the flight, in as many gaps.
        boolean resendsPart =
                requester.canResendPart() && !queuePair.window().hasOvershot() && !repair.isRunLost(requester.ackedPsn);
        if (!repair.isFurtherGap(requester.ackedPsn)) {
            queuePair.window().onGap();
        }
        lossUnproven = false;
        if (isTooSoon()) {
            return;
        }
        wentBackFromPsn = requester.highestPsn;
        wentBackAtNanos = transport.nowNanos;
        resendIsDue = true;
        if (resendsPart) {
            long endPsn = repair.plan(requester.ackedPsn, requester.highestPsn);
            requester.goBack(endPsn, repair.recoveryEndPsn());
        } else {
            goBack();
        }
        requester.timed.onProvenLoss();
    }

    void onReceiverNotReady(int timerCode) {
        if (isWaitingForReceiver()) {
            return;
        }
        int allowed = queuePair.settings().rnrRetries;
        if (allowed != ENDLESS_RNR_RETRIES && rnrNaks >= allowed) {
            requester.fail(Status.RNR_RETRY_EXCEEDED);
            return;
        }
        long waitNanos = TimerCodes.rnrDelayNanos(timerCode);
        if (allowed == ENDLESS_RNR_RETRIES) {
            waitNanos = Math.max(waitNanos, Math.min(SLOWEST_RNR_NANOS, waitNanos << (rnrNaks / 2)));
        }
        queuePair.counters.increment(Counter.RNR_WAITS);
        rnrNaks = Math.min(rnrNaks + 1, 20);
        timeouts = 0;
        probing = true;
        lossUnproven = false;
        probedSinceNanos = NEVER;
        timer.suspend();
        receiverWait.setAt(transport.nowNanos + waitNanos);
        goBack();
    }

    void stop() {
        timer.cancel();
        receiverWait.cancel();
        repair.cancel();
    }

    private boolean isTooSoon() {
        return requester.ackedPsn < wentBackFromPsn
                && transport.nowNanos - wentBackAtNanos
                        < queuePair.window().roundTrip.soonestAnswerNanos();
    }

    private void goBack() {
        repair.cancel();
        requester.goBack(GapRepair.WHOLE_FLIGHT, 0);
    }

    private void restartTimer() {
        waitingSinceNanos = transport.nowNanos;
        long usualNanos = queuePair.window().roundTrip.probeTimeoutNanos(transport.nowNanos);
        probeTimeoutNanos = Math.clamp(usualNanos, backedOffNanos, LONGEST_PROBE_TIMEOUT_NANOS);
        setTimer();
    }

    private void setTimer() {
        timer.setAt(Math.min(transport.nowNanos + probeTimeoutNanos, timeoutAtNanos()));
    }

    private long timeoutAtNanos() {
        long timeoutNanos = queuePair.settings().ackTimeoutNanos;
        return timeoutNanos == 0 ? Long.MAX_VALUE : waitingSinceNanos + Math.max(timeoutNanos, LEAST_ACK_TIMEOUT_NANOS);
    }

    /**
     * A peer that says nothing at all may be paused. One that answers the probe sent here, and yet acknowledges nothing
     * new, is behind a path that drops these packets.
     */
    private boolean spendsRetry() {
        if (!outlastsSilence) {
            return true;
        }
        requester.sendLivenessProbe();
        long before = heardAtLastTimeout;
        heardAtLastTimeout = queuePair.packetsHeard();
        if (heardAtLastTimeout == before) {
            transport.management.onUnanswered(queuePair.context.number);
        }
        return heardAtLastTimeout != before;
    }

    private void onTimeout() {
        lossUnproven |= !probing;
        if (!requester.hasAsked()) {
            // Other adapters answer only when asked, which a packet that is sent again always does.
            probing = true;
            restartTimer();
            goBack();
            return;
        }
        if (!probing) {
            probedSinceNanos = waitingSinceNanos;
        }
        if (transport.nowNanos < timeoutAtNanos()) {
            queuePair.counters.increment(Counter.TAIL_REPAIRS);
        } else {
            queuePair.counters.increment(Counter.ACK_TIMEOUTS);
            if (spendsRetry() && timeouts++ >= queuePair.settings().retries) {
                givenUp = true;
                requester.fail(Status.RETRY_EXCEEDED);
                return;
            }
            waitingSinceNanos = transport.nowNanos;
        }
        probing = true;
        probeTimeoutNanos = Math.min(LONGEST_PROBE_TIMEOUT_NANOS, probeTimeoutNanos * 2);
        backedOffNanos = requester.oldest().isMessage() ? 0 : probeTimeoutNanos;
        setTimer();
        goBack();
    }
}
