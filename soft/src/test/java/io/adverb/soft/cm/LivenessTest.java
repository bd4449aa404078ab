package io.adverb.soft.cm;

import static io.adverb.ConnectionEvent.Type.CONNECT_RESPONSE;
import static io.adverb.ConnectionEvent.Type.DISCONNECTED;
import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.soft.cm.message.Mad;
import io.adverb.soft.cm.message.MadFields;
import io.adverb.soft.link.Counter;
import io.adverb.spi.ConnectionNotice;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class LivenessTest extends TwoNodes {
    private List<IdUser> establish(int connections) {
        listen().acceptingAll();
        List<IdUser> all = Stream.generate(() -> client.connect(server.at(PORT)))
                .limit(connections)
                .toList();
        world.runMillis(1000);
        assertThat(all).allMatch(active -> active.heard().equals(List.of(CONNECT_RESPONSE)));
        return all;
    }

    private static long ended(CmNode node) {
        return node.programs.stream()
                .filter(program -> program.heard().contains(DISCONNECTED))
                .count();
    }

    @ParameterizedTest
    @CsvSource({"1, 1", "1, 250", "1, 501", "1, 999", "3, 501", "10000, 1"})
    @Tag("slow")
    void silenceEndsEveryConnectionAfterTwoMinutes(int connections, int phaseMillis) {
        List<IdUser> all = establish(connections);
        world.runMillis(phaseMillis);
        server.paused = true;
        long probes = client.count(Counter.LIVENESS_PROBES_SENT);
        world.runMillis(120_000);
        assertThat(ended(client)).isZero();
        world.runMillis(3000);
        assertThat(ended(client)).isEqualTo(connections);
        assertThat(all.getFirst().notices.get(1).status()).isEqualTo(ConnectionNotice.SILENT);
        assertThat(client.count(Counter.LIVENESS_PROBES_SENT) - probes).isLessThan(1000);
    }

    @Test
    void eachConnectionHasItsOwnTimeout() {
        List<IdUser> all = establish(3);
        all.get(1).id.setPeerTimeout(Duration.ofSeconds(5));
        all.get(2).id.setPeerTimeout(ChronoUnit.FOREVER.getDuration());
        server.paused = true;
        world.runMillis(5000);
        assertThat(ended(client)).isZero();
        world.runMillis(3000);
        assertThat(all).filteredOn(one -> one.heard().contains(DISCONNECTED)).containsExactly(all.get(1));
        world.runMillis(600_000);
        assertThat(all.get(2).heard()).doesNotContain(DISCONNECTED);
    }

    @ParameterizedTest
    @CsvSource({"1, 1", "1, 501", "1, 999", "10000, 1", "10000, 501"})
    @Tag("slow")
    void aProcessThatTookADeadPeersPlaceEndsEveryConnectionWithinTwoSeconds(int connections, int phaseMillis) {
        List<IdUser> all = establish(connections);
        world.runMillis(phaseMillis);
        server.queuePairs.clear();
        server.guid++;
        world.runMillis(2000);
        assertThat(all).allMatch(one -> one.notices.get(1).status() == ConnectionNotice.GONE);
    }

    @Test
    void aClosedPortAndThenSilenceEndEveryConnection() {
        List<IdUser> all = establish(300);
        server.paused = true;
        client.manager.onUnreachable(server.at(0).getAddress(), false);
        world.runMillis(5000);
        assertThat(ended(client)).isZero();
        client.manager.onUnreachable(server.at(0).getAddress(), true);
        world.runMillis(600);
        assertThat(all).allMatch(one -> one.notices.get(1).status() == ConnectionNotice.GONE);
    }

    @Test
    void aDeathThatTheDeviceReportsEndsTheConnectionUnlessItWasClosedFirst() {
        List<IdUser> all = establish(2);
        server.programs.getLast().id.disconnect();
        server.paused = true;
        all.forEach(one -> client.manager.onPeerGone(one.queuePair));
        world.runMillis(5);
        assertThat(all).extracting(one -> one.last().status()).containsExactly(ConnectionNotice.GONE, 0);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2000})
    void aPeerPausedForAlmostTwoMinutesKeepsItsConnections(int connections) {
        establish(connections);
        server.paused = true;
        world.runMillis(118_000);
        server.paused = false;
        world.runMillis(20_000);
        assertThat(ended(client) + ended(server)).isZero();
    }

    /** A queue pair answers all the probes that waited with one acknowledgement, and a manager answers each. */
    @Test
    void losingTheFirstAcknowledgementAfterAPauseEndsNothing() {
        establish(1);
        server.paused = true;
        world.runMillis(10_250);
        Map<Integer, CmNode.Pair> unheard = Map.copyOf(server.queuePairs);
        server.queuePairs.clear();
        server.paused = false;
        world.runMillis(10);
        server.queuePairs.putAll(unheard);
        world.runMillis(20_000);
        assertThat(ended(client) + ended(server)).isZero();
    }

    @Test
    void aPeerTooSlowToAnswerAllOurProbesKeepsItsConnections() {
        establish(5000);
        server.paused = true;
        world.runMillis(3000);
        server.paused = false;
        server.nanosPerPacket = 5_000_000;
        world.runMillis(20_000);
        assertThat(ended(client) + ended(server)).isZero();
    }

    @Test
    void manyConnectionsThatALivePeerHasLostAreFoundAndTheRestStay() {
        List<IdUser> all = establish(400);
        all.subList(0, 390).forEach(lost -> server.queuePairs.remove(client.queuePairs.get(lost.queuePair).peerNumber));
        world.runMillis(60_000);
        assertThat(List.of(ended(client), ended(server))).containsOnly(390L);
    }

    @Test
    void timeForWhichWeArePausedDoesNotCount() {
        establish(3);
        server.paused = true;
        world.runMillis(2500);
        client.paused = true;
        world.runMillis(3_600_000);
        client.paused = false;
        world.runMillis(1000);
        server.paused = false;
        world.runMillis(20_000);
        assertThat(ended(client) + ended(server)).isZero();
    }

    @Test
    @Tag("slow")
    void tenThousandIdleConnectionsCostAProbeASecond() {
        establish(10_000);
        long probes = client.count(Counter.LIVENESS_PROBES_SENT);
        client.timerTurns = 0;
        world.runMillis(60_000);
        assertThat(client.count(Counter.LIVENESS_PROBES_SENT) - probes).isBetween(1L, 60L);
        assertThat(client.timerTurns).isLessThanOrEqualTo(120);
    }

    @Test
    void aBusyConnectionIsNeverProbed() {
        CmNode.Pair pair = client.queuePairs.get(establish().active().queuePair);
        for (int i = 0; i < 100; i++) {
            pair.heard++;
            world.runMillis(100);
        }
        assertThat(client.count(Counter.LIVENESS_PROBES_SENT)).isZero();
    }

    @Test
    void oneConnectionThatALivePeerHasLostIsFoundAndTheRestStay() {
        List<IdUser> all = establish(20);
        IdUser lost = all.getLast();
        server.queuePairs.remove(client.queuePairs.get(lost.queuePair).peerNumber);
        world.runMillis(30_000);
        assertThat(lost.heard()).contains(DISCONNECTED);
        assertThat(List.of(ended(client), ended(server))).containsOnly(1L);
    }

    @Test
    void forgedHintsAndLossEndNothing() {
        establish(5);
        world.loss = 0.1;
        for (int i = 0; i < 600; i++) {
            client.manager.onUnreachable(server.at(0).getAddress(), i % 2 == 0);
            world.runMillis(100);
        }
        assertThat(ended(client) + ended(server)).isZero();
    }

    @Test
    void withoutWorkingQueuePairsTheManagersAskEachOther() {
        Ends ends = establish();
        client.queuePairs.clear();
        server.queuePairs.clear();
        world.runMillis(30_000);
        assertThat(ended(client) + ended(server)).isZero();
        server.paused = true;
        world.runMillis(123_000);
        assertThat(ends.active().heard()).contains(DISCONNECTED);
    }

    @Test
    void aQueuePairThatFailsOnTheWayDoesNotDelayTheVerdict() {
        Ends ends = establish();
        server.paused = true;
        world.runMillis(5000);
        client.queuePairs.clear();
        world.runMillis(118_000);
        assertThat(ends.active().heard()).contains(DISCONNECTED);
    }

    @Test
    void aNeighbourConfirmsDisconnectionsForADeadProcessButNotAnOldKeepAlive() {
        Mad keepAlive = Mad.of(Mad.Kind.DREQ, 1).set(MadFields.RECEIVER_ID, 200 << 24);
        server.receive(keepAlive, client);
        assertThat(server.sent).isEmpty();
        server.receive(keepAlive.set(MadFields.Dreq.RECEIVER_QUEUE_PAIR, 17), client);
        assertThat(server.sentKinds()).containsExactly(Mad.Kind.DREP);
    }
}
