package io.adverb.soft.local;

import io.adverb.linux.Futex;
import io.adverb.soft.queue.QueuePairTable;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.util.function.IntConsumer;

/**
 * A device's bit for each of its queue pairs, which peers set for those that it is not polling. Two levels of summary
 * bits lead to them, so a poller reads one word. A ringer sets every level from the bottom up, so one that is killed
 * half-way hides nobody's bit but its own.
 */
final class Doorbell {
    static final int FILE_BYTES = 3 * RingLayout.PAGE_BYTES;

    /** Shorter than a poller may stay away before the background thread takes over. */
    static final long NAP_NANOS = 400_000;

    private static final Futex NAPS = new Futex(NAP_NANOS);
    private static final VarHandle WORD = ValueLayout.JAVA_LONG.varHandle();
    private static final int TOP = 0;

    /** Changes whenever a thread of the device is about to block. A ringer wakes it once for each value. */
    private static final int SLEEP_NUMBER = 128;

    /** Changes whenever a peer ends a nap. It is a futex. */
    private static final int NAP_NUMBER = 192;

    /** Not 0 while a thread naps, so that a ringer ends the nap too. */
    private static final int HAS_NAPPER = 200;

    private static final int MIDDLE = 256;
    private static final int BOTTOM = RingLayout.PAGE_BYTES;
    private static final int MIDDLE_WORDS = 1 << (QueuePairTable.INDEX_BITS - 12);

    private final MemorySegment memory;
    private final ByteBuffer fields;

    Doorbell(SharedMapping mapping) {
        memory = mapping.memory();
        fields = mapping.fields();
    }

    /** Sets a queue pair's bit, and then returns the sleep number. */
    long ring(int index) {
        set(BOTTOM + (index >>> 6) * 8L, index);
        set(MIDDLE + (index >>> 12) * 8L, index >>> 6);
        set(TOP, index >>> 12);
        if ((long) WORD.getVolatile(memory, (long) HAS_NAPPER) != 0) {
            endNap();
        }
        return (long) WORD.getVolatile(memory, (long) SLEEP_NUMBER);
    }

    boolean isRung() {
        long top = fields.getLong(TOP);
        VarHandle.acquireFence();
        return top != 0;
    }

    /** Clears the bits that are set, and shows each one's index. */
    void answer(IntConsumer rung) {
        for (long top = take(TOP) & ((1L << MIDDLE_WORDS) - 1); top != 0; top &= top - 1) {
            int high = Long.numberOfTrailingZeros(top);
            for (long middle = take(MIDDLE + high * 8L); middle != 0; middle &= middle - 1) {
                int word = high << 6 | Long.numberOfTrailingZeros(middle);
                for (long bottom = take(BOTTOM + word * 8L); bottom != 0; bottom &= bottom - 1) {
                    rung.accept(word << 6 | Long.numberOfTrailingZeros(bottom));
                }
            }
        }
    }

    /** Asks to be woken, and returns false if the bell has been rung already. Either this sees a ringer or is seen. */
    boolean announceSleep(long sleepNumber) {
        fields.putLong(SLEEP_NUMBER, sleepNumber);
        VarHandle.fullFence();
        return !isRung();
    }

    /** Returns the nap number. The fence with which a queue pair then asks to be woken serves the doorbell too. */
    int announceNap() {
        int napNumber = fields.getInt(NAP_NUMBER);
        fields.putLong(HAS_NAPPER, 1);
        return napNumber;
    }

    /** Blocks until a peer ends the nap, and returns false if none does in time. */
    boolean nap(int napNumber) {
        return NAPS.await(memory.address() + NAP_NUMBER, napNumber);
    }

    /** A race between two peers can only lose a wake-up, and a nap ends by itself. */
    void endNap() {
        fields.putLong(HAS_NAPPER, 0);
        fields.putInt(NAP_NUMBER, fields.getInt(NAP_NUMBER) + 1);
        Futex.wakeAll(memory.address() + NAP_NUMBER);
    }

    private void set(long offset, int bit) {
        long _ = (long) WORD.getAndBitwiseOr(memory, offset, 1L << bit);
    }

    private long take(long offset) {
        return (long) WORD.getAndSet(memory, offset, 0L);
    }
}
