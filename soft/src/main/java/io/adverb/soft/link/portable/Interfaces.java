package io.adverb.soft.link.portable;

import io.adverb.RdmaException;
import io.adverb.RdmaException.Reason;
import io.adverb.soft.journal.Journal;
import io.adverb.soft.link.HostAddress;
import io.adverb.soft.link.Route;
import io.adverb.soft.wire.Gid;
import io.adverb.soft.wire.Packet;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.nio.channels.DatagramChannel;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The host's addresses and routes, as the JDK shows them. */
final class Interfaces {
    private static final InetAddress IPV4_LOOPBACK = InetAddress.ofLiteral("127.0.0.1");

    /** For an interface that does not say, as Windows's loopback. */
    private static final int ETHERNET_MTU_BYTES = 1500;

    private static final int LOOPBACK_ADDRESSES = 254;

    private List<HostAddress> known = List.of();

    static RuntimeException noMulticast() {
        return new UnsupportedOperationException("the portable link has no multicast: on Linux, choose the link auto");
    }

    static void checkPair(InetAddress source, InetAddress destination) {
        if (destination.isMulticastAddress()) {
            throw noMulticast();
        }
        if (source.getClass() != destination.getClass()) {
            throw unreachable(destination, source.getHostAddress() + " is of the other IP version", null);
        }
    }

    /** Gives a link-local destination that names no interface the source's. */
    static InetAddress scoped(InetAddress destination, HostAddress source) {
        return scopeOf(destination) != 0 ? destination : Gid.of(destination).toAddress(source.interfaceIndex());
    }

    List<HostAddress> refresh() {
        List<HostAddress> found = new ArrayList<>();
        try {
            for (NetworkInterface one : NetworkInterface.networkInterfaces().toList()) {
                int mtuBytes = one.getMTU() > 0 ? one.getMTU() : ETHERNET_MTU_BYTES;
                for (InetAddress address : one.isUp() ? one.inetAddresses().toList() : List.<InetAddress>of()) {
                    InetAddress plain = Gid.of(address).toAddress(one.getIndex());
                    found.add(new HostAddress(plain, one.getName(), one.getIndex(), mtuBytes));
                }
            }
        } catch (SocketException e) {
            // An interface went while it was being read.
            Journal.debug(() -> "listing the host's addresses: " + e.getMessage());
            return known;
        }
        found.sort(Comparator.comparing((HostAddress host) -> !host.address().equals(IPV4_LOOPBACK))
                .thenComparing(host -> host.address() instanceof Inet6Address));
        known = List.copyOf(found);
        return known;
    }

    /** Checks that an address is the host's, and finds its interface. */
    HostAddress local(InetAddress address) {
        return find(known, address)
                .or(() -> find(refresh(), address))
                .orElseThrow(() -> new RdmaException(
                        Reason.ADDRESS_NOT_LOCAL,
                        address.getHostAddress() + " is not an address of this host: use one of "
                                + known.stream()
                                        .map(host -> host.address().getHostAddress())
                                        .toList()));
    }

    Route route(@Nullable InetAddress source, InetAddress destination) {
        HostAddress from = source == null ? null : local(source);
        checkPair(source == null ? destination : source, destination);
        if (from == null && destination instanceof Inet4Address && destination.isLoopbackAddress()) {
            from = spareLoopback();
        }
        // Connecting a UDP socket sends nothing.
        try (DatagramChannel probe = Channels.open(destination)) {
            if (from != null) {
                probe.bind(new InetSocketAddress(from.address(), 0));
            }
            probe.connect(
                    new InetSocketAddress(from == null ? destination : scoped(destination, from), Packet.ROCE_PORT));
            HostAddress chosen = from != null ? from : local(probe.socket().getLocalAddress());
            return new Route(chosen.address(), chosen.interfaceMtuBytes());
        } catch (IOException e) {
            throw unreachable(destination, String.valueOf(e.getMessage()), e);
        }
    }

    /** Lets a client run beside a server that holds 127.0.0.1, on systems where all of 127.0.0.0/8 is local. */
    private HostAddress spareLoopback() {
        for (int last = 1; last <= LOOPBACK_ADDRESSES; last++) {
            HostAddress candidate = local(InetAddress.ofLiteral("127.0.0." + last));
            if (PortableDevices.canHold(candidate)) {
                return candidate;
            }
        }
        throw new RdmaException(
                Reason.ADDRESS_IN_USE,
                "UDP port 4791 is held on every loopback address, and the portable link needs one for each process: add"
                        + " another, such as 127.0.0.2");
    }

    private static Optional<HostAddress> find(List<HostAddress> addresses, InetAddress address) {
        InetAddress listed = address instanceof Inet4Address && address.isLoopbackAddress() ? IPV4_LOOPBACK : address;
        int scope = scopeOf(address);
        return addresses.stream()
                .filter(host -> host.address().equals(listed) && (scope == 0 || scope == host.interfaceIndex()))
                .findFirst()
                .map(host -> new HostAddress(
                        Gid.of(address).toAddress(host.interfaceIndex()),
                        host.interfaceName(),
                        host.interfaceIndex(),
                        host.interfaceMtuBytes()));
    }

    private static int scopeOf(InetAddress address) {
        return address instanceof Inet6Address scoped ? scoped.getScopeId() : 0;
    }

    private static RdmaException unreachable(InetAddress destination, String why, @Nullable Throwable cause) {
        return new RdmaException(
                Reason.UNREACHABLE,
                "there is no route to " + destination.getHostAddress() + " (" + why
                        + "): check the address and the host's routes",
                cause);
    }
}
