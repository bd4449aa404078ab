package io.adverb.conformance;

import static io.adverb.conformance.Expect.badState;
import static io.adverb.conformance.Expect.check;
import static io.adverb.conformance.Expect.equal;
import static io.adverb.conformance.Expect.fails;
import static io.adverb.conformance.Expect.present;
import static io.adverb.conformance.Expect.received;
import static io.adverb.conformance.Expect.refused;
import static io.adverb.conformance.Expect.sent;

import io.adverb.Access;
import io.adverb.Capability;
import io.adverb.CompletionQueue;
import io.adverb.Connection;
import io.adverb.ConnectionOptions;
import io.adverb.Listener;
import io.adverb.ProtectionDomain;
import io.adverb.RdmaException;
import io.adverb.RdmaException.Reason;
import io.adverb.Region;
import io.adverb.RemoteRegion;
import io.adverb.Selector;
import io.adverb.SharedReceiveQueue;
import io.adverb.Status;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** How a connection ends: what is delivered first, what each side is told, and what goes with it. */
final class Endings extends Area {
    private static final int MEBIBYTE = 1 << 20;

    Endings(Rig rig) {
        super(rig);
    }

    @Checks(tier = Tier.QUICK)
    void closeDeliversALongMessage() throws Exception {
        Pair<Connection> pair = connect();
        Region source = pair.near.allocate(MEBIBYTE);
        Region target = pair.far.allocate(MEBIBYTE);
        Bytes.fill(source, MEBIBYTE - 4096, 4096, 5);
        pair.far.receive(1, target, 0, MEBIBYTE);
        pair.near.send(2, source, 0, MEBIBYTE);
        pair.near.close();
        equal(received(pair.far, 1).length(), MEBIBYTE, "the length received");
        Bytes.holds(target, MEBIBYTE - 4096, 4096, 5);
        endsWith(pair.far, null);
    }

    @Checks
    void closingAConnectionOrItsDeviceWaitsForALateReceive() throws Exception {
        for (boolean wholeDevice : List.of(false, true)) {
            Pair<Connection> pair = connect();
            Bytes.fill(near.region, 0, 64, wholeDevice ? 7 : 8);
            pair.near.send(1, near.region, 0, 64);
            Rig.Job<?> closing = forkClose(wholeDevice ? near.device : pair.near);
            rig.pass(MOMENT);
            check(!closing.isDone(), "the close waits");
            pair.far.receive(2, far.region, 0, 64);
            closing.join();
            received(pair.far, 2);
            Bytes.holds(far.region, 0, 64, wholeDevice ? 7 : 8);
            endsWith(pair.far, null);
        }
    }

    @Checks
    void closeThrowsWhenThePeerTakesNothing() throws Exception {
        Pair<Connection> pair = connect(OPTIONS.peerTimeout(Duration.ofMillis(200)), OPTIONS);
        pair.near.send(1, near.region, 0, 64);
        fails(Reason.TIMED_OUT, pair.near::close, "1 request", "200 ms");
        badState(pair.near::state, "closed");
        pair.near.close();
        check(pair.far.awaitDisconnect(PATIENCE), "the peer hears of the end");
    }

    @Checks
    void closeThrowsWhenThePeerLeavesFirst() throws Exception {
        Pair<Connection> pair = connect();
        pair.near.send(1, near.region, 0, 64);
        Rig.Job<?> closing = forkClose(pair.near);
        rig.pass(MOMENT.multipliedBy(4));
        pair.far.close();
        fails(Reason.ABORTED, closing::join, "peer closed first");
    }

    @Checks
    void closeThrowsForSendsThatAnEarlierEndCutOff() throws Exception {
        for (boolean wholeDevice : List.of(false, true)) {
            Pair<Connection> pair = cutOffTwoSends();
            // Neither a failed receive nor a completion that is not looked at tells the program of the loss.
            received(pair.near, 3, Status.FLUSHED);
            pair.near.sendCompletions().take(PATIENCE);
            AutoCloseable closeable = wholeDevice ? near.device : pair.near;
            fails(Reason.ABORTED, closeable::close, "2 requests", "peer closed first");
            closeable.close();
        }
    }

    @Checks
    void closeIsSilentAboutALossThatTheProgramKnowsOf() throws Exception {
        Connection polled = cutOffTwoSends().near;
        sent(polled, 1, Status.FLUSHED);
        polled.close();
        Connection dropped = cutOffTwoSends().near;
        dropped.disconnect();
        dropped.close();
    }

    @Checks
    void closingOrReregisteringARegionWaitsForTheSendsFromIt() throws Exception {
        Pair<Connection> pair = connect(OPTIONS.queues(QUEUES.maxPieces(2)), OPTIONS);
        int bytes = End.REGION_BYTES / 2;
        for (String way : List.of("own", "domain's", "second piece", "reregister", "another connection's")) {
            Connection other = way.equals("another connection's") ? connect().near : null;
            Region source = other != null
                    ? other.allocate(bytes)
                    : way.equals("own") ? pair.near.allocate(bytes) : near.domain.allocate(bytes);
            Bytes.fill(source, 0, bytes, way.length());
            int header = way.equals("second piece") ? 8 : 0;
            if (header > 0) {
                pair.near.post(batch.clear()
                        .send(1, near.region, 0, header)
                        .and(source, 0, bytes)
                        .unsignalled());
            } else {
                pair.near.send(1, source, 0, bytes);
            }
            Rig.Job<?> closing =
                    forkClose(other != null ? other : way.equals("reregister") ? source::reregister : source);
            rig.pass(MOMENT);
            check(!closing.isDone(), "the close waits (" + way + ")");
            pair.far.receive(2, far.region, 0, End.REGION_BYTES);
            closing.join();
            received(pair.far, 2);
            Bytes.holds(far.region, header, bytes, way.length());
        }
        pair.near.close();
    }

    /** The second segment is allocated after the first is registered, so the arena would free it first. */
    @Checks
    void closingAnArenaWaitsForTheSendsFromAllOfIt() throws Exception {
        Pair<Connection> pair = connect();
        int bytes = End.REGION_BYTES / 2;
        Arena arena = Arena.ofShared();
        for (int id = 0; id < 2; id++) {
            MemorySegment memory = arena.allocate(bytes);
            Region source = near.domain.register(memory.reinterpret(arena, freed -> freed.fill((byte) 0)));
            Bytes.fill(source, 0, bytes, id + 1);
            pair.near.send(id, source, 0, bytes);
        }
        Rig.Job<?> closing = forkClose(arena);
        rig.pass(MOMENT);
        check(!closing.isDone(), "the close waits");
        for (int id = 0; id < 2; id++) {
            pair.far.receive(id, far.region, (long) id * bytes, bytes);
        }
        closing.join();
        for (int id = 0; id < 2; id++) {
            received(pair.far, id);
            Bytes.holds(far.region, (long) id * bytes, bytes, id + 1);
        }
    }

    @Checks
    void closingARegionWaitsForNoOtherRegionsSends() throws Exception {
        Pair<Connection> pair = connect();
        Region source = pair.near.allocate(4096);
        pair.near.send(1, source, 0, 4096);
        pair.near.send(2, near.region, 0, 4096);
        pair.near.allocate(4096).close();
        pair.far.receive(3, far.region, 0, 4096);
        source.close();
        pair.far.receive(4, far.region, 0, 4096);
        sent(pair.near, 1);
        sent(pair.near, 2);
    }

    @Checks
    void aRegionThatGivesUpOnItsSendsLeavesTheLossToTheConnectionsClose() throws Exception {
        Pair<Connection> pair = connect(OPTIONS.peerTimeout(Duration.ofMillis(200)), OPTIONS);
        Region source = pair.near.allocate(End.REGION_BYTES);
        pair.near.send(1, source, 0, End.REGION_BYTES);
        source.close();
        fails(Reason.ABORTED, pair.near::close, "1 request", "region", "200 ms");
    }

    @Checks
    void aFlushedRequestSaysHowTheConnectionEnded() throws Exception {
        for (boolean clean : List.of(true, false)) {
            Pair<Connection> pair = connect();
            if (clean) {
                pair.far.close();
            } else {
                pair.near.disconnect();
            }
            endsWith(pair.near, clean ? null : Reason.ABORTED);
            pair.near.receive(1, near.region, 0, 8);
            String words = clean ? "the peer has closed" : "this side aborted";
            fails(Reason.WORK_FAILED, received(pair.near, 1, Status.FLUSHED)::orThrow, words);
        }
    }

    @Checks
    void twoClosersThatWaitForEachOthersReceivesGiveUpSoon() throws Exception {
        Pair<Connection> pair = isSoftware() ? connect() : connect(OPTIONS.peerTimeout(Duration.ofSeconds(2)), OPTIONS);
        pair.near.send(1, near.region, 0, 64);
        pair.far.send(2, far.region, 0, 64);
        long startNanos = rig.nanoTime();
        Rig.Job<?> closing = forkClose(pair.near);
        refused(RdmaException.class, pair.far::close, "may not have arrived");
        refused(RdmaException.class, closing::join, "may not have arrived");
        check(rig.nanoTime() - startNanos < PATIENCE.toNanos(), "neither waits for the peer timeout");
    }

    @Checks
    void disconnectAbortsAtOnce() throws Exception {
        Pair<Connection> pair = connect();
        equal(pair.near.endCause(), null, "the cause while connected");
        pair.near.send(1, near.region, 0, 64);
        pair.near.disconnect();
        sent(pair.near, 1, Status.FLUSHED);
        endsWith(pair.near, Reason.ABORTED);
        pair.near.close();
        check(pair.far.awaitDisconnect(PATIENCE), "the peer hears of the end");
    }

    @Checks(tier = Tier.QUICK)
    void aFailedRequestEndsBothEndsThoughNobodyPolls() throws Exception {
        Pair<Connection> pair = connect();
        Selector<String> selector = near.device.createSelector();
        selector.register(pair.near, "connection");
        Region withdrawn = far.domain.allocate(4096, Access.REMOTE_READ);
        RemoteRegion stale = withdrawn.remote();
        withdrawn.close();
        pair.near.read(1, near.region, 0, 8, stale, 0);
        equal(selector.select(ready -> {}, Case.patience()), 1, "the count ready");
        endsWith(pair.near, Reason.WORK_FAILED);
        endsWith(pair.far, Reason.WORK_FAILED);
        sent(pair.near, 1, Status.REMOTE_ACCESS_ERROR);
    }

    @Checks
    void aConnectionsMemoryGoesWithIt() throws Exception {
        ProtectionDomain domain = far.device.createDomain();
        Pair<Connection> pair = connect(OPTIONS, OPTIONS.domain(domain));
        Region own = pair.far.allocate(4096, Access.REMOTE_WRITE);
        pair.far.allocate(4096).close();
        writeEndsIn(pair, own.remote(), Status.SUCCESS);
        pair.near.close();
        endsWith(pair.far, null);
        Bytes.holds(own, 0, 8, 0);
        pair.far.close();
        check(!own.segment().scope().isAlive(), "the memory is freed");
        badState(() -> pair.far.allocate(1), "closed");
        domain.close();
    }

    @Checks
    void aConnectionsMemoryServesItsPeerBesideTheDomains() throws Exception {
        Pair<Connection> owner = connect();
        Region own = owner.far.allocate(4096, Access.REMOTE_READ, Access.REMOTE_WRITE);
        writeEndsIn(owner, own.remote(), Status.SUCCESS);
        owner.near.read(2, near.region, 100, 8, own.remote(), 0);
        sent(owner.near, 2);
        Bytes.holds(near.region, 100, 8, 0);
        writeEndsIn(owner, far.remote, Status.SUCCESS);
    }

    @Checks(needs = Capability.WINDOWS_TYPE_2)
    void aConnectionsMemoryIsOutOfOtherPeersReach() throws Exception {
        Region own = connect().far.allocate(4096, Access.REMOTE_READ, Access.REMOTE_WRITE);
        writeEndsIn(connect(), own.remote(), Status.REMOTE_ACCESS_ERROR);
        Pair<Connection> stranger = connect();
        stranger.near.read(1, near.region, 0, 8, own.remote(), 0);
        sent(stranger.near, 1, Status.REMOTE_ACCESS_ERROR);
    }

    @Checks
    void eitherSideCanTellAnAbortFromAClose() throws Exception {
        for (boolean byClient : List.of(true, false)) {
            for (String way : List.of("close", "disconnect", "give up")) {
                ConnectionOptions options =
                        way.equals("give up") ? OPTIONS.peerTimeout(Duration.ofSeconds(1)) : OPTIONS;
                Pair<Connection> pair = connect(options, options.privateData(Bytes.privateData(5)));
                Bytes.isPrivateData(pair.near.peerPrivateData(), 5);
                Connection leaver = byClient ? pair.near : pair.far;
                switch (way) {
                    case "close" -> leaver.close();
                    case "disconnect" -> leaver.disconnect();
                    default -> {
                        leaver.post(batch.clear().send(1));
                        refused(RdmaException.class, leaver::close, "may not have arrived");
                    }
                }
                endsWith(byClient ? pair.far : pair.near, way.equals("close") ? null : Reason.ABORTED);
            }
        }
    }

    @Checks
    void onePeerLeavingCannotOverrunASharedQueue() throws Exception {
        CompletionQueue queue = far.device.createCompletionQueue(16);
        ConnectionOptions shared = OPTIONS.queues(QUEUES.completions(queue));
        if (!has(Capability.COMPLETION_QUEUE_RESIZE)) {
            Listener listener = far.device.listen(far.anyPort());
            Rig.Job<Connection> client = rig.fork(() -> near.device.connect(listener.localAddress(), OPTIONS));
            fails(Reason.LIMIT_REACHED, () -> listener.accept(shared), "256 requests", "hold " + queue.capacity());
            fails(Reason.REFUSED, client::join);
            return;
        }
        Pair<Connection> staying = connect(OPTIONS, shared);
        int capacity = 0;
        for (int round = 0; round < 4; round++) {
            Pair<Connection> leaving = connect(OPTIONS, shared);
            check(queue.capacity() >= 512, "the queue holds both connections' depths");
            check(round == 0 || queue.capacity() == capacity, "a closed connection's room is used again");
            capacity = queue.capacity();
            for (int id = 0; id < leaving.far.receiveDepth(); id++) {
                leaving.far.receive(id, far.region, 0, 8);
            }
            leaving.near.close();
            endsWith(leaving.far, null);
            for (int id = 0; id < leaving.far.receiveDepth(); id++) {
                received(leaving.far, id, Status.FLUSHED);
            }
            leaving.far.close();
        }
        carriesAMessage(staying);
    }

    @Checks(
            needs = {
                Capability.SHARED_RECEIVE_QUEUES,
                Capability.SHARED_RECEIVE_QUEUE_RESIZE,
                Capability.COMPLETION_QUEUE_RESIZE
            })
    void aSharedReceiveQueuesDepthCountsOnceAndAgainWhenItGrows() throws Exception {
        CompletionQueue queue = far.device.createCompletionQueue(1);
        SharedReceiveQueue receives = far.domain.createSharedReceiveQueue(100, 1);
        for (int count = 0; count < 4; count++) {
            connect(OPTIONS, OPTIONS.queues(QUEUES.receiveCompletions(queue).sharedReceives(receives)));
        }
        check(queue.capacity() >= 100 && queue.capacity() < 400, "the queue holds the shared depth once");
        receives.resize(1000);
        check(queue.capacity() >= 1000, "the queue holds the new depth");
    }

    /** Has the far side close with the near side's sends 1 and 2, and its receive 3, unfinished. */
    private Pair<Connection> cutOffTwoSends() throws Exception {
        Pair<Connection> pair = connect();
        pair.near.send(1, near.region, 0, 64);
        pair.near.send(2, near.region, 0, 64);
        pair.near.receive(3, near.region, 64, 64);
        pair.far.close();
        endsWith(pair.near, null);
        return pair;
    }

    private Rig.Job<?> forkClose(AutoCloseable closeable) {
        return rig.fork(() -> {
            closeable.close();
            return closeable;
        });
    }

    private static void endsWith(Connection end, @Nullable Reason reason) throws InterruptedException {
        check(end.awaitDisconnect(PATIENCE) && !end.isConnected(), "the connection has ended");
        RdmaException cause = end.endCause();
        equal(reason == null ? cause : present(cause, "the cause").reason(), reason, "the end's cause, " + cause + ",");
    }
}
