package io.adverb.uverbs.program;

import io.adverb.linux.FileId;

/**
 * What stands behind a device file. A method returns the result of the system call or throws a {@link Refusal}.
 * Drivers are called on the {@link EventLoop}'s thread.
 */
public interface Driver {
    /** The result of a call that has been {@linkplain Call#hold held}. */
    long HELD = Long.MIN_VALUE;

    /** Returns a new descriptor, which the caller hands to the program and then closes. */
    int open();

    /** Returns whether a file is one that this driver has handed out. */
    boolean owns(FileId file);

    /** Serves a {@code write} to the program's descriptor {@code number}, behind which is {@code file}. */
    long write(Call call, int number, FileId file, long address, long bytes);

    /** Serves the verbs {@code ioctl} on the program's descriptor {@code number}, behind which is {@code file}. */
    long ioctl(Call call, int number, FileId file, long address);
}
