package io.adverb.abi;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.adverb.abi.Rxe.QueueBuf;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;

/**
 * One of rxe's queues, seen from either side: a header with two indices, then slots. One slot always stays free.
 *
 * <p>The other side can write anything anywhere in the memory. So the geometry is kept here, never read again, and
 * every index is masked before use.
 */
public final class RxeRing {
    private static final VarHandle INDEX = JAVA_INT.varHandle();
    private static final long PRODUCER = QueueBuf.PRODUCER_INDEX.offset();
    private static final long CONSUMER = QueueBuf.CONSUMER_INDEX.offset();
    private static final long FIRST_SLOT = QueueBuf.DATA.offset();

    private final MemorySegment memory;
    private final int slotShift;
    private final int mask;

    private RxeRing(MemorySegment memory, int slotShift, int mask) {
        this.memory = memory;
        this.slotShift = slotShift;
        this.mask = mask;
    }

    /** The size of a ring that holds at least {@code entries} of {@code entryBytes} each. */
    public static long sizeBytes(int entries, int entryBytes) {
        return FIRST_SLOT + (1L << (log2Above(entries + 1) + log2Above(entryBytes)));
    }

    /** Makes an empty ring in zeroed memory of {@link #sizeBytes}, as the kernel does. */
    public static RxeRing format(MemorySegment memory, int entries, int entryBytes) {
        RxeRing ring = new RxeRing(memory, log2Above(entryBytes), (1 << log2Above(entries + 1)) - 1);
        QueueBuf.LOG2_ELEM_SIZE.set(memory, ring.slotShift);
        QueueBuf.INDEX_MASK.set(memory, ring.mask);
        return ring;
    }

    /** Joins a ring that the kernel made. */
    public static RxeRing attach(MemorySegment memory) {
        return new RxeRing(memory, QueueBuf.LOG2_ELEM_SIZE.getInt(memory), QueueBuf.INDEX_MASK.getInt(memory));
    }

    public MemorySegment memory() {
        return memory;
    }

    /** How many entries fit. */
    public int capacity() {
        return mask;
    }

    public int slotBytes() {
        return 1 << slotShift;
    }

    /** Where in {@link #memory} the entry at {@code index} starts. */
    public long slot(int index) {
        return FIRST_SLOT + ((long) (index & mask) << slotShift);
    }

    /** Copies the start of an entry, as far as the array goes. */
    public void read(int index, long[] words) {
        MemorySegment.copy(memory, JAVA_LONG, slot(index), words, 0, words.length);
    }

    public void write(int index, long[] words) {
        MemorySegment.copy(words, 0, memory, JAVA_LONG, slot(index), words.length);
    }

    public int next(int index) {
        return (index + 1) & mask;
    }

    /** How many entries lie from one index up to another. */
    public int distance(int from, int to) {
        return (to - from) & mask;
    }

    public int producer() {
        return (int) INDEX.getAcquire(memory, PRODUCER) & mask;
    }

    public int consumer() {
        return (int) INDEX.getAcquire(memory, CONSUMER) & mask;
    }

    /** Publishes the entries before {@code index}. */
    public void setProducer(int index) {
        INDEX.setRelease(memory, PRODUCER, index & mask);
    }

    /** Frees the slots before {@code index}. */
    public void setConsumer(int index) {
        INDEX.setRelease(memory, CONSUMER, index & mask);
    }

    private static int log2Above(int value) {
        return Integer.SIZE - Integer.numberOfLeadingZeros(value - 1);
    }
}
