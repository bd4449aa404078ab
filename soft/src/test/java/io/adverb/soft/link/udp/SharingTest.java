package io.adverb.soft.link.udp;

import static io.adverb.PortSpace.DATAGRAM;
import static io.adverb.PortSpace.RELIABLE;
import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.AddressVector;
import io.adverb.PortSpace;
import io.adverb.linux.Descriptors;
import io.adverb.linux.InetSockets;
import io.adverb.linux.SocketFilter;
import io.adverb.linux.Sockets;
import io.adverb.soft.link.Claim;
import io.adverb.soft.link.Counter;
import io.adverb.soft.link.Flow;
import io.adverb.soft.link.PortClaim;
import io.adverb.soft.link.udp.Station.Arrival;
import io.adverb.soft.link.udp.host.AddressScope;
import io.adverb.soft.link.udp.sharing.SocketNameRegistry;
import io.adverb.soft.wire.Packet;
import io.adverb.soft.wire.ServiceSpace;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Several devices on one address. Only the device under test runs, so a packet that goes astray never arrives. */
class SharingTest extends LinkFixture {
    private Station sender;
    private Flow flow;

    @BeforeEach
    void openSender() {
        sender = station();
        flow = sender.flow(here, there);
    }

    @Test
    void theKernelSteersEachKindOfPacketToItsOwner() {
        List<Station> devices = List.of(station().bind(there), station().bind(there), station());
        List<byte[][]> packets = new ArrayList<>();
        for (Station device : devices) {
            packets.add(packetsFor(device));
        }
        devices.getLast().bind(there);

        for (int i = 0; i < devices.size(); i++) {
            sender.send(flow, packets.get(i));
            for (byte[] packet : packets.get(i)) {
                assertThat(devices.get(i).next().packet()).isEqualTo(packet);
            }
        }
    }

    @Test
    void straysArePassedOnWithTheirEnvelopeAndSteeringIsRepaired() {
        Station first = station().bind(there);
        Station owner = station().bind(there);
        byte[][] packets = packetsFor(owner);
        steerEverythingToTheFirst();

        sender.send(sender.link.open(AddressVector.to(there).source(here).hopLimit(7)), packets);
        first.runUntil(() -> first.count(Counter.STRAYS_FORWARDED) == packets.length);

        for (byte[] packet : packets) {
            Arrival arrival = owner.next();
            assertThat(arrival.packet()).isEqualTo(packet);
            assertThat(List.of(arrival.source(), arrival.destination())).containsExactly(here, there);
            assertThat(arrival.hopLimit()).isEqualTo(7);
        }
        assertThat(first.arrivals).isEmpty();
        owner.settle();
        assertReaches(owner);
    }

    @Test
    void packetsOfNoLiveDeviceAreDeliveredWhereTheyLand() {
        Station dead = station().bind(there);
        Station survivor = station().bind(there);
        byte[][] packets = packetsFor(dead);
        dead.close();

        sender.send(flow, packets);
        sender.send(flow, Packets.to(0, 16), Packets.to(255, 16));

        survivor.runUntil(() -> survivor.arrivals.size() == packets.length + 2);
    }

    @Test
    void aRequestForAClosedPortComesBackToALocalRequester() {
        sender.bind(there);
        station().bind(there);

        sender.send(flow, Packets.request(RELIABLE, 9, sender.slot()));

        assertThat(sender.next().packet()).isEqualTo(Packets.request(RELIABLE, 9, sender.slot()));
    }

    @Test
    void aClosedListenerThatLingersHasItsRequestsOnlyWhileNobodyElseListens() {
        sender.bind(there);
        Station former = station().bind(there);
        Station successor = station().bind(there);
        InetSocketAddress address = new InetSocketAddress(there, 9);
        byte[] request = Packets.request(RELIABLE, 9, sender.slot());
        Consumer<Station> assertGoesTo = device -> {
            former.settle();
            successor.settle();
            sender.send(flow, request);
            assertThat(device.next().packet()).isEqualTo(request);
        };
        Claim lingering;
        try (PortClaim first = former.link.claimPort(ServiceSpace.TCP, address, false)) {
            first.listen();
            lingering = first.linger();
        }
        assertGoesTo.accept(former);
        try (PortClaim second = successor.link.claimPort(ServiceSpace.TCP, address, false)) {
            second.listen();
            assertGoesTo.accept(successor);
        }
        assertGoesTo.accept(former);
        lingering.close();
        assertGoesTo.accept(sender);
    }

    @Test
    void aRejectThatNamesNobodyIsOfferedToEveryListener() {
        List<Station> listeners = List.of(station().bind(there), station().bind(there));
        for (Station listener : listeners) {
            listen(listener, RELIABLE);
            listen(listener, RELIABLE);
        }
        Station latest = station().bind(there);

        sender.send(flow, Packets.management(Packets.REJ, 0x7f000001, 0));

        latest.next();
        for (Station listener : listeners) {
            listener.next();
            listener.settle();
            assertThat(listener.arrivals).isEmpty();
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aMovedDeviceFindsItsPlaceWithNoStrayToPromptIt(boolean kernelReportsDepartures) {
        station().bind(there);
        Station leaver = station().bind(there);
        station().bind(there);
        Station moved = own(new Station(true, kernelReportsDepartures)).bind(there);
        leaver.close();

        SocketNameRegistry registry = new SocketNameRegistry(new Random(0));
        moved.runUntil(
                () -> registry.residents(AddressScope.of(there)).indexBySlot().get(moved.slot()) == 1);

        assertReaches(moved);
    }

    @Test
    void steeringSurvivesRandomComingsAndGoings() {
        Random random = new Random(3);
        List<Station> devices = new ArrayList<>();
        for (int step = 0; step < 40; step++) {
            for (int change = random.nextInt(3); change >= 0; change--) {
                if (devices.size() < 3 || random.nextInt(12) >= devices.size()) {
                    devices.add(station().bind(there));
                } else {
                    devices.remove(random.nextInt(devices.size())).close();
                }
            }
            for (Station device : devices) {
                assertReachesSoon(device, step);
            }
        }
    }

    @Test
    void twoDevicesListenOnOnePortAtDifferentAddresses() {
        Station atThere = station().bind(there).bind(here);
        Station atHere = station().bind(there).bind(here);
        int port = listen(atThere, RELIABLE);
        atHere.link
                .claimPort(ServiceSpace.TCP, new InetSocketAddress(here, port), false)
                .listen();

        sender.send(flow, Packets.request(RELIABLE, port, 0));
        sender.send(sender.flow(here, here), Packets.request(RELIABLE, port, 0));

        assertThat(atThere.next().destination()).isEqualTo(there);
        assertThat(atHere.next().destination()).isEqualTo(here);
    }

    @Test
    void anAddressIsHeldUntilItsLastClaimCloses() {
        Station device = station();
        var first = device.link.bind(there);
        var second = device.link.bind(there);

        first.close();
        first.close();
        assertReaches(device);

        second.close();
        sender.send(flow, Packets.to(device.slot(), 16));
        sender.runUntil(() -> !sender.unreachable.isEmpty());
    }

    private void assertReaches(Station device) {
        byte[] packet = Packets.to(device.slot(), 48);
        sender.send(flow, packet);
        assertThat(device.next().packet()).isEqualTo(packet);
    }

    /** Repeats a packet, as a transport would. */
    private void assertReachesSoon(Station device, int tag) {
        BooleanSupplier arrived = () -> device.arrivals.removeIf(arrival -> Packets.tag(arrival.packet()) == tag);
        for (int attempt = 0; attempt < 2000; attempt++) {
            sender.send(flow, Packets.replyTo(0, tag, Packets.to(device.slot(), 24)));
            if (device.runFor(5_000_000, arrived)) {
                return;
            }
        }
        throw new AssertionError("Nothing reaches slot " + device.slot() + " at step " + tag);
    }

    private byte[][] packetsFor(Station device) {
        int id = device.slot() << 24 | 9;
        int otherId = sender.slot() << 24;
        return new byte[][] {
            Packets.to(device.slot(), 4108),
            Packets.to(device.slot(), 16),
            Packets.request(RELIABLE, listen(device, RELIABLE), 0),
            Packets.request(DATAGRAM, listen(device, DATAGRAM), 0),
            Packets.management(Packets.SIDR_REP, id, otherId),
            Packets.management(Packets.REP, otherId, id),
            Packets.management(Packets.REJ, 0, id),
            Packets.management(Packets.DREQ, otherId, id)
        };
    }

    private int listen(Station device, PortSpace space) {
        PortClaim claim = device.link.claimPort(ServiceSpace.of(space), new InetSocketAddress(there, 0), false);
        claim.listen();
        return claim.port();
    }

    /** Spoils the program through a socket that stays, so that no departure prompts a repair. */
    private void steerEverythingToTheFirst() {
        int socket = InetSockets.openUdp(there);
        own((AutoCloseable) () -> Descriptors.close(socket));
        Sockets.setOption(socket, Sockets.SO_REUSEPORT, 1);
        InetSockets.bind(socket, there, Packet.ROCE_PORT);
        SocketFilter program = new SocketFilter();
        program.returnValue(0);
        program.attach(socket, Sockets.SO_ATTACH_REUSEPORT_CBPF);
    }
}
