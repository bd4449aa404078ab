package io.adverb.messaging;

import static io.adverb.messaging.Messengers.ECHO;
import static io.adverb.messaging.Messengers.answering;
import static io.adverb.messaging.Messengers.assertFails;
import static io.adverb.messaging.Messengers.noise;
import static io.adverb.messaging.SimulatedMessengers.PATIENCE;
import static io.adverb.messaging.SimulatedMessengers.addressOf;
import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.Faults;
import io.adverb.messaging.MessagingException.Reason;
import io.adverb.testkit.SimulatedHost;
import io.adverb.testkit.SimulatedNetwork;
import io.adverb.testkit.SimulatedTask;
import io.adverb.testkit.Simulation;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.random.RandomGenerator;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Loss, pauses, kills and crowds, in virtual time. Each test also ends with a check for leaked objects. */
@Simulation(seed = 17)
class FaultyNetworkTest {
    private static final MessengerOptions DEFAULTS = MessengerOptions.defaults();
    private static final long MIB = 1 << 20;

    private SimulatedNetwork network;
    private SimulatedMessengers messengers;
    private SimulatedHost serverHost;
    private SimulatedHost clientHost;

    @BeforeEach
    void addHosts(SimulatedNetwork given) {
        network = given;
        messengers = new SimulatedMessengers(network);
        serverHost = network.addHost();
        clientHost = network.addHost();
    }

    @AfterEach
    void closeMessengers() throws Exception {
        messengers.close();
    }

    /** The second peer of the smallest budget has the small packet buffers. */
    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4, 5, 6})
    void mixedTrafficIsExactUnderLossReorderingAndEviction(int faultSeed) throws Exception {
        MessengerOptions tight = DEFAULTS.bufferBudgetBytes(MIB).leaseBudgetBytes(MIB / 4);
        Messenger server = messengers.open(serverHost, tight);
        Messenger client = messengers.open(clientHost, tight);
        Faults faults = Faults.parse("loss=3%,duplicate=2%,reorder=3%,corrupt=1%");
        server.device().injectFaults(faults.seed(faultSeed + network.seed()));
        client.device().injectFaults(faults.seed(-faultSeed + 100 + network.seed()));
        List<byte[]> heard = new ArrayList<>();
        server.listen(addressOf(serverHost), message -> {
            heard.add(message.bytes());
            if (message.isRequest()) {
                message.replyLater(CompletableFuture.completedFuture(message.bytes()));
            }
        });
        byte[] leased = noise(1_000_000);
        LeaseHandle handle = server.offer(nativeCopy(leased)).handle();
        if (faultSeed % 2 == 0) {
            messengers.get(client.connect(addressOf(serverHost)).connected());
        }
        Peer peer = client.connect(addressOf(serverHost));
        RandomGenerator random = new SplittableRandom(faultSeed + network.seed());
        List<byte[]> sent = new ArrayList<>();
        List<CompletableFuture<?>> checks = new ArrayList<>();

        for (int step = 0; step < 150; step++) {
            byte[] data = noise(random.nextInt(1 << random.nextInt(18)));
            int offset = random.nextInt(leased.length - data.length);
            switch (random.nextInt(3)) {
                case 0 -> {
                    sent.add(data);
                    while (!peer.trySend(MemorySegment.ofArray(data))) {
                        network.runFor(Duration.ofMillis(1));
                    }
                }
                case 1 -> {
                    sent.add(data);
                    checks.add(peer.callAsync(data, PATIENCE)
                            .thenAccept(reply -> assertThat(reply).isEqualTo(data)));
                }
                default ->
                    checks.add(peer.readAsync(handle, offset, MemorySegment.ofArray(data), PATIENCE)
                            .thenRun(() -> assertThat(data)
                                    .isEqualTo(Arrays.copyOfRange(leased, offset, offset + data.length))));
            }
        }
        messengers.get(CompletableFuture.allOf(checks.toArray(CompletableFuture<?>[]::new)));
        messengers.await(() -> heard.size() == sent.size());

        assertThat(heard).containsExactlyElementsOf(sent);
        assertThat(server.counters().get("lease_evictions")).isPositive();
        for (Messenger side : List.of(server, client)) {
            assertThat(count(side, "packets_resent")).isPositive();
            assertThat(count(side, "rnr")).isZero();
        }
    }

    @Test
    void aKilledServerFailsEverythingAndTheClientReconnectsWithoutRepeating() throws Exception {
        Messenger first = messengers.open(serverHost, DEFAULTS);
        first.listen(addressOf(serverHost), request -> request.replyLater(new CompletableFuture<>()));
        LeaseHandle handle = first.offer(nativeCopy(noise(10))).handle();
        Peer peer = messengers.open(clientHost, DEFAULTS.reconnect(true)).connect(addressOf(serverHost));
        CompletableFuture<byte[]> reply = peer.callAsync(new byte[1], PATIENCE);
        messengers.get(read(peer, handle, new byte[10]));
        messengers.abandon(first);
        serverHost.kill();
        peer.send(new byte[2]);
        CompletableFuture<Void> read = read(peer, handle, new byte[10]);

        assertFails(Reason.DISCONNECTED, "10.0.0.1:7000 ended", () -> messengers.get(reply));
        assertFails(Reason.DISCONNECTED, "10.0.0.1:7000 ended", () -> messengers.get(read));
        assertFails(Reason.DISCONNECTED, "may have been lost", () -> peer.send(new byte[3]));
        peer.send(new byte[4]);
        network.runFor(Duration.ofMinutes(1));
        List<Integer> lengths = new ArrayList<>();
        messengers
                .open(serverHost, DEFAULTS)
                .listen(addressOf(serverHost), answering(message -> lengths.add(message.length())));
        messengers.get(peer.callAsync(new byte[5], Duration.ofMillis(2100)));
        assertThat(lengths).containsExactly(4, 5);
        assertFails(Reason.LEASE_GONE, "another messenger", () -> messengers.get(read(peer, handle, new byte[10])));
    }

    @Test
    void whatAClientSendsWhileItsServerClosesGoesToTheNextServer() throws Exception {
        List<Integer> lengths = new ArrayList<>();
        MessageHandler handler = answering(message -> lengths.add(message.length()));
        Messenger first = messengers.open(serverHost, DEFAULTS);
        first.listen(addressOf(serverHost), handler);
        Peer peer = messengers.open(clientHost, DEFAULTS.reconnect(true)).connect(addressOf(serverHost));
        messengers.get(peer.callAsync(new byte[1], PATIENCE));
        messengers.abandon(first);
        network.setLatency(Duration.ofMillis(2));
        SimulatedTask<?> closing = network.fork(Executors.callable(first::close));
        network.runFor(Duration.ofMillis(3));

        peer.send(new byte[2]);
        CompletableFuture<byte[]> reply = peer.callAsync(new byte[3], PATIENCE);
        closing.join();
        assertThat(lengths).containsExactly(1);
        messengers.open(serverHost, DEFAULTS).listen(addressOf(serverHost), handler);
        messengers.get(reply);
        assertThat(lengths).containsExactly(1, 2, 3);
    }

    @Test
    void aPauseIsSurvivedAndSilencePastThePeerTimeoutIsNot() throws Exception {
        messengers.open(serverHost, DEFAULTS).listen(addressOf(serverHost), ECHO);
        Peer peer = messengers.open(clientHost, DEFAULTS).connect(addressOf(serverHost));
        messengers.get(peer.connected());
        serverHost.pause();
        CompletableFuture<byte[]> reply = peer.callAsync(noise(100), PATIENCE);
        network.runFor(Duration.ofSeconds(100));
        serverHost.resume();
        assertThat(messengers.get(reply)).isEqualTo(noise(100));

        network.partition(serverHost, clientHost);
        Duration start = network.elapsed();
        assertFails(Reason.DISCONNECTED, "ended", () -> messengers.get(peer.callAsync(noise(100), PATIENCE)));
        assertThat(network.elapsed().minus(start)).isBetween(Duration.ofSeconds(119), Duration.ofSeconds(130));
    }

    @Test
    void aSenderThatHasTakenOverThePollingLeavesNoMessageWaiting() throws Exception {
        List<Integer> lengths = new ArrayList<>();
        messengers.open(serverHost, DEFAULTS).listen(addressOf(serverHost), message -> lengths.add(message.length()));
        Messenger client = messengers.open(clientHost, DEFAULTS);
        Peer peer = client.connect(addressOf(serverHost));
        messengers.get(peer.connected());
        messengers.abandon(client);
        client.poll();

        for (int index = 1; index <= 30; index++) {
            peer.send(new byte[1]);
            network.runFor(Duration.ofMillis(10));
            assertThat(lengths).hasSize(index);
        }
        client.close();
    }

    @Test
    void aCloseThatCannotDeliverSaysSo() throws Exception {
        messengers.open(serverHost, DEFAULTS).listen(addressOf(serverHost), _ -> {});
        Messenger client = messengers.open(clientHost, DEFAULTS.peerTimeout(Duration.ofSeconds(3)));
        Peer peer = client.connect(addressOf(serverHost));
        messengers.get(peer.connected());
        network.partition(serverHost, clientHost);
        peer.send(new byte[1]);

        assertFails(Reason.DISCONNECTED, "may have been lost", peer::close);
        network.runFor(Duration.ofMinutes(3));
    }

    @Test
    void messagesThatWereConfirmedAreNotReportedAsLost() throws Exception {
        Messenger server = messengers.open(serverHost, DEFAULTS);
        server.listen(addressOf(serverHost), _ -> {});
        Peer peer = messengers.open(clientHost, DEFAULTS).connect(addressOf(serverHost));
        peer.send(new byte[1]);
        network.runFor(Duration.ofSeconds(1));
        messengers.abandon(server);
        serverHost.kill();

        assertFails(Reason.DISCONNECTED, "ended", () -> messengers.get(peer.closed()));
        peer.close();
    }

    @Test
    void aReaderThatSleptThroughAWithdrawalLosesOnlyItsRead() throws Exception {
        Messenger server = messengers.open(serverHost, DEFAULTS);
        server.listen(addressOf(serverHost), ECHO);
        Lease lease = server.offer(nativeCopy(noise(10)));
        Peer peer = messengers.open(clientHost, DEFAULTS).connect(addressOf(serverHost));
        messengers.get(read(peer, lease.handle(), new byte[10]));
        network.partition(serverHost, clientHost);
        lease.close();
        assertThat(server.counters()).containsEntry("lease_bytes", 0L);
        network.rejoin(serverHost, clientHost);

        assertFails(Reason.LEASE_GONE, "withdrawn", () -> messengers.get(read(peer, lease.handle(), new byte[10])));
        assertThat(messengers.get(peer.callAsync(noise(5), PATIENCE))).isEqualTo(noise(5));
    }

    @Test
    void aCachedKeyIsUsedWhileTheOwnersMessengerDoesNothing() throws Exception {
        Messenger server = messengers.open(serverHost, DEFAULTS);
        server.listen(addressOf(serverHost), ECHO);
        LeaseHandle handle = server.offer(nativeCopy(noise(5000))).handle();
        Peer peer = messengers.open(clientHost, DEFAULTS).connect(addressOf(serverHost));
        messengers.get(read(peer, handle, new byte[1]));
        messengers.abandon(server);
        byte[] target = new byte[5000];

        messengers.get(read(peer, handle, target));
        assertThat(target).isEqualTo(noise(5000));
        server.close();
    }

    @Test
    void shortReadsShareTheirRoundTrips() throws Exception {
        Messenger server = messengers.open(serverHost, DEFAULTS);
        server.listen(addressOf(serverHost), ECHO);
        LeaseHandle handle = server.offer(nativeCopy(noise(100))).handle();
        Peer peer = messengers.open(clientHost, DEFAULTS).connect(addressOf(serverHost));
        messengers.get(read(peer, handle, new byte[1]));
        network.setLatency(Duration.ofMillis(1));
        List<LeaseRange> ranges = Collections.nCopies(100, new LeaseRange(handle, 0, 100));
        Duration start = network.elapsed();

        messengers.get(peer.readAsync(ranges, MemorySegment.ofArray(new byte[10_000]), PATIENCE));
        assertThat(network.elapsed().minus(start)).isLessThan(Duration.ofMillis(40));
    }

    @Test
    void aCancelledReadLeavesItsTargetAlone() throws Exception {
        Messenger server = messengers.open(serverHost, DEFAULTS);
        server.listen(addressOf(serverHost), ECHO);
        LeaseHandle handle = server.offer(nativeCopy(noise(5000))).handle();
        Peer peer = messengers.open(clientHost, DEFAULTS).connect(addressOf(serverHost));
        messengers.get(read(peer, handle, new byte[1]));
        byte[] target = new byte[5000];

        read(peer, handle, target).cancel(true);
        messengers.get(read(peer, handle, new byte[1]));
        assertThat(target).containsOnly(0);
    }

    @Test
    void stalledPeersThatHoldEveryBufferAndKeyDoNotStopAnother() throws Exception {
        Messenger server =
                messengers.open(serverHost, DEFAULTS.bufferBudgetBytes(MIB).leaseBudgetBytes(MIB / 4));
        List<Peer> accepted = new ArrayList<>();
        server.listen(addressOf(serverHost), request -> {
            accepted.add(request.peer());
            request.replyLater(CompletableFuture.completedFuture(request.bytes()));
        });
        LeaseHandle handle = server.offer(nativeCopy(noise(1 << 20))).handle();
        SimulatedHost stalledHost = network.addHost();
        Messenger stalled = messengers.open(stalledHost, DEFAULTS);
        for (int index = 0; index < 30; index++) {
            Peer peer = stalled.connect(addressOf(serverHost), ECHO);
            messengers.get(peer.callAsync(new byte[0], PATIENCE));
            messengers.get(read(peer, handle, new byte[1]));
        }
        network.partition(serverHost, stalledHost);
        for (Peer each : accepted) {
            assertThat(each.callAsync(new byte[500_000], PATIENCE)).isNotDone();
        }
        Messenger healthy = messengers.open(clientHost, DEFAULTS);
        Peer peer = healthy.connect(addressOf(serverHost));
        byte[] target = new byte[1 << 20];
        Duration start = network.elapsed();

        assertThat(messengers.get(peer.callAsync(noise(300_000), PATIENCE))).isEqualTo(noise(300_000));
        messengers.get(read(peer, handle, target));
        assertThat(target).isEqualTo(noise(1 << 20));
        assertThat(healthy.counters().get("lease_bytes_copied")).isPositive();
        assertThat(network.elapsed().minus(start)).isLessThan(Duration.ofSeconds(1));
        network.rejoin(serverHost, stalledHost);
    }

    @Test
    @Tag("slow")
    void aThousandPeersWorkWithinTheBudgetOfANic() throws Exception {
        long budgetBytes = 7 * MIB;
        Messenger server = messengers.open(serverHost, DEFAULTS.bufferBudgetBytes(budgetBytes));
        long[] mostBytes = {0};
        server.listen(addressOf(serverHost), request -> {
            mostBytes[0] = Math.max(mostBytes[0], server.counters().get("buffer_bytes"));
            request.replyLater(CompletableFuture.completedFuture(request.bytes()));
        });
        Messenger client = messengers.open(clientHost, DEFAULTS);
        List<CompletableFuture<byte[]>> replies = new ArrayList<>();
        for (int index = 0; index < 1000; index++) {
            replies.add(client.connect(addressOf(serverHost)).callAsync(noise(index * 13), PATIENCE));
        }

        for (int index = 0; index < 1000; index++) {
            assertThat(messengers.get(replies.get(index))).isEqualTo(noise(index * 13));
        }
        assertThat(server.counters()).containsEntry("connections", 1000L);
        assertThat(mostBytes[0]).isBetween(4 * MIB, budgetBytes);
        assertThat(count(server, "rnr")).isZero();
    }

    @Test
    void aPeerPastTheBudgetIsToldWhy() throws Exception {
        messengers.open(serverHost, DEFAULTS.bufferBudgetBytes(MIB)).listen(addressOf(serverHost), ECHO);
        Messenger client = messengers.open(clientHost, DEFAULTS);
        for (int index = 0; index < 161; index++) {
            messengers.get(client.connect(addressOf(serverHost)).connected());
        }

        assertFails(
                Reason.UNREACHABLE,
                "raise bufferBudgetBytes",
                () -> messengers.get(client.connect(addressOf(serverHost)).connected()));
    }

    private static CompletableFuture<Void> read(Peer peer, LeaseHandle handle, byte[] target) {
        return peer.readAsync(handle, 0, MemorySegment.ofArray(target), PATIENCE);
    }

    private static MemorySegment nativeCopy(byte[] bytes) {
        return Arena.ofAuto().allocateFrom(ValueLayout.JAVA_BYTE, bytes);
    }

    /** Adds up the device's counters whose names hold a word. */
    private static long count(Messenger messenger, String word) {
        List<Long> counts = messenger.device().counters().entrySet().stream()
                .filter(counter -> counter.getKey().contains(word))
                .map(Map.Entry::getValue)
                .toList();
        assertThat(counts).as("counters named like %s", word).isNotEmpty();
        return counts.stream().mapToLong(Long::longValue).sum();
    }
}
