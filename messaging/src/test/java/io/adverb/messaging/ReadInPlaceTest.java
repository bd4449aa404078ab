package io.adverb.messaging;

import static io.adverb.messaging.Messengers.ECHO;
import static io.adverb.messaging.Messengers.assertFails;
import static io.adverb.messaging.Messengers.noise;
import static io.adverb.messaging.SimulatedMessengers.PATIENCE;
import static io.adverb.messaging.SimulatedMessengers.addressOf;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.Faults;
import io.adverb.messaging.MessagingException.Reason;
import io.adverb.testkit.SimulatedHost;
import io.adverb.testkit.SimulatedNetwork;
import io.adverb.testkit.Simulation;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Reads whose target the device fills, in virtual time. */
@Simulation(seed = 18)
class ReadInPlaceTest {
    private static final int BYTES = 1_500_001;
    private static final byte[] DATA = noise(BYTES);

    private final MemorySegment target = Arena.ofAuto().allocate(BYTES);
    private SimulatedNetwork network;
    private SimulatedMessengers messengers;
    private SimulatedHost ownerHost;
    private SimulatedHost readerHost;
    private Messenger owner;
    private Messenger reader;
    private Peer peer;
    private LeaseHandle handle;
    private Duration timeout = PATIENCE;

    @BeforeEach
    void offer(SimulatedNetwork given) {
        network = given;
        messengers = new SimulatedMessengers(network);
        ownerHost = network.addHost();
        readerHost = network.addHost();
        owner = messengers.open(ownerHost, MessengerOptions.defaults());
        owner.listen(addressOf(ownerHost), ECHO);
        handle = owner.offer(Arena.ofAuto().allocateFrom(JAVA_BYTE, DATA)).handle();
    }

    @AfterEach
    void close() throws Exception {
        assertThat(reader.counters()).containsEntry("lease_bytes", 0L);
        messengers.close();
    }

    @Test
    void rangesPassThroughNoBufferDespiteLoss() throws Exception {
        connect(MessengerOptions.defaults());
        owner.device().injectFaults(Faults.parse("loss=1%,reorder=1%").seed(network.seed()));
        long bufferBytes = reader.counters().get("buffer_bytes");
        int cut = 300_007;

        messengers.get(peer.readInPlace(
                List.of(new LeaseRange(handle, cut, BYTES - cut), new LeaseRange(handle, 0, cut)), target, PATIENCE));
        assertThat(target.asSlice(0, BYTES - cut).toArray(JAVA_BYTE)).isEqualTo(Arrays.copyOfRange(DATA, cut, BYTES));
        assertThat(target.asSlice(BYTES - cut).toArray(JAVA_BYTE)).isEqualTo(Arrays.copyOf(DATA, cut));
        assertThat(reader.counters())
                .containsEntry("buffer_bytes", bufferBytes)
                .containsEntry("lease_bytes_read", (long) BYTES);
    }

    @ParameterizedTest
    @CsvSource({"false, 1600000", "true, 100000000"})
    void aTargetOverTheBudgetOrOnTheHeapIsFilledThroughBuffers(boolean isOnHeap, long budgetBytes) throws Exception {
        connect(MessengerOptions.defaults().leaseBudgetBytes(budgetBytes));
        MemorySegment memory = isOnHeap ? MemorySegment.ofArray(new byte[BYTES]) : target;

        CompletableFuture<Void> read = readAll(memory);
        assertThat(reader.counters()).containsEntry("lease_bytes", 0L);
        messengers.get(read);
        assertThat(memory.toArray(JAVA_BYTE)).isEqualTo(DATA);
    }

    @Test
    void whatTheOwnerCopiesJoinsWhatTheDeviceReads() throws Exception {
        connect(MessengerOptions.defaults());
        LeaseHandle heap = owner.offer(MemorySegment.ofArray(DATA)).handle();

        messengers.get(peer.readInPlace(
                List.of(new LeaseRange(heap, 0, 400_000), new LeaseRange(handle, 400_000, BYTES - 400_000)),
                target,
                PATIENCE));
        assertThat(target.toArray(JAVA_BYTE)).isEqualTo(DATA);
        assertThat(reader.counters()).containsEntry("lease_bytes_copied", 400_000L);
    }

    @Test
    void aWithdrawnRangeFailsOnlyOnceTheDeviceIsDoneAndKeepsTheConnection() throws Exception {
        connect(MessengerOptions.defaults());
        Lease gone = owner.offer(MemorySegment.ofArray(DATA));
        gone.close();
        network.setLatency(Duration.ofMillis(1));

        CompletableFuture<Void> read = peer.readInPlace(
                List.of(new LeaseRange(gone.handle(), 0, 1), new LeaseRange(handle, 1, BYTES - 1)), target, PATIENCE);
        assertFails(Reason.LEASE_GONE, "withdrawn", () -> messengers.get(read));
        assertTargetIsLeftAlone();
        assertThat(messengers.get(peer.callAsync(new byte[3], PATIENCE))).hasSize(3);
    }

    @Test
    void aCancelWaitsForTheDeviceAndKeepsTheConnection() throws Exception {
        connect(MessengerOptions.defaults());
        CompletableFuture<Void> read = beginSlowRead(target);

        assertThat(read.cancel(true)).isFalse();
        assertThat(read.complete(null)).isFalse();
        assertThat(read).isNotDone();
        messengers.await(read::isDone);
        assertThat(read).isCancelled();
        assertTargetIsLeftAlone();
        assertThat(messengers.get(peer.callAsync(new byte[3], PATIENCE))).hasSize(3);
    }

    @Test
    void aTimeoutWaitsForTheDeviceToo() throws Exception {
        connect(MessengerOptions.defaults());
        timeout = Duration.ofSeconds(1);
        CompletableFuture<Void> read = beginSlowRead(target);

        ownerHost.pause();
        network.runFor(Duration.ofSeconds(5));
        assertThat(read).isNotDone();
        ownerHost.resume();
        Throwable failure = messengers.get(read.handle((_, thrown) -> thrown));
        assertThat(failure)
                .isInstanceOfSatisfying(
                        MessagingException.class, e -> assertThat(e.reason()).isEqualTo(Reason.TIMED_OUT));
        assertTargetIsLeftAlone();
    }

    @Test
    void aReadThatTheDeviceHasNotSeenEndsAtOnce() throws Exception {
        network.partition(ownerHost, readerHost);
        reader = messengers.open(readerHost, MessengerOptions.defaults().reconnect(true));
        peer = reader.connect(addressOf(ownerHost));
        timeout = Duration.ofSeconds(1);

        assertThat(readAll(target).cancel(true)).isTrue();
        assertFails(Reason.TIMED_OUT, "1000 ms", () -> messengers.get(readAll(target)));
    }

    @Test
    void theEndOfTheConnectionEndsIt() throws Exception {
        connect(MessengerOptions.defaults().peerTimeout(Duration.ofSeconds(5)));
        CompletableFuture<Void> read = beginSlowRead(target);

        network.partition(ownerHost, readerHost);
        assertFails(Reason.DISCONNECTED, "ended", () -> messengers.get(read));
        network.rejoin(ownerHost, readerHost);
        assertTargetIsLeftAlone();
    }

    @Test
    void aCloseEndsItAndIsClean() throws Exception {
        connect(MessengerOptions.defaults());
        CompletableFuture<Void> first = beginSlowRead(target);
        List<CompletableFuture<Void>> reads =
                List.of(first, readAll(target), readAll(target), readAll(target), readAll(target), readAll(target));

        messengers.abandon(reader);
        peer.close();
        reader.poll();
        assertThat(peer.closed()).isCompleted();
        assertThat(reads).allMatch(CompletableFuture::isDone);
        assertFails(Reason.DISCONNECTED, "closed", reads.getLast()::get);
        reader.close();
    }

    @Test
    void aTargetThatIsFreedTooEarlyEndsTheConnection() throws Exception {
        connect(MessengerOptions.defaults());
        CompletableFuture<Void> read;
        try (Arena arena = Arena.ofShared()) {
            read = beginSlowRead(arena.allocate(BYTES));
        }

        assertFails(Reason.DISCONNECTED, "ended", () -> messengers.get(read));
    }

    private void connect(MessengerOptions options) throws Exception {
        reader = messengers.open(readerHost, options);
        peer = reader.connect(addressOf(ownerHost));
        messengers.get(peer.connected());
    }

    private CompletableFuture<Void> readAll(MemorySegment memory) {
        return peer.readInPlace(List.of(new LeaseRange(handle, 0, BYTES)), memory, timeout);
    }

    /** Returns when the first bytes have landed. */
    private CompletableFuture<Void> beginSlowRead(MemorySegment memory) {
        network.setLatency(Duration.ofMillis(1));
        CompletableFuture<Void> read = readAll(memory);
        messengers.await(() -> memory.get(JAVA_BYTE, 0) == DATA[0] && memory.get(JAVA_BYTE, 1) == DATA[1]);
        assertThat(read).isNotDone();
        assertThat(reader.counters()).containsEntry("lease_bytes", (long) BYTES);
        return read;
    }

    private void assertTargetIsLeftAlone() {
        target.fill((byte) 0);
        network.runFor(Duration.ofSeconds(10));
        assertThat(target.toArray(JAVA_BYTE)).isEqualTo(new byte[BYTES]);
    }
}
