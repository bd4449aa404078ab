package io.adverb.testkit.transport;

import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.Operation;
import io.adverb.QueuePair.State;
import io.adverb.soft.link.Counter;
import java.util.random.RandomGenerator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BadPacketTest extends Script {
    @Test
    void dropsWhatCannotBeParsed() {
        expectDropped(
                Counter.DROPPED_MALFORMED,
                Frame.of(Op.RESYNC, 0),
                new Frame(0xff, 0),
                write().with(1, 1),
                Frame.of(Op.WRITE_ONLY, 0).wide(BLANK),
                Frame.read(0, BLANK, blankKey, 8).payload(4),
                Frame.of(Op.SEND_ONLY, 0).with(1, 0x30));
    }

    @Test
    void dropsAnotherService() {
        expectDropped(Counter.DROPPED_NOT_RECEIVING, write().unreliable(), new Frame(0x64, 0).wide(0));
    }

    @Test
    void dropsAnotherPartition() {
        expectDropped(Counter.PARTITION_KEY_VIOLATIONS, write().partition(0x8001), write().partition(0));
    }

    @ParameterizedTest
    @CsvSource({"0, 0x7fff, 1", "1, 0xffff, 1", "1, 0x7fff, 0", "2, 0x0001, 1", "3, 0x0001, 0"})
    void limitedMembersHearOnlyFullOnes(int index, int key, int answers) {
        connect(all -> all.partitionKeyIndex(index)).in(write().partition(key));
        assertThat(packets()).hasSize(answers);
        assertThat(count(Counter.PARTITION_KEY_VIOLATIONS)).isEqualTo(1 - answers);
    }

    @Test
    void managementDatagramsNeedAPartitionThatThePortIsIn() {
        connect();
        Frame mad =
                new Frame(0x64, 0).partition(0x8002).word(0x80010000).word(1).payload(256);
        peer.send(node.host().ipv4(), mad.to(1));
        expect();
        assertThat(count(Counter.PARTITION_KEY_VIOLATIONS)).isOne();
    }

    @Test
    void dropsAnotherSourceAndAnUnknownQueuePair() {
        int number = connect().driver.number();
        network.inject(network.addHost().ipv4(), node.host().ipv4(), write().to(number));
        peer.send(node.host().ipv4(), write().to(number ^ 0x100));
        expect();
        expectNothingLanded();
        assertThat(count(Counter.DROPPED_WRONG_SOURCE)).isOne();
        assertThat(count(Counter.DROPPED_UNKNOWN_QUEUE_PAIR)).isOne();
    }

    @Test
    void ignoresReservedBits() {
        connect().in(write().with(4, 0xff).with(8, 0x7f));
        expect("ACK 0");
    }

    @Test
    void naksAPacketOutOfPlace() {
        expectInvalid(Frame.of(Op.SEND_MIDDLE, 0).payload(MTU));
        expectInvalid(Frame.of(Op.WRITE_LAST, 0).payload(8));
        expectInvalid(Frame.of(Op.SEND_FIRST, 0).payload(MTU), Frame.send(1, 8));
        expectInvalid(
                Frame.of(Op.SEND_FIRST, 0).payload(MTU),
                Frame.of(Op.WRITE_LAST, 1).payload(8));
        expectInvalid(Frame.of(Op.SEND_FIRST, 0).payload(MTU), Frame.read(1, FULL, fullKey, 8));
    }

    @Test
    void naksALengthThatDoesNotAddUp() {
        expectInvalid(Frame.send(0, MTU + 4));
        expectInvalid(Frame.of(Op.SEND_FIRST, 0).payload(MTU - 4));
        expectInvalid(Frame.of(Op.WRITE_ONLY, 0).range(BLANK, blankKey, 4).payload(8));
        expectInvalid(Frame.of(Op.WRITE_ONLY, 0).range(BLANK, blankKey, 12).payload(8));
        expectInvalid(Frame.of(Op.WRITE_FIRST, 0).range(BLANK, blankKey, MTU).payload(MTU));
        expectNothingLanded();
        expectInvalid(
                Frame.of(Op.WRITE_FIRST, 0).range(BLANK, blankKey, MTU + 4).payload(MTU),
                Frame.of(Op.WRITE_LAST, 1).payload(8));
        assertThat(landed(MTU, 8)).containsOnly(0);
    }

    @Test
    void randomPacketsBreakNoInvariantAndLoseNoCompletion() {
        RandomGenerator random = network.newRandom();
        Operation[] operations = Operation.values();
        for (int run = 0; run < 300; run++) {
            TestedQueuePair pair = connect();
            for (int id = 0; id < 4; id++) {
                var operation = operations[random.nextInt(5)];
                pair.post(operation, id, operation.ordinal() > 2 ? 8 : random.nextInt(3) * MTU);
                pair.receive(10 + id, 2 * MTU);
            }
            for (int packet = 0; packet < 20; packet++) {
                pair.in(plausible(random));
                network.settle();
            }
            pair.moveTo(State.ERROR);
            var ids = pair.completions().stream().map(one -> one.id).toList();
            assertThat(ids).filteredOn(id -> id < 10).containsExactly(0L, 1L, 2L, 3L);
            assertThat(ids).filteredOn(id -> id >= 10).containsExactly(10L, 11L, 12L, 13L);
            packets();
        }
    }

    private Frame plausible(RandomGenerator random) {
        int psn = random.nextInt(-1, 5);
        int bytes = random.nextInt(2) * MTU;
        return switch (random.nextInt(8)) {
            case 0 -> Frame.ack(psn);
            case 1 -> Frame.nak(random.nextBoolean() ? Frame.NAK_SEQUENCE : random.nextInt(0x80), psn);
            case 2 -> Frame.response(Op.RESPONSE_MIDDLE, psn, 0, bytes);
            case 3 -> Frame.of(Op.ATOMIC_ACK, psn).word(0).wide(0);
            case 4 -> Frame.read(psn, FULL, fullKey, 2 * bytes);
            case 5 -> Frame.fetchAndAdd(psn, BLANK, blankKey, 1);
            case 6 -> Frame.send(psn, bytes);
            default -> new Frame(random.nextInt(0x20), psn).payload(random.nextBoolean() ? bytes : random.nextInt(32));
        };
    }

    private Frame write() {
        return Frame.write(0, BLANK, blankKey, 8);
    }

    private void expectDropped(Counter counter, Frame... frames) {
        TestedQueuePair pair = connect();
        pair.in(frames);
        expect();
        expectNothingLanded();
        assertThat(count(counter)).isEqualTo(frames.length);
        pair.in(write());
        expect("ACK 0");
    }

    private void expectInvalid(Frame... frames) {
        TestedQueuePair pair = connect();
        pair.receive(1, 4 * MTU);
        pair.in(frames);
        expect("NAK_INVALID " + (frames.length - 1));
        assertThat(pair.state()).isEqualTo(State.ERROR);
    }
}
