package io.adverb.testkit.transport;

import static io.adverb.Operation.SEND;
import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.AddressVector;
import io.adverb.QueuePair;
import io.adverb.QueuePair.State;
import io.adverb.soft.link.Counter;
import io.adverb.spi.AddressHandleDriver;
import io.adverb.spi.WorkRequest;
import io.adverb.testkit.network.SimulatedPacket;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;

class DatagramTest extends Script {
    private final TestedQueuePair pair = open(QueuePair.Type.DATAGRAM);
    private final AddressHandleDriver handle =
            domain.createAddressHandle(AddressVector.to(peer.host().ipv4()));

    @Test
    void sendsTheRequestsQueueKeyUnlessItIsPrivileged() {
        pair.post(datagram(1, 5, 0x2222), datagram(2, 0, 0x80000001));
        int source = pair.driver.number();
        assertThat(packets())
                .map(SimulatedPacket::bytes)
                .containsExactly(
                        new Frame(0x64, 0)
                                .with(1, 0x40)
                                .word(0x2222)
                                .word(source)
                                .payload(5)
                                .to(0x010009),
                        new Frame(0x64, 1)
                                .with(1, 0x40)
                                .word(TestedQueuePair.QUEUE_KEY)
                                .word(source)
                                .to(0x010009));
        pair.expectCompleted("1 SUCCESS", "2 SUCCESS");
    }

    @Test
    void putsTheIpv4HeaderAtOffsetTwenty() {
        pair.receive(1, 48);
        pair.in(arriving(TestedQueuePair.QUEUE_KEY, 8));
        assertThat(pair.completions())
                .map(one -> one.lengthBytes + " " + one.sourceQueuePair)
                .containsExactly("48 77");
        assertThat(HexFormat.of().formatHex(landed(20, 20))).isEqualTo("4500003c00004000401126af0a0000010a000002");
        assertThat(landed(40, 8)).isEqualTo(Frame.pattern(0, 8));
    }

    @Test
    void nothingThatArrivesFailsItOrIsAnswered() {
        pair.in(arriving(TestedQueuePair.QUEUE_KEY, 8));
        expect();
        pair.receive(1, 48);
        pair.in(arriving(TestedQueuePair.QUEUE_KEY + 1, 8), arriving(TestedQueuePair.QUEUE_KEY, 9), Frame.send(0, 8));
        expect();
        expectNothingLanded();
        pair.in(arriving(TestedQueuePair.QUEUE_KEY, 8));
        pair.expectCompleted("1 SUCCESS");
        assertThat(count(Counter.DROPPED_NO_RECEIVE)).isOne();
        assertThat(count(Counter.QUEUE_KEY_VIOLATIONS)).isOne();
        assertThat(count(Counter.DROPPED_DAMAGED_MESSAGE)).isOne();
        assertThat(count(Counter.DROPPED_NOT_RECEIVING)).isOne();
    }

    @Test
    void aDatagramLongerThanThePathOrWithoutAHandleIsASendError() {
        pair.post(datagram(1, 4097, 0));
        assertThat(pair.state()).isEqualTo(State.SEND_ERROR);
        pair.moveTo(State.READY_TO_SEND);
        handle.close();
        pair.post(datagram(2, 8, 0));
        pair.expectCompleted("1 LOCAL_LENGTH_ERROR", "2 LOCAL_OPERATION_ERROR");
        expect();
    }

    private WorkRequest datagram(long id, int bytes, int queueKey) {
        WorkRequest send = request(SEND, id, bytes);
        send.addressHandle = handle;
        send.remoteQueuePair = 0x010009;
        send.queueKey = queueKey;
        return send;
    }

    private static Frame arriving(int queueKey, int bytes) {
        return new Frame(0x64, 123).word(queueKey).word(77).payload(bytes);
    }
}
