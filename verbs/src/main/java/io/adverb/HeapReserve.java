package io.adverb;

import java.lang.ref.SoftReference;
import org.jspecify.annotations.Nullable;

/**
 * Heap that is set aside for closing. A program that has run out of heap closes its objects on the way out, and that
 * allocates, if only because the JVM links the code then. While any close runs the reserve is held only softly, so the JVM
 * must use it before it throws {@link OutOfMemoryError}.
 */
final class HeapReserve implements AutoCloseable {
    private static final Runtime RUNTIME = Runtime.getRuntime();

    /**
     * G1 allocates only from whole free regions, of up to a 1,024th of the heap, and gives one to an array of over half
     * that. A close needs two: one for what survives a collection, and one to go on in.
     */
    private static final int PIECE_BYTES = Math.clamp(RUNTIME.maxMemory() / 2048, 1000 << 10, 16 << 20);

    private static final int PIECES = 2;

    private static final HeapReserve ONE = new HeapReserve();

    private SoftReference<byte[][]> reserve = new SoftReference<>(null);
    private byte @Nullable [][] held;
    private int borrowers;

    /** Only written, so that the compiler keeps the allocation. */
    @SuppressWarnings("UnusedVariable")
    private @Nullable Object firstAllocation;

    private HeapReserve() {}

    static void setAside() {
        lend().close();
    }

    /** Lets the collector have the reserve until the result is closed. */
    static HeapReserve lend() {
        synchronized (ONE) {
            ONE.borrowers++;
            ONE.held = null;
            try {
                ONE.firstAllocation = new Object();
            } catch (OutOfMemoryError overheadLimit) {
                // After several fruitless collections, G1 refuses even the allocation for which it has just freed the
                // reserve.
            }
        }
        return ONE;
    }

    @Override
    public synchronized void close() {
        if (--borrowers == 0) {
            held = reserve.get();
            if (held == null) {
                renew();
            }
        }
    }

    /** Does not try on a heap that is nearly full, where each close would pay for it with a full collection. */
    private void renew() {
        if (RUNTIME.totalMemory() - RUNTIME.freeMemory() < RUNTIME.maxMemory() / 4 * 3) {
            try {
                byte[][] fresh = new byte[PIECES][PIECE_BYTES];
                reserve = new SoftReference<>(fresh);
                held = fresh;
            } catch (OutOfMemoryError full) {
                // The next close tries again.
            }
        }
    }
}
