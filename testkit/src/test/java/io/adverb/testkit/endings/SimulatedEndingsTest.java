package io.adverb.testkit.endings;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.adverb.Batch;
import io.adverb.Connection;
import io.adverb.ConnectionOptions;
import io.adverb.ConnectionParameters;
import io.adverb.Device;
import io.adverb.Faults;
import io.adverb.Listener;
import io.adverb.QueuePair;
import io.adverb.QueuePairAttributes;
import io.adverb.RdmaException.Reason;
import io.adverb.Region;
import io.adverb.Status;
import io.adverb.testkit.SimulatedHost;
import io.adverb.testkit.SimulatedNetwork;
import io.adverb.testkit.SimulatedTask;
import io.adverb.testkit.Simulation;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The endings that take minutes, or a network that misbehaves at the worst moment. */
@Simulation(seed = 13)
class SimulatedEndingsTest {
    private static final ConnectionOptions DEFAULTS = ConnectionOptions.defaults();
    private static final Duration SECOND = Duration.ofSeconds(1);

    private SimulatedNetwork network;
    private SimulatedHost serverHost;
    private Device client;
    private Device server;
    private Listener listener;
    private Connection near;
    private Connection far;

    @BeforeEach
    void open(SimulatedNetwork simulated) {
        network = simulated;
        serverHost = network.addHost();
        server = serverHost.openDevice();
        client = network.addHost().openDevice();
        listener = server.listen(new InetSocketAddress(serverHost.address(), 7));
    }

    @AfterEach
    void close() {
        serverHost.resume();
        client.close();
        server.close();
    }

    @Test
    void aSendInFlightOutlastsAPauseOfAlmostTwoMinutes() throws Exception {
        connect(DEFAULTS);
        far.receive(1, far.allocate(1 << 20), 0, 1 << 20);
        serverHost.pause();
        network.after(SECOND.multipliedBy(118), serverHost::resume);
        near.send(2, near.allocate(1 << 20), 0, 1 << 20);

        near.sendCompletions().take(SECOND.multipliedBy(120)).orThrow();
        assertThat(far.receiveCompletions().take(SECOND).orThrow().length()).isEqualTo(1 << 20);
        assertThat(near.awaitDisconnect(Duration.ofMinutes(5))).isFalse();
    }

    @Test
    void silenceEndsASendInFlightAfterTwoMinutes() throws Exception {
        connect(DEFAULTS);
        serverHost.pause();
        near.post(new Batch().write(1));

        assertThat(near.awaitDisconnect(SECOND.multipliedBy(120))).isFalse();
        assertThat(near.awaitDisconnect(SECOND.multipliedBy(2))).isTrue();
        assertThat(near.endCause().reason()).isEqualTo(Reason.TIMED_OUT);
        assertThat(near.sendCompletions().take(SECOND).explanation()).contains("stopped answering for 120000 ms");
    }

    @Test
    void retriesOrAnAckTimeoutThatTheProgramChoseStillHold() throws Exception {
        for (ConnectionOptions hasty : List.of(
                DEFAULTS.ackTimeout(Duration.ofMillis(100)),
                DEFAULTS.parameters(ConnectionParameters.defaults().retries(1)))) {
            connect(hasty);
            serverHost.pause();
            near.post(new Batch().write(1));
            assertThat(near.sendCompletions().take(SECOND.multipliedBy(3)).status())
                    .isEqualTo(Status.RETRY_EXCEEDED);
            serverHost.resume();
            assertThat(far.awaitDisconnect(SECOND)).isTrue();
            assertThat(far.endCause().reason()).isEqualTo(Reason.WORK_FAILED);
        }
    }

    @Test
    void aPathThatDropsLongPacketsIsNotTakenForAPause() throws Exception {
        for (int idle = 0; idle < 50; idle++) {
            connect(DEFAULTS);
        }
        far.receive(1, far.allocate(4096), 0, 4096);
        serverHost.setMtuBytes(1500);
        near.send(2, near.allocate(4096), 0, 4096);

        assertThat(near.sendCompletions().take(SECOND.multipliedBy(11)).explanation())
                .contains("RETRY_EXCEEDED", "lower the MTU");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 150})
    void idleConnectionsThatThePeerGaveUpInAnOutageEndSoonAfterIt(int oneIn) throws Exception {
        List<Connection> lost = new ArrayList<>();
        for (int count = 1; count <= 300; count++) {
            connect(DEFAULTS, count % oneIn == 0 ? DEFAULTS.peerTimeout(SECOND.multipliedBy(2)) : DEFAULTS);
            if (count % oneIn == 0) {
                lost.add(near);
            }
        }
        connect(DEFAULTS);
        client.injectFaults(Faults.parse("loss=100%"));
        server.injectFaults(Faults.parse("loss=100%"));
        network.runFor(SECOND.multipliedBy(10));
        assertThat(lost).allMatch(Connection::isConnected);

        client.injectFaults(Faults.none());
        server.injectFaults(Faults.none());
        network.runFor(SECOND.multipliedBy(8));

        assertThat(lost).noneMatch(Connection::isConnected);
        assertThat(near.isConnected()).isTrue();
    }

    @Test
    void aSendToAQueuePairThatALivePeerHasLostDoesNotWaitForItsTurnAtBeingProbed() throws Exception {
        for (int count = 0; count < 100; count++) {
            connect(DEFAULTS);
        }
        far.modify(QueuePairAttributes.to(QueuePair.State.RESET));
        near.post(new Batch().write(1));

        assertThat(near.sendCompletions().take(SECOND.multipliedBy(10)).explanation())
                .contains("its queue pair no longer answers");
    }

    @Test
    void closeGoesOnForAsLongAsThePeerTakesMessages() throws Exception {
        connect(DEFAULTS.peerTimeout(SECOND.multipliedBy(2)));
        for (int id = 0; id < 5; id++) {
            near.post(new Batch().send(id).unsignalled());
            network.after(SECOND.multipliedBy(id + 1L), () -> far.post(new Batch().receive(9)));
        }
        near.close();

        assertThat(far.receiveCompletions().poll(completion -> completion.orThrow(), 9))
                .isEqualTo(5);
        assertThat(far.awaitDisconnect(SECOND)).isTrue();
        assertThat(far.endCause()).isNull();
    }

    @Test
    void aThreadThatKeepsSendingCannotHoldUpAClose() throws Exception {
        for (boolean wholeDevice : List.of(false, true)) {
            connect(DEFAULTS);
            Region memory = near.allocate(8);
            SimulatedTask<Void> sender = network.fork(() -> {
                for (int id = 1; id < 100; id++) {
                    near.send(id, memory, 0, 0);
                    near.send(id, memory, 0, 0);
                    far.post(new Batch().receive(id));
                    far.awaitDisconnect(SECOND);
                }
                return null;
            });
            network.runFor(SECOND.dividedBy(2));
            network.after(SECOND, () -> far.post(new Batch().receive(0)));
            Duration start = network.elapsed();
            (wholeDevice ? client : near).close();

            assertThat(network.elapsed().minus(start)).isLessThan(SECOND.multipliedBy(2));
            assertThatThrownBy(sender::join).hasMessageContaining("is closing");
        }
    }

    @Test
    void aDeviceWaitsForItsStalledConnectionsSideBySideAndNamesEach() throws Exception {
        List<Connection> peers = new ArrayList<>();
        for (int count = 0; count < 3; count++) {
            connect(DEFAULTS.peerTimeout(SECOND.multipliedBy(2)));
            near.post(new Batch().send(1));
            peers.add(far);
        }
        Duration start = network.elapsed();

        assertThatThrownBy(client::close)
                .hasMessageContaining("took nothing for 2000 ms")
                .satisfies(loss -> assertThat(loss.getSuppressed()).hasSize(2));
        assertThat(network.elapsed().minus(start)).isLessThan(SECOND.multipliedBy(3));
        assertThat(client.isOpen()).isFalse();
        network.runFor(SECOND);
        assertThat(peers).allMatch(peer -> peer.endCause().reason() == Reason.ABORTED);
    }

    @Test
    void anInterruptShortensTheWaitAndStaysSet() throws Exception {
        connect(DEFAULTS);
        near.post(new Batch().send(1));
        Thread.currentThread().interrupt();

        assertThatThrownBy(near::close).hasMessageContaining("interrupted");
        assertThat(Thread.interrupted()).isTrue();
        assertThat(network.elapsed()).isLessThan(SECOND.multipliedBy(2));
    }

    @Test
    void aMessageThatWasReadBeforeACloseCountsAsSentThoughItsAcknowledgementIsLost() throws Exception {
        connect(DEFAULTS);
        Region memory = near.allocate(8);
        far.post(new Batch().receive(1));
        server.injectFaults(Faults.parse("loss@1"));
        near.send(2, memory, 0, 0);
        far.receiveCompletions().take(SECOND).orThrow();
        far.close();

        near.close();
        assertThat(server.counters()).containsEntry("injected_losses", 1L);
    }

    private void connect(ConnectionOptions options) throws Exception {
        connect(options, DEFAULTS);
    }

    private void connect(ConnectionOptions options, ConnectionOptions serverOptions) throws Exception {
        SimulatedTask<Connection> accepted = network.fork(() -> listener.accept(serverOptions));
        near = client.connect(listener.localAddress(), options);
        far = accepted.join();
    }
}
