package io.adverb.soft.cm;

import static io.adverb.ConnectionEvent.Type.CONNECT_REQUEST;
import static io.adverb.ConnectionEvent.Type.CONNECT_RESPONSE;
import static io.adverb.ConnectionEvent.Type.DISCONNECTED;
import static io.adverb.ConnectionEvent.Type.ESTABLISHED;
import static io.adverb.ConnectionEvent.Type.REJECTED;
import static io.adverb.ConnectionEvent.Type.UNREACHABLE;
import static io.adverb.PortSpace.RELIABLE;
import static io.adverb.QueuePair.State.INIT;
import static io.adverb.QueuePair.State.READY_TO_RECEIVE;
import static io.adverb.QueuePair.State.READY_TO_SEND;
import static io.adverb.soft.cm.message.Mad.Kind.MRA;
import static io.adverb.soft.cm.message.Mad.Kind.REJ;
import static io.adverb.soft.cm.message.Mad.Kind.REP;
import static io.adverb.soft.cm.message.Mad.Kind.REQ;
import static io.adverb.soft.cm.message.Mad.Kind.RTU;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.adverb.Access;
import io.adverb.ConnectionParameters;
import io.adverb.QueuePair;
import io.adverb.QueuePairAttributes;
import io.adverb.soft.cm.message.Mad;
import io.adverb.soft.cm.message.MadFields;
import io.adverb.soft.link.Counter;
import io.adverb.spi.TimerCodes;
import io.adverb.spi.Transitions;
import java.net.InetAddress;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class HandshakeTest extends TwoNodes {
    private static final byte[] HELLO = {1, 2, 3};

    @Test
    void threeMessagesAgreeOnBothQueuePairs() {
        IdUser listener = listen();
        IdUser active = client.routeTo(RELIABLE, server.at(PORT));
        active.id.connect(
                active.parameters()
                        .privateData(HELLO)
                        .incomingReadDepth(8)
                        .outgoingReadDepth(200)
                        .retries(5)
                        .rnrRetries(4),
                false);
        world.runMillis(1);
        IdUser passive = listener.requests.getFirst();
        ConnectionParameters asked = passive.last().parameters();
        assertThat(asked.privateData()).isEqualTo(Arrays.copyOf(HELLO, 56));
        assertThat(asked.incomingReadDepth()).isEqualTo(CmNode.MAX_READ_DEPTH);
        assertThat(asked.outgoingReadDepth()).isEqualTo(8);
        assertThat(passive.id.remoteAddress()).isEqualTo(active.id.localAddress());

        passive.id.accept(
                passive.parameters()
                        .privateData(HELLO)
                        .incomingReadDepth(2)
                        .outgoingReadDepth(0)
                        .rnrRetries(3),
                false);
        world.runMillis(1);
        assertThat(client.sentKinds()).containsExactly(REQ, RTU);
        assertThat(server.sentKinds()).containsExactly(REP);
        assertThat(active.heard()).containsExactly(CONNECT_RESPONSE);
        assertThat(passive.heard()).containsExactly(CONNECT_REQUEST, ESTABLISHED);
        assertThat(active.last().parameters().privateData()).isEqualTo(Arrays.copyOf(HELLO, 196));

        QueuePairAttributes near = allAttributes(active);
        QueuePairAttributes far = allAttributes(passive);
        assertThat(List.of(near.sendPsn(), near.receivePsn())).containsExactly(far.receivePsn(), far.sendPsn());
        assertThat(List.of(near.remoteQueuePairNumber(), far.remoteQueuePairNumber()))
                .containsExactly(passive.queuePair, active.queuePair);
        assertThat(List.of(near.outgoingReadDepth(), near.incomingReadDepth(), near.retries(), near.rnrRetries()))
                .containsExactly(2, 0, 5, 3);
        assertThat(List.of(far.outgoingReadDepth(), far.incomingReadDepth(), far.retries(), far.rnrRetries()))
                .containsExactly(0, 2, 5, 4);
        assertThat(near.access()).containsExactly(Access.REMOTE_WRITE);
        assertThat(far.access())
                .containsExactlyInAnyOrder(
                        Access.REMOTE_WRITE, Access.REMOTE_READ, Access.REMOTE_ATOMIC, Access.REMOTE_FLUSH);
        assertThat(far.ackTimeout()).isEqualTo(near.ackTimeout()).isEqualTo(TimerCodes.ackTimeout(18));
        assertThat(far.pathMtuBytes()).isEqualTo(near.pathMtuBytes()).isEqualTo(1024);
        assertThat(far.addressVector().flowLabel())
                .isEqualTo(near.addressVector().flowLabel());
        assertThat(client.sent.getFirst().get(MadFields.SENDER_ID) >>> 24).isEqualTo(client.link.slot());
        assertThat(server.sent.getFirst().get(MadFields.SENDER_ID) >>> 24).isEqualTo(server.link.slot());
    }

    /** Gathers the attributes, and checks that each set is exactly what its change of state needs. */
    private static QueuePairAttributes allAttributes(IdUser program) {
        QueuePairAttributes all = QueuePairAttributes.none();
        QueuePair.State from = QueuePair.State.RESET;
        for (QueuePair.State to : List.of(INIT, READY_TO_RECEIVE, READY_TO_SEND)) {
            from = Transitions.check(QueuePair.Type.RELIABLE, from, program.id.attributesFor(to));
            all = all.plus(program.id.attributesFor(to));
        }
        return all;
    }

    @Test
    void theClientsAckTimeoutServesBothSidesUnlessTheServerSetsItsOwn() {
        IdUser listener = listen();
        IdUser active = client.routeTo(RELIABLE, server.at(PORT));
        active.id.setAckTimeout(TimerCodes.ackTimeout(12));
        active.id.connect(active.parameters(), false);
        world.runMillis(1);
        IdUser passive = listener.requests.getFirst();
        assertThat(passive.id.attributesFor(READY_TO_SEND).ackTimeout()).isEqualTo(TimerCodes.ackTimeout(12));
        passive.id.setAckTimeout(Duration.ZERO);
        assertThat(passive.id.attributesFor(READY_TO_SEND).ackTimeout()).isZero();
    }

    @ParameterizedTest
    @EnumSource(names = {"REQ", "REP", "RTU"})
    void aLostMessageCostsTwentyMilliseconds(Mad.Kind lost) {
        IdUser listener = listen().acceptingAll();
        world.dropNext(lost);
        IdUser active = connect();
        assertThat(listener.requests).noneMatch(passive -> passive.heard().contains(ESTABLISHED));
        world.runMillis(20);
        assertThat(active.heard()).containsExactly(CONNECT_RESPONSE);
        assertThat(listener.requests)
                .singleElement()
                .satisfies(passive -> assertThat(passive.heard()).containsExactly(CONNECT_REQUEST, ESTABLISHED));
    }

    @Test
    void silenceEndsARequestAfterTheResendsThatItAnnounced() {
        server.paused = true;
        IdUser active = connect();
        world.runMillis(20_000);
        assertThat(active.heard()).isEmpty();
        world.runMillis(1000);
        assertThat(active.heard()).containsExactly(UNREACHABLE);
        assertThat(active.last().status()).isEqualTo(-110);
        assertThat(client.count(Counter.CM_MESSAGES_RESENT))
                .isEqualTo(client.sent.getFirst().get(MadFields.Req.MAX_RESENDS));
    }

    @Test
    void aServerWhoseClientFallsSilentGivesUpWithinTenSeconds() {
        IdUser listener = listen();
        connect();
        client.paused = true;
        listener.requests.getFirst().accept();
        world.runMillis(6000);
        assertThat(listener.requests.getFirst().heard()).containsExactly(CONNECT_REQUEST);
        world.runMillis(4000);
        assertThat(listener.requests.getFirst().heard()).containsExactly(CONNECT_REQUEST, UNREACHABLE);
    }

    @Test
    void eitherProgramMayTakeMinutes() {
        IdUser listener = listen();
        IdUser active = connect();
        active.establishes = false;
        world.runMillis(180_000);
        IdUser passive = listener.requests.getFirst();
        passive.accept();
        world.runMillis(180_000);
        active.id.establish();
        world.runMillis(1);
        assertThat(listener.requests).hasSize(1);
        assertThat(passive.heard()).containsExactly(CONNECT_REQUEST, ESTABLISHED);
        assertThat(server.sentKinds()).contains(MRA);
        assertThat(client.sentKinds()).contains(MRA).filteredOn(REQ::equals).hasSizeLessThanOrEqualTo(16);
    }

    @Test
    void withNoListenerTheRequestIsRefused() {
        IdUser active = connect();
        assertThat(active.heard()).containsExactly(REJECTED);
        assertThat(active.last().status()).isEqualTo(8);
        assertThat(active.last().detail()).contains("nothing listens");
        assertThat(server.link.held).isEmpty();
    }

    @Test
    void aLostRejectionIsRepeatedWithItsData() {
        IdUser listener = listen();
        listener.onRequest = request -> {
            request.id.reject(28, HELLO);
            request.close();
        };
        world.dropNext(REJ);
        IdUser active = connect();
        world.runMillis(20);
        assertThat(listener.requests).hasSize(1);
        assertThat(active.heard()).containsExactly(REJECTED);
        assertThat(active.last().status()).isEqualTo(28);
        assertThat(active.last().parameters().privateData()).isEqualTo(Arrays.copyOf(HELLO, 148));
    }

    @Test
    void aResponseCanBeRejectedToo() {
        IdUser listener = listen().acceptingAll();
        IdUser active = client.connect(server.at(PORT));
        active.establishes = false;
        world.runMillis(1);
        world.dropNext(REJ);
        active.id.reject(28, HELLO);
        world.runMillis(20);
        IdUser passive = listener.requests.getFirst();
        assertThat(passive.heard()).containsExactly(CONNECT_REQUEST, REJECTED);
        assertThat(passive.last().parameters().privateData()).startsWith(HELLO);
    }

    @Test
    void oversizedPrivateDataIsRefusedAndNothingIsLost() {
        IdUser listener = listen();
        IdUser active = client.routeTo(RELIABLE, server.at(PORT));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> active.id.connect(active.parameters().privateData(new byte[57]), false))
                .withMessageContainingAll("57 bytes", "holds 56");
        active.id.connect(active.parameters().privateData(new byte[56]), false);
        world.runMillis(1);
        IdUser passive = listener.requests.getFirst();
        assertThatIllegalArgumentException()
                .isThrownBy(() -> passive.id.accept(passive.parameters().privateData(new byte[197]), false))
                .withMessageContaining("holds 196");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> passive.id.reject(28, new byte[149]))
                .withMessageContaining("holds 148");
        passive.accept();
        world.runMillis(1);
        assertThat(passive.last().type()).isEqualTo(ESTABLISHED);
    }

    @Test
    void closingAClientWithdrawsItsRequest() {
        IdUser listener = listen();
        connect().close();
        world.runMillis(1);
        IdUser passive = listener.requests.getFirst();
        assertThat(passive.heard()).containsExactly(CONNECT_REQUEST, REJECTED);
        assertThat(passive.last().status()).isEqualTo(4);
        assertThatIllegalStateException().isThrownBy(passive::accept);
    }

    @Test
    void aServerThatMissedTheWithdrawalLearnsOfItWhenItAccepts() {
        IdUser listener = listen();
        world.dropNext(REJ);
        connect().close();
        listener.requests.getFirst().accept();
        world.runMillis(1);
        assertThat(listener.requests.getFirst().heard()).containsExactly(CONNECT_REQUEST, REJECTED);
    }

    @Test
    void aServerThatClosesRightAfterAcceptingEndsTheClientsConnection() {
        listen().onRequest = request -> {
            request.accept();
            request.close();
        };
        world.dropNext(REJ);
        assertThat(connect().heard()).containsExactly(CONNECT_RESPONSE, DISCONNECTED);
    }

    @Test
    void dataThatOvertakesTheLastMessageEstablishesOnce() {
        IdUser listener = listen().acceptingAll();
        world.dropNext(RTU);
        connect();
        IdUser passive = listener.requests.getFirst();
        server.manager.onFirstPacket(passive.queuePair + 1);
        assertThat(passive.heard()).containsExactly(CONNECT_REQUEST);
        server.manager.onFirstPacket(passive.queuePair);
        assertThat(passive.heard()).containsExactly(CONNECT_REQUEST, ESTABLISHED);

        passive.id.notifyEstablished();
        server.receive(client.sent.getLast(), client);
        world.runMillis(100);
        assertThat(passive.heard()).hasSize(2);
        assertThat(server.sentKinds()).containsExactly(REP);
    }

    @Test
    void aRequestPastTheBacklogTakesNothingAndSucceedsLater() {
        IdUser listener = server.listen(RELIABLE, PORT, 1);
        connect();
        List<String> held = server.link.holdings();
        IdUser second = connect();
        world.runMillis(3000);
        assertThat(listener.requests).hasSize(1);
        assertThat(server.link.holdings()).isEqualTo(held);
        assertThat(server.count(Counter.CM_REQUESTS_OVER_BACKLOG)).isPositive();

        listener.acceptingAll().id.requestTaken();
        world.runMillis(2000);
        assertThat(second.heard()).containsExactly(CONNECT_RESPONSE);
    }

    @Test
    void aQueuePairOfferedAgainEndsItsStaleConnection() {
        Ends old = establish();
        listen().acceptingAll();
        IdUser again = client.routeTo(RELIABLE, server.at(PORT));
        again.id.connect(old.active().parameters(), false);
        world.runMillis(1);
        assertThat(again.last().status()).isEqualTo(10);
        assertThat(old.passive().heard()).containsExactly(DISCONNECTED);

        IdUser third = client.routeTo(RELIABLE, server.at(PORT));
        third.id.connect(old.active().parameters(), false);
        world.runMillis(1);
        assertThat(third.heard()).containsExactly(CONNECT_RESPONSE);
    }

    @Test
    void aReplyWithAStaleQueuePairIsRejected() {
        Ends old = establish();
        IdUser listener = listen();
        listener.onRequest = request -> request.id.accept(old.passive().parameters(), false);
        assertThat(connect().last().status()).isEqualTo(10);
        assertThat(listener.requests.getFirst().last().status()).isEqualTo(10);
        assertThat(old.active().heard()).containsExactly(DISCONNECTED);
    }

    @Test
    void theSmallerPathMtuWins() {
        client.link.ipMtuBytes = 9000;
        world.duplication = 1;
        Ends ends = establish();
        assertThat(ends.active().id.attributesFor(READY_TO_RECEIVE).pathMtuBytes())
                .isEqualTo(ends.passive().id.pathMtuBytes())
                .isEqualTo(1024);
    }

    @Test
    void aServerOutOfResourcesSaysNothingAndServesTheRetry() {
        listen().acceptingAll();
        server.link.flowsFail = true;
        IdUser active = connect();
        server.link.flowsFail = false;
        world.runMillis(20);
        assertThat(active.heard()).containsExactly(CONNECT_RESPONSE);
    }

    @Test
    void theNetworksHintsFailOnlyRequestsToThatHost() {
        server.paused = true;
        IdUser refused = connect();
        client.manager.onUnreachable(InetAddress.ofLiteral("10.0.0.9"), true);
        assertThat(refused.heard()).isEmpty();
        client.manager.onUnreachable(server.at(0).getAddress(), true);
        IdUser lost = connect();
        client.manager.onUnreachable(server.at(0).getAddress(), false);

        assertThat(refused.heard()).containsExactly(REJECTED);
        assertThat(refused.last().status()).isEqualTo(8);
        assertThat(refused.last().detail()).contains("4791");
        assertThat(lost.heard()).containsExactly(UNREACHABLE);
        assertThat(lost.last().status()).isEqualTo(-113);
    }
}
