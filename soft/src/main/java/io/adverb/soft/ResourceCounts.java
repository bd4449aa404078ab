package io.adverb.soft;

import io.adverb.Limit;
import io.adverb.RdmaException;
import io.adverb.soft.engine.Engine;
import io.adverb.soft.queue.Limits;
import java.util.List;
import java.util.function.Supplier;

/** Counts a device's objects against its limits. The API and the agent each keep those in use from closing. */
final class ResourceCounts {
    /** One object's place in the count. */
    final class Ticket {
        private final Limit limit;
        private final int places;
        private boolean closed;

        Ticket(Limit limit, int places) {
            this.limit = limit;
            this.places = places;
        }

        /** Checks that there is room and that what the object uses is open, then makes it. */
        <T> T admit(List<Ticket> uses, Supplier<T> constructor) {
            return engine.call(() -> {
                uses.forEach(Ticket::checkOpen);
                if (counts[limit.ordinal()] + places > Limits.of(limit)) {
                    throw new RdmaException(
                            RdmaException.Reason.LIMIT_REACHED,
                            "the device is at its limit of " + Limits.of(limit) + " " + limit
                                    + ": close some, or open another device");
                }
                T made = constructor.get();
                counts[limit.ordinal()] += places;
                return made;
            });
        }

        void checkOpen() {
            if (closed) {
                throw new IllegalStateException("the object is closed: make a new one");
            }
        }

        void run(Runnable step) {
            engine.run(() -> {
                checkOpen();
                step.run();
            });
        }

        <T> T call(Supplier<T> step) {
            return engine.call(() -> {
                checkOpen();
                return step.get();
            });
        }

        void close(Runnable release) {
            engine.runIfOpen(() -> {
                if (closed) {
                    return;
                }
                release.run();
                closed = true;
                counts[limit.ordinal()] -= places;
            });
        }
    }

    final Engine engine;
    private final int[] counts = new int[Limit.values().length];

    ResourceCounts(Engine engine) {
        this.engine = engine;
    }

    Ticket ticket(Limit limit) {
        return ticket(limit, 1);
    }

    Ticket ticket(Limit limit, int places) {
        return new Ticket(limit, places);
    }
}
