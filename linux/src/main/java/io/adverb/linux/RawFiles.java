package io.adverb.linux;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** Opens files as bare descriptors, which are closed on exec. Failures are {@link ErrnoException}s. */
public final class RawFiles {
    public static final int AT_FDCWD = -100;
    public static final int O_RDONLY = 0;
    public static final int O_RDWR = 2;

    /** The two ends of a pipe. */
    public record Pipe(int reader, int writer) {}

    private static final int F_SETFL = 4;

    private RawFiles() {}

    public static int open(String path, int flags) {
        try (Arena arena = Arena.ofConfined()) {
            long name = arena.allocateFrom(path).address();
            return (int)
                    ErrnoException.check("open", Syscall.OPENAT.call(AT_FDCWD, name, flags | Descriptors.O_CLOEXEC));
        }
    }

    /** Opens a descriptor's file afresh, with a position, flags and a lifetime of its own. */
    public static int reopen(int descriptor, int flags) {
        return open(pathOf(descriptor), flags);
    }

    /** Returns a path that leads to a descriptor's file, even if that has no name. */
    public static String pathOf(int descriptor) {
        return "/proc/self/fd/" + descriptor;
    }

    public static void setNonBlocking(int descriptor) {
        ErrnoException.check("fcntl", Syscall.FCNTL.call(descriptor, F_SETFL, Descriptors.O_NONBLOCK));
    }

    /** Makes a pipe whose reader blocks and whose writer does not. */
    public static Pipe pipe() {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment ends = arena.allocate(JAVA_INT, 2);
            ErrnoException.check("pipe", Syscall.PIPE2.call(ends.address(), Descriptors.O_CLOEXEC));
            Pipe pipe = new Pipe(ends.getAtIndex(JAVA_INT, 0), ends.getAtIndex(JAVA_INT, 1));
            setNonBlocking(pipe.writer());
            return pipe;
        }
    }
}
