package io.adverb.uverbs.client;

import io.adverb.linux.ErrnoException;
import io.adverb.linux.Syscall;
import io.adverb.spi.WorkRequest;
import io.adverb.uverbs.abi.Ring;
import io.adverb.uverbs.abi.Rxe;
import io.adverb.uverbs.abi.Rxe.RecvWqe;
import io.adverb.uverbs.kernel.Memory;
import io.adverb.uverbs.kernel.Requests;
import java.lang.foreign.MemorySegment;

/** Maps and unmaps the rings that rxe shares with a program. */
final class Rings {
    private static final int PROT_READ_WRITE = 3;
    private static final int MAP_SHARED = 1;

    private Rings() {}

    /** Maps the ring that an {@link Rxe.MmapInfo} names. */
    static Ring map(DeviceFile file, MemorySegment place) {
        long bytes = Rxe.MmapInfo.SIZE.getLong(place);
        long offset = Rxe.MmapInfo.OFFSET.getLong(place);
        long address = ErrnoException.check(
                "mmap", Syscall.MMAP.call(0, bytes, PROT_READ_WRITE, MAP_SHARED, file.descriptor, offset));
        return Ring.attach(Memory.ALL.asSlice(address, bytes));
    }

    /** Maps a resized ring in place of the old one, which stays if that fails. */
    static Ring remap(Ring old, DeviceFile file, MemorySegment place) {
        Ring ring = map(file, place);
        unmap(old);
        return ring;
    }

    static void unmap(Ring ring) {
        Syscall.MUNMAP.call(ring.memory().address(), ring.memory().byteSize());
    }

    /** Returns how many more entries a producer may write. */
    static int room(Ring ring) {
        return ring.capacity() - ring.distance(ring.consumer(), ring.producer());
    }

    static long slotAddress(Ring ring, int index) {
        return ring.memory().address() + ring.slot(index);
    }

    /** Writes receives to a queue pair's or a shared queue's ring, and returns how many found room. */
    static int postReceives(Ring ring, WorkRequest[] requests, int count) {
        int posted = Math.min(count, room(ring));
        int producer = ring.producer();
        for (int index = 0; index < posted; index++) {
            WorkRequest request = requests[index];
            long slot = slotAddress(ring, producer + index);
            int bytes = (int) Math.min(request.lengthBytes, 1L << 31);
            Memory.setLong(slot, RecvWqe.WR_ID, request.id);
            Memory.setInt(slot, RecvWqe.LENGTH, bytes);
            Memory.setInt(slot, RecvWqe.RESID, bytes);
            Memory.setInt(slot, RecvWqe.CUR_SGE, 0);
            Memory.setInt(slot, RecvWqe.SGE_OFFSET, 0);
            Memory.setInt(slot, RecvWqe.NUM_SGE, Requests.writePieces(request, slot + RecvWqe.DATA.offset()));
        }
        ring.setProducer(producer + posted);
        return posted;
    }
}
