package io.adverb.linux;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Dumps of the kernel's tables, and news of changes to them. */
public final class Netlink {
    static final int ROUTE = 0;
    static final int SOCK_DIAG = 4;
    static final int HEADER_BYTES = 16;

    private static final int TYPE_ERROR = 2;
    private static final int TYPE_DONE = 3;
    private static final int FLAGS_REQUEST_DUMP = 0x301;
    private static final int BUFFER_BYTES = 32 * 1024;
    private static final int DRAIN_LIMIT = 256;

    private Netlink() {}

    /** Discards the news on a subscribed socket, and returns whether there was any, lost news included. */
    public static boolean drain(int socket) {
        int count = 0;
        while (count < DRAIN_LIMIT) {
            long result = Syscall.RECVFROM.call(socket, 0, 0, Sockets.MSG_TRUNC);
            if (result < 0 && result != -Errno.ENOBUFS) {
                break;
            }
            count++;
        }
        return count > 0;
    }

    /** Returns a socket that hears the groups in a mask. */
    static int subscribe(int protocol, int groups) {
        int socket = Sockets.open(Sockets.AF_NETLINK, Sockets.SOCK_RAW, protocol);
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment address = arena.allocateFrom(JAVA_INT, Sockets.AF_NETLINK, 0, groups);
            ErrnoException.check("netlink bind", Syscall.BIND.call(socket, address.address(), address.byteSize()));
            return socket;
        } catch (ErrnoException e) {
            Descriptors.close(socket);
            throw e;
        }
    }

    /** Returns the body of each message in a dump. */
    static List<ByteBuffer> dump(int protocol, int type, byte[] request) {
        int socket = Sockets.open(Sockets.AF_NETLINK, Sockets.SOCK_RAW, protocol);
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment buffer = arena.allocate(BUFFER_BYTES, Integer.BYTES);
            int requestBytes = HEADER_BYTES + request.length;
            buffer.set(JAVA_INT, 0, requestBytes);
            buffer.set(JAVA_SHORT, 4, (short) type);
            buffer.set(JAVA_SHORT, 6, (short) FLAGS_REQUEST_DUMP);
            buffer.asSlice(HEADER_BYTES).copyFrom(MemorySegment.ofArray(request));
            ErrnoException.check("netlink request", Syscall.SENDTO.call(socket, buffer.address(), requestBytes));
            List<ByteBuffer> bodies = new ArrayList<>();
            boolean done = false;
            while (!done) {
                // The kernel writes each part of a dump during the call before, so none has to be waited for.
                long bytes = Syscall.RECVFROM.call(socket, buffer.address(), BUFFER_BYTES);
                done = split(buffer.asSlice(0, ErrnoException.check("netlink dump", bytes)), bodies);
            }
            return bodies;
        } finally {
            Descriptors.close(socket);
        }
    }

    /** Returns the value of an attribute among those that follow a body's fixed part. */
    static byte @Nullable [] attribute(ByteBuffer body, int fixedBytes, int type) {
        int offset = fixedBytes;
        while (offset + 4 <= body.limit()) {
            int length = Math.max(Short.toUnsignedInt(body.getShort(offset)), 4);
            if (body.getShort(offset + 2) == type) {
                byte[] value = new byte[length - 4];
                body.get(offset + 4, value);
                return value;
            }
            offset += (length + 3) & -4;
        }
        return null;
    }

    private static boolean split(MemorySegment messages, List<ByteBuffer> bodies) {
        long offset = 0;
        while (offset < messages.byteSize()) {
            int length = messages.get(JAVA_INT, offset);
            int type = messages.get(JAVA_SHORT, offset + 4);
            MemorySegment body = messages.asSlice(offset + HEADER_BYTES, length - HEADER_BYTES);
            if (type == TYPE_DONE || type == TYPE_ERROR) {
                ErrnoException.check("netlink dump", body.byteSize() < Integer.BYTES ? 0 : body.get(JAVA_INT, 0));
                return true;
            }
            bodies.add(ByteBuffer.wrap(body.toArray(JAVA_BYTE)).order(ByteOrder.nativeOrder()));
            offset += (length + 3) & -4;
        }
        return false;
    }
}
