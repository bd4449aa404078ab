package io.adverb.soft.local;

import io.adverb.Status;
import io.adverb.soft.queue.ResponderError;

/** Why one end has stopped taking the other's requests. Its code in shared memory is its ordinal. */
enum Refusal {
    NONE(Status.SUCCESS),
    INVALID_REQUEST(Status.REMOTE_INVALID_REQUEST),
    ACCESS_DENIED(Status.REMOTE_ACCESS_ERROR),
    RESPONDER_FAULT(Status.REMOTE_OPERATION_ERROR),
    NO_RECEIVE(Status.RNR_RETRY_EXCEEDED),

    /** The region of a named payload was closed before the copy ended. */
    SOURCE_WITHDRAWN(Status.LOCAL_PROTECTION_ERROR),

    /** The two ends were given different PSNs, with which RoCE would never get through. */
    WRONG_PSN(Status.RETRY_EXCEEDED),
    UNKNOWN(Status.BAD_RESPONSE);

    private static final Refusal[] BY_CODE = values();

    /** What the refused request completes with. */
    final Status status;

    Refusal(Status status) {
        this.status = status;
    }

    static Refusal ofCode(int code) {
        return code >= 0 && code < BY_CODE.length ? BY_CODE[code] : UNKNOWN;
    }

    static Refusal of(ResponderError.Cause cause) {
        return switch (cause) {
            case INVALID_REQUEST, RECEIVE_TOO_SHORT -> INVALID_REQUEST;
            case ACCESS_DENIED -> ACCESS_DENIED;
            case LOCAL_FAULT -> RESPONDER_FAULT;
            case OWNER_GONE -> NONE;
        };
    }
}
