package io.adverb.testkit.transport;

import static io.adverb.Operation.SEND;
import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.QueuePair.State;
import io.adverb.Status;
import io.adverb.soft.link.Counter;
import io.adverb.spi.CompletionRecord;
import io.adverb.testkit.network.SimulatedPacket;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a requester does when nothing comes back: tail repairs, ACK timeouts and the liveness probe. */
class RetransmissionTimeoutTest extends Script {
    private static final Duration TIMEOUT = Duration.ofNanos(4096L << 14);

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 7})
    void failsAfterOneTimeoutMoreThanItsRetries(int retries) {
        TestedQueuePair pair = connect(all -> all.ackTimeout(TIMEOUT).retries(retries));
        pair.receive(3, 8);
        long startNanos = network.nowNanos();
        pair.post(request(SEND, 1, 8), request(SEND, 2, 8));
        network.runUntil(() -> count(Counter.ACK_TIMEOUTS) > retries);
        assertThat(network.nowNanos() - startNanos).isEqualTo(TIMEOUT.toNanos() * (retries + 1));
        pair.expectCompleted("1 RETRY_EXCEEDED", "2 FLUSHED", "3 FLUSHED");
        assertThat(pair.state()).isEqualTo(State.ERROR);
        packets();
        assertThat(peer.poll(Duration.ofMinutes(1))).isNull();
    }

    @Test
    void progressRestoresTheRetries() {
        TestedQueuePair pair = connect(all -> all.ackTimeout(TIMEOUT).retries(1));
        pair.post(SEND, 1, 3 * MTU);
        for (int psn = 0; psn < 3; psn++) {
            runMillis(100);
            pair.in(Frame.ack(psn));
        }
        pair.expectCompleted("1 SUCCESS");
        assertThat(count(Counter.ACK_TIMEOUTS)).isEqualTo(3);
    }

    @Test
    void aTimeoutOfZeroWaitsForEverAndCheaply() {
        TestedQueuePair pair = connect(all -> all.ackTimeout(Duration.ZERO).retries(0));
        pair.post(SEND, 1, 8);
        runMillis(100_000);
        assertThat(count(Counter.PACKETS_RESENT)).isBetween(190L, 210L);
        pair.in(Frame.ack(0));
        pair.expectCompleted("1 SUCCESS");
    }

    @Test
    void endlessNaksStillTimeOut() {
        TestedQueuePair pair = connect(all -> all.ackTimeout(TIMEOUT).retries(0));
        network.latency(Duration.ofMillis(1));
        pair.post(SEND, 1, 8);
        while (peer.poll(Duration.ofSeconds(1)) != null) {
            pair.in(Frame.nak(Frame.NAK_SEQUENCE, 0));
        }
        pair.expectCompleted("1 RETRY_EXCEEDED");
    }

    @Test
    void repairsALostTailWithOnePacketAndNoRetry() {
        TestedQueuePair pair = connect(all -> all.retries(0));
        exchange(pair, 0);
        long startNanos = network.nowNanos();
        pair.post(SEND, 1, 3 * MTU);
        packets();
        SimulatedPacket repair = peer.next();
        assertThat(Op.describe(repair)).isEqualTo("SEND_FIRST 1");
        assertThat(repair.ackRequested()).isTrue();
        assertThat(repair.sentNanos() - startNanos).isBetween(1_000_000L, 3_000_000L);
        expect();
        pair.in(Frame.ack(2));
        expect("SEND_LAST 3");
        pair.in(Frame.ack(3));
        pair.expectCompleted("1 SUCCESS");
        assertThat(count(Counter.TAIL_REPAIRS)).isOne();
        assertThat(count(Counter.PACKETS_RESENT)).isEqualTo(2);
        assertThat(count(Counter.ACK_TIMEOUTS)).isZero();
    }

    @ParameterizedTest
    @CsvSource({"1, 30000, 500000", "300, 2000000, 3000000"})
    void repairsSoonerForAWhileAfterAProvenLoss(int millisSinceLoss, long leastNanos, long mostNanos) {
        TestedQueuePair pair = connect(all -> all.retries(0));
        exchange(pair, 0);
        pair.post(SEND, 1, 8);
        packets();
        pair.in(Frame.nak(Frame.NAK_SEQUENCE, 1));
        packets();
        pair.in(Frame.ack(1));
        pair.expectCompleted("1 SUCCESS");
        runMillis(millisSinceLoss);

        long startNanos = network.nowNanos();
        pair.post(SEND, 2, 8);
        peer.next();

        assertThat(peer.next().sentNanos() - startNanos).isBetween(leastNanos, mostNanos);
    }

    @ParameterizedTest
    @ValueSource(ints = {3, 30})
    void learnsARoundTripThatIsLongerThanItsPatience(int oneWayMillis) {
        TestedQueuePair pair = connect();
        exchange(pair, 0);
        network.latency(Duration.ofMillis(oneWayMillis));
        for (int psn = 1; psn < 5; psn++) {
            exchange(pair, psn);
        }
        long repairs = count(Counter.TAIL_REPAIRS);
        assertThat(repairs).isPositive();
        for (int psn = 5; psn < 25; psn++) {
            exchange(pair, psn);
        }
        assertThat(count(Counter.TAIL_REPAIRS)).isEqualTo(repairs);
    }

    @Test
    void realLossesDoNotSlowTheRepairs() {
        TestedQueuePair pair = connect();
        exchange(pair, 0);
        long startNanos = network.nowNanos();
        for (int psn = 1; psn <= 20; psn++) {
            network.faults().drop(packet -> packet.from(node)).once();
            exchange(pair, psn);
        }
        assertThat(count(Counter.TAIL_REPAIRS)).isEqualTo(20);
        assertThat(network.nowNanos() - startNanos).isLessThan(20 * 2_200_000L);
    }

    @Test
    void learnsAShorterRoundTripWhileEveryMessageIsLostOnce() {
        TestedQueuePair pair = connect();
        pair.post(SEND, 1, 8);
        peer.next();
        runMillis(15);
        pair.in(Frame.ack(0));
        pair.expectCompleted("1 SUCCESS");
        for (int psn = 1; psn <= 50; psn++) {
            deliverAfterANak(pair, psn);
        }

        assertThat(repairOneSilence(pair, 51)).isLessThan(1_000_000);
    }

    @Test
    void repeatedAnswersDoNotSlowTheRepairsOfAPathThatIsBeingTimed() {
        TestedQueuePair pair = connect();
        deliverAfterANak(pair, 0);
        long firstNanos = repairOneSilence(pair, 1);
        for (int psn = 2; psn < 40; psn += 2) {
            pair.in(Frame.ack(psn - 1));
            deliverAfterANak(pair, psn);
            assertThat(repairOneSilence(pair, psn + 1)).isLessThanOrEqualTo(firstNanos);
        }
    }

    /** Linux follows an RNR NAK with a sequence NAK for the same packet. */
    @Test
    void aWaitForTheReceiverIsNoRoundTrip() {
        TestedQueuePair pair = connect();
        exchange(pair, 0);
        pair.post(SEND, 1, 8);
        peer.next();
        pair.in(Frame.nak(Frame.RNR | 31, 1), Frame.nak(Frame.NAK_SEQUENCE, 1));
        peer.next();
        pair.in(Frame.ack(1));
        pair.expectCompleted("1 SUCCESS");

        assertThat(repairOneSilence(pair, 2)).isLessThan(3_000_000);
    }

    @Test
    void aPausedProcessHearsItsPeerBeforeItDoubtsIt() {
        TestedQueuePair pair = connect(all -> all.ackTimeout(TIMEOUT).retries(0));
        pair.post(SEND, 1, 8);
        node.pause();
        pair.in(Frame.ack(0));
        runMillis(3000);
        node.resume();
        pair.expectCompleted("1 SUCCESS");
    }

    @Test
    void theLivenessProbeIsAnEmptyDuplicateThatCompletesNothing() {
        TestedQueuePair pair = connect();
        int number = pair.driver.number();
        assertThat(device.engine().call(() -> device.engine().probe(number))).isTrue();
        assertThat(peer.next().bytes())
                .isEqualTo(Frame.send(-1, 0).with(1, 0x40).to(peer.queuePairNumber(7)));
        pair.in(Frame.ack(-1));
        pair.expectCompleted();
        assertThat(device.engine().packetsHeard(number)).isOne();
        assertThat(peer.poll(Duration.ofSeconds(10))).isNull();
    }

    @Test
    void answersALivenessProbeBeforeAnyDataAndConsumesNothing() {
        TestedQueuePair pair = connect();
        pair.receive(1, 8);
        pair.in(Frame.send(-1, 0));
        expect("ACK 16777215");
        pair.expectCompleted();
    }

    private void deliverAfterANak(TestedQueuePair pair, int psn) {
        pair.post(SEND, 1, 8);
        peer.next();
        pair.in(Frame.nak(Frame.NAK_SEQUENCE, psn));
        peer.next();
        pair.in(Frame.ack(psn));
        pair.expectCompleted("1 SUCCESS");
    }

    /** Ignores the first copy of a message, and returns how long the second took to come. */
    private long repairOneSilence(TestedQueuePair pair, int psn) {
        pair.post(SEND, 1, 8);
        long firstNanos = peer.next().sentNanos();
        long silenceNanos = peer.next().sentNanos() - firstNanos;
        pair.in(Frame.ack(psn));
        pair.expectCompleted("1 SUCCESS");
        return silenceNanos;
    }

    /** Sends one message to a peer that acknowledges every copy of it as it arrives. */
    private void exchange(TestedQueuePair pair, int psn) {
        pair.post(SEND, 100, 8);
        CompletionRecord[] done = {new CompletionRecord()};
        while (pair.queue.poll(done, 1) == 0) {
            SimulatedPacket copy = peer.poll(Duration.ofNanos(50_000));
            if (copy != null) {
                assertThat(copy.psn()).isLessThanOrEqualTo(psn);
                pair.in(Frame.ack(copy.psn()));
            }
        }
        assertThat(done[0].status).isEqualTo(Status.SUCCESS);
    }
}
