package io.adverb.soft.link.udp.host;

import io.adverb.RdmaException;
import io.adverb.RdmaException.Reason;
import io.adverb.linux.Errno;
import io.adverb.linux.ErrnoException;
import io.adverb.linux.Sockets;
import io.adverb.linux.Syscall;
import io.adverb.linux.UdpSocketTable;
import io.adverb.soft.link.HostAddress;
import io.adverb.soft.wire.Packet;
import java.io.File;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** Turns the system's refusals into errors with a cause and a remedy. */
public final class SocketErrors {
    private static final String FIND_HOLDER = "`ss -uanp sport = :4791` shows the holder.";

    private SocketErrors() {}

    /** The action completes "Cannot ...". */
    public static RdmaException of(String action, ErrnoException cause) {
        String start = "Cannot " + action + ": ";
        return switch (cause.errno()) {
            case Errno.EMFILE, Errno.ENFILE ->
                new RdmaException(
                        Reason.LIMIT_REACHED,
                        start + "file descriptors have run out. Close some, or raise the limit with `ulimit -n`.",
                        cause);
            case Errno.ENOMEM, Errno.ENOBUFS ->
                new RdmaException(
                        Reason.LIMIT_REACHED,
                        start + cause.getMessage() + ". Free some memory, or raise the sysctl net.core.optmem_max.",
                        cause);
            case Errno.EADDRNOTAVAIL, Errno.ENODEV ->
                new RdmaException(
                        Reason.ADDRESS_NOT_LOCAL,
                        start + "the address or its interface is not up. Use one that `ip address` shows.",
                        cause);
            default ->
                new RdmaException(
                        Reason.SYSTEM,
                        start + cause.getMessage()
                                + ". Check that /proc is mounted and that no sandbox forbids UDP, Unix or netlink"
                                + " sockets.",
                        cause);
        };
    }

    static RdmaException notLocal(InetAddress address, List<HostAddress> known) {
        StringJoiner choices = new StringJoiner(", ", "Use one of ", ".");
        choices.setEmptyValue("The host has none; bring up an interface, as with `ip link set lo up`.");
        for (HostAddress candidate : known) {
            choices.add(candidate.address().getHostAddress());
        }
        return new RdmaException(
                Reason.ADDRESS_NOT_LOCAL, address.getHostAddress() + " is not an address of this host. " + choices);
    }

    /** Explains why the RoCE port cannot be bound on an address. */
    public static RdmaException rocePortHeld(InetAddress address, ErrnoException cause) {
        return new RdmaException(
                Reason.ADDRESS_IN_USE,
                "UDP port 4791, which RoCE needs, is held on " + address.getHostAddress() + " by "
                        + describeHolder(
                                findHolder(address), Syscall.GETEUID.call(), new File("/sys/module/rdma_rxe").exists()),
                cause);
    }

    public static String describeHolder(UdpSocketTable.@Nullable Entry holder, long user, boolean rxeLoaded) {
        if (rxeLoaded
                && (holder == null || (holder.user() == 0 && holder.address().isAnyLocalAddress()))) {
            return "the kernel's Soft-RoCE driver. Use its device instead, unload it with `modprobe -r rdma_rxe`, or"
                    + " run in another network namespace.";
        }
        if (holder != null && holder.user() != user) {
            return "another user (uid " + holder.user() + "). Only one user's programs can share an address: run as"
                    + " that user, or name another address, such as 127.0.0.2. " + FIND_HOLDER;
        }
        return "another program. Stop it, or name another address. " + FIND_HOLDER;
    }

    private static UdpSocketTable.@Nullable Entry findHolder(InetAddress address) {
        List<UdpSocketTable.Entry> sockets = new ArrayList<>();
        try {
            if (address instanceof Inet4Address) {
                sockets.addAll(UdpSocketTable.boundTo(Sockets.AF_INET, Packet.ROCE_PORT));
            }
            // An IPv6 wildcard may hold IPv4 too.
            sockets.addAll(UdpSocketTable.boundTo(Sockets.AF_INET6, Packet.ROCE_PORT));
        } catch (ErrnoException e) {
            return null;
        }
        for (UdpSocketTable.Entry socket : sockets) {
            if (socket.address().equals(address) || socket.address().isAnyLocalAddress()) {
                return socket;
            }
        }
        return null;
    }
}
