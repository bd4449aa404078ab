package io.adverb.soft.local;

import io.adverb.linux.AbstractSockets;
import io.adverb.linux.Descriptors;
import io.adverb.linux.Errno;
import io.adverb.linux.ErrnoException;
import io.adverb.linux.Sockets;
import io.adverb.linux.UdpSocketTable;
import io.adverb.soft.link.Link;
import io.adverb.soft.wire.Packet;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Finds the device behind an address and a slot. The answer depends only on things that both ends see alike, so both
 * choose the same transport. A shortage is therefore an {@link ErrnoException}, and never a reason to use RoCE.
 */
final class PeerDirectory {
    /** The peer cannot share memory with this device, nor this device with the peer. */
    static final class NotLocal extends Exception {
        NotLocal(String why) {
            super(why, null, false, false);
        }
    }

    private final LocalTransport transport;
    private final Link link;
    private final Map<Integer, OutboundPeer> bySlot = new HashMap<>();

    PeerDirectory(LocalTransport transport, Link link) {
        this.transport = transport;
        this.link = link;
    }

    /** Returns the peer, which is kept for later connections until it goes. */
    OutboundPeer dial(@Nullable InetAddress source, InetAddress destination, int slot) throws NotLocal {
        boolean ours = destination.equals(source);
        if (!ours && !isOfThisHost(destination)) {
            throw new NotLocal("it is another host");
        }
        transport.readSockets();
        OutboundPeer peer = bySlot.get(slot);
        if (peer == null || peer.isLost()) {
            peer = connect(slot);
            bySlot.put(slot, peer);
        }
        if (!ours && !peer.vouchedFor.contains(destination)) {
            checkNotForeign(destination);
            peer.vouchedFor.add(destination);
        }
        return peer;
    }

    void forget(OutboundPeer peer) {
        bySlot.remove(peer.slot, peer);
    }

    private boolean isOfThisHost(InetAddress address) {
        return address.isLoopbackAddress()
                || link.addresses().stream().anyMatch(host -> host.address().equals(address));
    }

    private OutboundPeer connect(int slot) throws NotLocal {
        int socket = AbstractSockets.connect(transport.options.socketName(slot));
        if (socket == -Errno.ECONNREFUSED) {
            throw new NotLocal("it is not a software adapter of this user and version, or it uses only UDP");
        }
        ErrnoException.check("connecting to it", socket);
        if (AbstractSockets.peerUser(socket) != transport.user) {
            Descriptors.close(socket);
            throw new NotLocal("it belongs to another user");
        }
        return transport.greet(new OutboundPeer(transport, socket, slot));
    }

    /** Slots are per user, so on an address that someone else holds, the same slot is another device. */
    private void checkNotForeign(InetAddress address) throws NotLocal {
        int family = address instanceof Inet4Address ? Sockets.AF_INET : Sockets.AF_INET6;
        for (UdpSocketTable.Entry holder : UdpSocketTable.boundTo(family, Packet.ROCE_PORT)) {
            if (holder.address().equals(address) && holder.user() != transport.user) {
                throw new NotLocal("it belongs to another user");
            }
        }
    }
}
