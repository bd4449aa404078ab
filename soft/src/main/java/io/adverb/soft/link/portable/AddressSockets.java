package io.adverb.soft.link.portable;

import io.adverb.RdmaException;
import io.adverb.RdmaException.Reason;
import io.adverb.soft.journal.Journal;
import io.adverb.soft.link.HostAddress;
import io.adverb.soft.link.udp.sharing.Steering;
import io.adverb.soft.wire.Gid;
import io.adverb.soft.wire.Icrc;
import io.adverb.soft.wire.IcrcCalculator;
import io.adverb.soft.wire.PacketBuffer;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.DatagramChannel;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.LockSupport;

/**
 * The sockets of one address, and the thread that reads them and hands each packet to its device. The program's own threads
 * use only the sending channel, which does not block, and so is not closed by an interrupt.
 */
final class AddressSockets {
    private static final long PAUSE_AFTER_ERROR_NANOS = 100_000_000;

    final HostAddress local;
    final Gid gid;
    final int sendPort;
    final List<DatagramQueue> members = new CopyOnWriteArrayList<>();

    private final DatagramChannel sender;
    private final DatagramChannel receiver;
    private final Thread reader;
    private int trafficClass;

    private AddressSockets(HostAddress local, DatagramChannel sender, DatagramChannel receiver) {
        this.local = local;
        this.sender = sender;
        this.receiver = receiver;
        gid = Gid.of(local.address());
        sendPort = sender.socket().getLocalPort();
        reader = Thread.ofPlatform()
                .name("adverb-portable-" + local.address().getHostAddress())
                .daemon()
                .inheritInheritableThreadLocals(false)
                .unstarted(this::read);
    }

    static AddressSockets open(HostAddress local) {
        InetAddress address = local.address();
        DatagramChannel sender = null;
        try {
            sender = Channels.toSend(address);
            AddressSockets sockets = new AddressSockets(local, sender, Channels.toReceive(address));
            sockets.reader.start();
            return sockets;
        } catch (IOException e) {
            Channels.close(sender);
            String name = address.getHostAddress();
            if (!(e instanceof BindException)) {
                throw new RdmaException(
                        Reason.SYSTEM,
                        "cannot open a UDP socket on " + name + " (" + e.getMessage()
                                + "): check the limit on open files, and any sandbox",
                        e);
            }
            throw sender == null
                    ? new RdmaException(
                            Reason.ADDRESS_NOT_LOCAL,
                            name + " is not an address of this host, or is not up: use another",
                            e)
                    : new RdmaException(
                            Reason.ADDRESS_IN_USE,
                            "UDP port 4791, which RoCE needs, is held on " + name
                                    + ", and the portable link cannot share"
                                    + " it with another process: stop that one, or name another address",
                            e);
        }
    }

    static boolean isFree(InetAddress address) {
        try {
            Channels.toReceive(address).close();
            return true;
        } catch (IOException e) {
            return false;
        }
    }

    /** Returns whether the system took the packet. */
    synchronized boolean send(ByteBuffer packet, InetSocketAddress destination, int wantedClass) {
        try {
            if (wantedClass != trafficClass) {
                sender.setOption(StandardSocketOptions.IP_TOS, wantedClass);
                trafficClass = wantedClass;
            }
            return sender.send(packet, destination) > 0;
        } catch (IOException e) {
            return false;
        }
    }

    /** Returns once the port is free, which is only when the reader has left its system call. */
    void close() {
        Channels.close(sender);
        Channels.close(receiver);
        boolean interrupted = false;
        while (reader.isAlive()) {
            try {
                reader.join();
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private void read() {
        // One byte too many for any packet, so that a longer datagram is seen to be wrong.
        PacketBuffer packet =
                new PacketBuffer(Arena.ofAuto().allocate(IcrcCalculator.MAX_PACKET_BYTES + Icrc.BYTES + 1L));
        ByteBuffer datagram = packet.segment().asByteBuffer();
        InetSocketAddress latest = null;
        Gid source = new Gid();
        while (receiver.isOpen()) {
            try {
                InetSocketAddress from = (InetSocketAddress) receiver.receive(datagram.clear());
                if (!from.equals(latest)) {
                    source = Gid.of(from.getAddress());
                    latest = from;
                }
                deliver(packet, datagram.flip(), source, from.getPort());
            } catch (IOException e) {
                if (receiver.isOpen()) {
                    Journal.debug(() -> "receiving on " + local.address().getHostAddress() + ": " + e.getMessage());
                    LockSupport.parkNanos(PAUSE_AFTER_ERROR_NANOS);
                }
            } catch (OutOfMemoryError e) {
                // Were this thread to end, the address would stay deaf. The datagram counts as lost.
                LockSupport.parkNanos(PAUSE_AFTER_ERROR_NANOS);
            }
        }
    }

    /** A packet that is nobody's goes to the first device, which counts it or refuses its request. */
    private void deliver(PacketBuffer packet, ByteBuffer datagram, Gid source, int sourcePort) {
        int packetBytes = datagram.remaining() - Icrc.BYTES;
        int owner = packetBytes < DatagramQueue.SHORTEST_PACKET_BYTES
                ? Steering.NOBODY
                : Steering.owner(packet, 0, packetBytes);
        if (owner == Steering.LISTENER) {
            owner = PortableDevices.PORTS.listeningSlot(Steering.service(packet, 0), local.address());
        }
        DatagramQueue fallback = null;
        for (DatagramQueue member : members) {
            if (owner == member.slot || owner == Steering.ANY_LISTENER) {
                member.add(datagram, source, sourcePort, this);
                if (owner == member.slot) {
                    return;
                }
            } else if (fallback == null) {
                fallback = member;
            }
        }
        if (fallback != null) {
            fallback.add(datagram, source, sourcePort, this);
        }
    }
}
