package io.adverb.linux;

/** What all file descriptors have in common. */
public final class Descriptors {
    /** Also the value of SOCK_NONBLOCK and EFD_NONBLOCK. */
    public static final int O_NONBLOCK = 0x800;

    /** Also the value of SOCK_CLOEXEC, EFD_CLOEXEC and EPOLL_CLOEXEC. */
    public static final int O_CLOEXEC = 0x80000;

    private Descriptors() {}

    /** Closes a descriptor, unless it is negative. Linux frees the number even when it reports an error. */
    public static void close(int descriptor) {
        if (descriptor >= 0) {
            Syscall.CLOSE.call(descriptor);
        }
    }
}
