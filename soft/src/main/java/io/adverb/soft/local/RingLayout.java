package io.adverb.soft.local;

/**
 * The memory that one end of a connection writes and the other maps read-only: a header, a ring of requests, and a ring of
 * responses to the peer's reads and atomics. Responses have their own, so that none waits behind a send that has no
 * receive. Numbers are in the machine's byte order. Any change, here or in {@link Doorbell}, {@link KeyTable} or {@link
 * ControlSocket}, needs a new {@link #VERSION}.
 *
 * <p>A ring holds slots, each starting on a cache line. A slot's stamp is its position in the endless stream of bytes,
 * which starts at a random number, and is written last. So the reader polls the line that brings the data, and nobody
 * clears the ring. The writer wraps where it likes, which is how a ring grows and shrinks.
 */
final class RingLayout {
    static final int VERSION = 2;

    static final int LINE_BYTES = 64;
    static final int PAGE_BYTES = 4096;

    /** The addresses that a ring may use. Only those that it does use take memory. */
    static final int RING_BYTES = 256 << 10;

    /** Where the cores are busy, a long read costs two wake-ups for each lap, which take longer than copying 256 KiB. */
    static final int RESPONSE_RING_BYTES = 2 << 20;

    /** Where in those the slots begin. The request ring has the header before them. */
    static final int FIRST_SLOT = 256;

    static final int END_BYTES = RING_BYTES + RESPONSE_RING_BYTES;
    static final int ENDS_PER_FILE = 64;

    // The header's first line is written once, at set-up.
    static final int FIRST_POSITION = 0;
    static final int SOURCE_GID = 8;
    static final int DESTINATION_GID = 24;
    static final int PARTITION_KEY = 40;

    // Its second is read for every request, and seldom changes.
    static final int STATE = 64;

    /** Changes when this end stops polling. The peer rings the doorbell once for each value. */
    static final int ARMING = 68;

    static final int SEND_PSN = 72;
    static final int RNR_RETRIES = 76;

    /** The number of the protection domain in which the peer may read by itself, or 0. */
    static final int READABLE_DOMAIN = 80;

    static final int REFUSAL = 88;
    static final int REFUSED_POSITION = 96;

    /** How often a request has had to wait for a receive. */
    static final int RECEIVE_WAITS = 104;

    // Its third has this end's positions in the peer's rings. Processors fetch lines in pairs, so the fourth is empty.
    static final int REQUESTS_CONSUMED = 128;
    static final int RESPONSES_CONSUMED = 136;

    /** The bit of {@link #ARMING} that asks for the end of a nap, in place of the doorbell. */
    static final int NAPPING = 1;

    static final int STATE_READY = 1;
    static final int STATE_PORT_DOWN = 2;
    static final int STATE_ENDED = 3;

    /** The response ring's positions start this far after the request ring's, so that no position is in both. */
    static final long RESPONSE_POSITIONS = 1L << 61;

    // A slot.
    static final int STAMP = 0;

    /** In a request, the writer's position in the peer's request ring. In a response, the position of its request. */
    static final int ACK = 8;

    static final int OPCODE = 16;
    static final int FRAGMENT_BYTES = 20;

    /** The immediate value, or the key that a send invalidates. */
    static final int IMMEDIATE = 24;

    static final int REMOTE_KEY = 28;
    static final int REMOTE_ADDRESS = 32;

    /** A read's or a write's whole length, or an atomic's operand. */
    static final int OPERAND = 40;

    /** A payload's address in its region if it is named and else in its process, or what a compare-and-swap expects. */
    static final int SOURCE_ADDRESS = 48;

    static final int SOURCE_KEY = 56;

    /** A send or a response has no use for the fields from here on, and puts a payload that fits there. */
    static final int SHORT_PAYLOAD = 32;

    // An opcode is a kind and flags.
    static final int KIND_MASK = 0xf;
    static final int WRAP = 1;
    static final int SEND = 2;
    static final int WRITE = 3;
    static final int READ = 4;
    static final int COMPARE_AND_SWAP = 5;
    static final int FETCH_AND_ADD = 6;
    static final int ATOMIC_WRITE = 7;
    static final int FLUSH = 8;
    static final int RESPONSE = 9;

    static final int FIRST = 1 << 4;
    static final int LAST = 1 << 5;
    static final int WITH_IMMEDIATE = 1 << 6;
    static final int WITH_INVALIDATE = 1 << 7;
    static final int SOLICITED = 1 << 8;

    /** The payload is not in the slot: the reader copies it from the writer's allocated memory. */
    static final int NAMED = 1 << 9;

    /** A hint that the writer has many requests in flight, so that more are likely to follow at once. */
    static final int STREAMING = 1 << 10;

    /** A shorter payload is cheaper to copy twice than to name. */
    static final int LEAST_NAMED_BYTES = 2 << 10;

    static final int MOST_COPIED_BYTES = 64 << 10;

    /** The longest named payload, and about the most that is copied while a queue pair's monitor is held. */
    static final int STEP_BYTES = 256 << 10;

    private RingLayout() {}

    /** Returns where in its slot a payload lies. */
    static int payloadOffset(int kind, int payloadBytes) {
        return kind != WRITE && payloadBytes <= LINE_BYTES - SHORT_PAYLOAD ? SHORT_PAYLOAD : LINE_BYTES;
    }

    static int slotBytes(int kind, int payloadBytes) {
        return (payloadOffset(kind, payloadBytes) + payloadBytes + LINE_BYTES - 1) & -LINE_BYTES;
    }
}
