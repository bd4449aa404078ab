package io.adverb.testkit.transport;

import static io.adverb.Operation.READ;
import static io.adverb.Operation.RECEIVE;
import static io.adverb.Operation.SEND;
import static io.adverb.Operation.WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.spi.WorkRequest;
import io.adverb.testkit.network.SimulatedPacket;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SegmentationTest extends Script {
    @ParameterizedTest
    @ValueSource(ints = {256, 512, 1024, 2048, 4096})
    void cutsSendsAndWritesAtThePathMtu(int mtu) {
        openWindow();
        TestedQueuePair pair = connect(all -> all.pathMtuBytes(mtu));
        WorkRequest write = flagged(request(WRITE, 5, mtu + 2), WorkRequest.WITH_IMMEDIATE | WorkRequest.SOLICITED);
        write.immediate = 0xfeed0001;
        pair.post(request(SEND, 1, 0), request(SEND, 2, mtu - 1), request(SEND, 3, mtu), request(SEND, 4, 2 * mtu + 1));
        pair.post(write);
        expectBytes(
                Frame.send(0, 0),
                Frame.send(1, mtu - 1),
                Frame.send(2, mtu),
                Frame.of(Op.SEND_FIRST, 3).payload(mtu),
                Frame.of(Op.SEND_MIDDLE, 4).payload(mtu, mtu),
                Frame.of(Op.SEND_LAST, 5).askingAck().payload(2 * mtu, 1),
                Frame.of(Op.WRITE_FIRST, 6).range(FAR_ADDRESS, FAR_KEY, mtu + 2).payload(mtu),
                Frame.of(Op.WRITE_LAST_IMMEDIATE, 7)
                        .with(1, 0x80)
                        .askingAck()
                        .word(0xfeed0001)
                        .payload(mtu, 2));
    }

    @ParameterizedTest
    @ValueSource(ints = {256, 512, 1024, 2048, 4096})
    void cutsReadResponsesAtThePathMtu(int mtu) {
        TestedQueuePair pair = connect(all -> all.pathMtuBytes(mtu));
        pair.in(Frame.read(0, FULL, fullKey, 2 * mtu + 3), Frame.read(3, FULL, fullKey, mtu), Frame.read(4, 0, 0, 0));
        expectBytes(
                Frame.of(Op.RESPONSE_FIRST, 0).word(0x1f000001).payload(mtu),
                Frame.of(Op.RESPONSE_MIDDLE, 1).payload(mtu, mtu),
                Frame.of(Op.RESPONSE_LAST, 2).word(0x1f000001).payload(2 * mtu, 3),
                Frame.of(Op.RESPONSE_ONLY, 3).word(0x1f000002).payload(mtu),
                Frame.of(Op.RESPONSE_ONLY, 4).word(0x1f000003));
    }

    @Test
    void gathersPiecesAcrossPacketBoundaries() {
        WorkRequest send = request(SEND, 1, 1000);
        send.addPiece(0, 0, 0);
        send.addPiece(fullKey, FULL + 1000 + 251, 30);
        send.addPiece(fullKey, FULL + 1030 + 502, 70);
        connect().post(send);
        expectBytes(
                Frame.of(Op.SEND_FIRST, 0).payload(MTU),
                Frame.of(Op.SEND_LAST, 1).askingAck().payload(MTU, 76));
    }

    @Test
    void scattersOverPiecesAndLeavesPaddingOut() {
        TestedQueuePair pair = connect();
        WorkRequest receive = request(RECEIVE, 1, 1000);
        receive.addPiece(blankKey, BLANK + 2000, 100);
        pair.receive(receive);
        blank.fill((byte) -1);
        pair.in(
                Frame.of(Op.SEND_FIRST, 0).payload(MTU),
                Frame.of(Op.SEND_LAST, 1).payload(MTU, 1));
        assertThat(pair.completions()).map(one -> one.lengthBytes).containsExactly(1025L);
        assertThat(landed(0, 1000)).isEqualTo(Frame.pattern(0, 1000));
        assertThat(landed(2000, 25)).isEqualTo(Frame.pattern(1000, 25));
        assertThat(landed(1000, 1000)).containsOnly(-1);
        assertThat(landed(2025, 100)).containsOnly(-1);
    }

    /** Before the first round trip, a part is one small burst. */
    @Test
    void asksForALongReadInParts() {
        connect(all -> all.outgoingReadDepth(16)).post(READ, 1, (8 << 10) + 5);
        expectBytes(
                Frame.read(0, FAR_ADDRESS, FAR_KEY, 8 << 10).askingAck(),
                Frame.read(8, FAR_ADDRESS + (8 << 10), FAR_KEY, 5).askingAck());
    }

    private void expectBytes(Frame... frames) {
        List<SimulatedPacket> packets = packets();
        assertThat(packets).hasSameSizeAs(frames);
        for (int index = 0; index < frames.length; index++) {
            byte[] withMigReq = frames[index].with(1, 0x40).to(peer.queuePairNumber(7));
            assertThat(packets.get(index).bytes()).as("packet %d", index).isEqualTo(withMigReq);
        }
    }
}
