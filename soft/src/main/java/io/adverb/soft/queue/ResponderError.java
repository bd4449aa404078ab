package io.adverb.soft.queue;

import io.adverb.DeviceEvent;
import io.adverb.Status;
import io.adverb.soft.memory.MemoryFault;
import io.adverb.soft.wire.Syndrome;

/** A request that the responder cannot carry out. */
public final class ResponderError extends Exception {
    /** The specification's classes of responder error, with how each is told to the two ends of a reliable connection. */
    public enum Cause {
        INVALID_REQUEST(
                Syndrome.INVALID_REQUEST, Status.REMOTE_INVALID_REQUEST, DeviceEvent.Type.QUEUE_PAIR_REQUEST_ERROR),
        RECEIVE_TOO_SHORT(
                Syndrome.INVALID_REQUEST, Status.LOCAL_LENGTH_ERROR, DeviceEvent.Type.QUEUE_PAIR_REQUEST_ERROR),
        ACCESS_DENIED(Syndrome.ACCESS_ERROR, Status.LOCAL_ACCESS_ERROR, DeviceEvent.Type.QUEUE_PAIR_ACCESS_ERROR),
        LOCAL_FAULT(Syndrome.OPERATIONAL_ERROR, Status.LOCAL_PROTECTION_ERROR, DeviceEvent.Type.QUEUE_PAIR_FATAL),

        /** A kernel keeps a dying program's pages until its queue pairs are gone, so a peer meets only silence. */
        OWNER_GONE(Syndrome.UNSENT, Status.FLUSHED, DeviceEvent.Type.QUEUE_PAIR_FATAL);

        public final int syndrome;

        /** For the receive that the request was filling. */
        public final Status receiveStatus;

        /** Raised if the request was filling no receive. */
        public final DeviceEvent.Type event;

        Cause(int syndrome, Status receiveStatus, DeviceEvent.Type event) {
            this.syndrome = syndrome;
            this.receiveStatus = receiveStatus;
            this.event = event;
        }
    }

    public final Cause cause;

    public ResponderError(Cause cause, String why) {
        // Peers can cause these at will, so they carry no stack trace.
        super(why, null, false, false);
        this.cause = cause;
    }

    public ResponderError(Cause cause, MemoryFault fault) {
        this(fault.isOwnerGone ? Cause.OWNER_GONE : cause, String.valueOf(fault.getMessage()));
    }

    String why() {
        return String.valueOf(getMessage());
    }
}
