package io.adverb.soft.cm;

import io.adverb.soft.cm.message.Mad;
import io.adverb.soft.cm.message.MadFields;
import io.adverb.soft.cm.message.MadFields.Drep;
import io.adverb.soft.cm.message.MadFields.Dreq;
import io.adverb.soft.link.Counter;

/**
 * Asks an established connection's peer for a sign of life. The queue pair asks first. If it cannot, or gets no answer,
 * the connection manager asks too, with a request to end a connection that does not exist. Linux confirms any such request
 * ({@code cm_dreq_handler}), and Adverb adds whether the real connection and its device are still there.
 */
final class KeepAlive {
    private final CmDevice adapter;
    private final CmConnection connection;
    private final int queuePair;
    private final PeerKey remote;
    private final int decoyId;
    private long packetsHeard;
    private long signsOfLife;
    private long managerAnswers;
    private boolean queuePairAsks;
    private boolean awaitsManager;

    KeepAlive(CmDevice adapter, CmConnection connection, int queuePair, PeerKey remote) {
        this.adapter = adapter;
        this.connection = connection;
        this.queuePair = queuePair;
        this.remote = remote;
        // The top byte stays, so that it reaches the same process. Our own ID in the message keeps it from matching.
        decoyId = remote.number() ^ 0x80_0000;
    }

    /** Answers a peer's question. It reaches a device that it was not meant for only if that one is gone. */
    static Mad answer(Mad question, CmTables tables) {
        Mad reply = question.answer(Mad.Kind.DREP);
        if (question.getLong(Dreq.ASKED_GUID) != tables.adapter.guid()) {
            return reply.set(Drep.ANSWER, Drep.DEVICE_GONE);
        }
        boolean known = tables.byLocalId.containsKey(question.get(Dreq.ASKED_ID));
        return known ? reply : reply.set(Drep.ANSWER, Drep.CONNECTION_GONE);
    }

    /** Returns a number that grows whenever the connection's other end is heard. */
    long signsOfLife() {
        long packets = adapter.packetsHeard(queuePair);
        if (packets >= 0 && packets != packetsHeard) {
            packetsHeard = packets;
            signsOfLife++;
        }
        return signsOfLife;
    }

    /** Returns how often the peer's connection manager has answered, which says nothing of its queue pair. */
    long managerAnswers() {
        return managerAnswers;
    }

    void probe(boolean managerToo) {
        adapter.link().counters().increment(Counter.LIVENESS_PROBES_SENT);
        queuePairAsks = adapter.probe(queuePair);
        if (managerToo || !queuePairAsks) {
            awaitsManager = true;
            connection.sendKeepAlive(connection
                    .message(Mad.Kind.DREQ)
                    .set(MadFields.RECEIVER_ID, decoyId)
                    .set(Dreq.CAUSE, Dreq.KEEP_ALIVE)
                    .set(Dreq.ASKED_GUID, remote.guid())
                    .set(Dreq.ASKED_ID, remote.number()));
        }
    }

    void onDisconnectReply(Mad reply, DeadPeerDetector.Watch watch) {
        if (reply.get(MadFields.SENDER_ID) != decoyId) {
            return;
        }
        long answer = reply.getLong(Drep.ANSWER);
        if (answer == Drep.DEVICE_GONE) {
            watch.onDeviceGone();
        } else if (answer == Drep.CONNECTION_GONE) {
            watch.onConnectionGone();
            connection.onPeerGone("the peer has given the connection up");
        } else {
            // After a pause the manager answers every probe that waited, but the queue pair sends one ACK for them all.
            managerAnswers += awaitsManager ? 1 : 0;
            awaitsManager = false;
            signsOfLife += queuePairAsks ? 0 : 1;
        }
    }

    CmConnection connection() {
        return connection;
    }
}
