package io.adverb.testkit.transport;

import static io.adverb.Operation.BIND_WINDOW;
import static io.adverb.Operation.FETCH_AND_ADD;
import static io.adverb.Operation.INVALIDATE;
import static io.adverb.Operation.READ;
import static io.adverb.Operation.RECEIVE;
import static io.adverb.Operation.SEND;
import static io.adverb.Operation.WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.Window;
import io.adverb.spi.RegionDriver;
import io.adverb.spi.Rights;
import io.adverb.spi.WorkRequest;
import org.junit.jupiter.api.Test;

/** What a requester checks of its own requests, most of which only a raw driver's user can get wrong. */
class LocalChecksTest extends Script {
    @Test
    void aBadKeyDomainRangeOrRightIsAProtectionError() {
        int foreignKey = device.createDomain()
                .register(blank, BLANK, ALL_RIGHTS, () -> {})
                .localKey();
        expectFailure(request(SEND, 2, fullKey ^ 1, FULL, 8), "LOCAL_PROTECTION_ERROR");
        expectFailure(request(SEND, 2, foreignKey, BLANK, 8), "LOCAL_PROTECTION_ERROR");
        expectFailure(request(WRITE, 2, fullKey, FULL - 1, 8), "LOCAL_PROTECTION_ERROR");
        expectFailure(request(WRITE, 2, fullKey, FULL + 1, REGION_BYTES), "LOCAL_PROTECTION_ERROR");
        expectFailure(request(READ, 2, fullKey, FULL, 8), "LOCAL_PROTECTION_ERROR");
        expectFailure(request(FETCH_AND_ADD, 2, fullKey, FULL, 8), "LOCAL_PROTECTION_ERROR");
    }

    @Test
    void anImpossibleLengthIsALengthError() {
        expectFailure(request(SEND, 2, (1L << 31) + 1), "LOCAL_LENGTH_ERROR");
        expectFailure(request(FETCH_AND_ADD, 2, 4), "LOCAL_LENGTH_ERROR");
        expectFailure(inline(request(SEND, 2, TestedQueuePair.INLINE_BYTES + 1)), "LOCAL_LENGTH_ERROR");
    }

    @Test
    void anImpossibleRequestIsAnOperationError() {
        WorkRequest scattered = request(SEND, 2, 1);
        for (int piece = 0; piece < TestedQueuePair.PIECES; piece++) {
            scattered.addPiece(fullKey, FULL, 1);
        }
        expectFailure(scattered, "LOCAL_OPERATION_ERROR");
        expectFailure(request(RECEIVE, 2, 8), "LOCAL_OPERATION_ERROR");
        expectFailure(inline(request(READ, 2, 8)), "LOCAL_OPERATION_ERROR");
        expectFailure(flagged(request(WRITE, 2, 8), WorkRequest.WITH_INVALIDATE), "LOCAL_OPERATION_ERROR");
        expectFailure(request(INVALIDATE, 2, 0), "LOCAL_OPERATION_ERROR");
    }

    @Test
    void aReadNeedsAnOutgoingDepth() {
        TestedQueuePair pair = connect(all -> all.outgoingReadDepth(0));
        pair.post(READ, 1, 8);
        expect();
        pair.expectCompleted("1 LOCAL_OPERATION_ERROR");
    }

    @Test
    void aBindCannotGrantMoreThanItsRegionHas() {
        int windowKey = domain.createWindow(Window.Type.TYPE_2).firstKey();
        int unbindableKey =
                domain.register(blank, BLANK, Rights.LOCAL_WRITE, () -> {}).localKey();
        expectFailure(bind(windowKey, fullKey, FULL, Rights.REMOTE_WRITE), "WINDOW_BIND_ERROR");
        expectFailure(bind(windowKey, unbindableKey, BLANK, Rights.REMOTE_READ), "WINDOW_BIND_ERROR");
        expectFailure(bind(windowKey, fullKey, FULL + REGION_BYTES - 8, Rights.REMOTE_READ), "WINDOW_BIND_ERROR");
        expectFailure(bind(blankKey, fullKey, FULL, Rights.REMOTE_READ), "WINDOW_BIND_ERROR");
    }

    @Test
    void aTypeTwoWindowServesOnlyPeersOfItsQueuePairUntilInvalidated() {
        int windowKey = domain.createWindow(Window.Type.TYPE_2).firstKey();
        TestedQueuePair owner = connect();
        owner.post(bind(windowKey, fullKey, FULL + 100, Rights.REMOTE_READ | Rights.ZERO_BASED));
        owner.in(Frame.read(0, 3, windowKey, 1));
        assertThat(packets()).map(response -> response.field(16, 1)).containsExactly(103);
        connect().in(Frame.read(0, 3, windowKey, 1));
        expect("NAK_ACCESS 0");
        expectFailure(request(SEND, 2, windowKey, 0, 8), "LOCAL_PROTECTION_ERROR");

        owner.receive(3, 0);
        owner.in(Frame.of(Op.SEND_ONLY_INVALIDATE, 1).word(windowKey), Frame.read(2, 3, windowKey, 1));
        expect("NAK_ACCESS 2");
        owner.expectCompleted("2 SUCCESS", "3 SUCCESS");
    }

    @Test
    void memoryWithdrawnUnderARequestIsNeitherResentNorFilled() {
        RegionDriver region = domain.register(blank, BLANK, ALL_RIGHTS, () -> {});
        TestedQueuePair sender = connect();
        TestedQueuePair reader = connect();
        sender.post(request(SEND, 1, region.localKey(), BLANK, 8));
        reader.post(request(READ, 1, region.localKey(), BLANK, 8));
        packets();
        region.close();
        sender.in(Frame.nak(Frame.NAK_SEQUENCE, 0));
        reader.in(Frame.response(Op.RESPONSE_ONLY, 0, 1, 8));
        expect();
        sender.expectCompleted("1 LOCAL_PROTECTION_ERROR");
        reader.expectCompleted("1 LOCAL_PROTECTION_ERROR");
        expectNothingLanded();
    }

    private WorkRequest inline(WorkRequest request) {
        request.pieces.clear();
        request.inlineData = blank;
        return request;
    }

    private static WorkRequest bind(int windowKey, int regionKey, long address, int rights) {
        WorkRequest bind = request(BIND_WINDOW, 2, regionKey, address, 16);
        bind.remoteKey = windowKey;
        bind.windowRights = rights;
        return bind;
    }

    /** The bad request sends nothing, and is reported in its place: after the one before it has been acknowledged. */
    private void expectFailure(WorkRequest bad, String status) {
        TestedQueuePair pair = connect();
        pair.post(request(SEND, 1, 8), bad, request(SEND, 3, 8));
        expect("SEND_ONLY 0");
        pair.expectCompleted();
        pair.in(Frame.ack(0));
        expect();
        pair.expectCompleted("1 SUCCESS", "2 " + status, "3 FLUSHED");
    }
}
