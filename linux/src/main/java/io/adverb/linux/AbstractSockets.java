package io.adverb.linux;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;

/**
 * Unix packet sockets with abstract names. A name is unique in its network namespace, is freed when its holder dies,
 * and can be taken by any user.
 */
public final class AbstractSockets {
    private static final String TABLE = "/proc/net/unix";

    /** The family and the zero byte that marks a name as abstract. */
    private static final int NAME_OFFSET = 3;

    private AbstractSockets() {}

    /** Returns a socket that holds the name, or -1 if the name is taken. */
    public static int claim(String name) {
        int socket = openAndCall(Syscall.BIND, name);
        return socket == -Errno.EADDRINUSE ? -1 : (int) ErrnoException.check("bind", socket);
    }

    public static void listen(int socket, int backlog) {
        ErrnoException.check("listen", Syscall.LISTEN.call(socket, backlog));
    }

    /**
     * Returns a connected socket, even if the listener is paused, or else a negated error: ECONNREFUSED if nobody
     * listens, EAGAIN if the backlog is full.
     */
    public static int connect(String name) {
        return openAndCall(Syscall.CONNECT, name);
    }

    /** Returns the next connection, or a negated error. */
    public static int accept(int listener) {
        return (int) Syscall.ACCEPT4.call(listener, 0, 0, Descriptors.O_NONBLOCK | Descriptors.O_CLOEXEC);
    }

    /** Returns the effective user at the other end of a connection. */
    public static long peerUser(int socket) {
        return peerCredential(socket, 1);
    }

    /** Returns the process at the other end of a connection, or 0 if it has no number in this PID namespace. */
    public static long peerProcess(int socket) {
        return peerCredential(socket, 0);
    }

    /** Returns what follows the prefix in every name that has it. Anyone may have written these. */
    public static List<String> list(String prefix) {
        String table;
        try (InputStream in = new FileInputStream(TABLE)) {
            table = new String(in.readAllBytes(), ISO_8859_1);
        } catch (IOException e) {
            // The JDK hides the number. If descriptors have run out, this says so.
            Descriptors.close(Sockets.open(Sockets.AF_UNIX, Sockets.SOCK_SEQPACKET, 0));
            ErrnoException failure = new ErrnoException("reading " + TABLE, Errno.EIO);
            failure.initCause(e);
            throw failure;
        }
        String marker = " @".concat(prefix);
        List<String> names = new ArrayList<>();
        for (int start = table.indexOf(marker); start >= 0; start = table.indexOf(marker, start + 1)) {
            int end = table.indexOf('\n', start);
            names.add(table.substring(start + marker.length(), end < 0 ? table.length() : end));
        }
        return names;
    }

    private static long peerCredential(int socket, int index) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment processUserGroup = arena.allocate(JAVA_INT, 3);
            Sockets.getOption(socket, Sockets.SO_PEERCRED, processUserGroup);
            return Integer.toUnsignedLong(processUserGroup.getAtIndex(JAVA_INT, index));
        }
    }

    private static int openAndCall(Syscall call, String name) {
        byte[] text = name.getBytes(ISO_8859_1);
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment address = arena.allocate(NAME_OFFSET + (long) text.length, Short.BYTES);
            address.set(JAVA_SHORT, 0, (short) Sockets.AF_UNIX);
            address.asSlice(NAME_OFFSET).copyFrom(MemorySegment.ofArray(text));
            int socket = Sockets.open(Sockets.AF_UNIX, Sockets.SOCK_SEQPACKET, 0);
            int result = (int) call.call(socket, address.address(), address.byteSize());
            if (result < 0) {
                Descriptors.close(socket);
                return result;
            }
            return socket;
        }
    }
}
