package io.adverb.soft.link.udp;

import io.adverb.AddressVector;
import io.adverb.RdmaException;
import io.adverb.RdmaException.Reason;
import io.adverb.linux.ErrnoException;
import io.adverb.linux.KernelRandom;
import io.adverb.linux.MessageHeaders;
import io.adverb.linux.Platform;
import io.adverb.soft.link.Claim;
import io.adverb.soft.link.Countdown;
import io.adverb.soft.link.Counters;
import io.adverb.soft.link.Flow;
import io.adverb.soft.link.HostAddress;
import io.adverb.soft.link.Link;
import io.adverb.soft.link.PortClaim;
import io.adverb.soft.link.Receiver;
import io.adverb.soft.link.Route;
import io.adverb.soft.link.Waiter;
import io.adverb.soft.link.udp.host.AddressScope;
import io.adverb.soft.link.udp.host.HostAddresses;
import io.adverb.soft.link.udp.host.RouteCache;
import io.adverb.soft.link.udp.host.Routes;
import io.adverb.soft.link.udp.host.SocketErrors;
import io.adverb.soft.link.udp.io.BurstSender;
import io.adverb.soft.link.udp.io.MulticastSockets;
import io.adverb.soft.link.udp.io.PacketReceiver;
import io.adverb.soft.link.udp.io.UdpOptions;
import io.adverb.soft.link.udp.reactor.Pollable;
import io.adverb.soft.link.udp.reactor.Reactor;
import io.adverb.soft.link.udp.sharing.Bindings;
import io.adverb.soft.link.udp.sharing.DepartureWatch;
import io.adverb.soft.link.udp.sharing.DeviceSlot;
import io.adverb.soft.link.udp.sharing.PortReservations;
import io.adverb.soft.link.udp.sharing.SocketNameRegistry;
import io.adverb.soft.link.udp.sharing.StrayForwarder;
import io.adverb.soft.wire.ServiceSpace;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Objects;
import java.util.function.IntSupplier;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** The link to a real network, through Linux's UDP sockets. It needs no privilege. */
public final class UdpLink implements Link {
    private final Counters counters = new Counters();
    private final RandomGenerator random = new KernelRandom();
    private final Reactor reactor = new Reactor();
    private final RouteCache routes = new RouteCache();
    private final DeviceSlot slot;
    private final HostAddresses host;
    private final PortReservations ports;
    private final StrayForwarder strays;
    private final PacketReceiver inbox;
    private final BurstSender outbox;
    private final Bindings bindings;
    private final MulticastSockets groups;
    private boolean closed;

    /** Opens a link that uses bursts where the kernel has them, unless the environment forbids it. */
    public static UdpLink open() {
        return open(UdpOptions.fromEnvironment(), true);
    }

    /** Without {@code hearDepartures}, the link acts as on a kernel that does not report closed sockets. */
    static UdpLink open(UdpOptions tuning, boolean hearDepartures) {
        if (!Platform.isSupported()) {
            throw new RdmaException(
                    Reason.NO_DEVICE,
                    "The UDP link cannot run on " + Platform.describe() + ". Choose the link auto or portable.");
        }
        try {
            return new UdpLink(
                    tuning.bursts() && MessageHeaders.batchedCallsWork(), tuning.receiveBufferBytes(), hearDepartures);
        } catch (ErrnoException e) {
            throw SocketErrors.of("open a software device", e);
        }
    }

    private UdpLink(boolean bursts, int receiveBufferBytes, boolean hearDepartures) {
        SocketNameRegistry registry = new SocketNameRegistry(random);
        slot = new DeviceSlot(registry, reactor, counters, random);
        try {
            host = new HostAddresses(reactor);
            ports = new PortReservations(registry, slot.number(), random);
            strays = new StrayForwarder(slot.number(), registry, ports, counters);
            inbox = new PacketReceiver(bursts, receiveBufferBytes, counters);
            outbox = new BurstSender(bursts, counters);
            DepartureWatch departures = new DepartureWatch(slot.number(), registry, reactor, random, hearDepartures);
            bindings = new Bindings(host, departures, strays, inbox, outbox, reactor, random);
            groups = new MulticastSockets(inbox, reactor);
            host.follow(bindings);
            slot.reportTo(bindings);
        } catch (RuntimeException | OutOfMemoryError e) {
            reactor.close();
            throw e;
        }
    }

    @Override
    public int slot() {
        return slot.number();
    }

    @Override
    public long nanoTime() {
        return Reactor.now();
    }

    @Override
    public RandomGenerator random() {
        return random;
    }

    @Override
    public List<HostAddress> addresses() {
        checkOpen();
        try {
            return host.current();
        } catch (ErrnoException e) {
            throw SocketErrors.of("list the host's addresses", e);
        }
    }

    @Override
    public Route route(@Nullable InetAddress source, InetAddress destination) {
        checkOpen();
        try {
            return routes.find(source == null ? null : host.local(source), destination, nanoTime());
        } catch (ErrnoException e) {
            throw SocketErrors.of("find a route to " + destination.getHostAddress(), e);
        }
    }

    @Override
    public Claim bind(InetAddress local) {
        checkOpen();
        try {
            return local.isAnyLocalAddress() ? bindings.bindAll(local) : bindings.bind(local);
        } catch (ErrnoException e) {
            throw SocketErrors.of("receive on " + local.getHostAddress(), e);
        }
    }

    @Override
    public PortClaim claimPort(ServiceSpace space, InetSocketAddress local, boolean ipv6Only) {
        checkOpen();
        InetAddress address = Objects.requireNonNull(local.getAddress(), "The address is unresolved");
        try {
            AddressScope coverage = address.isAnyLocalAddress()
                    ? AddressScope.wildcard(address, ipv6Only)
                    : host.local(address).coverage();
            return ports.claim(space, local.getPort(), coverage, bindings);
        } catch (ErrnoException e) {
            throw SocketErrors.of("take port " + local.getPort(), e);
        }
    }

    @Override
    public Claim join(InetAddress group, @Nullable InetAddress local) {
        checkOpen();
        if (!group.isMulticastAddress()) {
            throw new IllegalArgumentException(
                    group.getHostAddress() + " is not a multicast group. Use one in 224.0.0.0/4 or ff00::/8.");
        }
        try {
            InetAddress member = local == null || local.isAnyLocalAddress()
                    ? Routes.find(null, group).source()
                    : local;
            return groups.join(group, host.local(member).interfaceIndex());
        } catch (ErrnoException e) {
            throw SocketErrors.of("join " + group.getHostAddress(), e);
        }
    }

    @Override
    public Flow open(AddressVector vector) {
        checkOpen();
        InetAddress source = Objects.requireNonNull(vector.source(), "A flow needs a source address");
        Routes.checkFamilies(source, vector.destination());
        try {
            return bindings.openFlow(source, vector);
        } catch (ErrnoException e) {
            throw SocketErrors.of("send from " + source.getHostAddress(), e);
        }
    }

    @Override
    public void flush() {
        outbox.flush();
    }

    @Override
    public int receive(Receiver receiver, long nowNanos) {
        int work = reactor.turn(receiver, nowNanos);
        strays.endTurn();
        return work;
    }

    @Override
    public boolean hasInput() {
        return reactor.hasInput();
    }

    @Override
    public long deadlineNanos() {
        return reactor.deadlineNanos();
    }

    @Override
    public Waiter newWaiter() {
        checkOpen();
        try {
            return reactor.newWaiter();
        } catch (ErrnoException e) {
            throw SocketErrors.of("wait for a software device", e);
        }
    }

    @Override
    public Countdown newCountdown() {
        checkOpen();
        try {
            return reactor.newCountdown();
        } catch (ErrnoException e) {
            throw SocketErrors.of("make a software device's timer", e);
        }
    }

    @Override
    public Claim watch(int descriptor, IntSupplier reader) {
        Pollable source = new Pollable(descriptor) {
            @Override
            public int read(Receiver receiver) {
                return reader.getAsInt();
            }
        };
        reactor.watch(source);
        return () -> reactor.close(source);
    }

    @Override
    public Counters counters() {
        return counters;
    }

    @Override
    public void describeWith(Supplier<String> description) {
        slot.describeWith(description);
    }

    @Override
    public void close() {
        if (closed) {
            return;
        }
        closed = true;
        outbox.flush();
        inbox.close();
        strays.endTurn();
        ports.close();
        bindings.close();
        slot.close();
        reactor.close();
    }

    private void checkOpen() {
        if (closed) {
            throw new IllegalStateException("The link is closed");
        }
    }
}
