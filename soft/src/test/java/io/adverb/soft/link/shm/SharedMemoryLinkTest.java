package io.adverb.soft.link.shm;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.adverb.Access;
import io.adverb.Batch;
import io.adverb.Completion;
import io.adverb.DeviceOptions;
import io.adverb.LinkType;
import io.adverb.QueuePair;
import io.adverb.QueuePairAttributes;
import io.adverb.RdmaException;
import io.adverb.Region;
import io.adverb.RemoteRegion;
import io.adverb.Status;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SharedMemoryLinkTest {
    private static final DeviceOptions AUTO = DeviceOptions.defaults();
    private static final int LENT_BYTES = 32 << 10;

    private final List<Side> sides = new ArrayList<>();
    private Side near;
    private Side far;

    @AfterEach
    void closeSides() {
        sides.forEach(Side::close);
    }

    @Test
    void queuePairsConnectedByHandShareMemoryAndSendNoDatagram() throws Exception {
        connect(AUTO, AUTO);
        assertWriteArrives();
        assertThat(near.queuePair.link()).isEqualTo(LinkType.SHARED_MEMORY);
        assertThat(near.count("packets_sent") + far.count("packets_sent")).isZero();
    }

    @Test
    void aPeerThatUsesOnlyUdpIsReachedOverUdp() throws Exception {
        connect(AUTO, AUTO.link(LinkType.UDP));
        assertWriteArrives();
        assertThat(List.of(near.queuePair.link(), far.queuePair.link())).containsOnly(LinkType.UDP);
    }

    @Test
    void forcedSharedMemoryIsNeverReplaced() {
        assertThatThrownBy(() -> connect(AUTO.link(LinkType.SHARED_MEMORY), AUTO.link(LinkType.UDP)))
                .isInstanceOf(RdmaException.class)
                .hasMessageContainingAll("cannot be shared", "only UDP", "auto");
        assertThat(near.queuePair.state()).isEqualTo(QueuePair.State.INIT);
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4})
    void everyVerbMovesTheRightBytesFromLentAndCopiedPieces(long seed) throws Exception {
        connect(AUTO, AUTO);
        SplittableRandom random = new SplittableRandom(seed);
        int most = 300_000;
        Region[] local = {near.allocate(3L * most), callersMemory(near, 3L * most)};
        Region[] remote = {far.allocate(3L * most), callersMemory(far, 3L * most)};
        for (int round = 0; round < 60; round++) {
            Region theirs = remote[random.nextInt(2)];
            int verb = random.nextInt(3);
            Batch batch = new Batch();
            List<MemorySegment> pieces = new ArrayList<>();
            long total = 0;
            for (int piece = random.nextInt(3); piece < 3; piece++) {
                Region region = local[random.nextInt(2)];
                int length = 1 + random.nextInt(random.nextBoolean() ? 5000 : most - 100);
                long offset = (long) piece * most + random.nextInt(100);
                if (!pieces.isEmpty()) {
                    batch.and(region, offset, length);
                } else if (verb == 0) {
                    batch.send(1, region, offset, length);
                } else if (verb == 1) {
                    batch.write(1, region, offset, length, theirs.remote(), 3);
                } else {
                    batch.read(1, region, offset, length, theirs.remote(), 3);
                }
                pieces.add(scramble(region.segment().asSlice(offset, length), random));
                total += length;
            }
            scramble(theirs.segment().asSlice(3, total), random);
            if (verb == 0) {
                far.queuePair.receive(2, theirs, 3, total);
            }
            near.queuePair.post(batch);
            near.complete(1, far).getFirst().orThrow();
            if (verb == 0) {
                assertThat(far.complete(1, near).getFirst().orThrow().length()).isEqualTo(total);
            }
            long at = 3;
            for (MemorySegment piece : pieces) {
                assertThat(piece.mismatch(theirs.segment().asSlice(at, piece.byteSize())))
                        .isEqualTo(-1);
                at += piece.byteSize();
            }
        }
        assertThat(near.count("dropped_ring_full") + far.count("sequence_naks_sent"))
                .isZero();
    }

    @Test
    void anAllocatedRegionIsCopiedOnlyByTheReceiver() throws Exception {
        connect(AUTO, AUTO);
        Region source = near.allocate(LENT_BYTES);
        Region target = far.allocate(LENT_BYTES);
        near.queuePair.write(1, source, 0, LENT_BYTES, target.remote(), 0);
        // Against the rules, to see when the bytes are read.
        source.segment().fill((byte) 7);
        near.complete(1, far).getFirst().orThrow();
        assertThat(target.segment().mismatch(source.segment())).isEqualTo(-1);
    }

    @ParameterizedTest
    @CsvSource({"32768, 1024", "2048, 4096"})
    void aFlushedSendIsNotDeliveredFromItsReusedBuffer(int lentBytes, int pathMtuBytes) throws Exception {
        connect(AUTO, AUTO, pathMtuBytes);
        Region source = near.allocate(lentBytes);
        far.queuePair.receive(2, far.allocate(lentBytes), 0, lentBytes);
        near.queuePair.send(1, source, 0, lentBytes);
        near.queuePair.modify(QueuePairAttributes.to(QueuePair.State.ERROR));
        source.segment().fill((byte) 7);
        turnUntilRecalled(far);
        assertThat(far.queuePair.receiveCompletions().poll(Completion::orThrow, 1))
                .isZero();
    }

    @Test
    void aWriteFromARegionClosedMeanwhileFailsAndNeverEnds() throws Exception {
        connect(AUTO, AUTO);
        Region source = near.allocate(LENT_BYTES);
        Region target = far.allocate(LENT_BYTES);
        target.segment().fill((byte) 1);
        near.queuePair.write(1, source, 0, LENT_BYTES, target.remote(), 0);
        source.close();
        assertThat(near.complete(1, far).getFirst().status()).isEqualTo(Status.LOCAL_PROTECTION_ERROR);
        turnUntilRecalled(far);
        assertThat(target.segment().get(JAVA_LONG, LENT_BYTES - 8)).isEqualTo(0x0101010101010101L);
    }

    @Test
    void aReadOfARegionClosedBeforeItsResponseWasCopiedFails() throws Exception {
        connect(AUTO, AUTO);
        Region source = far.allocate(LENT_BYTES);
        near.queuePair.read(1, near.allocate(LENT_BYTES), 0, LENT_BYTES, source.remote(), 0);
        while (far.count("shared_memory_packets_sent") == 0) {
            far.driver.turn();
        }
        source.close();
        assertThat(near.complete(1, far).getFirst().status()).isEqualTo(Status.REMOTE_ACCESS_ERROR);
        assertThat(near.count("dropped_recalled")).isEqualTo(1);
    }

    @Test
    void aWriteDoesNotOvertakeALentRead() throws Exception {
        connect(AUTO, AUTO);
        Region theirs = far.allocate(LENT_BYTES);
        Region ours = near.allocate(2L * LENT_BYTES);
        theirs.segment().fill((byte) 1);
        ours.segment().fill((byte) 2);
        RemoteRegion remote = theirs.remote();
        near.queuePair.post(
                new Batch().read(1, ours, 0, LENT_BYTES, remote, 0).write(2, ours, LENT_BYTES, LENT_BYTES, remote, 0));
        for (int turn = 0; turn < 100; turn++) {
            far.driver.turn();
        }
        near.complete(2, far).forEach(Completion::orThrow);
        assertThat(ours.segment().asSlice(0, LENT_BYTES).toArray(JAVA_BYTE)).containsOnly(1);
        assertThat(theirs.segment().toArray(JAVA_BYTE)).containsOnly(2);
    }

    @Test
    void aVersionReadAfterLentDataIsNoOlderThanTheData() throws Exception {
        connect(AUTO, AUTO);
        Region theirs = far.allocate(LENT_BYTES + 8);
        Region ours = near.allocate(LENT_BYTES + 8);
        RemoteRegion remote = theirs.remote();
        near.queuePair.post(
                new Batch().read(1, ours, 0, LENT_BYTES, remote, 0).read(2, ours, LENT_BYTES, 8, remote, LENT_BYTES));
        while (far.count("shared_memory_packets_sent") == 0) {
            far.driver.turn();
        }
        theirs.segment().fill((byte) 1);

        near.complete(2, far).forEach(Completion::orThrow);
        assertThat(ours.segment().mismatch(theirs.segment())).isEqualTo(-1);
    }

    @Test
    void aCorruptRingIsGivenUpAndTheMessageArrivesOverUdp() throws Exception {
        List<MemorySegment> before = ringMappings();
        connect(AUTO, AUTO);
        Region source = near.allocate(64);
        Region target = far.allocate(64);
        source.segment().fill((byte) 5);
        near.queuePair.write(1, source, 0, 64, target.remote(), 0);
        for (MemorySegment ring : ringMappings()) {
            if (!before.contains(ring)) {
                ring.set(JAVA_INT, Layout.RING + Layout.BURST_LENGTH, 1 << 30);
            }
        }
        near.complete(1, far).getFirst().orThrow();
        assertThat(target.segment().mismatch(source.segment())).isEqualTo(-1);
        assertThat(far.count("shared_memory_failures")).isEqualTo(1);
        assertThat(near.queuePair.link()).isEqualTo(LinkType.UDP);
    }

    @Test
    void closingLeavesNoRingMapped() throws Exception {
        List<MemorySegment> before = ringMappings();
        connect(AUTO, AUTO);
        assertWriteArrives();
        assertThat(ringMappings()).hasSize(before.size() + 4);
        far.close();
        while (ringMappings().size() > before.size()) {
            near.driver.turn();
        }
        assertThat(ringMappings()).isEqualTo(before);
    }

    private void connect(DeviceOptions nearOptions, DeviceOptions farOptions) {
        connect(nearOptions, farOptions, 1024);
    }

    private void connect(DeviceOptions nearOptions, DeviceOptions farOptions, int pathMtuBytes) {
        near = new Side(nearOptions);
        sides.add(near);
        far = new Side(farOptions);
        sides.add(far);
        near.connectTo(far, pathMtuBytes);
        far.connectTo(near, pathMtuBytes);
    }

    private void assertWriteArrives() throws InterruptedException {
        Region source = near.allocate(100_000);
        Region target = far.allocate(100_000);
        scramble(source.segment(), new SplittableRandom(1));
        near.queuePair.write(1, source, 0, 100_000, target.remote(), 0);
        near.complete(1, far).getFirst().orThrow();
        assertThat(target.segment().mismatch(source.segment())).isEqualTo(-1);
    }

    private static void turnUntilRecalled(Side side) {
        while (side.count("dropped_recalled") == 0 && !Thread.currentThread().isInterrupted()) {
            side.driver.turn();
        }
    }

    private static Region callersMemory(Side side, long bytes) {
        return side.device
                .defaultDomain()
                .register(Arena.ofAuto().allocate(bytes), Access.REMOTE_READ, Access.REMOTE_WRITE);
    }

    private static MemorySegment scramble(MemorySegment memory, SplittableRandom random) {
        byte[] bytes = new byte[(int) memory.byteSize()];
        random.nextBytes(bytes);
        return memory.copyFrom(MemorySegment.ofArray(bytes));
    }

    private static List<MemorySegment> ringMappings() throws IOException {
        return Files.readAllLines(Path.of("/proc/self/maps")).stream()
                .filter(line -> line.contains("adverb-ring"))
                .map(line -> Long.parseUnsignedLong(line.substring(0, line.indexOf('-')), 16))
                .map(address -> MemorySegment.ofAddress(address).reinterpret(Layout.FILE_BYTES))
                .toList();
    }
}
