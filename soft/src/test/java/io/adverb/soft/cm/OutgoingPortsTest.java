package io.adverb.soft.cm;

import static io.adverb.ConnectionEvent.Type.CONNECT_RESPONSE;
import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.PortSpace;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a device does when other processes hold the host's free ports. */
class OutgoingPortsTest extends TwoNodes {
    @ParameterizedTest
    @ValueSource(ints = {0, 24_608})
    void everyQueuePairThatADeviceCanHaveGetsAPortOfItsOwn(int freePorts) {
        client.link.freePorts = freePorts;
        List<IdUser> all = Stream.generate(() -> client.routeTo(PortSpace.RELIABLE, server.at(PORT)))
                .limit(32_768)
                .toList();

        assertThat(all.stream().map(one -> one.id.localAddress().getPort()).collect(Collectors.toSet()))
                .hasSize(32_768)
                .allMatch(port -> port >= 1024 && port <= 65_535);
        assertThat(client.link.refusals).isOne();
        listen().acceptingAll();
        all.getLast().id.connect(all.getLast().parameters(), false);
        world.runMillis(1);
        assertThat(all.getLast().heard()).containsExactly(CONNECT_RESPONSE);
    }

    @Test
    void aListenerHoldsItsPortAgainstOthersAllTheSame() {
        server.link.freePorts = 0;
        IdUser listener = server.listen(PortSpace.RELIABLE, 0, 1).acceptingAll();
        IdUser active = client.connect(listener.id.localAddress());
        world.runMillis(1);

        assertThat(active.heard()).containsExactly(CONNECT_RESPONSE);
        assertThat(server.link.ports).hasSize(1);
    }
}
