package io.adverb.cli.support;

/** Ends a command with one line on standard error, which gives the cause and a remedy. */
public final class CommandException extends RuntimeException {
    private final int exitStatus;

    /** A failure with exit status 1. */
    public CommandException(String message) {
        this(1, message);
    }

    /** A failure with an exit status of its own. */
    public CommandException(int exitStatus, String message) {
        super(message);
        this.exitStatus = exitStatus;
    }

    /** Returns the status with which the process exits. */
    public int exitStatus() {
        return exitStatus;
    }
}
