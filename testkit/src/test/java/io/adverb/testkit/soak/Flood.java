package io.adverb.testkit.soak;

import io.adverb.AddressVector;
import io.adverb.soft.cm.message.IpService;
import io.adverb.soft.cm.message.Mad;
import io.adverb.soft.cm.message.MadFields;
import io.adverb.soft.cm.message.MadFields.Req;
import io.adverb.soft.link.Flow;
import io.adverb.soft.link.Link;
import io.adverb.soft.link.udp.UdpLink;
import io.adverb.soft.wire.Packet;
import io.adverb.soft.wire.ServiceSpace;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.SplittableRandom;

/** From the far one of the {@link RoutedHosts}, sends the near one connection requests, all different, and junk. */
public final class Flood {
    static final int UNREAD_PORT = 7001;
    static final int REJECTING_PORT = 7002;

    private static final int CLOSED_PORT = 7003;
    private static final int HEADER_BYTES = 20;

    private Flood() {}

    public static void main(String[] arguments) throws IOException {
        Thread.ofPlatform().daemon().start(Jvm.task(Flood::send));
        Jvm.awaitParent();
    }

    private static void send() throws IOException, InterruptedException {
        InetAddress source = InetAddress.ofLiteral(RoutedHosts.FAR);
        InetAddress target = InetAddress.ofLiteral(RoutedHosts.NEAR);
        SplittableRandom random = new SplittableRandom(1);
        Link link = UdpLink.open();
        Flow flow = link.open(AddressVector.to(target).source(source));
        Mad request = Mad.of(Mad.Kind.REQ, 1)
                .set(Req.PATH_MTU, Mad.mtuCode(1024))
                .set(Req.IP_HEADER, IpService.header(new InetSocketAddress(source, 9), target));
        try (DatagramSocket socket = new DatagramSocket()) {
            for (int number = 1; ; number++) {
                int port = number % 8 == 0 ? UNREAD_PORT : number % 8 == 1 ? CLOSED_PORT : REJECTING_PORT;
                request.set(MadFields.SENDER_ID, number).set(Req.SERVICE_ID, ServiceSpace.TCP.serviceId(port));
                sendManagement(flow, request.segment());
                if (number % 8 == 0) {
                    byte[] junk = new byte[16 + 4 * random.nextInt(300)];
                    random.nextBytes(junk);
                    socket.send(new DatagramPacket(junk, random.nextInt(junk.length), target, Packet.ROCE_PORT));
                    // This copy has a right ICRC, and so reaches the parser.
                    long offset = flow.reserve(junk.length);
                    flow.buffer().segment().asSlice(offset).copyFrom(MemorySegment.ofArray(junk));
                    flow.commit();
                }
                if (number % 64 == 0) {
                    link.flush();
                    Thread.sleep(1);
                }
            }
        }
    }

    private static void sendManagement(Flow flow, MemorySegment mad) {
        long offset = flow.reserve(HEADER_BYTES + (int) mad.byteSize());
        MemorySegment packet = flow.buffer().segment().asSlice(offset);
        // A datagram's headers, from queue pair 1 to queue pair 1.
        packet.asByteBuffer()
                .putInt(0x6400_ffff)
                .putInt(1)
                .putInt(0)
                .putInt(0x8001_0000)
                .putInt(1);
        packet.asSlice(HEADER_BYTES).copyFrom(mad);
        flow.commit();
    }
}
