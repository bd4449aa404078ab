package io.adverb.linux;

import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** The UDP sockets of every process in this network namespace, through sock_diag. It needs no privilege. */
public final class UdpSocketTable {
    /** A bound socket. The kernel's own belong to user 0. */
    public record Entry(InetAddress address, long user) {}

    private static final int SOCK_DIAG_BY_FAMILY = 20;
    private static final int IPPROTO_UDP = 17;
    private static final int GROUPS_UDP_AND_UDP6_DESTROY = 0x2 | 0x8;

    // struct inet_diag_req_v2
    private static final int REQUEST_STATES = 4;
    private static final int REQUEST_BYTES = 56;

    // struct inet_diag_msg
    private static final int LOCAL_PORT = 4;
    private static final int LOCAL_ADDRESS = 8;
    private static final int USER = 64;

    private UdpSocketTable() {}

    /** Returns the sockets of one family on a local port. */
    public static List<Entry> boundTo(int family, int port) {
        List<Entry> entries = new ArrayList<>();
        for (ByteBuffer socket : dump(family, -1)) {
            if (Short.reverseBytes(socket.getShort(LOCAL_PORT)) == (short) port) {
                byte[] address = new byte[family == Sockets.AF_INET ? 4 : 16];
                socket.get(LOCAL_ADDRESS, address);
                entries.add(new Entry(InetSockets.address(address, 0), Integer.toUnsignedLong(socket.getInt(USER))));
            }
        }
        return entries;
    }

    /**
     * Returns a socket that becomes readable after any socket on a local port has closed, however its process ended.
     * See {@link Netlink#drain}.
     */
    public static int watchCloses(int port) {
        // A kernel without UDP diagnostics accepts the subscription and stays silent, but it refuses a dump.
        dump(Sockets.AF_INET, 0);
        SocketFilter onPort = new SocketFilter();
        onPort.loadHalf(Netlink.HEADER_BYTES + LOCAL_PORT);
        onPort.returnIfEqual(port, SocketFilter.KEEP);
        onPort.returnValue(SocketFilter.DROP);
        int socket = Netlink.subscribe(Netlink.SOCK_DIAG, GROUPS_UDP_AND_UDP6_DESTROY);
        try {
            onPort.attach(socket, Sockets.SO_ATTACH_FILTER);
            return socket;
        } catch (ErrnoException e) {
            Descriptors.close(socket);
            throw e;
        }
    }

    private static List<ByteBuffer> dump(int family, int stateMask) {
        byte[] request = new byte[REQUEST_BYTES];
        ByteBuffer.wrap(request).put((byte) family).put((byte) IPPROTO_UDP).putInt(REQUEST_STATES, stateMask);
        return Netlink.dump(Netlink.SOCK_DIAG, SOCK_DIAG_BY_FAMILY, request);
    }
}
