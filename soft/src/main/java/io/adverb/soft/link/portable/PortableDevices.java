package io.adverb.soft.link.portable;

import io.adverb.RdmaException;
import io.adverb.soft.link.HostAddress;
import io.adverb.soft.link.Link;
import java.util.HashMap;
import java.util.Map;
import java.util.random.RandomGenerator;

/** What a process's portable devices share: slots, ports and sockets. The threads that read never take its lock. */
final class PortableDevices {
    static final PortablePorts PORTS = new PortablePorts();

    /**
     * The slots after the UDP link's, which are taken first. The JDK cannot claim a slot's name, and a peer on this host
     * would send through shared memory to whichever device holds it.
     */
    private static final int OWN_SLOTS = 4;

    private static final Map<Integer, DatagramQueue> BY_SLOT = new HashMap<>();

    /** By the address's text, which unlike the address itself includes its scope. */
    private static final Map<String, AddressSockets> SOCKETS = new HashMap<>();

    private PortableDevices() {}

    static synchronized int takeSlot(DatagramQueue inbox, RandomGenerator random) {
        if (BY_SLOT.size() == Link.MAX_SLOT) {
            throw new RdmaException(
                    RdmaException.Reason.LIMIT_REACHED,
                    "this process has " + Link.MAX_SLOT + " software devices open: close one, or share a device");
        }
        boolean hasOwn =
                BY_SLOT.keySet().stream().filter(taken -> taken > Link.MAX_SLOT).count() < OWN_SLOTS;
        int slot;
        do {
            slot = 1 + (hasOwn ? Link.MAX_SLOT + random.nextInt(OWN_SLOTS) : random.nextInt(Link.MAX_SLOT));
        } while (BY_SLOT.putIfAbsent(slot, inbox) != null);
        inbox.slot = slot;
        return slot;
    }

    static synchronized void leave(DatagramQueue inbox) {
        PORTS.releaseAll(inbox);
        BY_SLOT.remove(inbox.slot);
    }

    static synchronized AddressSockets enter(HostAddress local, DatagramQueue inbox) {
        AddressSockets sockets =
                SOCKETS.computeIfAbsent(local.address().getHostAddress(), _ -> AddressSockets.open(local));
        sockets.members.add(inbox);
        return sockets;
    }

    static synchronized void exit(AddressSockets sockets, DatagramQueue inbox) {
        sockets.members.remove(inbox);
        if (sockets.members.isEmpty()) {
            SOCKETS.remove(sockets.local.address().getHostAddress());
            sockets.close();
        }
    }

    /** Tells whether this process holds an address's RoCE port, or could. */
    static synchronized boolean canHold(HostAddress local) {
        return SOCKETS.containsKey(local.address().getHostAddress()) || AddressSockets.isFree(local.address());
    }
}
