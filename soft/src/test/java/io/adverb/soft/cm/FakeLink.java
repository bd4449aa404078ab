package io.adverb.soft.cm;

import io.adverb.AddressVector;
import io.adverb.RdmaException;
import io.adverb.RdmaException.Reason;
import io.adverb.soft.link.Claim;
import io.adverb.soft.link.Counters;
import io.adverb.soft.link.Flow;
import io.adverb.soft.link.HostAddress;
import io.adverb.soft.link.Link;
import io.adverb.soft.link.PortClaim;
import io.adverb.soft.link.Receiver;
import io.adverb.soft.link.Route;
import io.adverb.soft.link.Waiter;
import io.adverb.soft.wire.PacketBuffer;
import io.adverb.soft.wire.ServiceSpace;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.random.RandomGenerator;

/** A link that only keeps track of what is claimed. Its {@link CmNode} carries the messages. */
final class FakeLink implements Link {
    static final int INTERFACE_INDEX = 3;
    static final InetAddress UNROUTABLE = InetAddress.ofLiteral("192.0.2.1");

    final List<InetAddress> addresses = new ArrayList<>();
    final Set<Claim> held = new LinkedHashSet<>();
    int ipMtuBytes = 1500;
    boolean flowsFail;
    int freePorts = Integer.MAX_VALUE;
    int refusals;

    private final World world;
    private final int slot;
    private final Counters counters = new Counters();
    final Set<String> ports = new HashSet<>();
    private int lastFreePort = 32_767;

    FakeLink(World world, int slot, String... addresses) {
        this.world = world;
        this.slot = slot;
        Arrays.stream(addresses).map(InetAddress::ofLiteral).forEach(this.addresses::add);
    }

    class Hold implements Claim {
        private final String name;

        Hold(String name) {
            this.name = name;
            held.add(this);
        }

        @Override
        public void close() {
            if (held.remove(this)) {
                ports.remove(name);
            }
        }

        @Override
        public String toString() {
            return name;
        }
    }

    private final class Port extends Hold implements PortClaim {
        private final int port;

        Port(String name, int port) {
            super(name);
            this.port = port;
        }

        @Override
        public int port() {
            return port;
        }

        @Override
        public void listen() {}

        @Override
        public Claim linger() {
            return new Hold("former listener on " + port);
        }
    }

    final class OpenFlow extends Hold implements Flow {
        final AddressVector vector;

        OpenFlow(AddressVector vector) {
            super("flow");
            this.vector = vector;
        }

        @Override
        public long reserve(int packetBytes) {
            throw unused();
        }

        @Override
        public PacketBuffer buffer() {
            throw unused();
        }

        @Override
        public void commit() {
            throw unused();
        }
    }

    boolean owns(InetAddress address) {
        return addresses.contains(address);
    }

    List<String> holdings() {
        return held.stream().map(Object::toString).toList();
    }

    @Override
    public int slot() {
        return slot;
    }

    @Override
    public RandomGenerator random() {
        return world.random;
    }

    @Override
    public Counters counters() {
        return counters;
    }

    @Override
    public List<HostAddress> addresses() {
        return addresses.stream()
                .map(address -> new HostAddress(address, "eth0", INTERFACE_INDEX, ipMtuBytes))
                .toList();
    }

    @Override
    public Route route(InetAddress source, InetAddress destination) {
        InetAddress preferred = addresses.stream()
                .filter(address -> address.getClass() == destination.getClass() && !destination.equals(UNROUTABLE))
                .findFirst()
                .orElseThrow(() -> new RdmaException(Reason.UNREACHABLE, "no route: add one"));
        return new Route(source != null ? source : owns(destination) ? destination : preferred, ipMtuBytes);
    }

    @Override
    public Claim bind(InetAddress local) {
        if (!local.isAnyLocalAddress() && !owns(local)) {
            throw new RdmaException(Reason.ADDRESS_NOT_LOCAL, "not ours");
        }
        return new Hold("address " + local.getHostAddress());
    }

    @Override
    public PortClaim claimPort(ServiceSpace space, InetSocketAddress local, boolean ipv6Only) {
        if (local.getPort() == 0 && ports.size() >= freePorts) {
            refusals++;
            throw new RdmaException(Reason.LIMIT_REACHED, "no port is free");
        }
        int port = local.getPort() == 0 ? ++lastFreePort : local.getPort();
        String name = space + " " + local.getAddress().getHostAddress() + " " + port;
        if (!ports.add(name)) {
            throw new RdmaException(Reason.ADDRESS_IN_USE, "taken");
        }
        return new Port(name, port);
    }

    @Override
    public Claim join(InetAddress group, InetAddress local) {
        return new Hold("group " + group.getHostAddress());
    }

    @Override
    public Flow open(AddressVector vector) {
        if (flowsFail) {
            throw new RdmaException(Reason.LIMIT_REACHED, "no descriptors");
        }
        return new OpenFlow(vector);
    }

    @Override
    public long nanoTime() {
        throw unused();
    }

    @Override
    public void flush() {
        throw unused();
    }

    @Override
    public int receive(Receiver receiver, long nowNanos) {
        throw unused();
    }

    @Override
    public long deadlineNanos() {
        throw unused();
    }

    @Override
    public Waiter newWaiter() {
        throw unused();
    }

    @Override
    public void close() {
        throw unused();
    }

    private static AssertionError unused() {
        return new AssertionError("the connection manager has no I/O and no clock of its own");
    }
}
