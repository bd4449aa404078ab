package io.adverb.soft.link.portable;

import io.adverb.AddressVector;
import io.adverb.soft.link.Counter;
import io.adverb.soft.link.Counters;
import io.adverb.soft.link.Flow;
import io.adverb.soft.wire.Gid;
import io.adverb.soft.wire.Icrc;
import io.adverb.soft.wire.IcrcCalculator;
import io.adverb.soft.wire.Packet;
import io.adverb.soft.wire.PacketBuffer;
import java.lang.foreign.Arena;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;

/** Room for the one packet that a device is sending. The JDK has no call that sends several. */
final class PortableSender {
    private final Counters counters;
    private final PacketBuffer packet =
            new PacketBuffer(Arena.ofAuto().allocate((long) IcrcCalculator.MAX_PACKET_BYTES + Icrc.BYTES, Long.BYTES));
    private final ByteBuffer datagram = packet.segment().asByteBuffer();
    private final IcrcCalculator icrc = new IcrcCalculator(packet.segment());
    private int packetBytes;

    PortableSender(Counters counters) {
        this.counters = counters;
    }

    Flow open(AddressClaims.Hold source, AddressVector vector) {
        return new PortableFlow(source, vector);
    }

    private final class PortableFlow implements Flow {
        private final AddressClaims.Hold source;
        private final Gid destination;
        private final InetSocketAddress target;
        private final int trafficClass;

        PortableFlow(AddressClaims.Hold source, AddressVector vector) {
            this.source = source;
            destination = Gid.of(vector.destination());
            target = new InetSocketAddress(
                    Interfaces.scoped(vector.destination(), source.sockets.local), Packet.ROCE_PORT);
            trafficClass = vector.trafficClass();
        }

        @Override
        public long reserve(int bytes) {
            packetBytes = bytes;
            return 0;
        }

        @Override
        public PacketBuffer buffer() {
            return packet;
        }

        @Override
        public void commit() {
            seal();
            send();
        }

        @Override
        public void commitDamaged() {
            seal();
            icrc.spoil(0, packetBytes);
            send();
        }

        @Override
        public void close() {
            source.close();
        }

        private void seal() {
            icrc.address(source.sockets.gid, source.sockets.sendPort, destination);
            icrc.seal(0, packetBytes, 0);
        }

        private void send() {
            boolean sent = source.sockets.send(datagram.clear().limit(packetBytes + Icrc.BYTES), target, trafficClass);
            counters.increment(sent ? Counter.PACKETS_SENT : Counter.SEND_FAILURES);
        }
    }
}
