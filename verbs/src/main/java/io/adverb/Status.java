package io.adverb;

/**
 * How a request ended: {@code enum ibv_wc_status}. After any failure a reliable queue pair is in the error state, and
 * its other requests are {@link #FLUSHED} in order.
 */
public enum Status {
    /** The request was carried out. */
    SUCCESS("done"),
    /** The message was longer than the receive, or than the transport allows. */
    LOCAL_LENGTH_ERROR("the message was too long for the receive or the transport; post larger receives or send less"),
    /** The queue pair cannot carry out such a request. */
    LOCAL_OPERATION_ERROR("the queue pair cannot do this; check its read depth, and any key or handle that was named"),
    /** Local memory was not registered as the request needs, or is gone. */
    LOCAL_PROTECTION_ERROR(
            "local memory could not be used; keep its region, arena and file whole until the completion"),
    /** The request was not finished when the queue pair entered the error state. It may have had its effect. */
    FLUSHED("the queue pair failed or was disconnected first; an earlier completion or an event says why"),
    /** A window could not be bound. */
    WINDOW_BIND_ERROR("the window could not be bound; check the region's rights, and invalidate a type 2 window first"),
    /** The peer answered with the wrong kind of response. */
    BAD_RESPONSE("the peer's response did not fit the request; check that both ends use one path MTU"),
    /** A peer's write with an immediate value broke the rights of local memory. */
    LOCAL_ACCESS_ERROR("a peer's write was not allowed; check the key, range and rights that it was given"),
    /** The peer could not accept the request. */
    REMOTE_INVALID_REQUEST("the peer refused the request; check its receive's length, its queue pair's access and read"
            + " depth, and an atomic's alignment"),
    /** The remote key, range or rights were wrong. */
    REMOTE_ACCESS_ERROR("the peer denied access; check that its region is open, covers the range and grants the right"),
    /** The peer failed while carrying out the request. */
    REMOTE_OPERATION_ERROR("the peer could not use its own memory; see its completions"),
    /** The peer did not answer. */
    RETRY_EXCEEDED("the peer did not answer; check that it runs and that UDP port 4791 is open both ways"),
    /** The peer had no receive posted. */
    RNR_RETRY_EXCEEDED("the peer had no receive posted; post receives sooner or allow more RNR retries"),
    /** The device failed in a way that has no other status. */
    GENERAL_ERROR("the device failed; see its log");

    private final String advice;

    Status(String advice) {
        this.advice = advice;
    }

    /** Returns the usual cause and remedy, for people to read. */
    public String advice() {
        return advice;
    }
}
