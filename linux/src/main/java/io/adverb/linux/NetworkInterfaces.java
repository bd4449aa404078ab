package io.adverb.linux;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The host's IP addresses. Unlike the JDK's list, this leaves out those that cannot be bound yet. */
public final class NetworkInterfaces {
    /** An address, scoped if it is link-local, and its interface. */
    public record Address(InetAddress address, String interfaceName, int interfaceIndex, int mtuBytes) {}

    private static final int RTM_GETLINK = 18;
    private static final int RTM_GETADDR = 22;
    private static final int GROUPS_LINK_IPV4_IPV6 = 0x1 | 0x10 | 0x100;

    private static final int IFINFOMSG_BYTES = 16;
    private static final int IFF_UP = 0x1;
    private static final int IFLA_IFNAME = 3;
    private static final int IFLA_MTU = 4;

    private static final int IFADDRMSG_BYTES = 8;
    private static final int IFA_F_DADFAILED_OR_TENTATIVE = 0x08 | 0x40;
    private static final int IFA_ADDRESS = 1;
    private static final int IFA_LOCAL = 2;

    private NetworkInterfaces() {}

    /** Returns a socket that becomes readable when the list may have changed. See {@link Netlink#drain}. */
    public static int watch() {
        return Netlink.subscribe(Netlink.ROUTE, GROUPS_LINK_IPV4_IPV6);
    }

    /** Returns the usable addresses of the interfaces that are up. */
    public static List<Address> addresses() {
        Map<Integer, ByteBuffer> linksUp = new HashMap<>();
        for (ByteBuffer link : Netlink.dump(Netlink.ROUTE, RTM_GETLINK, new byte[IFINFOMSG_BYTES])) {
            if ((link.getInt(8) & IFF_UP) != 0) {
                linksUp.put(link.getInt(4), link);
            }
        }
        List<Address> addresses = new ArrayList<>();
        for (ByteBuffer entry : Netlink.dump(Netlink.ROUTE, RTM_GETADDR, new byte[IFADDRMSG_BYTES])) {
            int family = entry.get(0);
            int index = entry.getInt(4);
            ByteBuffer link = linksUp.get(index);
            if (link == null
                    || (family != Sockets.AF_INET && family != Sockets.AF_INET6)
                    || (entry.get(2) & IFA_F_DADFAILED_OR_TENTATIVE) != 0) {
                continue;
            }
            // On a point-to-point link, IFA_ADDRESS is the far end.
            byte[] local = Netlink.attribute(entry, IFADDRMSG_BYTES, IFA_LOCAL);
            byte[] address = local != null ? local : Netlink.attribute(entry, IFADDRMSG_BYTES, IFA_ADDRESS);
            byte[] name = Netlink.attribute(link, IFINFOMSG_BYTES, IFLA_IFNAME);
            byte[] mtu = Netlink.attribute(link, IFINFOMSG_BYTES, IFLA_MTU);
            if (address != null && name != null && mtu != null) {
                addresses.add(new Address(
                        InetSockets.address(address, index),
                        new String(name, 0, name.length - 1, UTF_8),
                        index,
                        ByteBuffer.wrap(mtu).order(ByteOrder.nativeOrder()).getInt()));
            }
        }
        return addresses;
    }
}
