package io.adverb.soft.cm;

import static io.adverb.ConnectionEvent.Type.CONNECT_RESPONSE;
import static io.adverb.ConnectionEvent.Type.REJECTED;
import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.soft.cm.message.Mad;
import io.adverb.soft.cm.message.MadFields.Req;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A server that closes its listener after one connection, and listens again for the next. */
class ReturningListenerTest extends TwoNodes {
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void isWaitedForByEitherEnd(boolean byServer) {
        (byServer ? server : client).manager.waitForReturningListeners();
        establish();
        IdUser second = connect();
        world.runMillis(500);

        listen().acceptingAll();
        world.runMillis(500);

        assertThat(second.heard()).contains(CONNECT_RESPONSE).doesNotContain(REJECTED);
    }

    @Test
    void isGivenUpOnWithinFiveSeconds() {
        server.manager.waitForReturningListeners();
        client.manager.waitForReturningListeners();
        establish();
        IdUser second = connect();

        world.runMillis(5000);

        assertThat(second.last().type()).isEqualTo(REJECTED);
        assertThat(second.last().status()).isEqualTo(8);
    }

    @Test
    void isNotWaitedForUnlessAsked() {
        establish();

        assertThat(connect().last().type()).isEqualTo(REJECTED);
    }

    @Test
    void isNotWaitedForWithoutAnEarlierConnection() {
        client.manager.waitForReturningListeners();

        assertThat(connect().last().type()).isEqualTo(REJECTED);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void isNoReasonToPutOffARequestThatNoListenerCouldTake(boolean badService) {
        server.manager.waitForReturningListeners();
        establish();
        listen();
        world.drop = message -> {
            if (message.kind() == Mad.Kind.REQ) {
                message.set(badService ? Req.SERVICE_ID : Req.IP_HEADER, new byte[0]);
            }
            return false;
        };
        assertThat(connect().last().type()).isEqualTo(REJECTED);
    }
}
