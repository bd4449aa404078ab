package io.adverb.soft.link;

/** Everything that a device counts. Users see these names in lower case. */
public enum Counter {
    // The link.
    PACKETS_SENT,
    PACKETS_RECEIVED,
    /** Packets that the system refused to send. */
    SEND_FAILURES,
    /** Datagrams too short or too long to be RoCE. */
    DROPPED_BAD_LENGTH,
    DROPPED_BAD_ICRC,
    /** Packets for another device on this address, passed on to it. */
    STRAYS_FORWARDED,
    SHARED_MEMORY_PACKETS_SENT,
    /** Packets that found their ring full, or gone when nothing else may be used. */
    DROPPED_RING_FULL,
    /** Packets whose lent payload was recalled before it had been copied. */
    DROPPED_RECALLED,
    /** Rings that were given up because they were corrupt or could not be mapped. */
    SHARED_MEMORY_FAILURES,
    /** Packets for another device that could not be passed on, as when it is paused. */
    STRAYS_LOST,
    /** Times that the system refused a burst, after which its address sends packet by packet. */
    BURSTS_REFUSED,

    // The transport.
    /** An unknown opcode or version, or a length that does not fit the opcode. */
    DROPPED_MALFORMED,
    DROPPED_UNKNOWN_QUEUE_PAIR,
    /** The queue pair is of another type, or in a state that does not receive. */
    DROPPED_NOT_RECEIVING,
    DROPPED_WRONG_SOURCE,
    DROPPED_PORT_DOWN,
    /** Unreliable messages that found no receive posted. */
    DROPPED_NO_RECEIVE,
    /** Packets of unreliable messages that lost a packet or broke a rule. */
    DROPPED_DAMAGED_MESSAGE,
    PARTITION_KEY_VIOLATIONS,
    QUEUE_KEY_VIOLATIONS,
    DUPLICATE_REQUESTS,
    OUT_OF_SEQUENCE_REQUESTS,
    /** Responses to nothing that is outstanding. */
    STALE_RESPONSES,
    ACKS_SENT,
    SEQUENCE_NAKS_SENT,
    SEQUENCE_NAKS_RECEIVED,
    RNR_NAKS_SENT,
    RNR_NAKS_RECEIVED,
    ERROR_NAKS_SENT,
    ERROR_NAKS_RECEIVED,
    /** Times that a read or atomic response was seen to be missing. */
    RESPONSE_GAPS,
    /** Resends after a round trip of silence, which spend no retry. */
    TAIL_REPAIRS,
    ACK_TIMEOUTS,
    PACKETS_RESENT,
    CONGESTION_NOTIFICATIONS,
    COMPLETION_QUEUE_OVERRUNS,
    /** Broken invariants, each of which failed a queue pair. */
    INTERNAL_ERRORS,

    // The connection manager.
    CM_DROPPED_MALFORMED,
    CM_MESSAGES_RESENT,
    CM_REQUESTS_OVER_BACKLOG,
    LIVENESS_PROBES_SENT
}
