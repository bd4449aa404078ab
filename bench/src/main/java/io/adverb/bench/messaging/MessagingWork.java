package io.adverb.bench.messaging;

/** What two messengers do. */
public enum MessagingWork {
    /** Requests, with both ends calling {@code poll} in a loop. */
    SPINNING("request, spinning"),
    /** Requests with futures and arrays. Neither program polls. */
    WAITING("request, waiting"),
    /** One-way messages from native memory, one {@code send} each. They share packets once the sender runs out of credits. */
    STREAM("one-way"),
    /** The same from memory that the messenger has allocated, as {@code send-bw}'s is by its device. */
    ALLOCATED_STREAM("one-way, allocated");

    public final String label;

    MessagingWork(String label) {
        this.label = label;
    }
}
