package io.adverb.interop.run;

import io.adverb.cli.Outcome;

/** A place with an RDMA device, where one end of a test runs. */
interface DeviceSite {
    /** A command that has been started. */
    interface Job {
        Outcome finish();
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

    /** Returns a line of shell that succeeds if the connection manager listens on a port. */
    String findRdmaListener(int port);

    /** Waits until a server listens on a port, by TCP or by RDMA. */
    default void awaitListener(int port) {
        run(
                "for try in $(seq 1000); do if grep -q ':%04X 0*:0000 0A' /proc/net/tcp /proc/net/tcp6 || %s; then exit; fi;"
                                .formatted(port, findRdmaListener(port))
                        + " sleep 0.02; done; echo nothing listens; exit 1");
    }
}
