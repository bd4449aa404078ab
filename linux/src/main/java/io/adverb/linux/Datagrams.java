package io.adverb.linux;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * A reusable array of {@code mmsghdr} for IP datagrams, each with one buffer, a peer and control messages. One array
 * serves either sending or receiving. Nothing allocates after construction.
 */
public final class Datagrams {
    /** Ends a walk over control messages. */
    public static final long NO_CONTROL = -1;

    // struct mmsghdr
    private static final long NAME_POINTER = 0;
    private static final long NAME_LENGTH = 8;
    private static final long IOVEC_POINTER = 16;
    private static final long IOVEC_COUNT = 24;
    private static final long CONTROL_POINTER = 32;
    private static final long CONTROL_LENGTH = 40;
    private static final long FLAGS = 48;
    private static final long RECEIVED_LENGTH = 56;
    private static final long HEADER_BYTES = 64;

    // What each header points to: an iovec, a socket address and control messages.
    private static final long NAME = 16;
    private static final long CONTROLS = 48;
    private static final long CONTROLS_BYTES = 144;
    private static final long BODY_BYTES = CONTROLS + CONTROLS_BYTES;

    // struct cmsghdr
    private static final long CONTROL_LEVEL = 8;
    private static final long CONTROL_TYPE = 12;
    private static final long CONTROL_DATA = 16;

    private final MemorySegment memory;
    private final long bodies;

    /** How many headers have lengths that the kernel overwrote. */
    private int filled;

    public Datagrams(int capacity) {
        bodies = capacity * HEADER_BYTES;
        memory = Arena.ofAuto().allocate(bodies + capacity * BODY_BYTES, 64);
        filled = capacity;
        for (int i = 0; i < capacity; i++) {
            long body = memory.address() + body(i);
            memory.set(JAVA_LONG, header(i) + NAME_POINTER, body + NAME);
            memory.set(JAVA_LONG, header(i) + IOVEC_POINTER, body);
            memory.set(JAVA_LONG, header(i) + IOVEC_COUNT, 1);
            memory.set(JAVA_LONG, header(i) + CONTROL_POINTER, body + CONTROLS);
        }
    }

    /** Points a datagram at memory, which the caller keeps alive. */
    public void setBuffer(int index, long address, long bytes) {
        memory.set(JAVA_LONG, body(index), address);
        memory.set(JAVA_LONG, body(index) + Long.BYTES, bytes);
    }

    /** Addresses a datagram and removes its control messages. */
    public void setIpv4Peer(int index, int address, int port) {
        long name = startName(index, Sockets.AF_INET, InetSockets.IPV4_BYTES, port);
        memory.set(JAVA_INT, name + InetSockets.IPV4_ADDRESS, Integer.reverseBytes(address));
    }

    /** Addresses a datagram and removes its control messages. The halves of the address are big-endian numbers. */
    public void setIpv6Peer(int index, long high, long low, int scope, int port) {
        long name = startName(index, Sockets.AF_INET6, InetSockets.IPV6_BYTES, port);
        memory.set(JAVA_INT, name + InetSockets.IPV4_ADDRESS, 0);
        memory.set(JAVA_LONG, name + InetSockets.IPV6_ADDRESS, Long.reverseBytes(high));
        memory.set(JAVA_LONG, name + InetSockets.IPV6_ADDRESS + Long.BYTES, Long.reverseBytes(low));
        memory.set(JAVA_INT, name + InetSockets.IPV6_SCOPE, scope);
    }

    /** Adds a control message of 2 or 4 bytes, whose kind is an option from {@link Sockets}. Six fit. */
    public void addControl(int index, int kind, int value, int valueBytes) {
        long used = memory.get(JAVA_LONG, header(index) + CONTROL_LENGTH);
        long control = body(index) + CONTROLS + used;
        memory.set(JAVA_LONG, control, CONTROL_DATA + valueBytes);
        memory.set(JAVA_INT, control + CONTROL_LEVEL, Sockets.level(kind));
        memory.set(JAVA_INT, control + CONTROL_TYPE, Sockets.name(kind));
        memory.set(JAVA_INT, control + CONTROL_DATA, value);
        memory.set(JAVA_LONG, header(index) + CONTROL_LENGTH, used + CONTROL_DATA + Long.BYTES);
    }

    /** Sends datagrams, and returns how many went, or the negated error of the first. One needs no batched call. */
    public int send(int socket, int first, int count) {
        long headers = memory.address() + header(first);
        if (count > 1) {
            return (int) Syscall.SENDMMSG.call(socket, headers, count, 0);
        }
        long result = Syscall.SENDMSG.call(socket, headers, 0);
        return result < 0 ? (int) result : 1;
    }

    /** Receives datagrams, and returns how many came, or a negated error. One needs no batched call. */
    public int receive(int socket, int limit, int flags) {
        for (int i = 0; i < filled; i++) {
            memory.set(JAVA_INT, header(i) + NAME_LENGTH, InetSockets.IPV6_BYTES);
            memory.set(JAVA_LONG, header(i) + CONTROL_LENGTH, CONTROLS_BYTES);
        }
        int result;
        if (limit > 1) {
            result = (int) Syscall.RECVMMSG.call(socket, memory.address(), limit, flags, 0);
        } else {
            result = (int) Syscall.RECVMSG.call(socket, memory.address(), flags);
            if (result >= 0) {
                memory.set(JAVA_INT, RECEIVED_LENGTH, result);
                result = 1;
            }
        }
        filled = result;
        return result;
    }

    /** Returns whether the kernel, or a sandbox around the process, allows the batched calls. */
    public static boolean batchedCallsWork() {
        return Syscall.SENDMMSG.call(-1) == -Errno.EBADF && Syscall.RECVMMSG.call(-1) == -Errno.EBADF;
    }

    public int receivedBytes(int index) {
        return memory.get(JAVA_INT, header(index) + RECEIVED_LENGTH);
    }

    public boolean wasTruncated(int index) {
        return (memory.get(JAVA_INT, header(index) + FLAGS) & Sockets.MSG_TRUNC) != 0;
    }

    public int peerPort(int index) {
        return Short.toUnsignedInt(Short.reverseBytes(memory.get(JAVA_SHORT, body(index) + NAME + InetSockets.PORT)));
    }

    /** Returns the first half of the peer's address in its IPv6 form, where IPv4 is {@code ::ffff:a.b.c.d}. */
    public long peerHigh(int index) {
        long name = body(index) + NAME;
        return isIpv4(name) ? 0 : Long.reverseBytes(memory.get(JAVA_LONG, name + InetSockets.IPV6_ADDRESS));
    }

    /** Returns the second half. */
    public long peerLow(int index) {
        long name = body(index) + NAME;
        if (isIpv4(name)) {
            int address = Integer.reverseBytes(memory.get(JAVA_INT, name + InetSockets.IPV4_ADDRESS));
            return 0xffffL << 32 | Integer.toUnsignedLong(address);
        }
        return Long.reverseBytes(memory.get(JAVA_LONG, name + InetSockets.IPV6_ADDRESS + Long.BYTES));
    }

    /** Returns the interface of a link-local peer, or 0. */
    public int peerScope(int index) {
        long name = body(index) + NAME;
        return isIpv4(name) ? 0 : memory.get(JAVA_INT, name + InetSockets.IPV6_SCOPE);
    }

    /** Returns a handle on a received datagram's first control message, or {@link #NO_CONTROL}. */
    public long firstControl(int index) {
        return controlAt(index, body(index) + CONTROLS);
    }

    public long nextControl(int index, long control) {
        return controlAt(index, control + ((memory.get(JAVA_LONG, control) + 7) & -8));
    }

    /** Returns the option from {@link Sockets} that names a control message. */
    public int controlKind(long control) {
        return memory.get(JAVA_INT, control + CONTROL_LEVEL) << 16 | memory.get(JAVA_INT, control + CONTROL_TYPE);
    }

    public int controlInt(long control) {
        return memory.get(JAVA_INT, control + CONTROL_DATA);
    }

    public int controlByte(long control) {
        return Byte.toUnsignedInt(memory.get(JAVA_BYTE, control + CONTROL_DATA));
    }

    private long controlAt(int index, long control) {
        long end = body(index) + CONTROLS + memory.get(JAVA_LONG, header(index) + CONTROL_LENGTH);
        return control + CONTROL_DATA < end ? control : NO_CONTROL;
    }

    private long startName(int index, int family, int nameBytes, int port) {
        long name = body(index) + NAME;
        memory.set(JAVA_INT, header(index) + NAME_LENGTH, nameBytes);
        memory.set(JAVA_LONG, header(index) + CONTROL_LENGTH, 0);
        memory.set(JAVA_SHORT, name, (short) family);
        memory.set(JAVA_SHORT, name + InetSockets.PORT, Short.reverseBytes((short) port));
        return name;
    }

    private boolean isIpv4(long name) {
        return memory.get(JAVA_SHORT, name) == Sockets.AF_INET;
    }

    private static long header(int index) {
        return index * HEADER_BYTES;
    }

    private long body(int index) {
        return bodies + index * BODY_BYTES;
    }
}
