package io.adverb;

import io.adverb.spi.QueuePairDriver;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArraySet;
import org.jspecify.annotations.Nullable;

/** The multicast groups that a queue pair is attached to. It takes no lock, since providers' callbacks attach too. */
final class Memberships {
    private final Device device;
    private final QueuePair.Type type;
    private final QueuePairDriver driver;
    private final Set<InetAddress> groups = new CopyOnWriteArraySet<>();

    Memberships(Device device, QueuePair.Type type, QueuePairDriver driver) {
        this.device = device;
        this.type = type;
        this.driver = driver;
    }

    static void checkGroup(Device device, InetAddress group) {
        if (!group.isMulticastAddress()) {
            throw new IllegalArgumentException(
                    group.getHostAddress() + " is not a multicast group: use an address in 224.0.0.0/4 or ff00::/8");
        }
        device.require(group instanceof Inet4Address ? Capability.MULTICAST : Capability.MULTICAST_IPV6);
    }

    void attach(InetAddress group, @Nullable InetAddress local) {
        checkGroup(device, group);
        if (type != QueuePair.Type.DATAGRAM) {
            throw new IllegalStateException("a " + type + " queue pair cannot join a group: use a DATAGRAM one");
        }
        driver.attach(group, local);
        groups.add(group);
    }

    void detach(InetAddress group) {
        if (!detachIfAttached(group)) {
            throw new IllegalArgumentException(
                    "the queue pair is not attached to " + group.getHostAddress() + ": it is attached to " + groups);
        }
    }

    boolean detachIfAttached(InetAddress group) {
        boolean attached = groups.remove(group);
        if (attached) {
            driver.detach(group);
        }
        return attached;
    }

    void detachAll() {
        groups.forEach(this::detachIfAttached);
    }

    void checkNone() {
        if (!groups.isEmpty()) {
            throw new IllegalStateException("the queue pair is attached to " + groups + ": detach it or leave first");
        }
    }
}
