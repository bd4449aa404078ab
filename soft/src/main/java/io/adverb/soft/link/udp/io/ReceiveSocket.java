package io.adverb.soft.link.udp.io;

import io.adverb.linux.Errno;
import io.adverb.linux.ErrnoException;
import io.adverb.linux.InetSockets;
import io.adverb.linux.Sockets;
import io.adverb.soft.link.Envelope;
import io.adverb.soft.link.Receiver;
import io.adverb.soft.link.udp.host.SocketErrors;
import io.adverb.soft.link.udp.reactor.Pollable;
import io.adverb.soft.wire.Gid;
import io.adverb.soft.wire.Packet;
import io.adverb.soft.wire.PacketBuffer;
import java.net.InetAddress;

/** A socket on the RoCE port of one local address or multicast group. */
public class ReceiveSocket extends Pollable {
    private final InetAddress address;
    private final Gid gid;
    private final int interfaceIndex;
    private final PacketReceiver inbox;

    protected ReceiveSocket(InetAddress address, int interfaceIndex, PacketReceiver inbox) {
        super(InetSockets.openUdp(address));
        this.address = address;
        this.interfaceIndex = interfaceIndex;
        this.inbox = inbox;
        gid = Gid.of(address);
    }

    public final Gid gid() {
        return gid;
    }

    final int interfaceIndex() {
        return interfaceIndex;
    }

    protected final void bind() {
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
            InetSockets.bind(socket, address, Packet.ROCE_PORT);
        } catch (ErrnoException e) {
            throw e.errno() == Errno.EADDRINUSE ? SocketErrors.rocePortHeld(address, e) : e;
        }
    }

    /** Consumes a datagram that is for the socket itself and is not RoCE, and returns whether this was one. */
    protected boolean takeOwnDatagram(PacketBuffer buffer, long offset, int datagramBytes) {
        return false;
    }

    /** Passes a checked packet on if it is another device's, and returns whether it was. */
    protected boolean divert(PacketBuffer buffer, long offset, int packetBytes, Envelope envelope) {
        return false;
    }

    @Override
    public final boolean carriesPackets() {
        return true;
    }

    @Override
    public final int read(Receiver receiver) {
        return inbox.read(this, receiver);
    }
}
