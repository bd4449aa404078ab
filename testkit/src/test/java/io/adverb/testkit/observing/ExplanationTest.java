package io.adverb.testkit.observing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.adverb.Completion;
import io.adverb.QueuePair;
import io.adverb.QueuePairAttributes;
import io.adverb.RemoteRegion;
import io.adverb.Status;
import io.adverb.testkit.network.Network;
import io.adverb.testkit.network.Node;
import java.lang.foreign.Arena;
import java.time.Duration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ExplanationTest {
    private Network network;
    private Node client;
    private Node server;
    private Ends ends;
    private RemoteRegion target;
    private String key;

    @BeforeEach
    void connect() throws Exception {
        network = new Network(1);
        client = network.addHost().addNode();
        server = network.addHost().addNode();
        ends = new Ends(network, client, server);
        target = ends.target.remote();
        key = "key 0x" + Integer.toHexString(target.key());
    }

    @AfterEach
    void close() {
        network.close();
    }

    @Test
    void aMissingRightIsNamedAtBothEnds() throws Exception {
        ends.near.read(5, ends.source, 0, 100, target, 8);

        Completion failed = ends.sent();

        assertThat(failed.explanation())
                .startsWith("READ 5 failed with REMOTE_ACCESS_ERROR: ")
                .contains("[REMOTE_READ] on 100 bytes at 0x" + Long.toHexString(target.address() + 8) + " with " + key);
        assertThatThrownBy(failed::orThrow).hasMessage(failed.explanation());
        assertThat(ends.far.failure()).endsWith(key + " lacks [REMOTE_READ]");
        assertThat(ends.far.counters()).containsEntry("access_violations", 1L).containsEntry("error_naks_sent", 1L);
        assertThat(ends.near.counters())
                .containsEntry("error_naks_received", 1L)
                .containsEntry("queue_pair_failures", 1L);
    }

    @Test
    void aWrongRangeIsGivenWithTheRightOne() throws Exception {
        ends.near.write(1, ends.source, 0, 16, new RemoteRegion(target.address() - 8, target.key(), 16), 0);
        ends.sent();

        assertThat(ends.far.failure())
                .endsWith(key + " covers 65536 bytes at 0x" + Long.toHexString(target.address()) + ", not 16 at 0x"
                        + Long.toHexString(target.address() - 8));
    }

    @Test
    void aFlushedRequestNamesTheOneThatFailed() throws Exception {
        ends.target.close();
        ends.far.receive(9, ends.far.domain().allocate(8), 0, 8);
        ends.near.write(1, ends.source, 0, 8, target, 0);
        ends.near.write(2, ends.source, 0, 8, target, 0);
        ends.sent();

        assertThat(ends.sent().explanation())
                .startsWith("WRITE 2 failed with FLUSHED")
                .contains("WRITE 1 failed", key);
        assertThat(ends.received().explanation()).contains(key + " is unknown or has been withdrawn");
    }

    @Test
    void aShortReceiveGivesBothLengths() throws Exception {
        ends.far.receive(3, ends.target, 0, 10);
        ends.near.send(4, ends.source, 0, 11);

        assertThat(ends.sent().explanation())
                .contains("longer than the peer's receive", "a receive of 11 bytes")
                .doesNotContain("atomic");
        assertThat(ends.received().explanation())
                .contains("longer than the receive's 10 bytes")
                .doesNotContain("transport");
        assertThat(ends.far.counters()).containsEntry("invalid_requests", 1L);
    }

    @Test
    void anArenaThatGivesUpOnItsSendIsNamed() throws Exception {
        try (Arena arena = Arena.ofShared()) {
            ends.near.send(6, ends.near.domain().register(arena.allocate(8)), 0, 8);
        }

        Completion failed = ends.sent();

        assertThat(failed.status()).isEqualTo(Status.FLUSHED);
        assertThat(failed.explanation()).contains("a region was closed under 1 request", "have it post receives");
    }

    @Test
    void aReceivesRegionWhoseArenaHasClosedIsNamed() throws Exception {
        try (Arena arena = Arena.ofShared()) {
            ends.far.receive(7, ends.far.domain().register(arena.allocate(8)), 0, 8);
        }
        ends.near.send(6, ends.source, 0, 8);

        Completion failed = ends.far.receiveCompletions().take(Duration.ofSeconds(1));

        assertThat(failed.status()).isEqualTo(Status.LOCAL_PROTECTION_ERROR);
        assertThat(failed.explanation()).containsPattern("key 0x\\p{XDigit}+ is unknown or has been withdrawn");
    }

    @Test
    void aCopyKeepsItsExplanationWhenTheQueuePairForgets() throws Exception {
        ends.near.read(5, ends.source, 0, 8, target, 0);
        ends.near.read(6, ends.source, 0, 8, target, 0);
        ends.sent();
        Completion flushed = ends.sent();

        ends.near.modify(QueuePairAttributes.to(QueuePair.State.RESET));

        assertThat(ends.near.failure()).isNull();
        assertThat(flushed.explanation()).contains(key);
    }

    @Test
    void aClosedQueuePairStillSaysWhyItFailed() throws Exception {
        ends.near.read(5, ends.source, 0, 8, target, 0);
        ends.sent();

        ends.far.close();

        assertThat(ends.far.failure()).contains(key);
    }

    @Test
    void aDisconnectionIsNoFailure() throws Exception {
        ends.far.receive(1, ends.target, 0, 8);
        ends.near.disconnect();

        assertThat(ends.received().explanation()).contains("the peer aborted it");
        assertThat(ends.far.failure()).isNull();
        assertThat(server.device().counters()).containsEntry("queue_pair_failures", 0L);
    }

    @Test
    void eachQueuePairCountsItsOwnAndTheDeviceCountsAll() throws Exception {
        Ends other = new Ends(network, client, server);
        ends.near.send(1, ends.source, 0, 8);
        other.write(2, 8).orThrow();
        network.runFor(Duration.ofMillis(5));

        long waits = ends.near.counters().get("rnr_waits");

        assertThat(waits).isGreaterThan(1);
        assertThat(client.device().counters()).containsEntry("rnr_waits", waits);
        assertThat(ends.near.counters()).containsEntry("sends_posted", 1L).containsEntry("sends_finished", 0L);
        assertThat(other.near.counters()).containsEntry("rnr_waits", 0L).containsEntry("sends_finished", 1L);
    }
}
