package io.adverb.soft.link.shm;

import io.adverb.linux.AbstractSockets;
import io.adverb.linux.Descriptors;
import io.adverb.linux.Errno;
import io.adverb.linux.ErrnoException;
import io.adverb.linux.Sockets;
import io.adverb.linux.UdpSocketTable;
import io.adverb.soft.link.Link;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Finds the ring to the device behind an address and a slot, and keeps it for later connections until that device goes. */
final class Dialler {
    /** Shared memory cannot be had. */
    static final class Unavailable extends Exception {
        Unavailable(String why) {
            super(why, null, false, false);
        }
    }

    private final SharedMemoryLink link;
    private final Map<Integer, Outbound> bySlot = new HashMap<>();

    Dialler(SharedMemoryLink link) {
        this.link = link;
    }

    Outbound dial(@Nullable InetAddress source, InetAddress destination, int slot) throws Unavailable {
        boolean ours = destination.equals(source);
        if (!ours && !isLocal(destination)) {
            throw new Unavailable("it is another host");
        }
        Outbound outbound = bySlot.get(slot);
        try {
            if (outbound == null || !outbound.checkAlive()) {
                bySlot.remove(slot);
                outbound = connect(slot);
                bySlot.put(slot, outbound);
            }
            if (!ours && !outbound.vouchedFor.contains(destination)) {
                checkNotForeign(destination);
                outbound.vouchedFor.add(destination);
            }
            return outbound;
        } catch (ErrnoException e) {
            throw new Unavailable(String.valueOf(e.getMessage()));
        }
    }

    void recall(int owner) {
        for (Outbound outbound : bySlot.values()) {
            outbound.recall(owner);
        }
    }

    void close() {
        bySlot.values().forEach(Outbound::close);
    }

    private boolean isLocal(InetAddress address) {
        return address.isLoopbackAddress()
                || link.addresses().stream().anyMatch(host -> host.address().equals(address));
    }

    private Outbound connect(int slot) throws Unavailable {
        int socket = AbstractSockets.connect(Layout.socketName(link.user, slot));
        if (socket == -Errno.ECONNREFUSED) {
            throw new Unavailable("it is not a software adapter of this user and version, or it uses only UDP");
        }
        ErrnoException.check("connecting to it", socket);
        try {
            if (AbstractSockets.peerUser(socket) != link.user) {
                throw new Unavailable("it belongs to another user");
            }
            return new Outbound(link, socket);
        } catch (ErrnoException | Unavailable e) {
            Descriptors.close(socket);
            throw e;
        }
    }

    /** Slots are per user, so on an address that someone else holds, the same slot is another device. */
    private void checkNotForeign(InetAddress address) throws Unavailable {
        int family = address instanceof Inet4Address ? Sockets.AF_INET : Sockets.AF_INET6;
        for (UdpSocketTable.Entry holder : UdpSocketTable.boundTo(family, Link.ROCE_PORT)) {
            if (holder.address().equals(address) && holder.user() != link.user) {
                throw new Unavailable("it belongs to another user");
            }
        }
    }
}
