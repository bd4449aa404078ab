package io.adverb.soft.cm;

import static io.adverb.ConnectionEvent.Type.CONNECT_RESPONSE;
import static io.adverb.ConnectionEvent.Type.DISCONNECTED;
import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.PortSpace;
import io.adverb.soft.cm.message.Mad;
import io.adverb.soft.cm.message.MadFields;
import io.adverb.soft.link.Counter;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.net.InetAddress;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class LoadTest extends TwoNodes {
    private List<IdUser> connectAtOnce(int connections) {
        return Stream.generate(() -> client.connect(server.at(PORT)))
                .limit(connections)
                .toList();
    }

    @Test
    @Tag("slow")
    void tenThousandRequestsAtOnceLoseNothingAndTheirEndsRecoverQuickly() {
        IdUser listener = listen().acceptingAll();
        List<IdUser> all = connectAtOnce(10_000);
        world.runMillis(500);
        assertThat(all).allMatch(active -> active.heard().contains(CONNECT_RESPONSE));
        assertThat(client.count(Counter.CM_MESSAGES_RESENT)).isZero();

        all.forEach(IdUser::close);
        world.runMillis(500);
        assertThat(listener.requests).allMatch(passive -> passive.heard().contains(DISCONNECTED));
    }

    @Test
    void aSlowServerWithASmallBacklogIsKeptBusy() {
        IdUser listener = listen();
        Queue<IdUser> waiting = new ArrayDeque<>();
        listener.onRequest = waiting::add;
        List<IdUser> all = connectAtOnce(3000);
        for (int millis = 0; millis < 3600; millis++) {
            world.runMillis(1);
            if (!waiting.isEmpty()) {
                listener.id.requestTaken();
                waiting.remove().accept();
            }
        }
        assertThat(server.count(Counter.CM_REQUESTS_OVER_BACKLOG)).isPositive();
        assertThat(all).allMatch(active -> active.heard().contains(CONNECT_RESPONSE));
    }

    @Test
    void aFloodOfRequestsFillsTheBacklogAndNoMore() {
        IdUser listener = listen();
        connect();
        Mad request = client.sent.getFirst().set(MadFields.Req.QUEUE_PAIR, 0);
        for (int id = 0; id < 10_000; id++) {
            server.receive(request.set(MadFields.SENDER_ID, id), client);
        }
        assertThat(listener.requests).hasSize(128);
        assertThat(server.link.held).hasSize(128 + 2);
    }

    @Test
    void timeWaitForgetsTheOldestWhenFullAndAllInTheEnd() {
        TimeWait timeWait = new TimeWait(server);
        InetAddress peer = client.at(0).getAddress();
        for (int id = 0; id <= TimeWait.CAPACITY; id++) {
            timeWait.remember(new PeerKey(peer, 1, id), null);
        }
        assertThat(timeWait.find(new PeerKey(peer, 1, 0))).isNull();
        world.runMillis(9000);
        assertThat(timeWait.find(new PeerKey(peer, 1, 1))).isNotNull();
        world.runMillis(3000);
        assertThat(timeWait.find(new PeerKey(peer, 1, TimeWait.CAPACITY))).isNull();
    }

    @Test
    void damagedMessagesFromAStrangerDisturbNothing() {
        Ends ends = establish();
        listen().acceptingAll();
        server.listen(PortSpace.DATAGRAM, PORT, 8);
        IdUser asking = client.routeTo(PortSpace.DATAGRAM, server.at(PORT));
        asking.id.connect(asking.parameters(), false);
        List<Mad> samples = List.copyOf(client.sent);
        CmNode stranger = world.add("10.0.0.66");
        for (int i = 0; i < 20_000; i++) {
            byte[] bytes = samples.get(i % samples.size()).segment().toArray(ValueLayout.JAVA_BYTE);
            bytes[17] = i % 2 == 0 ? bytes[17] : (byte) world.random.nextInt(0x0f, 0x1c);
            for (int damage = world.random.nextInt(12); damage > 0; damage--) {
                bytes[world.random.nextInt(bytes.length)] = (byte) world.random.nextInt();
            }
            server.receive(
                    MemorySegment.ofArray(bytes),
                    stranger.at(0).getAddress(),
                    server.at(0).getAddress());
            world.runMillis(1);
        }
        assertThat(server.count(Counter.CM_DROPPED_MALFORMED)).isPositive();
        assertThat(ends.active().heard()).isEqualTo(ends.passive().heard()).isEmpty();
    }

    @Test
    void noIdComesAgainWhileAPeerMayRememberIt() {
        CmTables board = new CmTables(client);

        assertThat(IntStream.generate(board::freshLocalId)
                        .limit(200_000)
                        .distinct()
                        .count())
                .isEqualTo(200_000);
    }
}
