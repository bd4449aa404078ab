package io.adverb.soft.cm;

import static io.adverb.ConnectionEvent.Type.ADDRESS_CHANGED;
import static io.adverb.ConnectionEvent.Type.ADDRESS_ERROR;
import static io.adverb.ConnectionEvent.Type.ADDRESS_RESOLVED;
import static io.adverb.ConnectionEvent.Type.CONNECT_RESPONSE;
import static io.adverb.ConnectionEvent.Type.REJECTED;
import static io.adverb.ConnectionEvent.Type.ROUTE_RESOLVED;
import static io.adverb.PortSpace.DATAGRAM;
import static io.adverb.PortSpace.RELIABLE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.adverb.ConnectionEvent;
import io.adverb.QueuePair;
import io.adverb.RdmaException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AddressingTest extends TwoNodes {
    private static InetSocketAddress address(String literal, int port) {
        return new InetSocketAddress(InetAddress.ofLiteral(literal), port);
    }

    @ParameterizedTest
    @CsvSource({
        "10.0.0.2, false, true,  false, false",
        "0.0.0.0,  false, true,  true,  false",
        "fd00::2,  false, false, false, true",
        "::,       false, true,  true,  true",
        "::,       true,  false, false, true"
    })
    void aListenerHearsTheAddressesThatItCovers(
            String bound, boolean ipv6Only, boolean first, boolean second, boolean six) {
        IdUser listener = server.newId(RELIABLE).acceptingAll();
        listener.id.setIpv6Only(ipv6Only);
        listener.id.bind(address(bound, PORT));
        listener.id.listen(8);
        List<IdUser> clients = List.of("10.0.0.2", "10.0.0.3", "fd00::2").stream()
                .map(host -> client.connect(address(host, PORT)))
                .toList();
        world.runMillis(1);

        assertThat(clients)
                .extracting(active -> active.last().type())
                .containsExactly(outcome(first), outcome(second), outcome(six));
        assertThat(listener.requests)
                .allMatch(request -> !request.id.localAddress().getAddress().isAnyLocalAddress());
    }

    private static ConnectionEvent.Type outcome(boolean served) {
        return served ? CONNECT_RESPONSE : REJECTED;
    }

    @Test
    void aWildcardTakesAddressesOnlyToListen() {
        IdUser id = server.newId(RELIABLE);
        id.id.bind(address("::", PORT));
        assertThat(server.link.holdings()).noneMatch(name -> name.startsWith("address"));
        id.id.listen(1);
        assertThat(server.link.holdings()).contains("address 0:0:0:0:0:0:0:0", "address 0.0.0.0");
    }

    @Test
    void anUnboundIdListensOnAnyIpv4AddressAndAFreePort() {
        IdUser listener = server.newId(RELIABLE).acceptingAll();
        assertThat(listener.id.localAddress()).isNull();
        listener.id.listen(0);
        assertThat(listener.id.localAddress()).isEqualTo(address("0.0.0.0", 32_768));
        IdUser active = client.connect(server.at(32_768));
        world.runMillis(1);
        assertThat(active.heard()).containsExactly(CONNECT_RESPONSE);
    }

    @Test
    void aFailedBindHoldsNothingAndCanBeTriedAgain() {
        listen();
        IdUser id = server.newId(RELIABLE);
        List<String> before = server.link.holdings();
        assertThatThrownBy(() -> id.id.bind(server.at(PORT))).isInstanceOf(RdmaException.class);
        assertThatThrownBy(() -> id.id.bind(client.at(PORT))).isInstanceOf(RdmaException.class);
        assertThat(server.link.holdings()).isEqualTo(before);
        id.id.bind(server.at(PORT + 1));
        assertThat(id.id.localAddress()).isEqualTo(server.at(PORT + 1));
    }

    @Test
    void idsThatAllAllowReuseShareAPortUntilOneListens() {
        IdUser first = server.newId(RELIABLE);
        IdUser second = server.newId(RELIABLE);
        IdUser late = server.newId(RELIABLE);
        first.id.setReuseAddress(true);
        second.id.setReuseAddress(true);
        first.id.bind(server.at(PORT));
        second.id.bind(server.at(PORT));
        assertThatThrownBy(() -> late.id.bind(server.at(PORT))).isInstanceOf(RdmaException.class);
        assertThatThrownBy(() -> second.id.listen(1)).hasMessageContaining("shared with other IDs");

        first.close();
        second.id.listen(1);
        late.id.setReuseAddress(true);
        assertThatThrownBy(() -> late.id.bind(server.at(PORT))).isInstanceOf(RdmaException.class);
    }

    @Test
    void acceptedConnectionsDoNotHoldTheListenersPort() {
        Ends ends = establish();
        assertThat(listen().id.localAddress()).isEqualTo(ends.passive().id.localAddress());
    }

    @Test
    void resolvingNarrowsAWildcardAndKeepsThePort() {
        client.link.ipMtuBytes = 9000;
        IdUser id = client.newId(RELIABLE);
        id.id.setTypeOfService(0x68);
        id.id.resolveAddress(address("0.0.0.0", 99), server.at(PORT));
        assertThat(id.id.localAddress()).isEqualTo(client.at(99));
        assertThat(id.id.remoteAddress()).isEqualTo(server.at(PORT));
        assertThat(id.id.route()).isNull();
        assertThat(id.id.pathMtuBytes()).isZero();
        assertThat(id.id.attributesFor(QueuePair.State.INIT).access()).isEmpty();

        id.id.resolveRoute();
        assertThat(id.heard()).containsExactly(ADDRESS_RESOLVED, ROUTE_RESOLVED);
        assertThat(id.id.pathMtuBytes()).isEqualTo(4096);
        assertThat(id.id.route().trafficClass()).isEqualTo(0x68);
        assertThat(id.id.route().flowLabel()).isPositive();
    }

    @ParameterizedTest
    @CsvSource({"0.0.0.0, 127.0.0.1", "::, ::1"})
    void aWildcardDestinationIsLoopback(String wildcard, String loopback) {
        CmNode alone = world.add("127.0.0.1", "::1");
        IdUser listener = alone.newId(RELIABLE).acceptingAll();
        listener.id.bind(address(wildcard, 0));
        listener.id.listen(1);
        IdUser active = alone.connect(listener.id.localAddress());
        world.runMillis(1);
        assertThat(active.heard()).containsExactly(CONNECT_RESPONSE);
        assertThat(active.id.remoteAddress().getAddress()).isEqualTo(InetAddress.ofLiteral(loopback));
    }

    @Test
    void aLinkLocalRequestKeepsItsInterface() {
        CmNode near = world.add("fe80::1");
        CmNode far = world.add("fe80::2");
        IdUser listener = far.listen(RELIABLE, PORT, 1).acceptingAll();
        near.connect(far.at(PORT));
        world.runMillis(1);
        Inet6Address peer =
                (Inet6Address) listener.requests.getFirst().id.route().destination();
        assertThat(peer.getScopeId()).isEqualTo(FakeLink.INTERFACE_INDEX);
    }

    @Test
    void noRouteIsAnEventAfterWhichTheIdCanTryAgain() {
        IdUser id = client.newId(RELIABLE);
        id.id.resolveAddress(null, new InetSocketAddress(FakeLink.UNROUTABLE, PORT));
        assertThat(id.last().status()).isEqualTo(-101);
        assertThat(id.last().detail()).isEqualTo("no route: add one");
        id.id.resolveAddress(null, server.at(PORT));
        assertThat(id.heard()).containsExactly(ADDRESS_ERROR, ADDRESS_RESOLVED);
    }

    @Test
    void onlyIdsOnAnAddressThatWentHearOfItAndOnlyOnce() {
        IdUser staying = listen();
        IdUser going = server.newId(RELIABLE);
        going.id.bind(address("10.0.0.3", PORT));
        server.link.addresses.removeLast();
        server.manager.onAddressesChanged();
        server.manager.onAddressesChanged();
        assertThat(going.heard()).containsExactly(ADDRESS_CHANGED);
        assertThat(staying.heard()).isEmpty();
    }

    @Test
    void stepsOutOfOrderSayWhatWouldWork() {
        IdUser id = client.newId(RELIABLE);
        assertThatIllegalStateException().isThrownBy(id.id::resolveRoute).withMessageContaining("ADDRESS_RESOLVED");
        assertThatIllegalStateException()
                .isThrownBy(() -> id.id.connect(id.parameters(), false))
                .withMessageContaining("ROUTE_RESOLVED");
        assertThatIllegalStateException().isThrownBy(id.id::disconnect).withMessageContaining("connect or accept");
        assertThatIllegalStateException().isThrownBy(() -> id.id.accept(id.parameters(), false));
        assertThatIllegalStateException().isThrownBy(() -> id.id.attributesFor(QueuePair.State.INIT));
        assertThatIllegalStateException()
                .isThrownBy(() -> client.newId(DATAGRAM).id.setAckTimeout(Duration.ZERO));

        id.id.bind(client.at(0));
        assertThatIllegalStateException().isThrownBy(() -> id.id.bind(client.at(0)));
        assertThatIllegalStateException().isThrownBy(() -> id.id.setReuseAddress(false));
        assertThatIllegalStateException().isThrownBy(() -> id.id.attributesFor(QueuePair.State.READY_TO_SEND));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> id.id.resolveAddress(null, address("fd00::2", PORT)))
                .withMessageContaining("another IP version");

        id.close();
        id.close();
        assertThatIllegalStateException().isThrownBy(id.id::localAddress).withMessageContaining("closed");
    }
}
