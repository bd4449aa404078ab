package io.adverb;

/** An asynchronous event: something that happened to an object and belongs to no request. It needs no acknowledgement. */
public final class DeviceEvent {
    /** What happened: {@code enum ibv_event_type}. */
    public enum Type {
        /** A queue pair failed for a reason that no completion could report, such as an overrun. */
        QUEUE_PAIR_FATAL,
        /** A queue pair failed because its peer sent an invalid request. */
        QUEUE_PAIR_REQUEST_ERROR,
        /** A queue pair failed because its peer used a wrong key, range or right. */
        QUEUE_PAIR_ACCESS_ERROR,
        /** A connected queue pair received its first packet while it was only ready to receive. */
        ESTABLISHED,
        /** A queue pair that was asked to drain has finished the sends that it had begun. */
        SEND_QUEUE_DRAINED,
        /** A failed queue pair will take nothing more from its shared receive queue. */
        LAST_REQUEST_REACHED,
        /** A completion queue overran. */
        COMPLETION_QUEUE_ERROR,
        /** A shared receive queue failed. */
        SHARED_RECEIVE_QUEUE_ERROR,
        /** A shared receive queue fell below its limit, which is now 0. */
        SHARED_RECEIVE_LIMIT_REACHED,
        /** A port became active. */
        PORT_ACTIVE,
        /** A port went down. */
        PORT_DOWN,
        /** A port's GID table changed. */
        GIDS_CHANGED,
        /** A port's LID, P_Key table or subnet manager changed. */
        PORT_CHANGED,
        /** The device failed and must be closed. */
        DEVICE_FATAL
    }

    private final Type type;
    private final Object source;

    DeviceEvent(Type type, Object source) {
        this.type = type;
        this.source = source;
    }

    /** Returns what happened. */
    public Type type() {
        return type;
    }

    /** Returns the {@link QueuePair}, {@link CompletionQueue}, {@link SharedReceiveQueue}, {@link Port} or {@link Device}. */
    public Object source() {
        return source;
    }

    @Override
    public String toString() {
        return type + " on " + source;
    }
}
