package io.adverb;

/** The most that a device allows of something. See {@link Device#limit}. */
public enum Limit {
    /** Open protection domains. */
    DOMAINS,
    /** Open regions. */
    REGIONS,
    /** The length of a region. */
    REGION_BYTES,
    /** Open windows. */
    WINDOWS,
    /** Open queue pairs. */
    QUEUE_PAIRS,
    /** Requests in a send or receive queue. */
    QUEUE_DEPTH,
    /** Pieces in one request's scatter or gather list. */
    PIECES,
    /** Inline data in one request. */
    INLINE_BYTES,
    /** The length of a message on a connection. A datagram holds at most the port's MTU. */
    MESSAGE_BYTES,
    /** Reads and atomics in flight on one queue pair, in each direction. */
    READ_DEPTH,
    /** Open completion queues. */
    COMPLETION_QUEUES,
    /** Completions in a completion queue. */
    COMPLETION_QUEUE_CAPACITY,
    /** Completion vectors, which are numbered from 0. */
    COMPLETION_VECTORS,
    /** Open shared receive queues. */
    SHARED_RECEIVE_QUEUES,
    /** Requests in a shared receive queue. */
    SHARED_RECEIVE_DEPTH,
    /** Open address handles. */
    ADDRESS_HANDLES,
    /** Multicast groups with a queue pair attached. */
    MULTICAST_GROUPS,
    /** Queue pairs attached to one group. */
    MULTICAST_GROUP_MEMBERS
}
