package io.adverb.testkit.local;

import static io.adverb.testkit.local.LocalPair.MILLISECOND;
import static io.adverb.testkit.local.LocalPair.SECOND;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.Access;
import io.adverb.Batch;
import io.adverb.Completion;
import io.adverb.QueuePair;
import io.adverb.QueuePair.State;
import io.adverb.QueuePairAttributes;
import io.adverb.Region;
import io.adverb.Status;
import io.adverb.soft.link.Counter;
import io.adverb.testkit.local.LocalPair.Half;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The local transport's own rules, in virtual time. */
class LocalTransportTest {
    private static final int BYTES = 32 << 10;
    private static final int PAGE_BYTES = 4096;
    private static final Access[] REMOTE = {Access.REMOTE_READ, Access.REMOTE_WRITE, Access.REMOTE_ATOMIC};

    private final LocalPair pair = new LocalPair(false);
    private final Half near = pair.near;
    private final Half far = pair.far;
    private final Region ours = near.domain.allocate(2L * BYTES, REMOTE);
    private final Region theirs = far.domain.allocate(2L * BYTES, REMOTE);

    @AfterEach
    void close() {
        pair.close();
    }

    @Test
    void allocatedMemoryIsCopiedOnlyByTheReceiver() {
        pair.join();
        near.queuePair.write(1, ours, 0, BYTES, theirs.remote(), 0);
        // Against the rules, to see when the bytes are read.
        ours.segment().fill((byte) 7);
        assertSent(Status.SUCCESS);
        assertThat(bytes(theirs, 0, BYTES)).containsOnly(7);
    }

    @Test
    void aFlushedSendIsNotDeliveredFromItsReusedBuffer() {
        pair.join();
        far.queuePair.receive(2, theirs, 0, BYTES);
        near.queuePair.send(1, ours, 0, BYTES);
        near.queuePair.modify(QueuePairAttributes.to(State.ERROR));
        ours.segment().fill((byte) 7);
        assertSent(Status.FLUSHED);
        assertThat(far.received()).isEmpty();
        assertThat(bytes(theirs, 0, BYTES)).containsOnly(0);
        assertThat(far.process.count(Counter.DROPPED_RECALLED)).isOne();
    }

    @Test
    void aWriteFromARegionClosedMeanwhileFailsAndChangesNothing() {
        pair.join();
        theirs.segment().fill((byte) 1);
        near.queuePair.write(1, ours, 0, BYTES, theirs.remote(), 0);
        ours.close();
        assertSent(Status.LOCAL_PROTECTION_ERROR);
        assertThat(bytes(theirs, 0, BYTES)).containsOnly(1);
    }

    /** The owner writes its data and then its index, between any two steps of the reader's. */
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aReadIsNoOlderThanTheOneBeforeItWhateverMemoryTheyName(boolean allocatedFirst) {
        Region registered = register(far, PAGE_BYTES);
        Region index = allocatedFirst ? theirs : registered;
        Region data = allocatedFirst ? registered : theirs;
        pair.join();
        long[] version = {0};
        Runnable update =
                () -> List.of(data, index).forEach(region -> region.segment().set(JAVA_LONG, 0, version[0]));
        for (int ownerSteps = 0; ownerSteps < 16; ownerSteps++) {
            near.queuePair.post(new Batch()
                    .read(1, ours, 0, PAGE_BYTES, index.remote(), 0)
                    .read(2, ours, PAGE_BYTES, PAGE_BYTES, data.remote(), 0));
            for (int step = 0; step < 4; step++) {
                version[0]++;
                update.run();
                ((ownerSteps >> step & 1) == 0 ? near : far).process.driver.turn();
            }
            assertSent(Status.SUCCESS, Status.SUCCESS);
            assertThat(ours.segment().get(JAVA_LONG, PAGE_BYTES))
                    .isPositive()
                    .isGreaterThanOrEqualTo(ours.segment().get(JAVA_LONG, 0));
        }
    }

    @Test
    void aPauseOfAnHourFailsNothing() {
        pair.join();
        far.queuePair.receive(2, theirs, 0, BYTES);
        far.process.paused = true;
        near.queuePair.send(1, ours, 0, 8);
        pair.host.sleepFor(3600 * SECOND);
        assertThat(near.sent()).isEmpty();
        far.process.paused = false;
        assertSent(Status.SUCCESS);
    }

    @Test
    void aSenderThatWasPausedBeforeItsPeerWasReadyDoesNotGiveUp() {
        pair.start(near.queuePair, far.queuePair);
        near.queuePair.write(1, ours, 0, 8, theirs.remote(), 0);
        near.process.paused = true;
        pair.start(far.queuePair, near.queuePair);
        pair.host.sleepFor(60 * SECOND);
        near.process.paused = false;
        assertSent(Status.SUCCESS);
    }

    @Test
    void moreOffersThanASocketHoldsWaitForAPausedPeer() {
        List<QueuePair> nearEnds = new ArrayList<>();
        List<QueuePair> farEnds = new ArrayList<>();
        for (int count = 0; count < 1000; count++) {
            nearEnds.add(near.createQueuePair());
            farEnds.add(far.createQueuePair());
            pair.start(nearEnds.getLast(), farEnds.getLast());
        }
        for (int index = 0; index < farEnds.size(); index++) {
            pair.start(farEnds.get(index), nearEnds.get(index));
            farEnds.get(index).write(1, theirs, 0, 8, ours.remote(), 0);
        }
        pair.host.sleepFor(SECOND / 2);
        assertThat(farEnds)
                .allMatch(
                        end -> LocalPair.poll(end.sendCompletions()).getFirst().isSuccess());
    }

    @Test
    void aMessageOfANewConnectionWaitsForThePeerToBeResetToo() {
        pair.join();
        far.queuePair.receive(1, theirs, 0, BYTES);
        far.queuePair.receive(2, theirs, 0, BYTES);
        near.queuePair.send(1, ours, 0, 8);
        assertSent(Status.SUCCESS);
        pair.wiring.psn++;
        reconnect(near, far);
        near.queuePair.send(2, ours, 0, 8);
        pair.settle();
        assertThat(far.received()).extracting(Completion::id).containsExactly(1L);

        reconnect(far, near);
        far.queuePair.receive(3, theirs, 0, BYTES);
        assertSent(Status.SUCCESS);
        assertThat(far.received()).extracting(Completion::id).containsExactly(3L);
    }

    /** A slot that does not fit before the ring's end, nor yet after its start, waits for the peer to take the wrap. */
    @Test
    void aSleeperIsWokenForAWrapAlone() {
        pair.join();
        for (int bytes : new int[] {8, 1664, 1984}) {
            far.queuePair.receive(2, theirs, 0, BYTES);
            near.queuePair.send(1, ours, 0, bytes);
            assertSent(Status.SUCCESS);
        }
    }

    @Test
    void sendsCountAsDeliveredThoughOnlyReceivesArePolled() {
        pair.join();
        near.queuePair.receive(1, ours, 0, BYTES);
        far.queuePair.send(2, theirs, 0, 8);
        near.received();
        near.queuePair.send(1, ours, 0, 8);
        far.queuePair.receive(2, theirs, 0, BYTES);
        far.received();
        far.received();
        near.received();
        assertThat(near.process.queuePair(near.queuePair.number()).undeliveredSends(Long.MAX_VALUE))
                .isZero();
    }

    @Test
    void aRequestThatWaitedOutADrainFailsIfThePeerHasDiedMeanwhile() {
        pair.join();
        near.queuePair.modify(QueuePairAttributes.to(State.SEND_QUEUE_DRAINED));
        near.queuePair.send(1, ours, 0, 8);
        far.process.kill();
        pair.settle();
        near.queuePair.modify(QueuePairAttributes.to(State.READY_TO_SEND));
        assertSent(Status.RETRY_EXCEEDED);
    }

    /** The far side answers at once, so it holds its acknowledgement for an answer that the near side cannot reach. */
    @Test
    void aSendCompletesThoughTheAnswersWaitForAReceive() {
        pair.join();
        for (int round = 0; round < 3; round++) {
            far.queuePair.receive(2, theirs, 0, BYTES);
            near.queuePair.send(1, ours, 0, 8);
            while (far.queuePair.receiveCompletions().poll(Completion::orThrow, 1) == 0) {
                far.process.driver.turn();
            }
            far.queuePair.send(3, theirs, 0, 8);
        }
        assertSent(Status.SUCCESS, Status.SUCCESS, Status.SUCCESS);
    }

    @Test
    void aSleeperIsWokenOnceForEachSleep() {
        pair.join();
        for (int sleep = 0; sleep < 3; sleep++) {
            assertThat(far.process.link.isReadable()).isFalse();
            for (int write = 0; write < 5; write++) {
                near.queuePair.write(1, ours, 0, 8, theirs.remote(), 0);
                assertThat(far.process.link.isReadable()).isEqualTo(write == 0);
                far.process.link.receive(null, 0);
            }
            far.process.driver.turn();
            far.process.driver.prepareToSleep();
            assertThat(near.sent()).hasSize(5);
        }
    }

    /** The fields are a request's stamp, its opcode and its length. */
    @ParameterizedTest
    @CsvSource({"0, 64", "16, 15", "16, 16", "20, 1073741824", "20, -1"})
    void aCorruptRequestFailsTheConnectionAndNoOther(int field, int flipped) {
        pair.join();
        near.queuePair.write(1, ours, 0, 0, theirs.remote(), 0);
        damage(near, false, field, flipped);
        assertCorruptionFailsOneConnection();
    }

    /** The fields are a response's stamp, the position that it answers, its opcode and its length. */
    @ParameterizedTest
    @CsvSource({"0, 64", "12, 1", "16, 1", "20, 16", "20, 12"})
    void aCorruptResponseFailsTheConnectionAndNoOther(int field, int flipped) {
        pair.join();
        near.queuePair.fetchAndAdd(1, ours, 0, theirs.remote(), 0, 1);
        far.process.driver.turn();
        damage(far, true, field, flipped);
        assertCorruptionFailsOneConnection();
    }

    @Test
    void ringsGrowWithUseShrinkWhenIdleAndGoWithTheirConnection() throws IOException {
        Region big = register(near, 8 << 20);
        Region remote = register(far, 8 << 20);
        long before = RingFiles.committedBytes();
        pair.join();
        long idle = RingFiles.committedBytes() - before;
        assertThat(idle).isEqualTo(4 * PAGE_BYTES);
        for (int round = 0; round < 2; round++) {
            near.queuePair.write(1, big, 0, big.length(), remote.remote(), 0);
            near.queuePair.read(2, big, 0, big.length(), remote.remote(), 0);
            assertSent(Status.SUCCESS, Status.SUCCESS);
            assertThat(RingFiles.committedBytes() - before).isBetween(2L << 20, (2L << 20) + (256 << 10) + idle);
            pair.host.sleepFor(10 * SECOND);
            assertThat(RingFiles.committedBytes() - before).isEqualTo(idle);
            assertThat(List.of(near, far)).allMatch(half -> half.process.driver.deadlineNanos() == Long.MAX_VALUE);
        }
        near.queuePair.write(1, big, 0, big.length(), remote.remote(), 0);
        near.queuePair.close();
        far.queuePair.close();
        pair.settle();
        assertThat(RingFiles.committedBytes()).isEqualTo(before);
    }

    @Test
    void aPeerThatHasGoneLeavesNoMappingOrDescriptor() throws IOException {
        long mappings = RingFiles.mappings();
        int descriptors = RingFiles.opened(ProcessHandle.current()).size();
        Half visitor = new Half(pair.host.open(3));
        pair.join(near.queuePair, visitor.queuePair);
        assertThat(RingFiles.mappings()).isEqualTo(mappings + 4);
        visitor.process.close();
        pair.settle();
        assertThat(RingFiles.mappings()).isEqualTo(mappings);
        assertThat(RingFiles.opened(ProcessHandle.current())).hasSizeLessThanOrEqualTo(descriptors);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aStaticRateHoldsForWritesAndForReadsOfAllocatedMemory(boolean reads) {
        pair.wiring.rateMegabitsPerSecond = 2500;
        pair.wiring.pathMtuBytes = 4096;
        int bytes = 4 << 20;
        Region local = near.domain.allocate(bytes);
        Region remote = far.domain.allocate(bytes, REMOTE);
        pair.join();
        near.queuePair.post(
                reads
                        ? new Batch().read(1, local, 0, bytes, remote.remote(), 0)
                        : new Batch().write(1, local, 0, bytes, remote.remote(), 0));
        // The payload alone takes 13.4 ms.
        pair.host.sleepFor(13 * MILLISECOND);
        assertThat(near.sent()).isEmpty();
        pair.host.sleepFor(MILLISECOND);
        assertThat(near.sent()).extracting(Completion::status).containsExactly(Status.SUCCESS);
    }

    @Test
    void countersTellOfSlotsWaitsAndRefusals() {
        pair.join();
        for (int count = 0; count < 3; count++) {
            near.queuePair.send(1, ours, 0, 8);
            pair.settle();
            far.queuePair.receive(2, theirs, 0, 8);
            assertSent(Status.SUCCESS);
        }
        near.queuePair.write(1, ours, 0, 8, ours.remote(), 0);
        assertSent(Status.REMOTE_ACCESS_ERROR);
        assertThat(near.device.counters())
                .containsEntry("shared_memory_packets_sent", 4L)
                .containsEntry("packets_sent", 0L)
                .containsEntry("rnr_naks_received", 3L)
                .containsEntry("error_naks_received", 1L);
        assertThat(far.queuePair.counters())
                .containsEntry("packets_received", 3L)
                .containsEntry("rnr_naks_sent", 3L)
                .containsEntry("error_naks_sent", 1L)
                .containsEntry("access_violations", 1L);
    }

    private void assertCorruptionFailsOneConnection() {
        pair.host.sleepFor(15 * SECOND);
        assertThat(near.sent()).singleElement().matches(completion -> !completion.isSuccess());
        assertThat(near.process.count(Counter.SHARED_MEMORY_FAILURES)
                        + far.process.count(Counter.SHARED_MEMORY_FAILURES))
                .isPositive();
        assertThat(near.queuePair.failure() + far.queuePair.failure()).contains("shared memory is corrupt");

        QueuePair next = near.createQueuePair();
        pair.join(next, far.createQueuePair());
        next.write(1, ours, 0, 8, theirs.remote(), 0);
        pair.settle();
        LocalPair.poll(next.sendCompletions()).getFirst().orThrow();
    }

    private void assertSent(Status... statuses) {
        pair.settle();
        assertThat(near.sent()).extracting(Completion::status).containsExactly(statuses);
    }

    private void reconnect(Half half, Half peer) {
        half.queuePair.modify(QueuePairAttributes.to(State.RESET));
        pair.start(half.queuePair, peer.queuePair);
    }

    private static void damage(Half half, boolean responses, int field, int flipped) {
        SharedRings rings = new SharedRings(half.process.queuePair(half.queuePair.number()));
        rings.change(rings.recentLine(responses, 1) + field, word -> word ^ flipped);
    }

    private static Region register(Half half, int bytes) {
        return half.domain.register(Arena.ofAuto().allocate(bytes, PAGE_BYTES), REMOTE);
    }

    private static byte[] bytes(Region region, long offset, long length) {
        return region.segment().asSlice(offset, length).toArray(JAVA_BYTE);
    }
}
