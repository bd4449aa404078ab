package io.adverb.messaging;

import static io.adverb.messaging.Messengers.ANY_PORT;
import static io.adverb.messaging.Messengers.ECHO;
import static io.adverb.messaging.Messengers.PATIENCE;
import static io.adverb.messaging.Messengers.assertFails;
import static io.adverb.messaging.Messengers.await;
import static io.adverb.messaging.Messengers.noise;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIndexOutOfBoundsException;

import io.adverb.LinkType;
import io.adverb.messaging.MessagingException.Reason;
import java.io.RandomAccessFile;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class LeasesTest {
    @RegisterExtension
    final Messengers messengers = new Messengers();

    @TempDir
    Path folder;

    private Messenger owner;
    private Messenger reader;
    private Peer peer;

    @ParameterizedTest
    @EnumSource(names = {"SHARED_MEMORY", "UDP"})
    void anyRangeOfAFileIsReadStraightFromItsMapping(LinkType link) throws Exception {
        connect(link, MessengerOptions.defaults());
        byte[] data = noise(3_000_001);
        Lease lease = owner.offer(Files.write(folder.resolve("data"), data));
        LeaseHandle handle = LeaseHandle.fromBytes(peer.call(lease.handle().toBytes(), PATIENCE));
        MemorySegment offHeap = Arena.ofAuto().allocate(data.length);

        assertThat(read(handle, 7, 1000)).isEqualTo(Arrays.copyOfRange(data, 7, 1007));
        assertThat(read(handle, data.length, 0)).isEmpty();
        peer.readAsync(handle, 0, offHeap, PATIENCE).get();
        assertThat(offHeap.toArray(ValueLayout.JAVA_BYTE)).isEqualTo(data);
        assertThat(reader.counters())
                .containsEntry("lease_bytes_read", 1000L + data.length)
                .containsEntry("lease_bytes_copied", 0L);
        lease.close();
        await(() -> owner.counters().get("lease_bytes") == 0);
    }

    @Test
    void aBlockingReadFillsItsTargetOrThrowsTheCause() throws Exception {
        connect(LinkType.AUTOMATIC, MessengerOptions.defaults());
        byte[] data = noise(700_000);
        Lease lease = owner.offer(MemorySegment.ofArray(data));
        byte[] target = new byte[600_000];

        peer.read(lease.handle(), 9, MemorySegment.ofArray(target), PATIENCE);
        assertThat(target).isEqualTo(Arrays.copyOfRange(data, 9, 600_009));
        lease.close();
        assertFails(Reason.LEASE_GONE, "", () -> peer.read(lease.handle(), 0, MemorySegment.ofArray(target), PATIENCE));
        peer.close();
        assertFails(
                Reason.DISCONNECTED,
                "closed",
                () -> peer.read(lease.handle(), 0, MemorySegment.ofArray(target), PATIENCE));
    }

    @Test
    void oneReadGathersRangesOfSeveralLeasesOrFailsAsAWhole() throws Exception {
        connect(LinkType.AUTOMATIC, MessengerOptions.defaults());
        byte[] data = noise(700_000);
        LeaseHandle file =
                owner.offer(Files.write(folder.resolve("data"), data)).handle();
        Lease heap = owner.offer(MemorySegment.ofArray(data));
        List<LeaseRange> ranges = new ArrayList<>();
        ByteBuffer expected = ByteBuffer.allocate(700_000);
        for (int index = 0; index < 100; index++) {
            int length = index == 50 ? 600_000 : index % 3 * 500;
            ranges.add(new LeaseRange(index % 4 == 0 ? heap.handle() : file, 999L * (100 - index), length));
            expected.put(data, 999 * (100 - index), length);
        }
        MemorySegment target = MemorySegment.ofArray(new byte[expected.position()]);

        peer.readAsync(ranges, target, PATIENCE).get();
        assertThat(target.asByteBuffer()).isEqualTo(expected.flip());
        assertThatIllegalArgumentException().isThrownBy(() -> peer.readAsync(ranges, target.asSlice(1), PATIENCE));
        heap.close();
        assertFails(Reason.LEASE_GONE, "withdrawn", peer.readAsync(ranges, target, PATIENCE)::get);
    }

    @Test
    void rangesLieBeyondFourGibibytesAndAcrossExtents() throws Exception {
        connect(LinkType.AUTOMATIC, MessengerOptions.defaults());
        long offset = (5L << 30) - 300;
        try (RandomAccessFile file =
                new RandomAccessFile(folder.resolve("sparse").toFile(), "rw")) {
            file.seek(offset);
            file.write(noise(1000));
        }

        assertThat(read(owner.offer(folder.resolve("sparse")).handle(), offset, 1000))
                .isEqualTo(noise(1000));
    }

    @ParameterizedTest
    @CsvSource({"SHARED_MEMORY, 524288", "UDP, 524288", "SHARED_MEMORY, 0"})
    void farMoreThanTheBudgetIsOfferedAndRead(LinkType link, long budgetBytes) throws Exception {
        connect(link, MessengerOptions.defaults().leaseBudgetBytes(budgetBytes));
        List<byte[]> targets = new ArrayList<>();
        List<CompletableFuture<Void>> reads = new ArrayList<>();
        for (int index = 0; index < 100; index++) {
            Lease lease = owner.offer(Files.write(folder.resolve("file" + index), noise(100_000 + index)));
            targets.add(new byte[100_000 + index]);
            reads.add(peer.readAsync(lease.handle(), 0, MemorySegment.ofArray(targets.getLast()), PATIENCE));
            assertThat(owner.counters().get("lease_bytes")).isLessThanOrEqualTo(budgetBytes);
        }

        for (int index = 0; index < 100; index++) {
            reads.get(index).get();
            assertThat(targets.get(index)).isEqualTo(noise(100_000 + index));
        }
        assertThat(owner.counters().get("lease_evictions") > 0).isEqualTo(budgetBytes > 0);
    }

    @ParameterizedTest
    @EnumSource(names = {"SHARED_MEMORY", "UDP"})
    void memoryThatIsWithdrawnAndFreedUnderReadsFailsOnlyThoseReads(LinkType link) throws Exception {
        connect(link, MessengerOptions.defaults());
        byte[] data = noise(400_000);
        for (int round = 0; round < 10; round++) {
            List<byte[]> targets = new ArrayList<>();
            List<CompletableFuture<Void>> reads = new ArrayList<>();
            LeaseHandle handle;
            try (Arena arena = Arena.ofShared()) {
                MemorySegment memory = arena.allocateFrom(ValueLayout.JAVA_BYTE, data);
                try (Lease lease = owner.offer(memory)) {
                    handle = lease.handle();
                    assertThat(read(handle, 0, data.length)).isEqualTo(data);
                    for (int index = 0; index < 40; index++) {
                        targets.add(new byte[data.length]);
                        reads.add(peer.readAsync(handle, 0, MemorySegment.ofArray(targets.getLast()), PATIENCE));
                    }
                }
                memory.fill((byte) 0);
            }

            assertFails(Reason.LEASE_GONE, "withdrawn", () -> read(handle, 0, 1));
            for (int index = 0; index < reads.size(); index++) {
                if (reads.get(index).handle((_, failure) -> failure == null).get()) {
                    assertThat(targets.get(index)).isEqualTo(data);
                } else {
                    assertFails(Reason.LEASE_GONE, "withdrawn", reads.get(index)::get);
                }
            }
        }
    }

    @Test
    void thousandsOfLeasesAreUnmappedWithoutAThreadForEachAndSpareTheOpenOne() throws Exception {
        connect(LinkType.AUTOMATIC, MessengerOptions.defaults());
        Path file = Files.write(folder.resolve("data"), noise(100));
        List<Lease> leases = new ArrayList<>();
        List<CompletableFuture<Void>> reads = new ArrayList<>();
        for (int index = 0; index < 3000; index++) {
            leases.add(owner.offer(file));
            reads.add(peer.readAsync(leases.getLast().handle(), 0, MemorySegment.ofArray(new byte[100]), PATIENCE));
        }
        reads.forEach(CompletableFuture::join);
        Lease kept = leases.remove(1500);
        long threadsBefore = ManagementFactory.getThreadMXBean().getTotalStartedThreadCount();

        leases.forEach(Lease::close);
        await(() -> owner.counters().get("lease_bytes") == 0);
        assertThat(Files.readString(Path.of("/proc/self/maps"))).doesNotContain(file.toString());
        assertThat(ManagementFactory.getThreadMXBean().getTotalStartedThreadCount() - threadsBefore)
                .isLessThan(20);
        assertThat(read(kept.handle(), 0, 100)).isEqualTo(noise(100));
    }

    @Test
    void heapMemoryIsReadThroughACopy() throws Exception {
        connect(LinkType.AUTOMATIC, MessengerOptions.defaults());

        assertThat(read(owner.offer(MemorySegment.ofArray(noise(700_000))).handle(), 0, 700_000))
                .isEqualTo(noise(700_000));
        assertThat(reader.counters()).containsEntry("lease_bytes_copied", 700_000L);
    }

    @Test
    void aFileThatWasDeletedReplacedOrTruncatedFailsItsReadAlone() throws Exception {
        connect(LinkType.AUTOMATIC, MessengerOptions.defaults());
        List<LeaseHandle> handles = new ArrayList<>();
        for (String name : List.of("deleted", "replaced", "truncated", "kept")) {
            handles.add(
                    owner.offer(Files.write(folder.resolve(name), noise(100))).handle());
        }
        Files.move(folder.resolve("deleted"), folder.resolve("replaced"), StandardCopyOption.REPLACE_EXISTING);
        Files.write(folder.resolve("truncated"), noise(10));

        assertFails(Reason.LEASE_GONE, "deleted or replaced", () -> read(handles.get(0), 0, 100));
        assertFails(Reason.LEASE_GONE, "deleted or replaced", () -> read(handles.get(1), 0, 100));
        assertFails(Reason.LEASE_GONE, "truncated", () -> read(handles.get(2), 0, 100));
        assertThat(read(handles.get(3), 0, 100)).isEqualTo(noise(100));
    }

    /** On ext4 and XFS, a new file takes the inode of one that was just deleted. */
    @ParameterizedTest
    @ValueSource(longs = {0, 1 << 20})
    void aFileThatIsMadeAgainIsAnotherAndOneThatGrowsIsNot(long budgetBytes) throws Exception {
        connect(LinkType.AUTOMATIC, MessengerOptions.defaults().leaseBudgetBytes(budgetBytes));
        Path remade = Files.write(folder.resolve("remade"), noise(100));
        Path grown = Files.write(folder.resolve("grown"), noise(100));
        LeaseHandle remadeHandle = owner.offer(remade).handle();
        LeaseHandle grownHandle = owner.offer(grown).handle();
        FileTime offered = Files.getLastModifiedTime(grown);
        while (Files.getLastModifiedTime(grown).toMillis() - offered.toMillis() < 20) {
            // The clock of file times ticks coarsely.
            Thread.sleep(10);
            Files.write(grown, noise(1), StandardOpenOption.APPEND);
        }
        Files.delete(remade);
        Files.write(remade, noise(200));

        assertFails(Reason.LEASE_GONE, "deleted or replaced", () -> read(remadeHandle, 0, 100));
        assertThat(read(grownHandle, 0, 100)).isEqualTo(noise(100));
    }

    @Test
    void anAlteredHandleReachesNothingMore() throws Exception {
        connect(LinkType.AUTOMATIC, MessengerOptions.defaults());
        MemorySegment memory = Arena.ofAuto().allocate(4096);
        byte[] encoded = owner.offer(memory.asSlice(0, 100)).handle().toBytes();
        LeaseHandle longer = LeaseHandle.fromBytes(
                ByteBuffer.wrap(encoded.clone()).putLong(4, 4096).array());
        encoded[20]++;

        assertFails(Reason.LEASE_GONE, "withdrawn", () -> read(LeaseHandle.fromBytes(encoded), 0, 1));
        assertFails(Reason.LEASE_GONE, "passes the end", () -> read(longer, 0, 101));
        assertThat(read(longer, 0, 100)).hasSize(100);
        assertFails(Reason.LEASE_GONE, "passes the end", () -> read(longer, 0, 101));
    }

    @Test
    void misuseIsRefusedAtOnce() {
        connect(LinkType.AUTOMATIC, MessengerOptions.defaults());
        LeaseHandle handle = owner.offer(MemorySegment.ofArray(new byte[10])).handle();

        assertThatIndexOutOfBoundsException().isThrownBy(() -> read(handle, 5, 6));
        assertThatIOException().isThrownBy(() -> owner.offer(folder)).withMessageContaining("not a regular file");
        assertThatIllegalArgumentException().isThrownBy(() -> LeaseHandle.fromBytes(new byte[LeaseHandle.BYTES]));
        try (Arena confined = Arena.ofConfined()) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> peer.readAsync(handle, 0, confined.allocate(1), PATIENCE))
                    .withMessageContaining("Arena.ofShared");
        }
    }

    private void connect(LinkType link, MessengerOptions ownerOptions) {
        owner = messengers.open(link, ownerOptions);
        reader = messengers.open(link, MessengerOptions.defaults());
        peer = reader.connect(owner.listen(ANY_PORT, ECHO).localAddress());
    }

    private byte[] read(LeaseHandle handle, long offset, int length) throws Exception {
        byte[] target = new byte[length];
        peer.readAsync(handle, offset, MemorySegment.ofArray(target), PATIENCE).get();
        return target;
    }
}
