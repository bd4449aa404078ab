package io.adverb.soft.link.udp.io;

import io.adverb.linux.Errno;
import io.adverb.linux.ErrnoException;
import io.adverb.linux.InetSockets;
import io.adverb.linux.MessageHeaders;
import io.adverb.linux.SocketFilter;
import io.adverb.linux.Sockets;
import io.adverb.soft.link.Receiver;
import io.adverb.soft.link.udp.host.LocalAddress;
import io.adverb.soft.link.udp.reactor.Pollable;
import io.adverb.soft.wire.Ecn;
import io.adverb.soft.wire.Gid;
import io.adverb.soft.wire.Packet;
import java.util.random.RandomGenerator;

/**
 * The socket that a device sends from on one address. It has a port of its own, since the kernel would give the ICMP
 * errors of a shared port to any of its sockets. It is never connected, and forbids fragments: only then does the
 * kernel number IPv4 packets from 0 in each send, as their ICRCs assume (Linux's ip_select_ident_segs).
 */
public final class SendSocket extends Pollable {
    /** The hop limit that needs no control message. */
    static final int DEFAULT_HOP_LIMIT = 64;

    /** The traffic class that needs none: that of a reliable connection which asks for no class. */
    static final int DEFAULT_TRAFFIC_CLASS = Ecn.CAPABLE;

    private static final int FIRST_PORT = 0xc000;
    private static final int PORTS = 0x4000;
    private static final int ERRORS_PER_TURN = 16;

    final LocalAddress local;
    final Gid gid;

    private final MessageHeaders error = new MessageHeaders(1);
    private int port;
    private boolean segments;

    public SendSocket(LocalAddress local) {
        super(InetSockets.openUdp(local.address()));
        this.local = local;
        gid = Gid.of(local.address());
    }

    /** Addresses a datagram to the RoCE port of a host. */
    public static void address(MessageHeaders datagrams, int index, Gid destination, int scope) {
        if (destination.isIpv4()) {
            datagrams.setIpv4Peer(index, (int) destination.low(), Packet.ROCE_PORT);
        } else {
            datagrams.setIpv6Peer(index, destination.high(), destination.low(), scope, Packet.ROCE_PORT);
        }
    }

    public void bind(RandomGenerator random, boolean bursts) {
        configure();
        segments = bursts && Sockets.trySetOption(descriptor(), Sockets.UDP_SEGMENT, 0);
        int start = random.nextInt(PORTS);
        for (int i = 0; ; i++) {
            port = FIRST_PORT + (start + i) % PORTS;
            try {
                InetSockets.bind(descriptor(), local.address(), port);
                return;
            } catch (ErrnoException e) {
                if (e.errno() != Errno.EADDRINUSE || i == PORTS) {
                    throw e;
                }
            }
        }
    }

    int port() {
        return port;
    }

    /** Returns whether the kernel will cut a burst into packets. */
    boolean segments() {
        return segments;
    }

    void stopSegmenting() {
        segments = false;
    }

    @Override
    public int read(Receiver receiver) {
        int count = 0;
        for (; count < ERRORS_PER_TURN && isOpen(); count++) {
            if (error.receive(descriptor(), 1, Sockets.MSG_ERRQUEUE) < 0) {
                // An error that found no room in the queue would keep the socket ready for ever.
                Sockets.getOption(descriptor(), Sockets.SO_ERROR);
                break;
            }
            report(receiver);
        }
        return count;
    }

    private void report(Receiver receiver) {
        int control = error.firstControl(0);
        int errno = control == MessageHeaders.NO_CONTROL ? 0 : error.controlInt(control);
        if (errno != 0 && errno != Errno.EMSGSIZE) {
            Gid destination = new Gid();
            destination.set(error.peerHigh(0), error.peerLow(0));
            receiver.onUnreachable(destination.toAddress(error.peerScope(0)), errno == Errno.ECONNREFUSED);
        }
    }

    private void configure() {
        int socket = descriptor();
        if (gid.isIpv4()) {
            Sockets.setOption(socket, Sockets.IP_MTU_DISCOVER, Sockets.PMTUDISC_DO);
            Sockets.setOption(socket, Sockets.IP_RECVERR, 1);
            Sockets.setOption(socket, Sockets.IP_TOS, DEFAULT_TRAFFIC_CLASS);
            Sockets.setOption(socket, Sockets.IP_TTL, DEFAULT_HOP_LIMIT);
            Sockets.setOption(socket, Sockets.IP_MULTICAST_TTL, DEFAULT_HOP_LIMIT);
        } else {
            Sockets.setOption(socket, Sockets.IPV6_MTU_DISCOVER, Sockets.PMTUDISC_DO);
            Sockets.setOption(socket, Sockets.IPV6_RECVERR, 1);
            Sockets.setOption(socket, Sockets.IPV6_TCLASS, DEFAULT_TRAFFIC_CLASS);
            Sockets.setOption(socket, Sockets.IPV6_UNICAST_HOPS, DEFAULT_HOP_LIMIT);
            Sockets.setOption(socket, Sockets.IPV6_MULTICAST_HOPS, DEFAULT_HOP_LIMIT);
            Sockets.setOption(socket, Sockets.IPV6_MULTICAST_IF, local.interfaceIndex());
            Sockets.trySetOption(socket, Sockets.IPV6_AUTOFLOWLABEL, 0);
        }
        if (!Sockets.trySetOption(socket, Sockets.SO_SNDBUFFORCE, UdpOptions.USUAL_BUFFER_BYTES / 2)) {
            Sockets.setOption(socket, Sockets.SO_SNDBUF, UdpOptions.USUAL_BUFFER_BYTES / 2);
        }
        SocketFilter nothing = new SocketFilter();
        nothing.returnValue(SocketFilter.DROP);
        nothing.attach(socket, Sockets.SO_ATTACH_FILTER);
    }
}
