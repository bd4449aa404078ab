package io.adverb.testkit.transport;

import static io.adverb.DeviceEvent.Type.QUEUE_PAIR_ACCESS_ERROR;
import static io.adverb.DeviceEvent.Type.QUEUE_PAIR_REQUEST_ERROR;
import static io.adverb.Operation.READ;
import static io.adverb.Operation.RECEIVE;
import static io.adverb.Operation.SEND;
import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.Access;
import io.adverb.AddressVector;
import io.adverb.DeviceEvent;
import io.adverb.QueuePair.State;
import io.adverb.soft.link.Counter;
import io.adverb.spi.Rights;
import java.util.EnumSet;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** What a responder checks before it touches memory, and what each end then reports. */
class RemoteChecksTest extends Script {
    @ParameterizedTest
    @EnumSource(names = {"REMOTE_READ", "REMOTE_WRITE", "REMOTE_ATOMIC"})
    void deniesAWrongKeyDomainRangeOrRight(Access access) {
        int foreignKey = device.createDomain()
                .register(blank, BLANK, ALL_RIGHTS, () -> {})
                .remoteKey();
        int weakKey = domain.register(blank, BLANK, ALL_RIGHTS & ~Rights.of(access), () -> {})
                .remoteKey();
        var closed = domain.register(blank, BLANK, ALL_RIGHTS, () -> {});
        closed.close();
        for (int key : new int[] {0, blankKey ^ 1, blankKey ^ 0x100, foreignKey, weakKey, closed.remoteKey()}) {
            expectRefusal(connect(), using(access, BLANK, key), "NAK_ACCESS 0", QUEUE_PAIR_ACCESS_ERROR);
        }
        for (long address : new long[] {BLANK - 8, BLANK + REGION_BYTES, -8, BLANK + Long.MIN_VALUE}) {
            expectRefusal(connect(), using(access, address, blankKey), "NAK_ACCESS 0", QUEUE_PAIR_ACCESS_ERROR);
        }
        assertThat(count(Counter.ERROR_NAKS_SENT)).isEqualTo(10);
        connect().in(using(access, BLANK + REGION_BYTES - 8, blankKey));
        assertThat(packets())
                .singleElement()
                .extracting(answer -> answer.syndrome())
                .isEqualTo(Frame.ACK);
    }

    @ParameterizedTest
    @EnumSource(names = {"REMOTE_READ", "REMOTE_WRITE", "REMOTE_ATOMIC"})
    void refusesWhatTheQueuePairDoesNotAllow(Access access) {
        TestedQueuePair pair = connect(all -> all.access(EnumSet.complementOf(EnumSet.of(access))));
        expectRefusal(pair, using(access, BLANK, blankKey), "NAK_INVALID 0", QUEUE_PAIR_REQUEST_ERROR);
    }

    @Test
    void refusesAMisalignedAtomicAndAnOverlongRead() {
        expectRefusal(
                connect(), Frame.fetchAndAdd(0, BLANK + 4, blankKey, 1), "NAK_INVALID 0", QUEUE_PAIR_REQUEST_ERROR);
        expectRefusal(connect(), Frame.read(0, BLANK, blankKey, 0x80000001), "NAK_INVALID 0", QUEUE_PAIR_REQUEST_ERROR);
    }

    @Test
    void aWriteThatWillNotFitChangesNothing() {
        Frame first = Frame.of(Op.WRITE_FIRST, 0)
                .range(BLANK + REGION_BYTES - MTU, blankKey, MTU + 1)
                .payload(MTU);
        expectRefusal(connect(), first, "NAK_ACCESS 0", QUEUE_PAIR_ACCESS_ERROR);
    }

    @Test
    void aKeyStopsWorkingInTheMiddleOfAWrite() {
        var region = domain.register(blank, BLANK, ALL_RIGHTS, () -> {});
        TestedQueuePair pair = connect();
        pair.in(Frame.of(Op.WRITE_FIRST, 0)
                .range(BLANK, region.remoteKey(), MTU + 8)
                .payload(MTU));
        expect();
        region.close();
        blank.fill((byte) 0);
        expectRefusal(pair, Frame.of(Op.WRITE_LAST, 1).payload(8), "NAK_ACCESS 1", QUEUE_PAIR_ACCESS_ERROR);
    }

    @Test
    void aReadThatLosesItsKeyMidwayDoesNotBlameALaterReceive() {
        AddressVector slow = AddressVector.to(peer.host().ipv4()).rateMegabitsPerSecond(2500);
        TestedQueuePair pair = connect(all -> all.addressVector(slow));
        pair.receive(1, 2 * MTU);
        pair.in(
                Frame.read(0, FULL, fullKey, REGION_BYTES),
                Frame.of(Op.SEND_FIRST, 256).payload(MTU));
        network.runUntil(() -> count(Counter.PACKETS_SENT) > 0);
        fullRegion.close();
        runMillis(1);
        assertThat(packets().getLast().syndrome()).isEqualTo(Frame.NAK_ACCESS);
        pair.expectCompleted("1 FLUSHED");
        assertThat(pair.events).containsExactly(QUEUE_PAIR_ACCESS_ERROR);
    }

    @Test
    void emptyRequestsNeedNoKey() {
        TestedQueuePair pair = connect();
        pair.receive(request(RECEIVE, 1, 0, 0, 0));
        pair.in(Frame.of(Op.WRITE_ONLY_IMMEDIATE, 0).range(1, 2, 0).word(3), Frame.read(1, 1, 2, 0));
        expect("RESPONSE_ONLY 1");
        pair.expectCompleted("1 SUCCESS");
    }

    @Test
    void theReceiveInHandReportsTheFailure() {
        expectFailedReceive(blankKey, Frame.send(0, 9), "NAK_INVALID 0", "LOCAL_LENGTH_ERROR");
        expectFailedReceive(blankKey ^ 1, Frame.send(0, 8), "NAK_OPERATION 0", "LOCAL_PROTECTION_ERROR");
        int readOnlyKey = domain.register(blank, BLANK, 0, () -> {}).localKey();
        expectFailedReceive(readOnlyKey, Frame.send(0, 8), "NAK_OPERATION 0", "LOCAL_PROTECTION_ERROR");
        Frame write =
                Frame.of(Op.WRITE_ONLY_IMMEDIATE, 0).range(BLANK, 0, 8).word(1).payload(8);
        expectFailedReceive(blankKey, write, "NAK_ACCESS 0", "LOCAL_ACCESS_ERROR");
        Frame invalidate = Frame.of(Op.SEND_ONLY_INVALIDATE, 0).word(blankKey);
        expectFailedReceive(blankKey, invalidate, "NAK_ACCESS 0", "LOCAL_ACCESS_ERROR");
    }

    @ParameterizedTest
    @CsvSource({
        "0x61, REMOTE_INVALID_REQUEST",
        "0x62, REMOTE_ACCESS_ERROR",
        "0x63, REMOTE_OPERATION_ERROR",
        "0x65, BAD_RESPONSE"
    })
    void aNakFailsItsRequestBetweenSuccessesAndFlushes(int syndrome, String status) {
        TestedQueuePair pair = connect();
        var unsignalled = request(SEND, 3, 8);
        unsignalled.flags = 0;
        pair.receive(4, 8);
        pair.post(request(SEND, 1, 8), request(SEND, 2, 2 * MTU), unsignalled);
        pair.in(Frame.nak(syndrome, 2));
        pair.expectCompleted("1 SUCCESS", "2 " + status, "3 FLUSHED", "4 FLUSHED");
        pair.post(SEND, 5, 8);
        pair.receive(6, 8);
        pair.expectCompleted("5 FLUSHED", "6 FLUSHED");
        assertThat(count(Counter.ERROR_NAKS_RECEIVED)).isOne();
    }

    @Test
    void aReadWhoseResponseWasLostBeforeANakIsNeverASuccess() {
        TestedQueuePair pair = connect();
        pair.post(request(READ, 1, 8), request(SEND, 2, 8), request(SEND, 3, 8));
        pair.in(Frame.nak(Frame.NAK_INVALID, 1));
        pair.expectCompleted("1 FLUSHED", "2 REMOTE_INVALID_REQUEST", "3 FLUSHED");
    }

    private static Frame using(Access access, long address, int key) {
        return switch (access) {
            case REMOTE_READ -> Frame.read(0, address, key, 8);
            case REMOTE_WRITE -> Frame.write(0, address, key, 8);
            default -> Frame.fetchAndAdd(0, address, key, 1);
        };
    }

    private void expectRefusal(TestedQueuePair pair, Frame request, String nak, DeviceEvent.Type event) {
        pair.receive(1, 8);
        pair.receive(2, 8);
        pair.in(request, Frame.write(0, BLANK, blankKey, 8));
        expect(nak);
        pair.expectCompleted("1 FLUSHED", "2 FLUSHED");
        assertThat(pair.events).containsExactly(event);
        assertThat(pair.state()).isEqualTo(State.ERROR);
        expectNothingLanded();
    }

    private void expectFailedReceive(int key, Frame request, String nak, String status) {
        TestedQueuePair pair = connect();
        pair.receive(request(RECEIVE, 1, key, BLANK, 8));
        pair.receive(2, 8);
        pair.in(request);
        expect(nak);
        pair.expectCompleted("1 " + status, "2 FLUSHED");
        expectNothingLanded();
    }
}
