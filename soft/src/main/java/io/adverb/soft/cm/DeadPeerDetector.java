package io.adverb.soft.cm;

import io.adverb.soft.time.Timer;
import java.net.InetAddress;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Finds connections whose peer is gone, since no kernel disconnects for a killed process. Each peer's connections take
 * turns at being checked, so the cost while all is well does not grow with their number. When one stays silent, all are
 * checked until the peer shows life. It may have given some up meanwhile, so then the rest are checked, many at a time.
 *
 * <p>Silence alone may be a pause, so it ends a connection only after the peer timeout. That counts rounds and not time,
 * so a pause of our own ends no connection. A death is known sooner, from ICMP or from another device on the peer's address.
 */
final class DeadPeerDetector {
    static final long ROUND_NANOS = 500_000_000;

    /** However short the peer timeout is, one lost probe ends nothing. */
    private static final int LEAST_SILENT_ROUNDS = 3;

    private static final int ROUNDS_BEFORE_ALARM = 2;

    /** A peer whose connection manager answers is not paused, so a queue pair that stays silent meanwhile is gone. */
    private static final int ANSWERS_BEFORE_VERDICT = 12;

    /** Anyone can forge ICMP, so a closed port counts only if these probes then go unanswered. */
    private static final int CLOSED_PORT_PROBES = 10;

    private static final long CLOSED_PORT_GAP_NANOS = 50_000_000;

    /** A round goes out in bursts that fit a socket buffer, or the same probes would be lost every time. */
    static final int BURST = 128;

    /** How many connections of a peer that shows life are checked at a time. */
    private static final int SWEEP = BURST / 2;

    private static final int PROBES_TO_A_SILENT_PEER = 4;

    private static final long BURST_GAP_NANOS = 4_000_000;

    private final CmDevice adapter;
    private final Map<InetAddress, Map<Long, Peer>> peers = new HashMap<>();

    DeadPeerDetector(CmDevice adapter) {
        this.adapter = adapter;
    }

    Watch watch(InetAddress address, long guid, KeepAlive keepAlive) {
        Peer peer = peers.computeIfAbsent(address, _ -> new LinkedHashMap<>())
                .computeIfAbsent(guid, _ -> new Peer(address, guid));
        Watch watch = new Watch(peer, keepAlive);
        peer.trusted.addLast(watch);
        return watch;
    }

    /** Hears from ICMP that nothing receives RoCE on a host. */
    void onPortClosed(InetAddress address) {
        peers.getOrDefault(address, Map.of()).values().forEach(Peer::onPortClosed);
    }

    /** One connection's place among its peer's. */
    static final class Watch extends IntrusiveList.Node<Watch> {
        private final Peer peer;
        private final KeepAlive keepAlive;
        private int silentRounds;
        private long signsSeen;
        private long answersSeen;

        /** Whether it is checked because its turn came, and so speaks for the whole peer. */
        private boolean onDuty;

        private Watch(Peer peer, KeepAlive keepAlive) {
            this.peer = peer;
            this.keepAlive = keepAlive;
        }

        void cancel() {
            peer.remove(this);
        }

        /** Checks it out of turn, because a request of its queue pair has gone unanswered. */
        void onUnanswered() {
            if (peer.trusted.contains(this)) {
                peer.suspect(this);
            }
        }

        /** Hears that the peer runs but has lost this connection, as it may have lost others. */
        void onConnectionGone() {
            peer.lostOne = true;
        }

        /** Ends every connection with this one's peer. */
        void onDeviceGone() {
            peer.endAll();
        }

        private long anySigns() {
            return keepAlive.signsOfLife() + keepAlive.managerAnswers();
        }

        private long roundsAllowed() {
            long timeoutNanos =
                    TimeUnit.NANOSECONDS.convert(keepAlive.connection().peerTimeout());
            return Math.max(LEAST_SILENT_ROUNDS, Math.ceilDiv(timeoutNanos, ROUND_NANOS));
        }
    }

    private final class Peer {
        /** In the order of their turns. */
        final IntrusiveList<Watch> trusted = new IntrusiveList<>();

        final IntrusiveList<Watch> checked = new IntrusiveList<>();
        final Deque<Watch> restOfRound = new ArrayDeque<>(1);
        final Timer timer = adapter.timers().create(this::onTimer);
        final Timer closedPortTimer = adapter.timers().create(this::checkClosedPort);
        final InetAddress address;
        final long guid;
        long nextRoundNanos;
        boolean dutyTaken;
        boolean alarmed;
        boolean lostOne;
        int probesLeftInRound;

        /** How many at the head of {@link #trusted} are to be checked without waiting for their turns. */
        int unswept;

        // The connection that is probed after ICMP, how often it has been, and what it had heard before.
        @Nullable
        Watch witness;

        int closedPortProbes;
        long witnessSigns;

        Peer(InetAddress address, long guid) {
            this.address = address;
            this.guid = guid;
            // Rounds of all peers fall on the same ticks, so that an idle device wakes no more often for having many.
            timer.setAt(tickAfter(adapter.nowNanos()));
        }

        void remove(Watch watch) {
            relieve(watch);
            if (watch.equals(witness)) {
                witness = null;
                closedPortTimer.cancel();
            }
            boolean present = trusted.remove(watch) || checked.remove(watch);
            if (present && isEmpty()) {
                timer.cancel();
                peers.computeIfPresent(address, (_, all) -> all.remove(guid, this) && all.isEmpty() ? null : all);
            }
        }

        void onPortClosed() {
            if (witness == null) {
                witness = checked.isEmpty() ? trusted.getFirst() : checked.getFirst();
                witnessSigns = witness.anySigns();
                closedPortProbes = 0;
                closedPortTimer.setAt(adapter.nowNanos());
            }
        }

        private void checkClosedPort() {
            if (witness == null || witness.anySigns() != witnessSigns) {
                witness = null;
            } else if (closedPortProbes++ == CLOSED_PORT_PROBES) {
                endAll();
            } else {
                closedPortTimer.setAt(adapter.nowNanos() + CLOSED_PORT_GAP_NANOS);
                witness.keepAlive.probe(true);
            }
        }

        private void endAll() {
            List<Watch> all = new ArrayList<>();
            checked.copyTo(all);
            trusted.copyTo(all);
            all.forEach(watch -> watch.keepAlive.connection().onPeerGone(CmEvents.PROCESS_GONE));
        }

        private boolean isEmpty() {
            return trusted.isEmpty() && checked.isEmpty();
        }

        private void onTimer() {
            if (restOfRound.isEmpty()) {
                beginRound();
            }
            for (int i = 0; i < BURST && !restOfRound.isEmpty(); i++) {
                check(restOfRound.removeFirst());
            }
            if (isEmpty()) {
                return;
            }
            if (restOfRound.isEmpty() && !dutyTaken && !trusted.isEmpty()) {
                // It is first probed a round from now, which a busy connection never needs.
                suspect(trusted.getFirst()).onDuty = true;
                dutyTaken = true;
            }
            long soonestNanos = adapter.nowNanos() + BURST_GAP_NANOS;
            timer.setAt(restOfRound.isEmpty() ? Math.max(nextRoundNanos, soonestNanos) : soonestNanos);
        }

        private void beginRound() {
            nextRoundNanos = tickAfter(adapter.nowNanos());
            int answered = 0;
            boolean running = lostOne;
            unswept = lostOne ? trusted.size() : unswept;
            lostOne = false;
            checked.copyTo(restOfRound);
            for (Watch watch = restOfRound.poll(); watch != null; watch = restOfRound.poll()) {
                running |= watch.keepAlive.managerAnswers() != watch.answersSeen;
                if (watch.keepAlive.signsOfLife() != watch.signsSeen) {
                    answered++;
                    trusted.addLast(clear(watch));
                }
            }
            if (answered > 0) {
                // The peer lives, and may only be slow. More probes than it can answer would end good connections.
                while (checked.size() > Math.max(answered, SWEEP)) {
                    trusted.addFirst(clear(checked.getLast()));
                    unswept++;
                }
            } else if (alarmed) {
                while (!trusted.isEmpty()) {
                    suspect(trusted.getFirst());
                }
            }
            for (unswept = Math.min(unswept, trusted.size()); unswept > 0 && checked.size() < SWEEP; unswept--) {
                suspect(trusted.getFirst());
            }
            alarmed = false;
            // More would only fill a paused peer's socket buffer.
            probesLeftInRound = running || answered > 0 ? Integer.MAX_VALUE : PROBES_TO_A_SILENT_PEER;
            checked.copyTo(restOfRound);
        }

        private Watch clear(Watch watch) {
            relieve(watch);
            checked.remove(watch);
            return watch;
        }

        private Watch suspect(Watch watch) {
            trusted.remove(watch);
            checked.addLast(watch);
            watch.silentRounds = 0;
            // Earlier packets do not show that the peer is still alive.
            watch.signsSeen = watch.keepAlive.signsOfLife();
            watch.answersSeen = watch.keepAlive.managerAnswers();
            return watch;
        }

        private void check(Watch watch) {
            if (!checked.contains(watch)) {
                return;
            }
            if (watch.silentRounds >= watch.roundsAllowed()) {
                watch.keepAlive.connection().onPeerSilent();
            } else if (watch.keepAlive.managerAnswers() - watch.answersSeen >= ANSWERS_BEFORE_VERDICT) {
                watch.keepAlive.connection().onPeerGone("the peer is running, but its queue pair no longer answers");
            } else {
                watch.silentRounds++;
                if (watch.onDuty && watch.silentRounds == ROUNDS_BEFORE_ALARM) {
                    relieve(watch);
                    alarmed = true;
                }
                if (probesLeftInRound-- > 0) {
                    watch.keepAlive.probe(watch.silentRounds > 1);
                }
            }
        }

        private void relieve(Watch watch) {
            if (watch.onDuty) {
                watch.onDuty = false;
                dutyTaken = false;
            }
        }
    }

    private static long tickAfter(long nanos) {
        return (nanos / ROUND_NANOS + 1) * ROUND_NANOS;
    }
}
