package io.adverb.soft.cm;

import static io.adverb.ConnectionEvent.Type.CONNECT_REQUEST;
import static io.adverb.ConnectionEvent.Type.ESTABLISHED;
import static io.adverb.ConnectionEvent.Type.MULTICAST_ERROR;
import static io.adverb.ConnectionEvent.Type.MULTICAST_JOINED;
import static io.adverb.ConnectionEvent.Type.UNREACHABLE;
import static io.adverb.PortSpace.DATAGRAM;
import static io.adverb.PortSpace.RELIABLE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.adverb.QueuePair;
import io.adverb.soft.cm.message.Mad;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class DatagramServiceTest extends TwoNodes {
    private static final byte[] HELLO = {1, 2, 3};
    private static final InetAddress GROUP = InetAddress.ofLiteral("239.1.2.3");

    private IdUser lookUp() {
        IdUser asking = client.routeTo(DATAGRAM, server.at(PORT));
        asking.id.connect(asking.parameters().privateData(HELLO), false);
        world.runMillis(1);
        return asking;
    }

    @ParameterizedTest
    @EnumSource(names = {"SIDR_REQ", "SIDR_REP"})
    void aLookUpReachesTheProgramOnceDespiteLoss(Mad.Kind lost) {
        IdUser listener = server.listen(DATAGRAM, PORT, 8);
        world.dropNext(lost);
        IdUser asking = lookUp();
        world.runMillis(300);
        IdUser service = listener.requests.getFirst();
        service.id.accept(service.parameters().privateData(HELLO), false);
        world.runMillis(1000);

        assertThat(listener.requests).hasSize(1);
        assertThat(service.heard()).containsExactly(CONNECT_REQUEST);
        assertThat(service.last().parameters().privateData()).isEqualTo(Arrays.copyOf(HELLO, 180));
        assertThat(asking.heard()).containsExactly(ESTABLISHED);
        assertThat(asking.last().parameters().privateData()).isEqualTo(Arrays.copyOf(HELLO, 136));
        assertThat(asking.last().parameters().queuePairNumber()).isEqualTo(service.queuePair);
        assertThat(asking.last().parameters().queueKey()).isEqualTo(0x01234567);
        assertThat(asking.last().vector().destination()).isEqualTo(server.at(0).getAddress());
        assertThat(asking.id.attributesFor(QueuePair.State.INIT).queueKey()).isEqualTo(0x01234567);
        assertThatIllegalStateException().isThrownBy(() -> service.id.reject(28, HELLO));
    }

    @Test
    void eachFailureHasLinuxsStatus() {
        listen();
        IdUser absent = lookUp();
        IdUser listener = server.listen(DATAGRAM, PORT, 8);
        listener.onRequest = request -> request.id.reject(28, HELLO);
        IdUser refused = lookUp();
        listener.onRequest = IdUser::close;
        IdUser dropped = lookUp();
        server.paused = true;
        IdUser hinted = lookUp();
        client.manager.onUnreachable(server.at(0).getAddress(), true);
        IdUser ignored = lookUp();
        world.runMillis(30_000);

        assertThat(Arrays.asList(absent, refused, dropped, hinted, ignored))
                .allSatisfy(asking -> assertThat(asking.heard()).containsExactly(UNREACHABLE))
                .extracting(asking -> asking.last().status())
                .containsExactly(1, 2, 2, 1, -110);
        assertThat(refused.last().parameters().privateData()).startsWith(HELLO);
    }

    @Test
    void oversizedPrivateDataIsRefused() {
        IdUser asking = client.routeTo(DATAGRAM, server.at(PORT));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> asking.id.connect(asking.parameters().privateData(new byte[181]), false))
                .withMessageContaining("holds 180");
    }

    @Test
    void onlyAFullMemberReceivesTheGroup() {
        IdUser member = client.newId(DATAGRAM);
        member.id.resolveAddress(null, new InetSocketAddress(GROUP, 0));
        member.id.join(GROUP, true);
        assertThat(client.link.holdings()).doesNotContain("group 239.1.2.3");
        member.id.leave(GROUP);

        member.id.join(GROUP, false);
        assertThat(client.link.holdings()).contains("group 239.1.2.3");
        assertThat(member.last().type()).isEqualTo(MULTICAST_JOINED);
        assertThat(member.last().parameters().queuePairNumber()).isEqualTo(0xffffff);
        assertThat(member.last().parameters().queueKey()).isEqualTo(0x01234567);
        assertThat(member.last().vector().destination()).isEqualTo(GROUP);
        assertThat(member.last().vector().source()).isEqualTo(client.at(0).getAddress());

        member.id.leave(GROUP);
        assertThat(client.link.holdings()).doesNotContain("group 239.1.2.3");
        assertThatIllegalArgumentException().isThrownBy(() -> member.id.leave(GROUP));
        member.id.join(GROUP, false);
    }

    @Test
    void aJoinThatCannotWorkSaysWhy() {
        IdUser member = world.add("fd00::9").newId(DATAGRAM);
        assertThatIllegalStateException().isThrownBy(() -> member.id.join(GROUP, false));
        member.id.bind(new InetSocketAddress(InetAddress.ofLiteral("0.0.0.0"), 0));
        assertThatIllegalArgumentException().isThrownBy(() -> member.id.join(FakeLink.UNROUTABLE, false));
        member.id.join(GROUP, false);
        assertThat(member.heard()).containsExactly(MULTICAST_ERROR);
        member.id.leave(GROUP);
        assertThatIllegalStateException()
                .isThrownBy(() -> client.routeTo(RELIABLE, server.at(PORT)).id.join(GROUP, false))
                .withMessageContaining("DATAGRAM");
    }
}
