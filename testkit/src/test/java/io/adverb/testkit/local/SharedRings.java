package io.adverb.testkit.local;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import io.adverb.soft.queue.QueuePairContext;
import java.lang.foreign.MemorySegment;
import java.lang.reflect.Field;
import java.util.function.LongUnaryOperator;

/** The shared memory that a local queue pair writes, as a stray pointer in its process would reach it. */
final class SharedRings {
    private static final int LINE_BYTES = 64;
    private static final int NAP_NUMBER = 192;

    private final Object requests;
    private final Object responses;

    SharedRings(QueuePairContext queuePair) {
        Object own = field(queuePair.transport(), "own");
        requests = field(own, "requests");
        responses = field(own, "responses");
    }

    long headerLine(int index) {
        return (int) field(requests, "start") + (long) index * LINE_BYTES;
    }

    /** Returns where the line lies that is so many before the next to be written. */
    long recentLine(boolean ofResponses, int linesBack) {
        return (int) field(ofResponses ? responses : requests, "offset") - (long) linesBack * LINE_BYTES;
    }

    /** Changes 32 bits, unless the peer's death has unmapped them. */
    void change(long offset, LongUnaryOperator change) {
        MemorySegment memory = (MemorySegment) field(requests, "memory");
        if (memory.scope().isAlive()) {
            memory.set(JAVA_INT, offset, (int) change.applyAsLong(memory.get(JAVA_INT, offset)));
        }
    }

    /** Returns how often peers have ended a nap of the queue pair's device. */
    static int napNumber(QueuePairContext queuePair) {
        Object doorbell = field(field(field(queuePair.transport(), "transport"), "active"), "doorbell");
        return ((MemorySegment) field(doorbell, "memory")).get(JAVA_INT, NAP_NUMBER);
    }

    private static Object field(Object owner, String name) {
        try {
            Field field = owner.getClass().getDeclaredField(name);
            field.setAccessible(true);
            return field.get(owner);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("the local transport's fields have changed", e);
        }
    }
}
