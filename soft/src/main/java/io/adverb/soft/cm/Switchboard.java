package io.adverb.soft.cm;

import io.adverb.soft.cm.message.IpService;
import io.adverb.soft.link.Link;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;

/** What the IDs of one device share, and the tables that lead from a message to its conversation. */
final class Switchboard {
    private static final int BITS_BELOW_SLOT = 24;
    private static final long LISTENER_GRACE_NANOS = 3_000_000_000L;

    final Adapter adapter;
    final Ports ports;
    final Outbox outbox;
    final TimeWait timeWait;
    final Liveness liveness;
    final Set<Id> ids = new LinkedHashSet<>();

    final Map<Integer, Conversation> byLocalId = new HashMap<>();
    final Map<PeerKey, Conversation> byRemoteId = new HashMap<>();
    final Map<PeerKey, Connection> byRemoteQueuePair = new HashMap<>();

    /** Accepted connections that wait for the peer's last word, by our queue pair's number. */
    final Map<Integer, Connection> unconfirmed = new HashMap<>();

    boolean waitsForReturningListeners;

    private int idStride;
    private int idMask;
    private int idPosition;

    Switchboard(Adapter adapter) {
        this.adapter = adapter;
        ports = new Ports(adapter);
        outbox = new Outbox(adapter);
        timeWait = new TimeWait(adapter);
        liveness = new Liveness(adapter);
    }

    Link link() {
        return adapter.link();
    }

    /**
     * Returns an unused communication ID that the link steers to this device. A peer rejects one that it remembers from a
     * connection that has ended, so they are taken in a secret order that goes through all before it repeats.
     */
    int freshLocalId() {
        if (idStride == 0) {
            idStride = link().random().nextInt() | 1;
            idMask = link().random().nextInt();
        }
        while (true) {
            idPosition += idStride;
            int id = (link().slot() << BITS_BELOW_SLOT) | ((idPosition ^ idMask) & ((1 << BITS_BELOW_SLOT) - 1));
            if (!byLocalId.containsKey(id)) {
                return id;
            }
        }
    }

    /** See {@link ConnectionManager#waitForReturningListeners}. */
    boolean mayListenAgain(InetAddress address, int port) {
        if (!waitsForReturningListeners || port == IpService.NO_PORT) {
            return false;
        }
        InetSocketAddress server = new InetSocketAddress(address, port);
        long sinceNanos = adapter.nowNanos() - LISTENER_GRACE_NANOS;
        return byLocalId.values().stream()
                .anyMatch(one -> one instanceof Connection earlier && earlier.hasJoinedSince(server, sinceNanos));
    }

    boolean couldBeOurs(int localId) {
        return localId >>> BITS_BELOW_SLOT == link().slot();
    }
}
