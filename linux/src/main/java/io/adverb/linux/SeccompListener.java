package io.adverb.linux;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Receives the system calls that a {@link SeccompFilter} traps, and answers them. For one thread at a time. */
public final class SeccompListener implements AutoCloseable {
    /** A system call whose thread is waiting for an answer. */
    public static final class Notification {
        private final long id;
        private final int threadId;
        private final int number;
        private final long[] arguments;

        private Notification(MemorySegment struct) {
            id = struct.get(JAVA_LONG, 0);
            threadId = struct.get(JAVA_INT, 8);
            number = struct.get(JAVA_INT, 16);
            arguments = struct.asSlice(32, 6 * Long.BYTES).toArray(JAVA_LONG);
        }

        public int threadId() {
            return threadId;
        }

        public int number() {
            return number;
        }

        public long argument(int index) {
            return arguments[index];
        }
    }

    private static final int PR_SET_NO_NEW_PRIVS = 38;
    private static final int SET_MODE_FILTER = 1;
    private static final int FILTER_SPEC_ALLOW = 1 << 2;
    private static final int FILTER_NEW_LISTENER = 1 << 3;
    private static final int FILTER_WAIT_KILLABLE_RECV = 1 << 5;

    private static final long NOTIF_RECV = 0xc0502100L;
    private static final long NOTIF_SEND = 0xc0182101L;
    private static final long NOTIF_ID_VALID = 0x40082102L;
    private static final long NOTIF_ADDFD = 0x40182103L;
    private static final long NOTIF_SET_FLAGS = 0x40082104L;
    private static final int SYNC_WAKE_UP = 1;
    private static final int RESPONSE_CONTINUE = 1;
    private static final int ADDFD_SETFD = 1;

    private final MemorySegment struct = Arena.ofAuto().allocate(80, Long.BYTES);
    private final int descriptor;

    /** Takes over the descriptor that {@link #filterThisThread} returned. */
    public SeccompListener(int descriptor) {
        this.descriptor = descriptor;
        // Lets caller and listener hand one core back and forth. Linux before 6.6 refuses, and is only slower.
        Syscall.IOCTL.call(descriptor, NOTIF_SET_FLAGS, SYNC_WAKE_UP);
    }

    /**
     * Puts the calling thread, and all that it starts, under a compiled filter for good. Once a call has been
     * received, only a fatal signal ends its wait, so it is never abandoned half done.
     *
     * @return the listener's descriptor, or a negated errno
     */
    public static int filterThisThread(MemorySegment program) {
        long result = Syscall.PRCTL.call(PR_SET_NO_NEW_PRIVS, 1);
        int flags = FILTER_SPEC_ALLOW | FILTER_NEW_LISTENER | FILTER_WAIT_KILLABLE_RECV;
        return (int) (result < 0 ? result : Syscall.SECCOMP.call(SET_MODE_FILTER, flags, program.address()));
    }

    /** Returns the descriptor, which is readable while a call waits and hangs up once no process has the filter. */
    public int descriptor() {
        return descriptor;
    }

    /** Takes the next call, or returns null if its thread gave up meanwhile. */
    public @Nullable Notification receive() {
        struct.fill((byte) 0);
        return control(NOTIF_RECV) < 0 ? null : new Notification(struct);
    }

    /** Ends a call with a result or a negated errno. */
    public void answer(Notification call, long result) {
        respond(call, Math.max(result, 0), (int) Math.min(result, 0), 0);
    }

    /** Like {@link #answer}, but lets the scheduler choose the caller's core, where it would otherwise get this one. */
    public void answerApart(Notification call, long result) {
        Syscall.IOCTL.call(descriptor, NOTIF_SET_FLAGS, 0);
        answer(call, result);
        Syscall.IOCTL.call(descriptor, NOTIF_SET_FLAGS, SYNC_WAKE_UP);
    }

    /** Lets the kernel carry out a call as if it had not been trapped. */
    public void pass(Notification call) {
        respond(call, 0, 0, RESPONSE_CONTINUE);
    }

    /** Returns false once a call has been answered or its thread has died. */
    public boolean isWaiting(Notification call) {
        struct.set(JAVA_LONG, 0, call.id);
        return control(NOTIF_ID_VALID) == 0;
    }

    /**
     * Copies one of our descriptors into a calling process.
     *
     * @param number the number to give it there, closing what has that number, or -1 for the lowest free one
     * @return the number, or a negated errno
     */
    public int install(Notification call, int ours, int number, boolean closeOnExec) {
        struct.set(JAVA_LONG, 0, call.id);
        struct.set(JAVA_INT, 8, number < 0 ? 0 : ADDFD_SETFD);
        struct.set(JAVA_INT, 12, ours);
        struct.set(JAVA_INT, 16, Math.max(number, 0));
        struct.set(JAVA_INT, 20, closeOnExec ? Descriptors.O_CLOEXEC : 0);
        return (int) control(NOTIF_ADDFD);
    }

    private void respond(Notification call, long value, int error, int flags) {
        struct.set(JAVA_LONG, 0, call.id);
        struct.set(JAVA_LONG, 8, value);
        struct.set(JAVA_INT, 16, error);
        struct.set(JAVA_INT, 20, flags);
        control(NOTIF_SEND);
    }

    private long control(long request) {
        long result;
        do {
            result = Syscall.IOCTL.call(descriptor, request, struct.address());
        } while (result == -Errno.EINTR);
        return result;
    }

    @Override
    public void close() {
        Descriptors.close(descriptor);
    }
}
