package io.adverb.testkit.observing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.adverb.RejectedException;
import io.adverb.testkit.network.Network;
import io.adverb.testkit.network.Node;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Level;
import java.util.logging.Logger;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class JournalTest {
    @Test
    void theFlightRecorderMarksConnectionsAndFailures(@TempDir Path folder) throws Exception {
        Path file = folder.resolve("run.jfr");
        Ends ends;
        try (Recording recording = new Recording()) {
            recording.start();
            ends = connectFailAndBeRejected();
            recording.dump(file);
        }
        List<RecordedEvent> events = RecordingFile.readAllEvents(file);
        String server = ends.far.localAddress().getAddress().getHostAddress();

        assertThat(events)
                .filteredOn(event -> event.getEventType().getName().equals("io.adverb.Connection"))
                .filteredOn(event -> event.getString("remote").equals(server + ":" + Ends.PORT))
                .map(event -> event.getString("change") + " " + event.getInt("status"))
                .containsExactly("ESTABLISHED 0", "DISCONNECTED 0", "REJECTED 8");
        assertThat(events)
                .filteredOn(event -> event.getEventType().getName().equals("io.adverb.QueuePairFailure"))
                .map(event -> event.getInt("queuePair") + " " + event.getString("cause"))
                .containsExactlyInAnyOrder(
                        ends.near.number() + " " + ends.near.failure(), ends.far.number() + " " + ends.far.failure());
    }

    @Test
    void theLogHearsOfFailuresAtDebugLevel() throws Exception {
        Logger logger = Logger.getLogger("io.adverb.soft");
        List<String> lines = new CopyOnWriteArrayList<>();
        logger.setLevel(Level.ALL);
        logger.setFilter(entry -> !lines.add(entry.getLevel() + " " + entry.getMessage()));
        try {
            Ends ends = connectFailAndBeRejected();

            assertThat(lines)
                    .hasSize(3)
                    .contains("FINE queue pair 0x%x failed: %s".formatted(ends.far.number(), ends.far.failure()));
            assertThat(lines.getLast()).matches("FINE connection from .*:7000: REJECTED: .+");
        } finally {
            logger.setFilter(null);
            logger.setLevel(null);
        }
    }

    private static Ends connectFailAndBeRejected() throws Exception {
        try (Network network = new Network(1)) {
            Node client = network.addHost().addNode();
            Node server = network.addHost().addNode();
            Ends ends = new Ends(network, client, server);
            ends.near.read(1, ends.source, 0, 8, ends.target.remote(), 0);
            assertThat(ends.sent().isSuccess()).isFalse();
            ends.near.close();
            network.runFor(Duration.ofSeconds(1));
            InetSocketAddress closed = new InetSocketAddress(server.host().ipv4(), Ends.PORT);
            assertThatThrownBy(() -> client.device().connect(closed)).isInstanceOf(RejectedException.class);
            return ends;
        }
    }
}
