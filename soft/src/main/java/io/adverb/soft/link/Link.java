package io.adverb.soft.link;

import io.adverb.AddressVector;
import io.adverb.LinkType;
import io.adverb.soft.wire.ServiceSpace;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.function.IntSupplier;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * All that a device knows of the world: packets, addresses, time and chance. A packet here runs from the base
 * transport header through the padding; the link adds and checks the ICRC.
 *
 * <p>The engine calls a link and its flows from one thread at a time, and nothing blocks but {@link Waiter#await}.
 * Failures are {@link io.adverb.RdmaException}s that name the cause and a remedy.
 */
public interface Link extends AutoCloseable {
    /** Slots are 1 to this, but for a few more that only the portable link takes. */
    int MAX_SLOT = 250;

    /** Returns what carries the packets. */
    default LinkType type() {
        return LinkType.UDP;
    }

    /** Returns the top 8 bits of this device's queue pair numbers and connection IDs. */
    int slot();

    /** Returns a monotonic time that is never negative. Any thread may call this. */
    long nanoTime();

    /** Returns the source of keys, numbers and PSNs: secure on a real network. It allocates nothing. */
    RandomGenerator random();

    /** Returns the host's usable addresses now, 127.0.0.1 first where it exists. */
    List<HostAddress> addresses();

    /** Finds the way to a host or a multicast group, from the given address or else from the one the route prefers. */
    Route route(@Nullable InetAddress source, InetAddress destination);

    /**
     * Starts receiving on a local address. Claims on one address are counted. A wildcard stands for every address of
     * its family, now and later.
     */
    Claim bind(InetAddress local);

    /**
     * Takes a connection-manager port among all devices of the host, so that requests for it come here. Port 0 picks a
     * free one. The IPv6 wildcard covers IPv4 too unless {@code ipv6Only}. This does not {@link #bind} the address.
     */
    PortClaim claimPort(ServiceSpace space, InetSocketAddress local, boolean ipv6Only);

    /**
     * Starts receiving a multicast group on the interface of a local address, or else on the one that the route to the
     * group prefers. Claims are counted, and each packet arrives once however many there are.
     */
    Claim join(InetAddress group, @Nullable InetAddress local);

    /** Opens a way to send, and binds its source address, which must be set, until the flow closes. */
    Flow open(AddressVector vector);

    /** Sends every committed packet. What the network will not take is counted and lost. */
    void flush();

    /**
     * Shows the receiver a bounded number of the packets that have arrived, and does the link's own housekeeping. The
     * receiver may call any other method of the link.
     *
     * @return how many packets or other things were dealt with; 0 if there was nothing to do
     */
    int receive(Receiver receiver, long nowNanos);

    /** Returns false only if nothing has arrived for {@link #receive}. It runs far less code than that does. */
    default boolean hasInput() {
        return true;
    }

    /** Returns when {@link #receive} must next be called even if nothing arrives, or {@link Long#MAX_VALUE}. */
    long deadlineNanos();

    /** Makes a place where one thread at a time can wait for this link. It lasts until the link closes. */
    Waiter newWaiter();

    /** Makes a countdown, which lasts until the link closes. */
    default Countdown newCountdown() {
        return new ParkingCountdown(this);
    }

    /** Takes over a descriptor, and has {@link #receive} call the reader when it is readable. Waiters wake for it too. */
    default Claim watch(int descriptor, IntSupplier reader) {
        throw new UnsupportedOperationException("this link cannot watch descriptors");
    }

    /** Returns the device's counters, in which the link records what it drops. */
    Counters counters();

    /** Has a link whose packets draw no {@link Receiver#onUnreachable} find out whether a silent host's port is closed. */
    default void checkPort(AddressVector vector) {}

    /** Sets what {@link #receive} tells this user's other processes when they ask, on a link that they can reach. */
    default void describeWith(Supplier<String> description) {}

    /** Frees the slot, the ports and the addresses. No thread is waiting when this is called. */
    @Override
    void close();
}
