package io.adverb.soft.cm;

import static io.adverb.soft.cm.message.MadFields.RECEIVER_ID;
import static io.adverb.soft.cm.message.MadFields.SENDER_ID;

import io.adverb.ConnectionEvent;
import io.adverb.ConnectionParameters;
import io.adverb.QueuePair;
import io.adverb.QueuePairAttributes;
import io.adverb.soft.cm.MadSender.Patience;
import io.adverb.soft.cm.message.Mad;
import io.adverb.soft.cm.message.Mad.Kind;
import io.adverb.soft.cm.message.MadFields.Dreq;
import io.adverb.soft.cm.message.MadFields.Mra;
import io.adverb.soft.cm.message.MadFields.Rej;
import io.adverb.soft.cm.message.MadFields.Rep;
import io.adverb.soft.cm.message.MadFields.Req;
import io.adverb.soft.cm.message.Rejections;
import io.adverb.soft.journal.Journal;
import io.adverb.soft.link.PathTrouble;
import io.adverb.spi.ConnectionIdDriver;
import io.adverb.spi.ConnectionNotice;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One side of a reliable connection, from the request to the end. The program's callbacks re-enter it, so each step
 * finishes its change of state before it notifies.
 */
final class CmConnection implements CmExchange, MadSender.Sender {
    private enum State {
        REQUEST_SENT("is waiting for the peer's answer"),
        REQUEST_RECEIVED("has a request to accept or reject"),
        REPLY_SENT("has accepted its request"),
        REPLY_RECEIVED("has a response to establish or reject"),
        ESTABLISHED("is connected"),
        DISCONNECTING("is disconnecting"),
        ENDED("has ended its connection");

        final String description;

        State(String description) {
            this.description = description;
        }
    }

    /** 69 s, as in Linux: the time that we ask for while the program decides. */
    private static final int SERVICE_TIMEOUT_CODE = 24;

    private static final long TIMEOUT_UNIT_NANOS = 4096;

    private static final byte[] NO_DATA = {};

    private final CmTables tables;
    private final SoftConnectionId owner;
    private final NegotiatedParameters negotiated;
    private final int localId;
    private final long transaction;
    private final MadSender.Line line;
    private CmPath path;
    private State state;

    /** Our request while it is unanswered. */
    private @Nullable Mad request;

    /** Where the peer's request came in, until the handshake is over. */
    private @Nullable ListenBacklog backlog;

    private @Nullable PeerKey remote;
    private @Nullable KeepAlive keepAlive;
    private DeadPeerDetector.@Nullable Watch watch;
    private boolean disconnectWanted;
    private long disconnectCause;
    private long establishedNanos;

    private CmConnection(
            CmTables tables,
            SoftConnectionId owner,
            CmPath path,
            NegotiatedParameters negotiated,
            long transaction,
            State state) {
        this.tables = tables;
        this.owner = owner;
        this.path = path;
        this.negotiated = negotiated;
        this.transaction = transaction;
        this.state = state;
        line = tables.outbox.open(path.vector(), this);
        localId = tables.freshLocalId();
        tables.byLocalId.put(localId, this);
    }

    static CmConnection connect(
            CmTables tables,
            SoftConnectionId owner,
            CmPath path,
            ConnectionParameters ours,
            boolean sharedReceives,
            int timeoutCode) {
        NegotiatedParameters negotiated = new NegotiatedParameters(tables.adapter);
        Mad request = Mad.of(Kind.REQ, tables.link().random().nextLong());
        negotiated.writeRequest(request, path, ours, sharedReceives, timeoutCode);
        CmConnection connection =
                new CmConnection(tables, owner, path, negotiated, request.transaction(), State.REQUEST_SENT);
        connection.request = request.set(SENDER_ID, connection.localId);
        connection.line.ask(request, Patience.REQUEST);
        return connection;
    }

    static CmConnection requested(
            CmTables tables,
            SoftConnectionId owner,
            ListenBacklog backlog,
            CmPath path,
            NegotiatedParameters negotiated,
            PeerKey remote,
            long transaction) {
        CmConnection connection =
                new CmConnection(tables, owner, path, negotiated, transaction, State.REQUEST_RECEIVED);
        connection.meet(remote);
        connection.backlog = backlog;
        backlog.onHandshakeBegun();
        return connection;
    }

    /**
     * Ends any connection that a peer's queue pair is still thought to have, now that the peer offers it anew.
     *
     * @return whether there was one, in which case the offer is to be rejected
     */
    static boolean endStale(CmTables tables, PeerKey remote, int queuePair) {
        CmConnection stale = tables.byRemoteQueuePair.get(remote.withNumber(queuePair));
        if (stale != null) {
            stale.disconnect();
        }
        return stale != null;
    }

    @Override
    public CmPath path() {
        return path;
    }

    // What the program does.

    @Override
    public void accept(ConnectionParameters parameters, boolean sharedReceives) {
        require(state == State.REQUEST_RECEIVED, "accept: accept a request once, while the peer waits");
        Mad reply = message(Kind.REP);
        negotiated.writeReply(reply, parameters, sharedReceives);
        state = State.REPLY_SENT;
        tables.byLocalQueuePair.put(negotiated.localQueuePair, this);
        line.ask(reply, Patience.KNOWN_PEER);
    }

    void establish() {
        require(state == State.REPLY_RECEIVED, "establish: do that once, after CONNECT_RESPONSE");
        line.send(message(Kind.RTU));
        becomeEstablished();
    }

    void notifyEstablished() {
        require(state == State.REPLY_SENT || keepAlive != null, "have received data: accept first");
        onConfirmed();
    }

    @Override
    public void reject(int reason, byte[] privateData) {
        require(isHandshaking(), "reject: reject a request or a response, and disconnect a connection");
        int subject = switch (state) {
            case REQUEST_RECEIVED -> Mad.ABOUT_REQUEST;
            case REPLY_RECEIVED -> Mad.ABOUT_REPLY;
            default -> Mad.ABOUT_OTHER;
        };
        Mad rejection = message(Kind.REJ).set(Rej.SUBJECT, subject).set(Rej.PRIVATE_DATA, privateData);
        if (state == State.REQUEST_SENT) {
            // The peer can find a request that it has not answered only by this reason and our GUID.
            rejection
                    .set(Rej.REASON, Rejections.TIMEOUT)
                    .set(Rej.INFO_BYTES, Rej.INFO_GUID.bytes())
                    .set(Rej.INFO_GUID, tables.adapter.guid());
        } else {
            rejection.set(Rej.REASON, reason);
        }
        line.send(rejection);
        end(rejection);
    }

    void disconnect() {
        if (state == State.ESTABLISHED) {
            state = State.DISCONNECTING;
            stopWatching();
            line.askAtOnce(disconnectRequest(), Patience.KNOWN_PEER);
        } else if (state == State.REPLY_SENT) {
            // A peer that has yet to see our reply would not know what to disconnect.
            disconnectWanted = true;
        }
    }

    void abort(boolean failed) {
        disconnectCause = failed ? Dreq.FAILED : Dreq.ABORTED;
        disconnect();
    }

    @Override
    public void abandon() {
        if (isHandshaking()) {
            reject(Rejections.BY_PROGRAM, NO_DATA);
        } else {
            disconnect();
        }
    }

    int queuePairNumber() {
        return negotiated.localQueuePair;
    }

    QueuePairAttributes attributesFor(QueuePair.State target) {
        boolean open = state != State.DISCONNECTING && state != State.ENDED;
        require(open, "prepare a queue pair: use a new ID");
        if (target == QueuePair.State.INIT) {
            return negotiated.toInit();
        }
        require(state != State.REQUEST_SENT, "take a queue pair past INIT: wait for CONNECT_RESPONSE");
        return target == QueuePair.State.READY_TO_RECEIVE ? negotiated.toReceive(path) : negotiated.toSend();
    }

    // What the peer does.

    /** Tells whether a message from the peer's address that bears our ID is about this connection. */
    boolean isAddressedBy(Mad message) {
        if (remote == null) {
            return message.kind() == Kind.REP || message.kind() == Kind.REJ || message.kind() == Kind.MRA;
        }
        return message.kind() == Kind.DREP || message.get(SENDER_ID) == remote.number();
    }

    void onMessage(Mad message) {
        switch (message.kind()) {
            case REQ -> askForTimeIf(State.REQUEST_RECEIVED, Mad.ABOUT_REQUEST);
            case MRA -> onAskedForTime(message);
            case REJ -> onRejection(message);
            case REP -> onReply(message);
            case RTU -> onConfirmed();
            case DREQ -> onDisconnectRequest(message);
            case DREP -> onDisconnectReply(message);
            case SIDR_REQ, SIDR_REP -> {}
        }
    }

    /** Hears that the peer has our reply, from its last message or from data that overtook it. */
    void onConfirmed() {
        if (state == State.REPLY_SENT) {
            becomeEstablished();
            if (disconnectWanted) {
                disconnect();
            }
            owner.tell(ConnectionNotice.of(ConnectionEvent.Type.ESTABLISHED));
        }
    }

    private void askForTimeIf(State deciding, int subject) {
        if (state == deciding) {
            line.send(message(Kind.MRA).set(Mra.SUBJECT, subject).set(Mra.SERVICE_TIMEOUT, SERVICE_TIMEOUT_CODE));
        }
    }

    private void onAskedForTime(Mad receipt) {
        int subject = receipt.get(Mra.SUBJECT);
        if ((state == State.REQUEST_SENT && subject == Mad.ABOUT_REQUEST)
                || (state == State.REPLY_SENT && subject == Mad.ABOUT_REPLY)) {
            line.allow(TIMEOUT_UNIT_NANOS << receipt.get(Mra.SERVICE_TIMEOUT));
        }
    }

    private void onReply(Mad reply) {
        if (state == State.ESTABLISHED) {
            line.send(message(Kind.RTU));
        } else if (state == State.REQUEST_SENT) {
            onFirstReply(reply);
        } else {
            askForTimeIf(State.REPLY_RECEIVED, Mad.ABOUT_REPLY);
        }
    }

    private void onFirstReply(Mad reply) {
        PeerKey replier = new PeerKey(path.peer(), reply.getLong(Rep.GUID), reply.get(SENDER_ID));
        if (tables.byRemoteId.containsKey(replier) || endStale(tables, replier, reply.get(Rep.QUEUE_PAIR))) {
            line.send(Rejections.of(reply, Rejections.STALE));
            fail(ConnectionNotice.of(
                    ConnectionEvent.Type.REJECTED,
                    Rejections.STALE,
                    "the peer answered with a queue pair that an earlier connection still had: connect again"));
            return;
        }
        line.settle();
        request = null;
        state = State.REPLY_RECEIVED;
        ConnectionParameters theirs = negotiated.readReply(reply);
        meet(replier);
        owner.tell(CmEvents.with(ConnectionEvent.Type.CONNECT_RESPONSE, theirs));
    }

    private void onRejection(Mad rejection) {
        int reason = rejection.get(Rej.REASON);
        int offeredMtuBytes = reason == Rejections.INVALID_MTU && rejection.get(Rej.INFO_BYTES) > 0
                ? Mad.mtuBytes(rejection.get(Rej.INFO_PATH_MTU))
                : 0;
        if (request != null && offeredMtuBytes != 0 && offeredMtuBytes <= path.mtuBytes()) {
            lowerMtu(request, offeredMtuBytes);
        } else if (request != null
                && reason == Rejections.NO_LISTENER
                && tables.mayListenAgain(path.peer(), path.remote().getPort())) {
            // The request goes on being repeated.
        } else if (isHandshaking()) {
            fail(CmEvents.refusal(
                    ConnectionEvent.Type.REJECTED,
                    reason,
                    Rejections.explain(reason),
                    rejection.getBytes(Rej.PRIVATE_DATA)));
        } else {
            // The peer closed before our last message reached it. The program has heard of a connection, so it ends.
            finish(0, "");
        }
    }

    private void lowerMtu(Mad refused, int mtuBytes) {
        // An equal size is the rejection of a copy that was sent before we lowered it.
        if (mtuBytes < path.mtuBytes()) {
            path = path.withMtu(mtuBytes);
            line.ask(refused.set(Req.PATH_MTU, Mad.mtuCode(mtuBytes)), Patience.REQUEST);
        }
    }

    private void onDisconnectRequest(Mad disconnection) {
        if (state == State.REQUEST_RECEIVED
                || disconnection.get(Dreq.RECEIVER_QUEUE_PAIR) != negotiated.localQueuePair) {
            return;
        }
        line.send(disconnection.answer(Kind.DREP));
        // Only a peer that was connected disconnects, so its confirmation was lost.
        disconnectWanted = false;
        onConfirmed();
        if (state == State.ENDED) {
            return;
        }
        if (disconnection.getLong(Dreq.CAUSE) == Dreq.CLOSED) {
            tables.adapter.acknowledgeBefore(negotiated.localQueuePair, disconnection.get(Dreq.EXPECTED_PSN));
        }
        long cause = state == State.DISCONNECTING ? 0 : disconnection.getLong(Dreq.CAUSE);
        if (cause == Dreq.ABORTED) {
            finish(ConnectionNotice.ABORTED, "the peer aborted it, so its last messages may be missing");
        } else if (cause == Dreq.FAILED) {
            finish(ConnectionNotice.FAILED, "the peer's queue pair failed: see the cause on that side");
        } else {
            finish(0, "");
        }
    }

    private void onDisconnectReply(Mad reply) {
        if (state == State.DISCONNECTING && reply.get(SENDER_ID) == remoteId()) {
            finish(0, "");
        } else if (keepAlive != null && watch != null) {
            keepAlive.onDisconnectReply(reply, watch);
        }
    }

    // What silence does.

    @Override
    public void onTimeout() {
        if (state == State.DISCONNECTING) {
            finish(Statuses.TIMED_OUT, "the peer did not confirm the disconnection: check that it is still running");
        } else {
            reject(Rejections.UNKNOWN_ID, NO_DATA);
            conclude(CmEvents.NO_ANSWER);
        }
    }

    @Override
    public void onUnreachable(boolean portClosed) {
        if (state == State.REQUEST_SENT) {
            fail(
                    portClosed
                            ? CmEvents.refusal(
                                    ConnectionEvent.Type.REJECTED,
                                    Rejections.NO_LISTENER,
                                    CmEvents.NO_ADAPTER,
                                    new byte[Rej.PRIVATE_DATA.bytes()])
                            : CmEvents.HOST_UNREACHABLE);
        } else if (state == State.DISCONNECTING && portClosed) {
            finish(0, "");
        }
    }

    void onUnanswered() {
        if (watch != null) {
            watch.onUnanswered();
        }
    }

    void onPeerSilent() {
        String cause = "the peer stopped answering for " + peerTimeout().toMillis() + " ms: "
                + Objects.requireNonNullElse(
                        PathTrouble.find(tables.link(), path.vector(), path.mtuBytes()),
                        "check that its process is running and the network is up, or raise peerTimeout");
        giveUp(ConnectionNotice.SILENT, cause);
    }

    void onPeerGone(String cause) {
        if (state == State.DISCONNECTING) {
            finish(0, "");
        } else if (state != State.ENDED) {
            giveUp(ConnectionNotice.GONE, cause + ": connect again");
        }
    }

    Duration peerTimeout() {
        return owner.peerTimeout();
    }

    /** Watches the peer if it is connected, and its death or a timeout that the program chose would go unnoticed. */
    void watchIfNeeded() {
        if (state == State.ESTABLISHED
                && watch == null
                && (tables.adapter.needsKeepAlive(negotiated.localQueuePair)
                        || !peerTimeout().equals(ConnectionIdDriver.DEFAULT_PEER_TIMEOUT))) {
            watch = tables.liveness.watch(
                    path.peer(), Objects.requireNonNull(remote).guid(), Objects.requireNonNull(keepAlive));
        }
    }

    void sendKeepAlive(Mad message) {
        line.send(message);
        tables.link().checkPort(path.vector());
    }

    private void giveUp(int status, String cause) {
        disconnectCause = Dreq.ABORTED;
        line.send(disconnectRequest());
        tables.adapter.blame(negotiated.localQueuePair, cause);
        finish(status, cause);
    }

    // Changes of state.

    private void meet(PeerKey peer) {
        remote = peer;
        tables.byRemoteId.put(peer, this);
        // Programs that use the handshake alone all give 0, which is no queue pair's number.
        if (negotiated.remoteQueuePair != 0) {
            tables.byRemoteQueuePair.put(peer.withNumber(negotiated.remoteQueuePair), this);
        }
    }

    private void becomeEstablished() {
        state = State.ESTABLISHED;
        leaveBacklog();
        establishedNanos = tables.adapter.nowNanos();
        Journal.connection(ConnectionNotice.of(ConnectionEvent.Type.ESTABLISHED), path.local(), path.remote());
        line.settle();
        tables.byLocalQueuePair.put(negotiated.localQueuePair, this);
        keepAlive = new KeepAlive(tables.adapter, this, negotiated.localQueuePair, Objects.requireNonNull(remote));
        watchIfNeeded();
        // A program that chose its own retries or ACK timeout wants to hear of trouble in that time.
        if (negotiated.hasMostRetries() && !owner.hasOwnAckTimeout()) {
            tables.adapter.outlastSilence(negotiated.localQueuePair);
        }
    }

    private void leaveBacklog() {
        if (backlog != null) {
            backlog.onHandshakeOver();
            backlog = null;
        }
    }

    private void stopWatching() {
        if (watch != null) {
            watch.cancel();
            watch = null;
        }
    }

    private void fail(ConnectionNotice notice) {
        end(null);
        conclude(notice);
    }

    private void finish(int status, String detail) {
        end(null);
        owner.startTimeWait();
        conclude(ConnectionNotice.of(ConnectionEvent.Type.DISCONNECTED, status, detail));
    }

    private void conclude(ConnectionNotice notice) {
        Journal.connection(notice, path.local(), path.remote());
        owner.tell(notice);
    }

    private void end(@Nullable Mad rejection) {
        state = State.ENDED;
        leaveBacklog();
        request = null;
        stopWatching();
        line.close();
        tables.byLocalId.remove(localId);
        tables.byLocalQueuePair.remove(negotiated.localQueuePair, this);
        if (remote != null) {
            tables.byRemoteId.remove(remote);
            tables.byRemoteQueuePair.remove(remote.withNumber(negotiated.remoteQueuePair), this);
            tables.timeWait.remember(remote, rejection);
        }
    }

    boolean hasJoinedSince(InetSocketAddress end, long sinceNanos) {
        return state == State.ESTABLISHED
                && establishedNanos >= sinceNanos
                && (path.local().equals(end) || path.remote().equals(end));
    }

    boolean isDisconnecting() {
        return state == State.DISCONNECTING;
    }

    private boolean isHandshaking() {
        return state != State.ESTABLISHED && state != State.DISCONNECTING && state != State.ENDED;
    }

    private void require(boolean allowed, String actionAndRemedy) {
        if (!allowed) {
            throw new IllegalStateException("the ID " + state.description + ", so it cannot " + actionAndRemedy);
        }
    }

    private int remoteId() {
        return remote == null ? 0 : remote.number();
    }

    Mad message(Kind kind) {
        long id = kind == Kind.DREQ ? tables.link().random().nextLong() : transaction;
        return Mad.of(kind, id).set(SENDER_ID, localId).set(RECEIVER_ID, remoteId());
    }

    private Mad disconnectRequest() {
        Mad disconnection = message(Kind.DREQ).set(Dreq.RECEIVER_QUEUE_PAIR, negotiated.remoteQueuePair);
        int expectedPsn = tables.adapter.expectedPsn(negotiated.localQueuePair);
        return disconnectCause == 0 && expectedPsn >= 0
                ? disconnection.set(Dreq.CAUSE, Dreq.CLOSED).set(Dreq.EXPECTED_PSN, expectedPsn)
                : disconnection.set(Dreq.CAUSE, disconnectCause);
    }
}
