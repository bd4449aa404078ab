package io.adverb.linux;

/** A system call failed. Callers turn this into an error that means something to their users. */
public final class ErrnoException extends RuntimeException {
    private final int errno;

    /** The action is what was tried, such as "bind". The number may be negated. */
    public ErrnoException(String action, int errno) {
        super(action + " failed (" + Errno.describe(errno) + ")");
        this.errno = Math.abs(errno);
    }

    /** Returns the result of a system call, or throws if it is an error. */
    public static long check(String action, long result) {
        if (result < 0) {
            throw new ErrnoException(action, (int) result);
        }
        return result;
    }

    /** Returns the error number, which is positive. */
    public int errno() {
        return errno;
    }
}
