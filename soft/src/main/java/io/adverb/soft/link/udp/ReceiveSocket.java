package io.adverb.soft.link.udp;

import io.adverb.linux.Errno;
import io.adverb.linux.ErrnoException;
import io.adverb.linux.InetSockets;
import io.adverb.linux.Sockets;
import io.adverb.soft.link.Gid;
import io.adverb.soft.link.Link;
import io.adverb.soft.link.Receiver;
import java.net.InetAddress;

/** A socket on the RoCE port of one local address or multicast group. */
class ReceiveSocket extends Source {
    private final InetAddress address;
    private final Gid gid;
    private final int interfaceIndex;
    private final Inbox inbox;

    ReceiveSocket(InetAddress address, int interfaceIndex, Inbox inbox) {
        super(InetSockets.openUdp(address));
        this.address = address;
        this.interfaceIndex = interfaceIndex;
        this.inbox = inbox;
        gid = Gid.of(address);
    }

    final Gid gid() {
        return gid;
    }

    final int interfaceIndex() {
        return interfaceIndex;
    }

    final void bind() {
        int socket = descriptor();
        if (gid.isIpv4()) {
            Sockets.setOption(socket, Sockets.IP_RECVTTL, 1);
            Sockets.setOption(socket, Sockets.IP_RECVTOS, 1);
        } else {
            Sockets.setOption(socket, Sockets.IPV6_V6ONLY, 1);
            Sockets.setOption(socket, Sockets.IPV6_RECVHOPLIMIT, 1);
            Sockets.setOption(socket, Sockets.IPV6_FLOWINFO, 1);
            // NICs and Soft-RoCE send no UDP checksum, which IPv6 would otherwise insist on.
            Sockets.setOption(socket, Sockets.UDP_NO_CHECK6_RX, 1);
        }
        // The kernel doubles what it is asked for.
        int askedBytes = inbox.socketBufferBytes / 2;
        if (!Sockets.trySetOption(socket, Sockets.SO_RCVBUFFORCE, askedBytes)) {
            Sockets.setOption(socket, Sockets.SO_RCVBUF, askedBytes);
        }
        if (inbox.takesBursts()) {
            // A kernel that lacks this cuts bursts up itself.
            Sockets.trySetOption(socket, Sockets.UDP_GRO, 1);
        }
        try {
            InetSockets.bind(socket, address, Link.ROCE_PORT);
        } catch (ErrnoException e) {
            throw e.errno() == Errno.EADDRINUSE ? Failures.rocePortHeld(address, e) : e;
        }
    }

    @Override
    final boolean carriesPackets() {
        return true;
    }

    @Override
    final int read(Receiver receiver) {
        return inbox.read(this, receiver);
    }
}
