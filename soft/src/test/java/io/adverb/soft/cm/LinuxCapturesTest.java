package io.adverb.soft.cm;

import static io.adverb.ConnectionEvent.Type.CONNECT_REQUEST;
import static io.adverb.ConnectionEvent.Type.CONNECT_RESPONSE;
import static io.adverb.ConnectionEvent.Type.DISCONNECTED;
import static io.adverb.ConnectionEvent.Type.ESTABLISHED;
import static io.adverb.PortSpace.DATAGRAM;
import static io.adverb.PortSpace.RELIABLE;
import static io.adverb.QueuePair.State.READY_TO_RECEIVE;
import static io.adverb.QueuePair.State.READY_TO_SEND;
import static io.adverb.soft.cm.message.MadFields.RECEIVER_ID;
import static io.adverb.soft.cm.message.MadFields.SENDER_ID;
import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.ConnectionParameters;
import io.adverb.PortSpace;
import io.adverb.soft.cm.message.IpService;
import io.adverb.soft.cm.message.Mad;
import io.adverb.soft.cm.message.MadField;
import io.adverb.soft.cm.message.MadFields.Rep;
import io.adverb.soft.cm.message.MadFields.Req;
import io.adverb.soft.cm.message.MadFields.SidrRep;
import io.adverb.soft.cm.message.MadFields.SidrReq;
import io.adverb.soft.wire.CapturedPacket;
import io.adverb.soft.wire.Pcap;
import io.adverb.spi.TimerCodes;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Plays each side of Linux's conversations. Our messages must equal Linux's, bit for bit, but for what is random. */
class LinuxCapturesTest {
    private static final int MAD_OFFSET = 12 + 8;
    private static final MadField TRANSACTION = new MadField(64, 64);
    private static final int LAST_PLAIN_REQUEST = 0x0c;
    private static final int RPING_PORT = 7174;

    private final World world = new World(1);
    private List<CapturedPacket> packets;
    private CmNode us;
    private InetAddress linux;

    private void play(String capture, boolean asServer) {
        packets = Pcap.capture(capture);
        CapturedPacket request = packets.getFirst();
        us = world.add((asServer ? request.destination() : request.source()).getHostAddress());
        linux = asServer ? request.source() : request.destination();
    }

    private Mad captured(Mad.Kind kind) {
        return packets.stream()
                .filter(packet -> destinationQueuePair(packet) == 1)
                .map(packet -> Mad.read(MemorySegment.ofArray(packet.transportPacket()), MAD_OFFSET))
                .filter(message -> message.kind() == kind)
                .findFirst()
                .orElseThrow();
    }

    private static int destinationQueuePair(CapturedPacket packet) {
        return ByteBuffer.wrap(packet.transportPacket()).getInt(4) & 0xffffff;
    }

    private CapturedPacket firstRequestFrom(InetAddress source) {
        return packets.stream()
                .filter(packet -> packet.source().equals(source) && packet.transportPacket()[0] <= LAST_PLAIN_REQUEST)
                .findFirst()
                .orElseThrow();
    }

    private void hear(Mad message) {
        us.receive(message.segment(), linux, us.at(0).getAddress());
    }

    private void assertSent(Mad expected, MadField... random) {
        Mad ours = us.sent.getLast();
        for (MadField field : random) {
            expected.set(field, ours.getLong(field));
        }
        assertThat(hex(ours)).isEqualTo(hex(expected));
    }

    private static String hex(Mad message) {
        return HexFormat.ofDelimiter(" ").formatHex(message.segment().toArray(ValueLayout.JAVA_BYTE));
    }

    /** Checks our attributes against the first data packet that Linux sent in our place. */
    private void assertWouldSendLikeLinux(IdUser program) {
        CapturedPacket data = firstRequestFrom(us.at(0).getAddress());
        assertThat(program.id.attributesFor(READY_TO_SEND).sendPsn())
                .isEqualTo(ByteBuffer.wrap(data.transportPacket()).getInt(8) & 0xffffff);
        assertThat(program.id.attributesFor(READY_TO_RECEIVE).remoteQueuePairNumber())
                .isEqualTo(destinationQueuePair(data));
    }

    private ConnectionParameters rpingParameters() {
        return ConnectionParameters.defaults()
                .queuePairNumber(destinationQueuePair(firstRequestFrom(linux)))
                .incomingReadDepth(1)
                .outgoingReadDepth(1);
    }

    private IdUser routeLike(PortSpace space, byte[] ipHeader, long serviceId) {
        IdUser program = us.newId(space);
        program.id.resolveAddress(
                us.at(IpService.sourcePort(ipHeader)), new InetSocketAddress(linux, IpService.port(serviceId)));
        program.id.resolveRoute();
        program.notices.clear();
        return program;
    }

    @ParameterizedTest
    @ValueSource(strings = {"rping-v4.pcap", "rping-v6.pcap"})
    void asRpingsServer(String capture) {
        play(capture, true);
        us.guid = captured(Mad.Kind.REP).getLong(Rep.GUID);
        IdUser listener = us.listen(RELIABLE, RPING_PORT, 1);
        hear(captured(Mad.Kind.REQ));
        IdUser passive = listener.requests.getFirst();
        assertWouldSendLikeLinux(passive);
        assertThat(passive.id.pathMtuBytes()).isEqualTo(1024);
        assertThat(passive.id.attributesFor(READY_TO_SEND).ackTimeout()).isEqualTo(TimerCodes.ackTimeout(17));

        passive.id.accept(rpingParameters(), false);
        assertSent(captured(Mad.Kind.REP), SENDER_ID, Rep.STARTING_PSN);
        int localId = us.sent.getLast().get(SENDER_ID);
        hear(captured(Mad.Kind.RTU).set(RECEIVER_ID, localId));
        hear(captured(Mad.Kind.DREQ).set(RECEIVER_ID, localId));
        assertSent(captured(Mad.Kind.DREP), SENDER_ID);
        assertThat(passive.heard()).containsExactly(CONNECT_REQUEST, ESTABLISHED, DISCONNECTED);
    }

    @ParameterizedTest
    @ValueSource(strings = {"rping-v4.pcap", "rping-v6.pcap"})
    void asRpingsClient(String capture) {
        play(capture, false);
        Mad request = captured(Mad.Kind.REQ);
        us.guid = request.getLong(Req.GUID);
        IdUser active = routeLike(RELIABLE, request.getBytes(Req.IP_HEADER), request.getLong(Req.SERVICE_ID));
        active.id.setAckTimeout(TimerCodes.ackTimeout(17));
        active.id.connect(rpingParameters(), false);
        assertSent(request, TRANSACTION, SENDER_ID, Req.STARTING_PSN, Req.FLOW_LABEL);

        int localId = request.get(SENDER_ID);
        hear(captured(Mad.Kind.REP).set(RECEIVER_ID, localId));
        assertSent(captured(Mad.Kind.RTU).set(TRANSACTION, request.transaction()), SENDER_ID);
        assertWouldSendLikeLinux(active);
        active.id.disconnect();
        assertSent(captured(Mad.Kind.DREQ), TRANSACTION, SENDER_ID);
        hear(captured(Mad.Kind.DREP).set(RECEIVER_ID, localId));
        assertThat(active.heard()).containsExactly(CONNECT_RESPONSE, DISCONNECTED);
    }

    @Test
    void withNoListener() {
        play("cm-reject.pcap", true);
        hear(captured(Mad.Kind.REQ));
        assertSent(captured(Mad.Kind.REJ));
    }

    @Test
    void withNoDatagramService() {
        play("ud-sidr-reject.pcap", true);
        hear(captured(Mad.Kind.SIDR_REQ));
        assertSent(captured(Mad.Kind.SIDR_REP));
    }

    @Test
    void asUdaddysServer() {
        play("ud-sidr.pcap", true);
        IdUser listener = us.listen(DATAGRAM, RPING_PORT, 1);
        hear(captured(Mad.Kind.SIDR_REQ));
        int queuePair = destinationQueuePair(packets.get(2));
        listener.requests.getFirst().id.accept(ConnectionParameters.defaults().queuePairNumber(queuePair), false);
        assertSent(captured(Mad.Kind.SIDR_REP));
    }

    @Test
    void asUdaddysClient() {
        play("ud-sidr.pcap", false);
        Mad request = captured(Mad.Kind.SIDR_REQ);
        IdUser asking = routeLike(DATAGRAM, request.getBytes(SidrReq.IP_HEADER), request.getLong(SidrReq.SERVICE_ID));
        asking.id.connect(ConnectionParameters.defaults(), false);
        assertSent(request, TRANSACTION, SidrReq.REQUEST_ID);
        hear(captured(Mad.Kind.SIDR_REP).set(SidrRep.REQUEST_ID, request.get(SidrReq.REQUEST_ID)));
        assertThat(asking.last().parameters().queuePairNumber()).isEqualTo(destinationQueuePair(packets.get(2)));
    }
}
