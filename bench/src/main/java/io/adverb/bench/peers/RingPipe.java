package io.adverb.bench.peers;

import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import io.adverb.bench.support.Servers;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * The least that shared memory can do: a ring each way, with a copy in and a copy out, and no checks. A ring starts with
 * the count of messages taken, and each slot with the count of messages put, up to its own.
 */
final class RingPipe implements Pipe {
    private static final VarHandle COUNT = ValueLayout.JAVA_LONG.varHandle();
    private static final int LINE_BYTES = 64;
    private static final int HEADER_BYTES = 2 * LINE_BYTES;
    private static final int RING_BYTES = 1 << 20;

    private final MemorySegment outgoing;
    private final MemorySegment incoming;
    private final long slotBytes;
    private final long slots;
    private long put;
    private long takenByPeer;
    private long taken;

    private RingPipe(Path file, int sizeBytes, boolean isServer) throws IOException {
        slotBytes = (long) Math.ceilDiv(Long.BYTES + sizeBytes, LINE_BYTES) * LINE_BYTES;
        slots = Math.max(2, RING_BYTES / Long.highestOneBit(slotBytes));
        long ringBytes = HEADER_BYTES + slots * slotBytes;
        try (FileChannel channel = FileChannel.open(file, READ, WRITE)) {
            MemorySegment both = channel.map(FileChannel.MapMode.READ_WRITE, 0, 2 * ringBytes, Arena.global());
            outgoing = both.asSlice(isServer ? 0 : ringBytes, ringBytes);
            incoming = both.asSlice(isServer ? ringBytes : 0, ringBytes);
        }
    }

    static Pipe serve(int sizeBytes) throws IOException {
        Path file = Files.createTempFile(Path.of("/dev/shm"), "adverb-bench", ".ring");
        file.toFile().deleteOnExit();
        Pipe pipe = new RingPipe(file, sizeBytes, true);
        Servers.announce(file);
        return pipe;
    }

    static Pipe connect(String file, int sizeBytes) throws IOException {
        return new RingPipe(Path.of(file), sizeBytes, false);
    }

    @Override
    public void send(ByteBuffer message) {
        while (put - takenByPeer == slots) {
            Thread.onSpinWait();
            takenByPeer = (long) COUNT.getAcquire(outgoing, 0L);
        }
        long slot = slotOf(put);
        MemorySegment.copy(MemorySegment.ofBuffer(message), 0, outgoing, slot + Long.BYTES, message.capacity());
        COUNT.setRelease(outgoing, slot, ++put);
    }

    @Override
    public void receive(ByteBuffer message) {
        long slot = slotOf(taken++);
        while ((long) COUNT.getAcquire(incoming, slot) != taken) {
            Thread.onSpinWait();
        }
        MemorySegment.copy(incoming, slot + Long.BYTES, MemorySegment.ofBuffer(message), 0, message.capacity());
        COUNT.setRelease(incoming, 0L, taken);
    }

    private long slotOf(long number) {
        return HEADER_BYTES + (number & (slots - 1)) * slotBytes;
    }
}
