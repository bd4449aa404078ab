package io.adverb.nic.kernel;

import io.adverb.spi.TimerCodes;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/**
 * Makes a connection's peer timeout hold on a NIC, which notices a dead peer only when a request goes unanswered. So each
 * connection is probed once in a while, early enough that the NIC's retries run out within the timeout.
 *
 * <p>They cannot on iWARP, where TCP tries for many minutes, or if the timeout was lowered after connecting, which fixes the
 * ACK timeout. Then the probe is timed here.
 */
final class IdleProbe {
    /** A request is sent eight times at most. */
    private static final int TRIES = 8;

    /**
     * The code for 2.1 s. A lost last packet waits for the whole ACK timeout, so it cannot be an eighth of minutes. Eight
     * of these outlast a pause of ten seconds in a peer that is software.
     */
    private static final int LONGEST_ACK_CODE = 19;

    /** The code for 1 ms. */
    private static final int SHORTEST_ACK_CODE = 8;

    private static final int LOOKS = 4;

    /** When it next runs, and what orders it among others of that time. Guarded by its {@link KeepAlives}. */
    long dueNanos;

    long serial;

    private final KernelQueuePair queuePair;
    private final long timeoutNanos;

    /** How long an unanswered probe takes to fail. */
    private final long failureNanos;

    private final boolean timedHere;
    private boolean probing;
    private int settled;
    private int fruitlessLooks;

    IdleProbe(KernelQueuePair queuePair, Duration timeout) {
        this.queuePair = queuePair;
        timeoutNanos = Math.min(TimeUnit.NANOSECONDS.convert(timeout), Long.MAX_VALUE / 4);
        Duration ackTimeout = queuePair.ackTimeout();
        timedHere = queuePair.device.quirks.iwarp()
                || ackTimeout.isZero()
                || ackTimeout.compareTo(timeout.dividedBy(2 * TRIES)) > 0;
        failureNanos = timedHere
                ? timeoutNanos / 2
                : TRIES * Math.max(ackTimeout.toNanos(), ackTimeoutFor(timeout).toNanos());
    }

    /** Returns the ACK timeout with which a request fails in half of a peer timeout at most. */
    static Duration ackTimeoutFor(Duration peerTimeout) {
        Duration most = peerTimeout.dividedBy(2 * TRIES);
        int code = LONGEST_ACK_CODE;
        while (code > SHORTEST_ACK_CODE && TimerCodes.ackTimeout(code).compareTo(most) > 0) {
            code--;
        }
        return TimerCodes.ackTimeout(code);
    }

    /** Returns the time from a probe's answer to the next probe. An answer and a failure are each seen up to a look late. */
    long restNanos() {
        return Math.max(lookNanos(), timeoutNanos - failureNanos - 2 * lookNanos());
    }

    /** Takes a turn, with no lock held, and returns the time until the next. */
    long run() {
        // Linux sends a disconnection request only once if its ID is then destroyed (cm_destroy_id), so it may be lost.
        if (queuePair.hasPeerClosed()) {
            queuePair.onPeerTimeout();
            return restNanos();
        }
        if (!probing) {
            queuePair.hidden.probe();
            probing = true;
            fruitlessLooks = 0;
            return lookNanos();
        }
        // A failure is acted on as it is polled, which the program may never do.
        queuePair.takeCompletions();
        OrderedLedger sends = queuePair.sends();
        probing = sends.holdsHidden();
        boolean stalled = probing && timedHere && sends.settled() == settled && !queuePair.mayAwaitReceive();
        fruitlessLooks = stalled ? fruitlessLooks + 1 : 0;
        settled = sends.settled();
        if (fruitlessLooks >= LOOKS) {
            queuePair.onPeerTimeout();
        } else if (stalled) {
            // If only a packet was lost, a later one has it sent again before the ACK timeout would.
            queuePair.hidden.probe();
        }
        return probing ? lookNanos() : restNanos();
    }

    private long lookNanos() {
        return failureNanos / LOOKS;
    }
}
