package io.adverb.linux;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;

/** Sends signals, and sets what they do to this process. The numbers are the same on x86-64 and arm64. */
public final class Signals {
    public static final int INT = 2;
    public static final int QUIT = 3;
    public static final int KILL = 9;
    public static final int TERM = 15;
    public static final int CHLD = 17;
    public static final int CONT = 18;

    private static final int SIG_DFL = 0;
    private static final int SIG_IGN = 1;
    private static final int PR_SET_DUMPABLE = 4;

    private Signals() {}

    /** Signals one process, which may have ended. */
    public static void send(int processId, int signal) {
        if (processId <= 0) {
            throw new IllegalArgumentException(processId + " would signal more than one process");
        }
        Syscall.KILL.call(processId, signal);
    }

    public static void ignore(int signal) {
        setAction(signal, SIG_IGN);
    }

    public static void restoreDefault(int signal) {
        setAction(signal, SIG_DFL);
    }

    /** Ends this process as the signal would by default, but with no core dump. Returns if that does not end it. */
    public static void dieOf(int signal) {
        Syscall.PRCTL.call(PR_SET_DUMPABLE, 0);
        restoreDefault(signal);
        send((int) Syscall.GETPID.call(), signal);
    }

    private static void setAction(int signal, long handler) {
        try (Arena arena = Arena.ofConfined()) {
            long action = arena.allocateFrom(JAVA_LONG, handler, 0, 0, 0).address();
            Syscall.RT_SIGACTION.call(signal, action, 0, Long.BYTES);
        }
    }
}
