package io.adverb.soft.link.udp.host;

import io.adverb.RdmaException;
import io.adverb.RdmaException.Reason;
import io.adverb.linux.Descriptors;
import io.adverb.linux.Errno;
import io.adverb.linux.ErrnoException;
import io.adverb.linux.InetSockets;
import io.adverb.linux.Sockets;
import io.adverb.soft.link.Route;
import io.adverb.soft.wire.Packet;
import java.net.Inet4Address;
import java.net.Inet6Address;
import java.net.InetAddress;
import org.jspecify.annotations.Nullable;

/** Asks the kernel for routes by connecting a UDP socket, which sends nothing. */
public final class Routes {
    static final InetAddress IPV4_LOOPBACK = InetSockets.address(new byte[] {127, 0, 0, 1}, 0);

    private Routes() {}

    public static Route find(@Nullable LocalAddress source, InetAddress destination) {
        if (source != null) {
            checkFamilies(source.address(), destination);
        }
        InetAddress target = source == null ? destination : scoped(destination, source);
        if (InetSockets.needsScope(target) && InetSockets.scope(target) == 0) {
            throw unreachable(null, target, "it is link-local", "Add its interface, as in fe80::1%eth0.", null);
        }
        try {
            return ask(source, target);
        } catch (ErrnoException e) {
            if (!meansNoRoute(e.errno())) {
                throw e;
            }
            if (source == null && target instanceof Inet4Address && target.isMulticastAddress()) {
                // Loopback carries IPv4 multicast without a route.
                return find(new LocalAddress(IPV4_LOOPBACK, 0), target);
            }
            String remedy = target instanceof Inet6Address && target.isMulticastAddress()
                    ? "IPv6 multicast needs an interface other than loopback."
                    : "Check the address, and the routes that `ip route` and `ip -6 route` show.";
            throw unreachable(source, target, Errno.describe(e.errno()), remedy, e);
        }
    }

    /** Gives a link-local destination that names no interface the source's. */
    public static InetAddress scoped(InetAddress destination, LocalAddress source) {
        return InetSockets.needsScope(destination) && InetSockets.scope(destination) == 0
                ? InetSockets.address(destination.getAddress(), source.interfaceIndex())
                : destination;
    }

    public static void checkFamilies(InetAddress source, InetAddress destination) {
        if (source instanceof Inet6Address != destination instanceof Inet6Address) {
            throw new RdmaException(
                    Reason.UNREACHABLE,
                    "There is no route from " + source.getHostAddress() + " to " + destination.getHostAddress()
                            + ": one is IPv4 and the other IPv6. Use a source of the destination's family.");
        }
    }

    private static Route ask(@Nullable LocalAddress source, InetAddress destination) {
        boolean ipv6 = destination instanceof Inet6Address;
        int socket = InetSockets.openUdp(destination);
        try {
            if (source != null) {
                InetSockets.bind(socket, source.address(), 0);
                if (ipv6) {
                    Sockets.setOption(socket, Sockets.IPV6_MULTICAST_IF, source.interfaceIndex());
                }
            }
            InetSockets.connect(socket, destination, Packet.ROCE_PORT);
            InetAddress chosen = InetSockets.localAddress(socket);
            if (chosen.isAnyLocalAddress()) {
                throw new ErrnoException("choosing a source address", Errno.EADDRNOTAVAIL);
            }
            return new Route(chosen, Sockets.getOption(socket, ipv6 ? Sockets.IPV6_MTU : Sockets.IP_MTU));
        } finally {
            Descriptors.close(socket);
        }
    }

    /** Routes of the types blackhole and prohibit give EINVAL and EACCES. */
    private static boolean meansNoRoute(int errno) {
        return switch (errno) {
            case Errno.ENETUNREACH,
                    Errno.EHOSTUNREACH,
                    Errno.ENETDOWN,
                    Errno.ENODEV,
                    Errno.EINVAL,
                    Errno.EACCES,
                    Errno.EADDRNOTAVAIL,
                    Errno.EAFNOSUPPORT -> true;
            default -> false;
        };
    }

    private static RdmaException unreachable(
            @Nullable LocalAddress source, InetAddress target, String why, String remedy, @Nullable Throwable cause) {
        String from = source == null ? "" : "from " + source.address().getHostAddress() + " ";
        return new RdmaException(
                Reason.UNREACHABLE,
                "There is no route " + from + "to " + target.getHostAddress() + " (" + why + "). " + remedy,
                cause);
    }
}
