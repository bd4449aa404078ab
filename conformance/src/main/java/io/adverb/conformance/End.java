package io.adverb.conformance;

import io.adverb.Access;
import io.adverb.AddressHandle;
import io.adverb.AddressVector;
import io.adverb.Device;
import io.adverb.DeviceEvent;
import io.adverb.Port;
import io.adverb.ProtectionDomain;
import io.adverb.QueuePair;
import io.adverb.QueuePairOptions;
import io.adverb.Region;
import io.adverb.RemoteRegion;
import io.adverb.testkit.network.Wiring;
import java.net.InetAddress;
import java.net.InetSocketAddress;

/** One side's device, with a zeroed region that peers may use in every way. */
final class End {
    static final int REGION_BYTES = 64 << 10;

    final Device device;
    final InetAddress address;
    final ProtectionDomain domain;
    final Region region;
    final RemoteRegion remote;

    End(Rig rig, Rig.Side side) {
        device = rig.open(side);
        address = rig.address(side);
        domain = device.defaultDomain();
        region = domain.allocate(REGION_BYTES, Access.REMOTE_READ, Access.REMOTE_WRITE, Access.REMOTE_ATOMIC);
        remote = region.remote();
    }

    Port port() {
        return device.ports().getFirst();
    }

    InetSocketAddress anyPort() {
        return new InetSocketAddress(address, 0);
    }

    boolean onInfiniBand() {
        return port().linkLayer() == Port.LinkLayer.INFINIBAND;
    }

    /** Returns the GID under which this side sends, which on RoCE is its address. */
    InetAddress gid() {
        return onInfiniBand() ? port().gids().getFirst() : address;
    }

    /** On InfiniBand both sides are one port, so the way to either is that port's GID and LID. */
    AddressVector vectorTo(InetAddress destination) {
        return onInfiniBand()
                ? AddressVector.to(gid()).source(gid()).destinationLid(port().lid())
                : AddressVector.to(destination).source(address);
    }

    AddressHandle handleTo(InetAddress destination) {
        return domain.createAddressHandle(vectorTo(destination));
    }

    QueuePair newQueuePair() {
        return domain.createQueuePair(QueuePairOptions.defaults());
    }

    /** Returns a datagram queue pair that is ready to send, with {@link Wiring#QUEUE_KEY}. */
    QueuePair datagramQueuePair() {
        QueuePair queuePair = domain.createQueuePair(QueuePairOptions.defaults().type(QueuePair.Type.DATAGRAM));
        new Wiring().start(queuePair, vectorTo(address), 0);
        return queuePair;
    }

    /** Waits for an asynchronous event, and passes over those of other types. */
    void hears(DeviceEvent.Type type, Object source) throws InterruptedException {
        DeviceEvent event;
        do {
            event = Expect.present(device.events().poll(Case.patience()), "the event " + type);
        } while (event.type() != type);
        Expect.equal(event.source(), source, "the source of " + type);
    }

    void hearsNothing() throws InterruptedException {
        Expect.equal(device.events().poll(Area.MOMENT), null, "the next event");
    }
}
