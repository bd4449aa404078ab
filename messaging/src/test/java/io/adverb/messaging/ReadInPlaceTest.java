package io.adverb.messaging;

import static io.adverb.messaging.Messengers.ECHO;
import static io.adverb.messaging.Messengers.assertFails;
import static io.adverb.messaging.Messengers.noise;
import static io.adverb.messaging.SimulatedMessengers.PATIENCE;
import static io.adverb.messaging.SimulatedMessengers.addressOf;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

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
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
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

        get(peer.readInPlace(
                List.of(new LeaseRange(handle, cut, BYTES - cut), new LeaseRange(handle, 0, cut)), target));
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

        CompletionStage<Void> read = readAll(memory);
        assertThat(reader.counters()).containsEntry("lease_bytes", 0L);
        get(read);
        assertThat(memory.toArray(JAVA_BYTE)).isEqualTo(DATA);
    }

    @Test
    void whatTheOwnerCopiesJoinsWhatTheDeviceReads() throws Exception {
        connect(MessengerOptions.defaults());
        LeaseHandle heap = owner.offer(MemorySegment.ofArray(DATA)).handle();

        get(peer.readInPlace(
                List.of(new LeaseRange(heap, 0, 400_000), new LeaseRange(handle, 400_000, BYTES - 400_000)), target));
        assertThat(target.toArray(JAVA_BYTE)).isEqualTo(DATA);
        assertThat(reader.counters()).containsEntry("lease_bytes_copied", 400_000L);
    }

    @Test
    void aWithdrawnRangeFailsOnlyOnceTheDeviceIsDoneAndKeepsTheConnection() throws Exception {
        connect(MessengerOptions.defaults());
        Lease gone = owner.offer(MemorySegment.ofArray(DATA));
        gone.close();
        network.setLatency(Duration.ofMillis(1));

        CompletionStage<Void> read = peer.readInPlace(
                List.of(new LeaseRange(gone.handle(), 0, 1), new LeaseRange(handle, 1, BYTES - 1)), target);
        assertFails(Reason.LEASE_GONE, "withdrawn", () -> get(read));
        assertTargetIsLeftAlone();
        assertThat(messengers.get(peer.callAsync(new byte[3], PATIENCE))).hasSize(3);
    }

    @Test
    void cancellingACopyOfTheStageStopsNothing() throws Exception {
        connect(MessengerOptions.defaults());
        CompletionStage<Void> read = beginSlowRead(target);

        read.toCompletableFuture().cancel(true);
        get(read);
        assertThat(target.toArray(JAVA_BYTE)).isEqualTo(DATA);
    }

    @Test
    void theEndOfTheConnectionEndsIt() throws Exception {
        connect(MessengerOptions.defaults().peerTimeout(Duration.ofSeconds(5)));
        CompletionStage<Void> read = beginSlowRead(target);

        network.partition(ownerHost, readerHost);
        assertFails(Reason.DISCONNECTED, "ended", () -> get(read));
        network.rejoin(ownerHost, readerHost);
        assertTargetIsLeftAlone();
    }

    @Test
    void aCloseEndsItAndIsClean() throws Exception {
        connect(MessengerOptions.defaults());
        CompletionStage<Void> first = beginSlowRead(target);
        List<CompletionStage<Void>> reads =
                List.of(first, readAll(target), readAll(target), readAll(target), readAll(target), readAll(target));

        messengers.abandon(reader);
        peer.close();
        reader.poll();
        assertThat(peer.closed()).isCompleted();
        assertThat(reads).map(CompletionStage::toCompletableFuture).allMatch(CompletableFuture::isDone);
        assertFails(Reason.DISCONNECTED, "closed", reads.getLast().toCompletableFuture()::get);
        reader.close();
    }

    @Test
    void aTargetThatIsFreedTooEarlyFailsTheRead() throws Exception {
        connect(MessengerOptions.defaults());
        CompletionStage<Void> read;
        try (Arena arena = Arena.ofShared()) {
            read = beginSlowRead(arena.allocate(BYTES));
        }

        assertThatThrownBy(() -> get(read)).isInstanceOf(ExecutionException.class);
    }

    private void connect(MessengerOptions options) throws Exception {
        reader = messengers.open(readerHost, options);
        peer = reader.connect(addressOf(ownerHost));
        messengers.get(peer.connected());
    }

    private CompletionStage<Void> readAll(MemorySegment memory) {
        return peer.readInPlace(List.of(new LeaseRange(handle, 0, BYTES)), memory);
    }

    /** Returns when the first bytes have landed. */
    private CompletionStage<Void> beginSlowRead(MemorySegment memory) {
        network.setLatency(Duration.ofMillis(1));
        CompletionStage<Void> read = readAll(memory);
        messengers.await(() -> memory.get(JAVA_BYTE, 0) == DATA[0] && memory.get(JAVA_BYTE, 1) == DATA[1]);
        assertThat(read.toCompletableFuture()).isNotDone();
        assertThat(reader.counters()).containsEntry("lease_bytes", (long) BYTES);
        return read;
    }

    private void get(CompletionStage<Void> read) throws Exception {
        messengers.get(read.toCompletableFuture());
    }

    private void assertTargetIsLeftAlone() {
        target.fill((byte) 0);
        network.runFor(Duration.ofSeconds(10));
        assertThat(target.toArray(JAVA_BYTE)).isEqualTo(new byte[BYTES]);
    }
}
