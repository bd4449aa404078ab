package io.adverb.soft.link.udp;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;
import io.adverb.AddressVector;
import io.adverb.linux.Sockets;
import io.adverb.soft.link.Claim;
import io.adverb.soft.link.Counter;
import io.adverb.soft.link.Envelope;
import io.adverb.soft.link.Flow;
import io.adverb.soft.link.Receiver;
import io.adverb.soft.link.udp.Station.Arrival;
import io.adverb.soft.link.udp.Station.Unreachable;
import io.adverb.soft.link.udp.io.UdpFlow;
import io.adverb.soft.link.udp.io.UdpOptions;
import io.adverb.soft.wire.Icrc;
import io.adverb.soft.wire.Packet;
import io.adverb.soft.wire.PacketBuffer;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Packets from one device to another. */
class TrafficTest extends LinkFixture {
    @ParameterizedTest
    @CsvSource({"true,true,false", "true,false,false", "false,true,false", "true,true,true", "false,false,true"})
    void packetsArriveWholeAndInOrder(boolean sendBursts, boolean receiveBursts, boolean ipv6) {
        Station sender = own(new Station(sendBursts, true));
        InetAddress target = ipv6 ? ipv6Loopback(sender) : there;
        Station receiver = own(new Station(receiveBursts, true)).bind(target);
        Flow flow = sender.flow(ipv6 ? target : here, target);
        Random random = new Random(1);
        int[] lengths = {12, 16, 64, 68, 76, 1036, 4108, 4160};

        int total = 0;
        for (int round = 0; round < 200; round++) {
            byte[][] packets = new byte[1 + random.nextInt(20)][];
            int length = 12;
            for (int i = 0; i < packets.length; i++) {
                length = random.nextInt(4) == 0 ? lengths[random.nextInt(lengths.length)] : length;
                packets[i] = Packets.to(receiver.slot(), length);
                packets[i][11] = (byte) total++;
            }
            sender.send(flow, packets);
            for (byte[] packet : packets) {
                assertThat(receiver.next().packet()).isEqualTo(packet);
            }
        }

        assertThat(sender.count(Counter.PACKETS_SENT)).isEqualTo(total);
        assertThat(receiver.count(Counter.PACKETS_RECEIVED)).isEqualTo(total);
    }

    @Test
    void aFullOutboxFlushesItself() {
        Station receiver = station().bind(there);
        Station sender = station();
        Flow flow = sender.flow(here, there);

        // Growing packets never share a burst.
        for (int i = 0; i < 100; i++) {
            Station.commit(flow, Packets.to(receiver.slot(), 12 + 4 * i));
        }
        assertThat(sender.count(Counter.PACKETS_SENT)).isPositive();
        flow.close();

        for (int i = 0; i < 100; i++) {
            assertThat(receiver.next().packet()).hasSize(12 + 4 * i);
        }
    }

    @Test
    void burstsCarryTheIcrcOfTheirPlace() throws IOException {
        DatagramSocket plain = plainReceiver();
        Station sender = station();
        Flow flow = sender.flow(here, there);
        Flow sameWay = sender.flow(here, there);

        Station.commit(flow, Packets.to(1, 76));
        Station.commit(sameWay, Packets.to(1, 76));
        sender.send(flow, Packets.to(1, 16), Packets.to(1, 16), Packets.to(2, 16), Packets.to(2, 20));
        sender.send(flow, Packets.management(Packets.REP, 1, 1), Packets.management(Packets.REP, 1, 2));

        assertThat(receiveIds(plain, 8)).containsExactly(0, 1, 2, 0, 0, 0, 0, 0);
    }

    @Test
    void aBurstWithAShorterLastPacketArrivesInOneRead() {
        Station receiver = station().bind(there);
        Station sender = station();
        Flow flow = sender.flow(here, there);
        for (int i = 0; i < 32; i++) {
            Station.commit(flow, Packets.to(receiver.slot(), 76));
        }
        sender.send(flow, Packets.to(receiver.slot(), 16));

        receiver.runUntil(() -> !receiver.arrivals.isEmpty());

        assertThat(receiver.arrivals).hasSize(33);
    }

    @Test
    void aRefusedBurstIsSentPacketByPacket() throws IOException {
        DatagramSocket plain = plainReceiver();
        Station sender = station();
        UdpFlow flow = (UdpFlow) sender.flow(here, there);
        // Linux refuses to segment for a socket that sends no checksums.
        Sockets.setOption(flow.socket.descriptor(), Sockets.SO_NO_CHECK, 1);

        sender.send(flow, Packets.to(1, 76), Packets.to(1, 76), Packets.to(1, 16));
        sender.send(flow, Packets.to(1, 76), Packets.to(1, 76));

        assertThat(receiveIds(plain, 5)).containsOnly(0);
        assertThat(sender.count(Counter.BURSTS_REFUSED)).isOne();
        assertThat(sender.count(Counter.PACKETS_SENT)).isEqualTo(5);
    }

    @Test
    void theEnvironmentIsReadOrRefusedByName() {
        assertThat(UdpOptions.parse(null, "")).isEqualTo(new UdpOptions(true, UdpOptions.USUAL_BUFFER_BYTES));
        assertThat(UdpOptions.parse("on", " 212992")).isEqualTo(new UdpOptions(true, 212_992));
        assertThat(UdpOptions.parse(null, "4M").receiveBufferBytes()).isEqualTo(4 << 20);
        assertThat(UdpOptions.parse("OFF ", null).bursts()).isFalse();
        assertThatThrownBy(() -> UdpOptions.parse("no", null)).hasMessageContaining("on or off");
        for (String bytes : new String[] {"big", "-1", "100", "99999999999"}) {
            assertThatThrownBy(() -> UdpOptions.parse(null, bytes)).hasMessageContaining("from 128k to");
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theEnvelopeShowsTheIpHeader(boolean ipv6) {
        Station sender = station();
        InetAddress target = ipv6 ? ipv6Loopback(sender) : there;
        InetAddress source = ipv6 ? target : here;
        Station receiver = station().bind(target);
        byte[] packet = Packets.to(receiver.slot(), 32);
        Flow marked = sender.link.open(AddressVector.to(target)
                .source(source)
                .hopLimit(9)
                .trafficClass(0xb9)
                .flowLabel(0xabcde));

        Station.commit(marked, packet);
        Station.commit(marked, packet);
        sender.send(sender.flow(source, target), packet);

        for (boolean isMarked : new boolean[] {true, true, false}) {
            int label = isMarked && ipv6 ? 0xabcde : 0;
            assertThat(receiver.next())
                    .usingRecursiveComparison()
                    .withEqualsForType(InetAddress::equals, InetAddress.class)
                    .isEqualTo(new Arrival(packet, source, target, 1, isMarked ? 9 : 64, isMarked ? 0xb9 : 0, label));
        }
    }

    @Test
    void junkIsCountedWhileTrafficGoesOn() throws IOException {
        Station receiver = station().bind(there);
        Station sender = station();
        Flow flow = sender.flow(here, there);
        DatagramSocket junk = own(new DatagramSocket(0, here));
        Random random = new Random(2);
        int[] badLengths = {0, 1, 8, 12, 15, 17, 4168, 65507};

        for (int i = 0; i < 2 * badLengths.length; i++) {
            byte[] noise = new byte[i < badLengths.length ? badLengths[i] : 16 * i];
            random.nextBytes(noise);
            junk.send(new DatagramPacket(noise, noise.length, there, Packet.ROCE_PORT));
            sender.send(flow, Packets.to(receiver.slot(), 20));
            assertThat(receiver.next().packet()).hasSize(20);
        }

        assertThat(receiver.count(Counter.DROPPED_BAD_LENGTH)).isEqualTo(badLengths.length);
        assertThat(receiver.count(Counter.DROPPED_BAD_ICRC)).isEqualTo(badLengths.length);
    }

    @Test
    void aClosedPortIsReportedAndCostsNoOtherPacket() {
        Station sender = station();
        Station receiver = station().bind(here);
        Flow nowhere = sender.flow(here, there);
        Flow somewhere = sender.flow(here, here);

        for (int i = 0; i < 3; i++) {
            Station.commit(nowhere, Packets.to(1, 16));
            Station.commit(somewhere, Packets.to(receiver.slot(), 16));
        }
        sender.link.flush();

        receiver.runUntil(() -> receiver.arrivals.size() == 3);
        sender.runUntil(() -> !sender.unreachable.isEmpty());
        assertThat(sender.unreachable).containsOnly(new Unreachable(there, true));
        assertThat(sender.count(Counter.SEND_FAILURES)).isZero();
    }

    @Test
    void eachMemberGetsAMulticastPacketOnce() {
        InetAddress group = ip("239.77.1." + Byte.toUnsignedInt(here.getAddress()[1]));
        Station sender = station();
        Station member = station();
        Station leaver = station();
        sender.link.join(group, here);
        member.link.join(group, here);
        member.link.join(group, there);
        member.link.join(group, there).close();
        Claim left = leaver.link.join(group, here);
        left.close();
        left.close();

        sender.send(sender.flow(here, group), Packets.to(0xff, 40), Packets.to(0xff, 40), Packets.to(0xff, 44));

        for (Station station : List.of(sender, member)) {
            station.runUntil(() -> station.arrivals.size() >= 3);
            station.settle();
            assertThat(station.arrivals).extracting(Arrival::destination).containsExactly(group, group, group);
        }
        leaver.settle();
        assertThat(leaver.arrivals).isEmpty();
        assertThatThrownBy(() -> member.link.join(there, null)).hasMessageContaining("not a multicast group");
    }

    @Test
    void aSpinningReceiverStillSeesItsOtherSockets() {
        Station receiver = station().bind(here).bind(there);
        Station sender = station();

        for (InetAddress target : List.of(here, there, here)) {
            sender.send(sender.flow(here, target), Packets.to(receiver.slot(), 16));
            while (receiver.arrivals.isEmpty() && !Thread.currentThread().isInterrupted()) {
                receiver.link.receive(receiver, receiver.link.nanoTime());
            }
            assertThat(receiver.next().destination()).isEqualTo(target);
        }
    }

    @Test
    void aReceiverMayCloseTheLinkInMidBurst() {
        Station receiver = station().bind(there);
        Station sender = station();
        Tally closing = new Tally() {
            @Override
            public void onPacket(PacketBuffer buffer, long offset, int packetBytes, Envelope envelope) {
                packets++;
                receiver.close();
            }
        };

        byte[] packet = Packets.to(receiver.slot(), 16);
        sender.send(sender.flow(here, there), packet, packet, packet);
        while (closing.packets == 0) {
            receiver.waiter.await(Long.MAX_VALUE);
            receiver.link.receive(closing, receiver.link.nanoTime());
        }

        assertThat(closing.packets).isOne();
    }

    @Test
    void aWaiterEndsOnAWakeUpAndFollowsNewSockets() throws InterruptedException {
        Station station = station();
        station.waiter.wakeUp();
        station.waiter.await(Long.MAX_VALUE);

        Thread sleeper = Thread.ofPlatform().daemon().start(() -> station.waiter.await(Long.MAX_VALUE));
        station.bind(here);
        sleeper.join();

        station.close();
        station.waiter.wakeUp();
    }

    @Test
    void anIdleLinkSleepsUntilTheDeadline() {
        station().bind(here);
        Station station = station().bind(here);

        // Any program's socket that closes on the RoCE port may wake it, so allow several tries.
        station.runUntil(() -> {
            station.settle();
            long deadline = station.link.nanoTime() + 30_000_000;
            station.waiter.await(deadline);
            return station.link.nanoTime() >= deadline && station.link.deadlineNanos() == Long.MAX_VALUE;
        });
    }

    @Test
    void aWarmExchangeAllocatesNothing() {
        Station station = station();
        Flow flow = station.flow(here, here);
        byte[][] packets = {Packets.to(station.slot(), 1036), Packets.to(station.slot(), 16)};
        Tally tally = new Tally();
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();

        long allocated = -1;
        for (int batch = 0; batch < 500 && allocated != 0; batch++) {
            long before = threads.getCurrentThreadAllocatedBytes();
            for (int i = 0; i < 2000; i++) {
                station.send(flow, packets);
                station.waiter.await(0);
                station.link.receive(tally, station.link.nanoTime());
                station.link.receive(tally, station.link.nanoTime());
                station.link.random().nextInt();
            }
            allocated = threads.getCurrentThreadAllocatedBytes() - before;
        }

        assertThat(allocated).isZero();
        assertThat(tally.packets).isPositive();
    }

    private DatagramSocket plainReceiver() throws IOException {
        DatagramSocket socket = own(new DatagramSocket(Packet.ROCE_PORT, there));
        socket.setSoTimeout(20_000);
        return socket;
    }

    /** Returns the IPv4 ID that each packet's ICRC was made for, by the plain definition. */
    private List<Integer> receiveIds(DatagramSocket socket, int count) throws IOException {
        List<Integer> ids = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            DatagramPacket datagram = new DatagramPacket(new byte[512], 512);
            socket.receive(datagram);
            int udpBytes = 8 + datagram.getLength();
            ByteBuffer ip = ByteBuffer.allocate(20 + udpBytes)
                    .putInt(0x4500_0000 | 20 + udpBytes)
                    .putInt(0x4000)
                    .putInt(0x4011_0000)
                    .put(here.getAddress())
                    .put(there.getAddress())
                    .putInt(datagram.getPort() << 16 | Packet.ROCE_PORT)
                    .putInt(udpBytes << 16)
                    .put(Arrays.copyOf(datagram.getData(), datagram.getLength()));
            int id = 0;
            while (id < 64 && !Icrc.isValid(ip.putShort(4, (short) id).array())) {
                id++;
            }
            ids.add(id);
        }
        return ids;
    }

    private static class Tally implements Receiver {
        int packets;

        @Override
        public void onPacket(PacketBuffer buffer, long offset, int packetBytes, Envelope envelope) {
            packets++;
        }

        @Override
        public void onUnreachable(InetAddress destination, boolean portClosed) {}

        @Override
        public void onAddressesChanged() {}
    }
}
