package io.adverb.interop.run;

import io.adverb.cli.Outcome;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** A place with an RDMA device, where one end of a test runs. */
interface Side {
    /** A command that has been started. */
    record Job(BooleanSupplier running, Supplier<Outcome> end) {
        boolean isRunning() {
            return running.getAsBoolean();
        }

        Outcome finish() {
            return end.get();
        }
    }

    /** Starts a line of shell. */
    Job start(String command);

    String address();

    /** The index of {@link #address} in the GID table. */
    int gidIndex();

    /** Runs a line of shell that must succeed, and returns what it printed. */
    default String run(String command) {
        return start(command).finish().assertSuccess();
    }
}
