package io.adverb.testkit.transport;

import static io.adverb.Operation.COMPARE_AND_SWAP;
import static io.adverb.Operation.FETCH_AND_ADD;
import static io.adverb.Operation.READ;
import static io.adverb.Operation.SEND;
import static io.adverb.Operation.WRITE;
import static io.adverb.spi.WorkRequest.SOLICITED;
import static io.adverb.spi.WorkRequest.WITH_IMMEDIATE;
import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.Operation;
import io.adverb.Status;
import io.adverb.spi.TimerCodes;
import io.adverb.spi.WorkRequest;
import io.adverb.testkit.network.SimulatedPacket;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Takes one side's place in Soft-RoCE's recorded conversations, and must say the same bytes but for MigReq. */
class ReplayTest extends Script {
    private static final long FIRST_WORD = 0x0102030405060708L;
    private static final long SWAPPED_WORD = 0x1112131415161718L;

    private final List<SimulatedPacket> said = new ArrayList<>();
    private Recording recording;
    private TestedQueuePair pair;
    private int ourKey;

    @Test
    void respondsToEveryOperation() {
        load("rc-operations");
        blank.copyFrom(MemorySegment.ofArray(Frame.pattern(0, 4096)));
        for (int id = 0; id < 7; id++) {
            pair.receive(request(Operation.RECEIVE, id, blankKey, BLANK + 8192, 4096));
        }
        play(recording.requests());
        expectSaid(recording.responses());
        assertThat(pair.completions()).map(one -> one.lengthBytes).containsExactly(2501L, 2504L, 2504L, 5L, 0L, 8L, 8L);
    }

    @Test
    void requestsEveryOperation() {
        load("rc-operations");
        pair.post(
                recorded(SEND, 2501, 0),
                recorded(WRITE, 2502, 0),
                recorded(READ, 2503, 0),
                recorded(SEND, 2504, WITH_IMMEDIATE | SOLICITED),
                recorded(WRITE, 2504, WITH_IMMEDIATE),
                recorded(SEND, 5, 0),
                recorded(SEND, 0, 0),
                recorded(SEND, 8, WITH_IMMEDIATE),
                recorded(WRITE, 8, 0),
                recorded(WRITE, 8, WITH_IMMEDIATE),
                recorded(READ, 8, 0),
                recorded(READ, 0, 0));
        play(recording.responses());
        expectSaid(recording.requests());
        assertThat(pair.completions()).hasSize(12).allMatch(one -> one.status == Status.SUCCESS);
        assertThat(landed(0, 2503)).isEqualTo(Frame.pattern(0, 2503));
    }

    @Test
    void respondsToAtomicsOfWhichOneIsRepeated() {
        load("rc-ack-loss");
        blank.set(ValueLayout.JAVA_LONG, 0, FIRST_WORD);
        play(recording.requests());
        said.removeFirst();
        expectSaid(recording.responses());
        assertThat(blank.get(ValueLayout.JAVA_LONG, 0)).isEqualTo(SWAPPED_WORD);
    }

    @Test
    void requestsAtomics() {
        load("rc-atomics");
        pair.post(
                atomic(FETCH_AND_ADD, 1, 0),
                atomic(COMPARE_AND_SWAP, SWAPPED_WORD, FIRST_WORD + 1),
                atomic(COMPARE_AND_SWAP, 42, 0));
        play(recording.responses());
        expectSaid(recording.requests());
        assertThat(blank.get(ValueLayout.JAVA_LONG, 0)).isEqualTo(SWAPPED_WORD);
    }

    @Test
    void respondsWithRnrNaks() {
        load("rc-rnr-nak");
        play(recording.requests().subList(0, 3));
        pair.receive(1, 16);
        play(recording.requests().subList(3, 4));
        expectSaid(recording.responses());
    }

    @Test
    void requestsThroughRnrNaks() {
        load("rc-rnr-nak");
        pair.post(recorded(SEND, 16, 0));
        for (byte[] response : recording.responses()) {
            said.add(peer.next());
            play(List.of(response));
        }
        expectSaid(recording.requests());
        pair.expectCompleted("0 SUCCESS");
    }

    @Test
    void respondsWithASequenceNak() {
        load("rc-sequence-nak");
        recording.requests().remove(2);
        play(recording.requests());
        // Linux goes back over the three packets that we kept and it would not have, and each draws the last ACK again.
        List<byte[]> responses = new ArrayList<>(recording.responses());
        responses.addAll(Collections.nCopies(3, responses.getLast()));
        expectSaid(responses);
        assertThat(landed(0, 6 * MTU)).isEqualTo(Frame.pattern(0, 6 * MTU));
    }

    @Test
    void requestsThroughASequenceNak() {
        load("rc-sequence-nak");
        pair.post(recorded(WRITE, 6 * MTU, 0));
        play(recording.responses());
        expectSaid(recording.requests());
        pair.expectCompleted("0 SUCCESS");
    }

    @Test
    void requestsTheRestOfARead() {
        load("rc-read-loss");
        pair.post(recorded(READ, 6 * MTU, 0));
        play(recording.responses());
        expectSaid(recording.requests());
        pair.expectCompleted("0 SUCCESS");
        assertThat(landed(0, 6 * MTU)).isEqualTo(Frame.pattern(0, 6 * MTU));
    }

    @Test
    void respondsToAWrongKey() {
        load("rc-access-nak");
        ourKey ^= 1;
        play(recording.requests());
        expectSaid(recording.responses());
    }

    @Test
    void requestsWithAWrongKey() {
        load("rc-access-nak");
        pair.post(recorded(WRITE, 16, 0));
        play(recording.responses());
        expectSaid(recording.requests());
        pair.expectCompleted("0 REMOTE_ACCESS_ERROR");
    }

    private void load(String name) {
        recording = Recording.of(name);
        pair = connect(all -> all.remoteQueuePairNumber(recording.queuePairNumber())
                .sendPsn(recording.firstPsn())
                .receivePsn(recording.firstPsn())
                .rnrDelay(Duration.ofNanos(TimerCodes.rnrDelayNanos(26))));
        ourKey = domain.register(blank, recording.target().getLong(12), ALL_RIGHTS, () -> {})
                .remoteKey();
    }

    private WorkRequest recorded(Operation operation, int bytes, int flags) {
        WorkRequest request = flagged(request(operation, 0, bytes), flags);
        request.remoteAddress = recording.target().getLong(12);
        request.remoteKey = recording.target().getInt(20);
        request.immediate = 0x01020304;
        return request;
    }

    private WorkRequest atomic(Operation operation, long operand, long expected) {
        WorkRequest request = recorded(operation, 8, 0);
        request.operand = operand;
        request.expected = expected;
        return request;
    }

    /** Sends packets one by one, under our queue pair number and key. */
    private void play(List<byte[]> packets) {
        for (byte[] packet : packets) {
            ByteBuffer ours = ByteBuffer.wrap(packet.clone()).putInt(4, pair.driver.number());
            if (Recording.namesMemory(packet)) {
                ours.putInt(20, ourKey);
            }
            peer.send(node.host().ipv4(), ours.array());
            said.addAll(packets());
        }
    }

    private void expectSaid(List<byte[]> recorded) {
        recorded.forEach(packet -> packet[1] |= 0x40);
        assertThat(said)
                .map(packet -> HexFormat.of().formatHex(packet.bytes()))
                .isEqualTo(recorded.stream().map(HexFormat.of()::formatHex).toList());
    }
}
