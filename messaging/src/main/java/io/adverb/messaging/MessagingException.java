package io.adverb.messaging;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A request, a read or a connection failed. The message gives the cause. */
public final class MessagingException extends RuntimeException {
    /** The kind of failure, for programs that react to it. Later versions may add kinds. */
    public enum Reason {
        /** No connection could be made, so nothing was sent. */
        UNREACHABLE,
        /** The connection ended. The peer may or may not have handled what was sent. */
        DISCONNECTED,
        /** The time allowed ran out. The peer may or may not have handled the request. */
        TIMED_OUT,
        /** The peer's handler threw. The message names the exception. */
        HANDLER_FAILED,
        /** The message is longer than one side allows, or can find memory for. */
        TOO_LONG,
        /** The lease was withdrawn or never offered, or its file can no longer be read. */
        LEASE_GONE,
        /** The two sides do not hold the same secret. */
        NOT_AUTHENTICATED,
        /** One side broke the protocol, or speaks another version of it. */
        PROTOCOL_ERROR
    }

    private final Reason reason;

    /** Makes a failure, such as a mock of a peer would throw. */
    public MessagingException(Reason reason, String message) {
        this(reason, message, null);
    }

    /** Makes a failure that has a cause. */
    public MessagingException(Reason reason, String message, @Nullable Throwable cause) {
        super(message, cause);
        this.reason = Objects.requireNonNull(reason, "reason");
    }

    /** Returns the kind of failure. */
    public Reason reason() {
        return reason;
    }

    /** Returns the same failure with the current thread's stack trace. */
    MessagingException rethrown() {
        return new MessagingException(reason, String.valueOf(getMessage()), getCause());
    }

    static MessagingException violation(String what) {
        return new MessagingException(Reason.PROTOCOL_ERROR, "the messaging protocol was broken by " + what);
    }
}
