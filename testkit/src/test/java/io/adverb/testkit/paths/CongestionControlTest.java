package io.adverb.testkit.paths;

import static io.adverb.Operation.READ;
import static io.adverb.Operation.WRITE;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.Operation;
import io.adverb.soft.link.Counter;
import io.adverb.testkit.network.Host;
import io.adverb.testkit.network.Network;
import io.adverb.testkit.network.Node;
import io.adverb.testkit.network.Rule;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Bulk flows into one host through the switch's queue. At MTU 1500, headers leave 0.946 of the rate for the payload. */
class CongestionControlTest {
    private static final int KIB = 1024;

    private final Network network = new Network(16);
    private final Host sink = network.addHost().mtuBytes(1500);
    private final Node receiver = sink.addNode();
    private final List<BulkFlow> flows = new ArrayList<>();

    @AfterEach
    void close() {
        network.close();
    }

    @ParameterizedTest
    @CsvSource({"100, 128, WRITE", "100, 128, READ", "20, 64, WRITE", "20, 64, READ"})
    void fillsASlowLinkAndKeepsItsQueueShort(int megabits, int queueKib, Operation operation) {
        sink.linkRate(megabits, queueKib * KIB);
        BulkFlow flow = add(operation);
        run(ofMillis(40_000 / megabits));
        long drops = sink.downlink().drops();

        assertThat(run(ofMillis(100_000 / megabits))[0]).isGreaterThan(0.9 * megabits);
        assertThat(sink.downlink().drops()).isEqualTo(drops);
        assertThat(flow.resentShare()).isLessThan(0.03);
    }

    @Test
    void learnsThatAQueueIsShorterThanItsTarget() {
        sink.linkRate(1000, 128 * KIB);
        add(WRITE);
        assertThat(run(ofMillis(150))[0]).as("with the overshoot of slow start").isGreaterThan(750);
        long drops = sink.downlink().drops();
        assertThat(drops).isPositive();

        assertThat(run(ofMillis(150))[0]).isGreaterThan(920);
        assertThat(sink.downlink().drops()).isEqualTo(drops);
    }

    @ParameterizedTest
    @CsvSource({
        "100, 128, 0, true",
        "100, 128, 0, false",
        "20, 64, 0, true",
        "20, 64, 0, false",
        "100, 256, 20, true",
        "100, 256, 20, false"
    })
    @Tag("slow")
    void sharesALinkWithCubicWhicheverCameFirst(int megabits, int queueKib, int roundTripMillis, boolean cubicFirst) {
        sink.linkRate(megabits, queueKib * KIB);
        Duration roundTrip = ofMillis(roundTripMillis).plusNanos(20_000);
        network.latency(roundTrip.dividedBy(2));
        if (!cubicFirst) {
            add(WRITE);
            run(ofMillis(500));
        }
        CubicFlow cubic = new CubicFlow(network, sink.downlink(), roundTrip);
        if (cubicFirst) {
            run(ofMillis(500));
            add(WRITE);
        }
        run(ofSeconds(2));
        cubic.deliveredBytes = 0;
        Duration time = ofSeconds(roundTripMillis == 0 ? 400 / megabits : 12);

        double ours = run(time)[0];

        double theirs = megabits(cubic.deliveredBytes, time);
        assertThat(ours / theirs).isBetween(0.5, 2.0);
        assertThat(ours + theirs).isGreaterThan(0.85 * megabits);
    }

    @Test
    void stopsCompetingOnceCubicHasGone() {
        sink.linkRate(100, 128 * KIB);
        add(WRITE);
        add(WRITE);
        run(ofMillis(100));
        CubicFlow cubic = new CubicFlow(network, sink.downlink(), Duration.ofNanos(20_000));
        run(ofSeconds(1));
        cubic.stop();
        run(ofSeconds(2));
        long drops = sink.downlink().drops();

        assertThat(Arrays.stream(run(ofSeconds(1))).sum()).isGreaterThan(90);
        assertThat(sink.downlink().drops()).isEqualTo(drops);
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 4})
    void flowsThatStartOneByOneShareALink(int count) {
        sink.linkRate(100, 128 * KIB);
        for (int index = 0; index < count; index++) {
            add(WRITE);
            run(ofMillis(200));
        }
        run(ofSeconds(1));

        for (double rate : run(ofSeconds(2))) {
            assertThat(rate).isBetween(0.5 * 95 / count, 1.5 * 95 / count);
        }
        assertThat(flows).allMatch(flow -> flow.resentShare() < 0.1);
    }

    @ParameterizedTest
    @CsvSource({"50, 600, 1024, WRITE", "50, 600, 1024, READ", "10, 1600, 2048, WRITE"})
    void fillsALongPath(int roundTripMillis, int megabits, int queueKib, Operation operation) {
        sink.mtuBytes(4200).linkRate(megabits, queueKib * KIB);
        network.latency(ofMillis(roundTripMillis).dividedBy(2));
        BulkFlow flow = add(operation);
        run(ofMillis(20L * roundTripMillis));

        // Sixteen reads of 64 KiB are all that the read depth lets be in flight.
        double most = operation == READ ? megabits(16 * 64 * KIB, ofMillis(roundTripMillis)) : megabits;
        assertThat(run(ofMillis(30L * roundTripMillis))[0]).isGreaterThan(0.8 * most);
        assertThat(flow.resentShare()).isLessThan(0.2);
    }

    @Test
    void outrunsCubicUnderRandomLoss() {
        sink.mtuBytes(4200).linkRate(1600, 2048 * KIB);
        network.latency(ofMillis(5));
        Rule loss = network.faults().drop(network.faults().atRate(0.001));
        BulkFlow flow = add(WRITE);
        run(ofSeconds(1));

        // Cubic keeps about 1.22 / sqrt(0.001) packets in flight here, which is 128 Mbit/s.
        assertThat(run(ofSeconds(3))[0]).isGreaterThan(128);
        assertThat(loss.hits()).isGreaterThan(10);
        assertThat(flow.resentShare()).as("with the overshoot of slow start").isLessThan(0.25);
    }

    @Test
    void randomLossOnAShortPathCostsLittleMoreThanTheLostPackets() {
        sink.linkRate(8000, 4096 * KIB);
        network.latency(Duration.ofNanos(15_000));
        Rule loss = network.faults().drop(network.faults().atRate(0.01));
        BulkFlow flow = add(WRITE);

        assertThat(run(ofMillis(50))[0]).isGreaterThan(0.6 * 8000);
        assertThat(loss.hits()).isGreaterThan(200);
        assertThat(flow.resentShare()).isLessThan(0.06);
    }

    @Test
    void aPacketThatIsOvertakenIsSentAgainOnce() {
        sink.mtuBytes(4200).linkRate(1000, 2048 * KIB);
        network.latency(ofMillis(1));
        BulkFlow flow = add(WRITE);
        run(ofMillis(50));
        long resent = flow.requester.count(Counter.PACKETS_RESENT);
        network.faults()
                .delay(packet -> packet.length() > 4 * KIB, Duration.ofNanos(200_000))
                .once();
        run(ofMillis(30));

        assertThat(flow.requester.count(Counter.PACKETS_RESENT) - resent).isOne();
    }

    /** The hosts take turns on one processor, so a round trip takes 0.6 ms with no queue. */
    @ParameterizedTest
    @EnumSource(names = {"WRITE", "READ"})
    void randomLossBetweenBusyHostsIsNotTakenForAnOverflow(Operation operation) {
        sink.linkRate(8000, 4096 * KIB);
        Rule loss = network.faults().drop(network.faults().atRate(0.01));
        Node sender = network.addHost().mtuBytes(1500).addNode();
        flows.add(new BulkFlow(sender, receiver, operation));
        for (long nanos = 2_000_000; nanos < 200_000_000; nanos += 600_000) {
            network.after(Duration.ofNanos(nanos), receiver::pause);
            network.after(Duration.ofNanos(nanos), sender::resume);
            network.after(Duration.ofNanos(nanos + 300_000), sender::pause);
            network.after(Duration.ofNanos(nanos + 300_000), receiver::resume);
        }
        run(ofMillis(30));

        // With any window, a round trip delivers only the packets before its first loss.
        double most = megabits(100 * KIB, Duration.ofNanos(600_000));
        assertThat(run(ofMillis(150))[0]).isGreaterThan(0.4 * most);
        assertThat(loss.hits()).isGreaterThan(50);
    }

    /** The queue stands for a stock socket buffer, which the UDP link marks in the same way. */
    @ParameterizedTest
    @EnumSource(names = {"WRITE", "READ"})
    @Tag("slow")
    void thirtyTwoSendersShareOneSmallQueueThatMarks(Operation operation) {
        sink.linkRate(2000, 208 * KIB).ecnThresholdBytes(104 * KIB);
        for (int index = 0; index < 32; index++) {
            add(operation);
        }
        run(ofMillis(150));
        long drops = sink.downlink().drops();

        double[] rates = run(ofMillis(100));

        assertThat(Arrays.stream(rates).sum()).isGreaterThan(1700);
        assertThat(Arrays.stream(rates).min().orElseThrow()).isGreaterThan(0.4 * 1900 / 32);
        assertThat(receiver.count(Counter.CONGESTION_NOTIFICATIONS_SENT)).isPositive();
        assertThat(sink.downlink().drops()).isLessThan(drops + 10);
        assertThat(flows.stream().mapToDouble(BulkFlow::resentShare).average().orElseThrow())
                .as("with the first flights, which all start at once")
                .isLessThan(0.1);
    }

    @Test
    @Tag("slow")
    void thirtyTwoSendersShareAQueueThatHoldsLessThanTwoPacketsOfEach() {
        sink.mtuBytes(4200).linkRate(2000, 208 * KIB).ecnThresholdBytes(104 * KIB);
        for (int index = 0; index < 32; index++) {
            add(WRITE);
        }
        run(ofMillis(100));

        double[] rates = run(ofMillis(200));

        assertThat(Arrays.stream(rates).sum()).isGreaterThan(1800);
        assertThat(Arrays.stream(rates).min().orElseThrow()).isGreaterThan(0.25 * 1900 / 32);
        assertThat(flows.stream().mapToDouble(BulkFlow::resentShare).average().orElseThrow())
                .isLessThan(0.1);
    }

    @Test
    void aFirstFlightThatIsLostIsNotSentAgainAtOneGo() {
        sink.linkRate(100, 16 * KIB);
        long endNanos = network.nowNanos() + ofMillis(10).toNanos();
        Rule outage = network.faults().drop(packet -> network.nowNanos() < endNanos);
        add(WRITE);

        assertThat(run(ofMillis(40))[0]).isGreaterThan(25);
        assertThat(outage.hits()).isGreaterThan(50);
    }

    @Test
    void followsARouteThatBecomesLonger() {
        sink.linkRate(20, 64 * KIB);
        add(WRITE);
        run(ofMillis(500));
        network.latency(ofMillis(20));
        run(ofSeconds(5));

        assertThat(run(ofSeconds(5))[0]).isGreaterThan(14);
    }

    @Test
    void takesUpTheRoomThatALongPathGains() {
        sink.mtuBytes(4200).linkRate(20, 1024 * KIB);
        network.latency(ofMillis(25));
        add(WRITE);
        run(ofSeconds(1));
        sink.linkRate(200, 1024 * KIB);
        run(ofSeconds(1));

        assertThat(run(ofMillis(500))[0]).isGreaterThan(160);
    }

    @Test
    void aReceiverThatPausesCostsOnlyProbes() {
        sink.linkRate(1000, 1024 * KIB);
        BulkFlow flow = add(WRITE);
        for (int pause = 0; pause < 6; pause++) {
            run(ofMillis(30));
            receiver.pause();
            run(ofMillis(30));
            receiver.resume();
        }

        assertThat(flow.requester.count(Counter.TAIL_REPAIRS)).isGreaterThanOrEqualTo(5);
        assertThat(flow.requester.count(Counter.PACKETS_RESENT)).isLessThan(50);
    }

    /** Each host has a processor for 1 ms in every 4 or 5, as on an overloaded machine. */
    @ParameterizedTest
    @CsvSource({"0, WRITE", "0, READ", "10, WRITE"})
    void hostsThatWaitForAProcessorAreNotTakenForAQueue(int roundTripMillis, Operation operation) {
        sink.linkRate(1000, 4096 * KIB);
        network.latency(ofMillis(roundTripMillis).dividedBy(2).plusNanos(10_000));
        Node sender = network.addHost().mtuBytes(1500).addNode();
        flows.add(new BulkFlow(sender, receiver, operation));
        for (int slice = 0; slice < 250; slice++) {
            network.after(ofMillis(4L * slice + 1), receiver::pause);
            network.after(ofMillis(4L * slice + 4), receiver::resume);
            network.after(ofMillis(5L * slice + 1), sender::pause);
            network.after(ofMillis(5L * slice + 5), sender::resume);
        }
        run(ofMillis(400));

        assertThat(run(ofMillis(300))[0]).isGreaterThan(roundTripMillis == 0 ? 400 : 150);
    }

    @Test
    void asksForALongReadInLongPartsOnAFastPath() {
        sink.linkRate(25_000, 8192 * KIB);
        BulkFlow flow = new BulkFlow(network.addHost().mtuBytes(1500).addNode(), receiver, READ, 1024 * KIB, 1);
        for (int read = 0; read < 4; read++) {
            flow.refill();
            network.runFor(ofMillis(10));
        }
        long requests = receiver.count(Counter.PACKETS_SENT);

        flow.refill();
        network.runFor(ofMillis(10));
        assertThat(receiver.count(Counter.PACKETS_SENT) - requests).isEqualTo(4);
    }

    private BulkFlow add(Operation operation) {
        flows.add(new BulkFlow(network.addHost().mtuBytes(sink.mtuBytes()).addNode(), receiver, operation));
        return flows.getLast();
    }

    /** Returns each flow's goodput in Mbit/s. */
    private double[] run(Duration time) {
        long[] before = flows.stream().mapToLong(flow -> flow.deliveredBytes).toArray();
        flows.forEach(BulkFlow::refill);
        for (long millis = 0; millis < time.toMillis(); millis += 10) {
            network.runFor(ofMillis(10));
            flows.forEach(BulkFlow::refill);
        }
        double[] rates = new double[before.length];
        Arrays.setAll(rates, index -> megabits(flows.get(index).deliveredBytes - before[index], time));
        return rates;
    }

    private static double megabits(long bytes, Duration time) {
        return 8e3 * (double) bytes / (double) time.toNanos();
    }
}
