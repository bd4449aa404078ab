package io.adverb.soft.local;

import static io.adverb.soft.local.RingLayout.ENDS_PER_FILE;
import static io.adverb.soft.local.RingLayout.END_BYTES;

import io.adverb.linux.DescriptorPassing;
import io.adverb.linux.ErrnoException;
import io.adverb.linux.SealedFile;
import io.adverb.soft.memory.SharedHeap;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.random.RandomGenerator;

/** A device that this one has dialled, and the files of the ends that it writes for it. */
final class OutboundPeer extends ControlSocket {
    static final int FILE_BYTES = ENDS_PER_FILE * END_BYTES;

    private record EndFile(SealedFile file, SharedMapping mapping) {}

    final int slot;

    /** Addresses known to be this user's, and so to lead to the device in this slot. */
    final Set<InetAddress> vouchedFor = new HashSet<>();

    private final List<EndFile> files = new ArrayList<>(1);
    private final BitSet taken = new BitSet();

    /** Ends that the peer may still be reading. */
    private final BitSet withdrawn = new BitSet();

    private int chunksSent;

    OutboundPeer(LocalTransport transport, int socket, int slot) {
        super(transport, socket);
        this.slot = slot;
    }

    /** Makes an end, or throws {@link ErrnoException}. */
    OwnEnd createEnd(RandomGenerator random) {
        int index = taken.nextClearBit(0);
        if (index / ENDS_PER_FILE == files.size()) {
            addFile();
        }
        EndFile home = files.get(index / ENDS_PER_FILE);
        OwnEnd end = new OwnEnd(index, home.file, home.mapping, random);
        taken.set(index);
        return end;
    }

    void offer(OwnEnd end, int queuePair, int remoteQueuePair) {
        send(OFFER, end.index, (long) queuePair << 32 | remoteQueuePair);
    }

    /** Its memory is freed when the peer has read the last of it. */
    void withdraw(OwnEnd end, int queuePair) {
        withdrawn.set(end.index);
        send(WITHDRAW, end.index, queuePair);
    }

    void shareNewChunks(List<SharedHeap.Chunk> chunks) {
        for (; chunksSent < chunks.size(); chunksSent++) {
            SharedHeap.Chunk chunk = chunks.get(chunksSent);
            send(CHUNK, chunksSent, chunk.memory().address(), chunk.file().descriptor());
        }
    }

    @Override
    void onMessage(int kind, long first, long second, int descriptor) {
        int index = (int) first;
        if (descriptor != DescriptorPassing.NO_DESCRIPTOR) {
            throw unexpected(descriptor);
        } else if (kind == WAKE) {
            transport.active.onWoken();
        } else if (kind == RELEASED && index >= 0 && withdrawn.get(index)) {
            files.get(index / ENDS_PER_FILE).file.discard(OwnEnd.offsetOf(index), END_BYTES);
            withdrawn.clear(index);
            taken.clear(index);
        } else {
            throw unexpected(descriptor);
        }
    }

    @Override
    void onLost(String cause) {
        for (LocalQueuePair queuePair : transport.queuePairs()) {
            if (queuePair.pairing.writesTo(this)) {
                queuePair.pairing.onPeerGone(cause);
            }
        }
    }

    @Override
    void close() {
        super.close();
        files.forEach(home -> home.file.close());
    }

    private void addFile() {
        SealedFile file = SealedFile.create("adverb-rings", FILE_BYTES);
        try {
            files.add(new EndFile(file, SharedMapping.of(file, FILE_BYTES, true, arena)));
        } catch (ErrnoException e) {
            file.close();
            throw e;
        }
        send(ENDS, 0, 0, file.descriptor());
    }
}
