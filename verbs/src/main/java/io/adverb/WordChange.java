package io.adverb;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.VarHandle;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A thread's wait for a word of a region to change. Each thread reuses one. */
final class WordChange extends Condition {
    private static final VarHandle WORD = ValueLayout.JAVA_LONG.varHandle();
    private static final ThreadLocal<WordChange> CURRENT = ThreadLocal.withInitial(WordChange::new);

    private @Nullable Region region;
    private long offset;
    private long seen;
    private long latest;

    private WordChange() {
        super(true);
    }

    static long await(Region region, long offset, long seen, Duration timeout) throws InterruptedException {
        Device device = region.lifetime.device;
        WordChange change = CURRENT.get();
        change.region = region;
        change.offset = offset;
        change.seen = seen;
        try {
            change.await(device, deadlineNanos(device, timeout));
            return change.latest;
        } finally {
            change.region = null;
        }
    }

    @Override
    Signal signal() {
        return Objects.requireNonNull(region).written;
    }

    @Override
    boolean holds() {
        MemorySegment memory = registration().memory();
        try {
            latest = (long) WORD.getAcquire(memory, offset);
            if (memory.isMapped()) {
                // Compiled code reports a faulting load only when the thread next enters the JVM, as this call does.
                long _ = Runtime.getRuntime().maxMemory();
            }
        } catch (InternalError fault) {
            throw new IllegalStateException(
                    "the region's mapped file has been truncated: keep it whole until the region is closed", fault);
        }
        return latest != seen;
    }

    @Override
    boolean arm() {
        return registration().driver().arm();
    }

    private Registration registration() {
        return Objects.requireNonNull(region).current();
    }
}
