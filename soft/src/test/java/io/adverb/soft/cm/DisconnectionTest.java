package io.adverb.soft.cm;

import static io.adverb.ConnectionEvent.Type.CONNECT_REQUEST;
import static io.adverb.ConnectionEvent.Type.CONNECT_RESPONSE;
import static io.adverb.ConnectionEvent.Type.DISCONNECTED;
import static io.adverb.ConnectionEvent.Type.ESTABLISHED;
import static io.adverb.ConnectionEvent.Type.TIME_WAIT_ENDED;
import static io.adverb.soft.cm.message.Mad.Kind.DREP;
import static io.adverb.soft.cm.message.Mad.Kind.DREQ;
import static io.adverb.soft.cm.message.Mad.Kind.REP;
import static io.adverb.soft.cm.message.Mad.Kind.RTU;
import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.soft.cm.message.Mad;
import io.adverb.soft.cm.message.MadFields;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class DisconnectionTest extends TwoNodes {
    @ParameterizedTest
    @CsvSource({"true, false", "false, true", "true, true"})
    void bothSidesHearOnceWhoeverBegins(boolean byClient, boolean byServer) {
        Ends ends = establish();
        for (int repeat = 0; repeat < 2; repeat++) {
            if (byClient) {
                ends.active().id.disconnect();
            }
            if (byServer) {
                ends.passive().id.disconnect();
            }
        }
        world.runMillis(1);
        assertThat(ends.active().heard()).isEqualTo(ends.passive().heard()).containsExactly(DISCONNECTED);
        world.runMillis(600);
        assertThat(ends.active().heard())
                .isEqualTo(ends.passive().heard())
                .containsExactly(DISCONNECTED, TIME_WAIT_ENDED);
        assertThat(server.link.held).isEmpty();
    }

    @ParameterizedTest
    @EnumSource(names = {"DREQ", "DREP"})
    void aClosedIdFinishesItsExchangeInTheBackground(Mad.Kind lost) {
        Ends ends = establish();
        world.dropNext(lost);
        ends.active().close();
        world.runMillis(1);
        assertThat(client.link.holdings()).containsExactly("flow");
        world.runMillis(20);
        assertThat(ends.passive().heard()).containsExactly(DISCONNECTED);
        assertThat(client.link.held).isEmpty();
    }

    @Test
    void anUnansweredDisconnectionEndsWithinTenSeconds() {
        Ends ends = establish();
        server.paused = true;
        ends.active().id.disconnect();
        world.runMillis(10_000);
        assertThat(ends.active().heard()).containsExactly(DISCONNECTED, TIME_WAIT_ENDED);
        assertThat(ends.active().notices.getFirst().status()).isEqualTo(-110);
    }

    @Test
    void aClosedPortConfirmsADisconnection() {
        Ends ends = establish();
        ends.active().id.disconnect();
        client.manager.onUnreachable(server.at(0).getAddress(), true);
        assertThat(ends.active().heard()).containsExactly(DISCONNECTED);
    }

    @Test
    void aDisconnectionThatOvertakesTheConfirmationStillFollowsEstablished() {
        IdUser listener = listen().acceptingAll();
        world.dropNext(RTU);
        connect().id.disconnect();
        world.runMillis(1);
        assertThat(listener.requests.getFirst().heard()).containsExactly(CONNECT_REQUEST, ESTABLISHED, DISCONNECTED);
    }

    @Test
    void aServerMayDisconnectBeforeItsReplyHasArrived() {
        IdUser listener = listen();
        listener.onRequest = request -> {
            request.accept();
            request.id.disconnect();
        };
        world.dropNext(REP);
        IdUser active = connect();
        world.runMillis(25);
        assertThat(active.heard()).containsExactly(CONNECT_RESPONSE, DISCONNECTED);
        assertThat(listener.requests.getFirst().heard()).containsExactly(CONNECT_REQUEST, ESTABLISHED, DISCONNECTED);
    }

    @Test
    void lateCopiesOfEveryMessageChangeNothing() {
        Ends ends = establish();
        IdUser listener = listen();
        replayAll();
        assertThat(ends.active().heard()).isEqualTo(ends.passive().heard()).isEmpty();
        ends.active().id.disconnect();
        world.runMillis(1);
        replayAll();
        assertThat(ends.active().heard()).isEqualTo(ends.passive().heard()).containsExactly(DISCONNECTED);
        assertThat(listener.requests).isEmpty();
    }

    private void replayAll() {
        List<Mad> fromServer = List.copyOf(server.sent);
        List.copyOf(client.sent).forEach(message -> server.receive(message, client));
        fromServer.forEach(message -> client.receive(message, server));
        world.runMillis(10);
    }

    @Test
    void onlyThePeerWithTheRightNumbersCanDisconnect() {
        Ends ends = establish();
        CmNode stranger = world.add("10.0.0.66");
        Mad genuine =
                server.sent.getFirst().answer(DREQ).set(MadFields.Dreq.RECEIVER_QUEUE_PAIR, ends.passive().queuePair);
        server.receive(genuine, stranger);
        server.receive(Mad.read(genuine.segment(), 0).set(MadFields.SENDER_ID, 1), client);
        server.receive(Mad.read(genuine.segment(), 0).set(MadFields.Dreq.RECEIVER_QUEUE_PAIR, 1), client);
        assertThat(ends.passive().heard()).isEmpty();
        server.receive(genuine, client);
        assertThat(ends.passive().heard()).containsExactly(DISCONNECTED);
        assertThat(server.sentKinds()).endsWith(DREP);
    }
}
