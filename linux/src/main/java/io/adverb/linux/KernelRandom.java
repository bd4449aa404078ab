package io.adverb.linux;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.random.RandomGenerator;

/** Secure random numbers from {@code getrandom}. Unlike SecureRandom, it starts at once and allocates nothing. */
public final class KernelRandom implements RandomGenerator {
    /** The most that the kernel promises to fill in one call. */
    private static final int POOL_BYTES = 256;

    private final MemorySegment pool = Arena.ofAuto().allocate(POOL_BYTES, Long.BYTES);
    private int used = POOL_BYTES;

    @Override
    public synchronized long nextLong() {
        while (used == POOL_BYTES) {
            long result = Syscall.GETRANDOM.call(pool.address(), POOL_BYTES, 0);
            if (result != -Errno.EINTR && ErrnoException.check("getrandom", result) == POOL_BYTES) {
                used = 0;
            }
        }
        long value = pool.get(JAVA_LONG, used);
        used += Long.BYTES;
        return value;
    }
}
