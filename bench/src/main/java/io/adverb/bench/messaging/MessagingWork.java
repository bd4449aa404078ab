package io.adverb.bench.messaging;

/** What two messengers do. */
public enum MessagingWork {
    /** Requests, with both ends calling {@code poll} in a loop. */
    SPINNING("request, spinning", 1),
    /** Requests with futures and arrays. Neither program polls. */
    WAITING("request, waiting", 1),
    /** One-way messages from native memory, one {@code send} each. They share packets once the sender runs out of credits. */
    STREAM("one-way", 3),
    /** The same from memory that the messenger has allocated, as {@code send-bw}'s is by its device. */
    ALLOCATED_STREAM("one-way, allocated", 3);

    public final String label;

    /** A stream keeps two cores busy, and where there are no more, the compilers take this much longer to finish. */
    public final int warmUpFactor;

    MessagingWork(String label, int warmUpFactor) {
        this.warmUpFactor = warmUpFactor;
        this.label = label;
    }
}
