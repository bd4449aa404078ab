package io.adverb.soft.local;

import io.adverb.linux.DescriptorPassing;
import io.adverb.linux.Errno;
import io.adverb.linux.ErrnoException;
import io.adverb.linux.SealedFile;
import io.adverb.linux.Sockets;
import io.adverb.linux.Syscall;
import io.adverb.soft.memory.SharedHeap;
import io.adverb.soft.queue.QueuePairTable;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A device that has dialled this one: the files that it has handed over, and the ends that it offers. */
final class InboundPeer extends ControlSocket {
    private static final MemorySegment WAKE_MESSAGE = Arena.global().allocate(1);

    private final List<SharedMapping> endFiles = new ArrayList<>(1);
    private final @Nullable MemorySegment[] chunks = new @Nullable MemorySegment[SharedHeap.MOST_CHUNKS];

    /** By the number of the peer's queue pair. */
    private final Map<Integer, PeerEnd> offers = new HashMap<>();

    private int slot = -1;
    private boolean isThisProcess;
    private @Nullable Doorbell doorbell;
    private @Nullable ByteBuffer keyTable;
    private volatile long wokenFromSleep;

    InboundPeer(LocalTransport transport, int socket) {
        super(transport, socket);
    }

    boolean isThisProcess() {
        return isThisProcess;
    }

    ByteBuffer keyTable() {
        return Objects.requireNonNull(keyTable);
    }

    /** Returns a file of the peer's allocated memory, or null if it has yet to come. */
    @Nullable
    MemorySegment chunk(int number) {
        return chunks[number];
    }

    @Nullable
    PeerEnd offerOf(int queuePair) {
        return offers.get(queuePair);
    }

    /** Has the peer look at one of its queue pairs. The caller holds the monitor of one that reads an end of the peer's. */
    void ring(int queuePair) {
        long sleepNumber = Objects.requireNonNull(doorbell).ring(QueuePairTable.indexOf(queuePair));
        if (sleepNumber != wokenFromSleep) {
            long sent = Syscall.SENDTO.call(socket, WAKE_MESSAGE.address(), 1, Sockets.MSG_NOSIGNAL, 0, 0);
            // A full socket wakes the peer as well.
            if (sent > 0 || sent == -Errno.EAGAIN) {
                wokenFromSleep = sleepNumber;
            }
        }
    }

    /** The caller holds a monitor as for {@link #ring}. */
    void endNap() {
        Objects.requireNonNull(doorbell).endNap();
    }

    @Override
    void onMessage(int kind, long first, long second, int descriptor) {
        if (kind >= HELLO && kind <= ENDS) {
            if (descriptor == DescriptorPassing.NO_DESCRIPTOR) {
                throw new ErrnoException("receiving a file", Errno.EBADF);
            }
            try (SealedFile file = SealedFile.adopt(descriptor)) {
                onFile(kind, first, second, file);
            }
        } else if (descriptor != DescriptorPassing.NO_DESCRIPTOR || doorbell == null || keyTable == null) {
            throw unexpected(descriptor);
        } else if (kind == OFFER) {
            onOffer(first, (int) (second >>> 32), (int) second);
        } else if (kind == WITHDRAW) {
            PeerEnd end = offers.remove((int) second);
            if (end != null && end.reader != null) {
                end.reader.pairing.onPeerWithdrawn();
            }
            send(RELEASED, first, 0);
        } else {
            throw unexpected(descriptor);
        }
    }

    @Override
    void onLost(String cause) {
        List<PeerEnd> ends = List.copyOf(offers.values());
        offers.clear();
        for (PeerEnd end : ends) {
            if (end.reader != null) {
                end.reader.pairing.onPeerGone(cause);
            }
        }
    }

    private void onFile(int kind, long first, long second, SealedFile file) {
        if (kind == HELLO && doorbell == null) {
            doorbell = new Doorbell(SharedMapping.of(file, Doorbell.FILE_BYTES, true, arena));
            slot = (int) first;
            isThisProcess = second == transport.options.processIdentity();
        } else if (kind == KEYS && keyTable == null) {
            keyTable = SharedMapping.of(file, KeyTable.FILE_BYTES, false, arena).fields();
        } else if (kind == ENDS) {
            endFiles.add(SharedMapping.of(file, OutboundPeer.FILE_BYTES, false, arena));
        } else if (kind == CHUNK && first >= 0 && first < chunks.length && chunks[(int) first] == null) {
            // Through one mapping, a copy between ranges that overlap is seen to, and is made in the right direction.
            SharedHeap.Chunk own = isThisProcess ? SharedHeap.find(second, 1) : null;
            chunks[(int) first] = own != null ? own.memory() : SharedMapping.map(file, false, arena);
            for (PeerEnd end : List.copyOf(offers.values())) {
                if (end.reader != null) {
                    end.reader.attend();
                }
            }
        } else {
            throw unexpected(DescriptorPassing.NO_DESCRIPTOR);
        }
    }

    private void onOffer(long index, int source, int destination) {
        if (index < 0
                || index / RingLayout.ENDS_PER_FILE >= endFiles.size()
                || QueuePairTable.slotOf(source) != slot
                || offers.containsKey(source)) {
            throw unexpected(DescriptorPassing.NO_DESCRIPTOR);
        }
        SharedMapping file = endFiles.get((int) index / RingLayout.ENDS_PER_FILE);
        PeerEnd end = new PeerEnd(this, file, (int) index, source, destination);
        offers.put(source, end);
        transport.onOffer(end);
    }
}
