package io.adverb.linux;

/**
 * System calls, with their numbers on x86-64 and on arm64. A call returns the kernel's result, which is a negated
 * {@link Errno} on failure, and allocates nothing once compiled.
 *
 * <p>Pointers are passed as addresses, so the caller keeps their memory alive until the call returns.
 */
public enum Syscall {
    ACCEPT4(288, 242),
    BIND(49, 200),
    CLOSE(3, 57),
    CONNECT(42, 203),
    DUP(32, 23),
    EPOLL_CREATE1(291, 20),
    EPOLL_CTL(233, 21),
    EPOLL_PWAIT(281, 22),
    EVENTFD2(290, 19),
    FALLOCATE(285, 47),
    FCHMOD(91, 52),
    FCHMODAT(268, 53),
    FCNTL(72, 25),
    FLOCK(73, 32),
    FSTAT(5, 80),
    FTRUNCATE(77, 46),
    FUTEX(202, 98),
    GETEUID(107, 175),
    GETPID(39, 172),
    GETRANDOM(318, 278),
    GETSOCKNAME(51, 204),
    GETSOCKOPT(55, 209),
    INOTIFY_ADD_WATCH(254, 27),
    INOTIFY_INIT1(294, 26),
    INOTIFY_RM_WATCH(255, 28),
    IOCTL(16, 29),
    KILL(62, 129),
    LISTEN(50, 201),
    LSEEK(8, 62),
    MADVISE(28, 233),
    MEMFD_CREATE(319, 279),
    MMAP(9, 222),
    MREMAP(25, 216),
    MUNMAP(11, 215),
    OPENAT(257, 56),
    PIDFD_OPEN(434, 434),
    PIPE2(293, 59),
    PPOLL(271, 73),
    PRCTL(157, 167),
    PREAD64(17, 67),
    PROCESS_VM_READV(310, 270),
    PROCESS_VM_WRITEV(311, 271),
    PWRITE64(18, 68),
    READ(0, 63),
    RECVFROM(45, 207),
    RECVMMSG(299, 243),
    RECVMSG(47, 212),
    RT_SIGACTION(13, 134),
    SCHED_YIELD(24, 124),
    SENDMMSG(307, 269),
    SENDMSG(46, 211),
    SENDTO(44, 206),
    SETSOCKOPT(54, 208),
    SOCKET(41, 198),
    SOCKETPAIR(53, 199),
    SYSINFO(99, 179),
    TIMERFD_CREATE(283, 85),
    TIMERFD_SETTIME(286, 86),
    WAIT4(61, 260),
    WRITE(1, 64);

    private final int number;

    Syscall(int onX86, int onArm64) {
        number = Platform.isArm64() ? onArm64 : onX86;
    }

    public long call() {
        return call(0, 0, 0, 0, 0, 0);
    }

    public long call(long a) {
        return call(a, 0, 0, 0, 0, 0);
    }

    public long call(long a, long b) {
        return call(a, b, 0, 0, 0, 0);
    }

    public long call(long a, long b, long c) {
        return call(a, b, c, 0, 0, 0);
    }

    public long call(long a, long b, long c, long d) {
        return call(a, b, c, d, 0, 0);
    }

    public long call(long a, long b, long c, long d, long e) {
        return call(a, b, c, d, e, 0);
    }

    public long call(long a, long b, long c, long d, long e, long f) {
        return Downcall.call(number, a, b, c, d, e, f);
    }
}
