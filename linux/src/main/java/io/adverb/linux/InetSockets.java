package io.adverb.linux;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The calls that take IP addresses. An IPv6 address carries its own scope. */
public final class InetSockets {
    // The layouts of sockaddr_in and sockaddr_in6.
    static final int PORT = 2;
    static final int IPV4_ADDRESS = 4;
    public static final int IPV4_BYTES = 16;
    static final int IPV6_ADDRESS = 8;
    static final int IPV6_SCOPE = 24;
    public static final int IPV6_BYTES = 28;

    private InetSockets() {}

    /** Returns an address as a {@code sockaddr_in} or a {@code sockaddr_in6}. */
    public static byte[] encode(InetSocketAddress address) {
        InetAddress host = address.getAddress();
        boolean ipv6 = host instanceof Inet6Address;
        ByteBuffer bytes = ByteBuffer.allocate(ipv6 ? IPV6_BYTES : IPV4_BYTES).order(ByteOrder.nativeOrder());
        bytes.putShort(0, (short) (ipv6 ? Sockets.AF_INET6 : Sockets.AF_INET))
                .putChar(PORT, Character.reverseBytes((char) address.getPort()))
                .put(ipv6 ? IPV6_ADDRESS : IPV4_ADDRESS, host.getAddress());
        if (ipv6) {
            bytes.putInt(IPV6_SCOPE, scope(host));
        }
        return bytes.array();
    }

    /** Reads a {@code struct sockaddr}, and returns null if it is not set or is of another family. */
    public static @Nullable InetSocketAddress decode(byte[] encoded) {
        ByteBuffer bytes = ByteBuffer.wrap(encoded).order(ByteOrder.nativeOrder());
        InetAddress host = switch (bytes.getShort(0)) {
            case Sockets.AF_INET -> address(Arrays.copyOfRange(encoded, IPV4_ADDRESS, IPV4_ADDRESS + 4), 0);
            case Sockets.AF_INET6 ->
                address(Arrays.copyOfRange(encoded, IPV6_ADDRESS, IPV6_SCOPE), bytes.getInt(IPV6_SCOPE));
            default -> null;
        };
        return host == null ? null : new InetSocketAddress(host, Character.reverseBytes(bytes.getChar(PORT)));
    }

    /** Opens a UDP socket of the address's family. */
    public static int openUdp(InetAddress like) {
        return Sockets.open(like instanceof Inet6Address ? Sockets.AF_INET6 : Sockets.AF_INET, Sockets.SOCK_DGRAM, 0);
    }

    public static void bind(int socket, InetAddress address, int port) {
        callWithAddress(Syscall.BIND, "bind", socket, address, port);
    }

    public static void connect(int socket, InetAddress address, int port) {
        callWithAddress(Syscall.CONNECT, "connect", socket, address, port);
    }

    public static InetAddress localAddress(int socket) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment name = arena.allocate(IPV6_BYTES, Integer.BYTES);
            MemorySegment length = arena.allocateFrom(JAVA_INT, IPV6_BYTES);
            ErrnoException.check("getsockname", Syscall.GETSOCKNAME.call(socket, name.address(), length.address()));
            return Objects.requireNonNull(decode(name.toArray(JAVA_BYTE))).getAddress();
        }
    }

    /** Joins or leaves a multicast group on an interface. */
    public static void setMembership(int socket, InetAddress group, int interfaceIndex, boolean member) {
        boolean ipv6 = group instanceof Inet6Address;
        int join = ipv6 ? Sockets.IPV6_ADD_MEMBERSHIP : Sockets.IP_ADD_MEMBERSHIP;
        int leave = ipv6 ? Sockets.IPV6_DROP_MEMBERSHIP : Sockets.IP_DROP_MEMBERSHIP;
        try (Arena arena = Arena.ofConfined()) {
            // Both ipv6_mreq and ip_mreqn start with the group and end with the interface.
            MemorySegment request = arena.allocate(ipv6 ? 20 : 12, Integer.BYTES);
            request.copyFrom(MemorySegment.ofArray(group.getAddress()));
            request.set(JAVA_INT, request.byteSize() - Integer.BYTES, interfaceIndex);
            Sockets.setOption(socket, member ? join : leave, request);
        }
    }

    /** Makes an address of 4 or 16 bytes. The scope is kept if it is not 0 and the address needs one. */
    public static InetAddress address(byte[] bytes, int scope) {
        try {
            InetAddress address = InetAddress.getByAddress(bytes);
            return scope != 0 && needsScope(address) ? Inet6Address.getByAddress(null, bytes, scope) : address;
        } catch (UnknownHostException e) {
            throw new IllegalArgumentException("An IP address has 4 or 16 bytes, not " + bytes.length, e);
        }
    }

    /** Returns whether the address means nothing without an interface. */
    public static boolean needsScope(InetAddress address) {
        return address instanceof Inet6Address
                && (address.isLinkLocalAddress() || address.isMCLinkLocal() || address.isMCNodeLocal());
    }

    /** Returns the interface that scopes the address, or 0. */
    public static int scope(InetAddress address) {
        return needsScope(address) ? ((Inet6Address) address).getScopeId() : 0;
    }

    /** Returns the local address that the routing table picks for a destination, or null. Nothing is sent. */
    public static @Nullable InetAddress sourceFor(InetAddress destination) {
        int socket = -1;
        try {
            socket = openUdp(destination);
            connect(socket, destination, 4791);
            return localAddress(socket);
        } catch (ErrnoException noRoute) {
            return null;
        } finally {
            Descriptors.close(socket);
        }
    }

    private static void callWithAddress(Syscall call, String action, int socket, InetAddress address, int port) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment name = arena.allocateFrom(JAVA_BYTE, encode(new InetSocketAddress(address, port)));
            ErrnoException.check(action, call.call(socket, name.address(), name.byteSize()));
        }
    }
}
