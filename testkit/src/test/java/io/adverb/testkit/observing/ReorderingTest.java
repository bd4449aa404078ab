package io.adverb.testkit.observing;

import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.Access;
import io.adverb.Region;
import io.adverb.Status;
import io.adverb.soft.link.Counter;
import io.adverb.testkit.network.Network;
import io.adverb.testkit.network.Node;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.SplittableRandom;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** One reordered flight draws many reports of a gap. If each drew a new flight, they would multiply. */
class ReorderingTest {
    private static final int MTU_BYTES = 256;
    private static final int MESSAGE_BYTES = 512 << 10;
    private static final int SEEDS = 3;

    /** With every tenth packet late, a read's part of 256 packets takes some 25 goes, each half as long on average. */
    private static final int MOST_SENDINGS_OF_A_PACKET = 30;

    @ParameterizedTest
    @CsvSource({
        "true, 200, 20",
        "true, 200, 1000",
        "true, 10000, 1000",
        "false, 200, 20",
        "false, 200, 1000",
        "false, 10000, 1000"
    })
    void aPathThatReordersMuchBringsNoStorm(boolean reads, int latencyMicros, int longestDelayMicros) throws Exception {
        for (long seed = 0; seed < SEEDS; seed++) {
            try (Network network = new Network(seed)) {
                network.latency(Duration.ofNanos(latencyMicros * 1000L));
                Node client = network.addHost().mtuBytes(MTU_BYTES + 100).addNode();
                Node server = network.addHost().mtuBytes(MTU_BYTES + 100).addNode();
                Ends ends = new Ends(network, client, server);
                network.faults().reorder(network.faults().atRate(0.1), Duration.ofNanos(longestDelayMicros * 1000L));
                move(ends, reads);
                long sent = client.count(Counter.PACKETS_SENT) + server.count(Counter.PACKETS_SENT);
                assertThat(sent).isLessThan(MOST_SENDINGS_OF_A_PACKET * MESSAGE_BYTES / MTU_BYTES);
            }
        }
    }

    private static void move(Ends ends, boolean reads) throws InterruptedException {
        Region near = ends.near.domain().allocate(MESSAGE_BYTES);
        Region far = ends.far.domain().allocate(MESSAGE_BYTES, Access.REMOTE_READ, Access.REMOTE_WRITE);
        MemorySegment noise = MemorySegment.ofArray(
                new SplittableRandom(1).longs(MESSAGE_BYTES / Long.BYTES).toArray());
        (reads ? far : near).segment().copyFrom(noise);
        if (reads) {
            ends.near.read(1, near, 0, MESSAGE_BYTES, far.remote(), 0);
        } else {
            ends.near.write(1, near, 0, MESSAGE_BYTES, far.remote(), 0);
        }
        assertThat(ends.sent().status()).isEqualTo(Status.SUCCESS);
        assertThat((reads ? near : far).segment().mismatch(noise)).isEqualTo(-1);
    }
}
