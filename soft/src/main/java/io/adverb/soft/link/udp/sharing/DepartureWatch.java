package io.adverb.soft.link.udp.sharing;

import io.adverb.linux.ErrnoException;
import io.adverb.linux.Netlink;
import io.adverb.linux.UdpSocketTable;
import io.adverb.soft.link.Receiver;
import io.adverb.soft.link.udp.reactor.Pollable;
import io.adverb.soft.link.udp.reactor.Reactor;
import io.adverb.soft.link.udp.reactor.ScheduledTask;
import io.adverb.soft.wire.Packet;
import java.util.ArrayList;
import java.util.List;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * Tells a device's shared addresses when another device has left, since that may have moved them. Waiting for a stray
 * would not do: a paused process may be the one that gets them all.
 */
public final class DepartureWatch implements ScheduledTask {
    /** How often to look where the kernel does not report closed sockets. */
    private static final long BLIND_CHECK_NANOS = 250_000_000;

    final int slot;
    final SocketNameRegistry registry;
    final Reactor reactor;
    final RandomGenerator random;

    private final boolean hearDepartures;
    private final List<SharedAddress> movable = new ArrayList<>();
    private @Nullable Pollable departures;

    public DepartureWatch(
            int slot, SocketNameRegistry registry, Reactor reactor, RandomGenerator random, boolean hearDepartures) {
        this.slot = slot;
        this.registry = registry;
        this.reactor = reactor;
        this.random = random;
        this.hearDepartures = hearDepartures;
    }

    /** Starts telling an address of departures, and returns whether it may have missed one until now. */
    boolean watch(SharedAddress address) {
        if (movable.contains(address)) {
            return false;
        }
        movable.add(address);
        if (departures == null) {
            subscribe();
        }
        return true;
    }

    void forget(SharedAddress address) {
        if (movable.remove(address) && movable.isEmpty()) {
            reactor.cancel(this);
            if (departures != null) {
                reactor.close(departures);
                departures = null;
            }
        }
    }

    @Override
    public void run(Receiver receiver) {
        if (departures == null) {
            subscribe();
        }
        tellAll();
    }

    private void subscribe() {
        try {
            departures = hearDepartures ? new Departures() : null;
        } catch (ErrnoException e) {
            departures = null;
        }
        if (departures == null) {
            reactor.schedule(this, Reactor.now() + BLIND_CHECK_NANOS);
        } else {
            reactor.watch(departures);
        }
    }

    private void tellAll() {
        for (SharedAddress address : movable) {
            address.locateSoon();
        }
    }

    private final class Departures extends Pollable {
        Departures() {
            super(UdpSocketTable.watchCloses(Packet.ROCE_PORT));
        }

        @Override
        public int read(Receiver receiver) {
            if (!Netlink.drain(descriptor())) {
                return 0;
            }
            tellAll();
            return 1;
        }
    }
}
