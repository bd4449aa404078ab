package io.adverb.linux;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** Sockets and their options. Every socket made here is non-blocking and closed on exec. */
public final class Sockets {
    public static final int AF_UNIX = 1;
    public static final int AF_INET = 2;
    public static final int AF_INET6 = 10;
    public static final int AF_NETLINK = 16;

    public static final int SOCK_DGRAM = 2;
    public static final int SOCK_RAW = 3;
    public static final int SOCK_SEQPACKET = 5;

    public static final int MSG_PEEK = 0x2;
    public static final int MSG_TRUNC = 0x20;
    public static final int MSG_ERRQUEUE = 0x2000;
    public static final int MSG_NOSIGNAL = 0x4000;

    // An option, like the kind of a control message, is its level in the upper 16 bits and its name in the lower.
    private static final int SOCKET = 1 << 16;
    private static final int IP = 0;
    private static final int UDP = 17 << 16;
    private static final int IPV6 = 41 << 16;

    public static final int SO_REUSEADDR = SOCKET | 2;
    public static final int SO_ERROR = SOCKET | 4;
    public static final int SO_SNDBUF = SOCKET | 7;
    public static final int SO_RCVBUF = SOCKET | 8;
    public static final int SO_NO_CHECK = SOCKET | 11;
    public static final int SO_REUSEPORT = SOCKET | 15;
    public static final int SO_PEERCRED = SOCKET | 17;
    public static final int SO_ATTACH_FILTER = SOCKET | 26;
    public static final int SO_SNDBUFFORCE = SOCKET | 32;
    public static final int SO_RCVBUFFORCE = SOCKET | 33;
    public static final int SO_ATTACH_REUSEPORT_CBPF = SOCKET | 51;
    static final int SO_MEMINFO = SOCKET | 55;

    public static final int IP_TOS = IP | 1;
    public static final int IP_TTL = IP | 2;
    public static final int IP_MTU_DISCOVER = IP | 10;
    public static final int IP_RECVERR = IP | 11;
    public static final int IP_RECVTTL = IP | 12;
    public static final int IP_RECVTOS = IP | 13;
    public static final int IP_MTU = IP | 14;
    public static final int IP_MULTICAST_TTL = IP | 33;
    public static final int IP_ADD_MEMBERSHIP = IP | 35;
    public static final int IP_DROP_MEMBERSHIP = IP | 36;
    public static final int IP_MULTICAST_ALL = IP | 49;

    public static final int IPV6_FLOWINFO = IPV6 | 11;
    public static final int IPV6_UNICAST_HOPS = IPV6 | 16;
    public static final int IPV6_MULTICAST_IF = IPV6 | 17;
    public static final int IPV6_MULTICAST_HOPS = IPV6 | 18;
    public static final int IPV6_ADD_MEMBERSHIP = IPV6 | 20;
    public static final int IPV6_DROP_MEMBERSHIP = IPV6 | 21;
    public static final int IPV6_MTU_DISCOVER = IPV6 | 23;
    public static final int IPV6_MTU = IPV6 | 24;
    public static final int IPV6_RECVERR = IPV6 | 25;
    public static final int IPV6_V6ONLY = IPV6 | 26;
    public static final int IPV6_RECVHOPLIMIT = IPV6 | 51;
    public static final int IPV6_HOPLIMIT = IPV6 | 52;
    public static final int IPV6_TCLASS = IPV6 | 67;
    public static final int IPV6_AUTOFLOWLABEL = IPV6 | 70;

    public static final int UDP_NO_CHECK6_RX = UDP | 102;
    public static final int UDP_SEGMENT = UDP | 103;
    public static final int UDP_GRO = UDP | 104;

    /** The value of either MTU_DISCOVER option that forbids fragments. */
    public static final int PMTUDISC_DO = 2;

    private Sockets() {}

    public static int open(int family, int type, int protocol) {
        int flags = Descriptors.O_NONBLOCK | Descriptors.O_CLOEXEC;
        return (int) ErrnoException.check("socket", Syscall.SOCKET.call(family, type | flags, protocol));
    }

    public static void setOption(int socket, int option, int value) {
        try (Arena arena = Arena.ofConfined()) {
            setOption(socket, option, arena.allocateFrom(JAVA_INT, value));
        }
    }

    public static void setOption(int socket, int option, MemorySegment value) {
        long result = set(socket, option, value);
        if (result < 0) {
            throw new ErrnoException("setsockopt " + level(option) + "/" + name(option), (int) result);
        }
    }

    /** Sets an option that the kernel may lack or forbid, and returns whether it took. */
    public static boolean trySetOption(int socket, int option, int value) {
        try (Arena arena = Arena.ofConfined()) {
            return set(socket, option, arena.allocateFrom(JAVA_INT, value)) == 0;
        }
    }

    public static int getOption(int socket, int option) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment value = arena.allocate(JAVA_INT);
            getOption(socket, option, value);
            return value.get(JAVA_INT, 0);
        }
    }

    public static void getOption(int socket, int option, MemorySegment value) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment length = arena.allocateFrom(JAVA_INT, (int) value.byteSize());
            ErrnoException.check(
                    "getsockopt",
                    Syscall.GETSOCKOPT.call(socket, level(option), name(option), value.address(), length.address()));
        }
    }

    static int level(int option) {
        return option >>> 16;
    }

    static int name(int option) {
        return option & 0xffff;
    }

    private static long set(int socket, int option, MemorySegment value) {
        return Syscall.SETSOCKOPT.call(socket, level(option), name(option), value.address(), value.byteSize());
    }
}
