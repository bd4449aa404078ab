package io.adverb.testkit.faults;

import io.adverb.testkit.network.Faults;
import io.adverb.testkit.network.Host;
import io.adverb.testkit.network.Network;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.List;
import java.util.random.RandomGenerator;

/** Draws a network's faults from its seed. */
final class Weather {
    private Weather() {}

    static <T> T oneOf(RandomGenerator random, List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    /** Starts loss, duplication, reordering and corruption, each at a rate of its own or not at all. */
    static void start(Network network, RandomGenerator random) {
        Faults faults = network.faults();
        List<Double> rates = List.of(0.0, 0.0, 0.002, 0.02, 0.1);
        network.latency(Duration.ofNanos(random.nextLong(1000, 300_000)));
        faults.drop(faults.atRate(oneOf(random, rates)));
        faults.duplicate(faults.atRate(oneOf(random, rates)));
        faults.corrupt(faults.atRate(oneOf(random, rates) / 2));
        faults.reorder(
                faults.atRate(oneOf(random, rates)),
                Duration.ofNanos(oneOf(random, List.of(20_000, 1_000_000, 30_000_000))));
    }

    /** Cuts two hosts off from each other at some time soon. */
    static void partitionSoon(Network network, RandomGenerator random, Host one, Host other, Duration length) {
        Duration start = Duration.ofNanos(random.nextLong(3_000_000));
        network.after(start, () -> network.faults().partition(one, other));
        network.after(start.plus(length), () -> network.faults().rejoin(one, other));
    }

    /** Returns a first PSN, which half the time wraps within the run. */
    static int firstPsn(RandomGenerator random) {
        return random.nextBoolean() ? 0xff_ffff - random.nextInt(100) : random.nextInt(1 << 24);
    }

    static MemorySegment noise(RandomGenerator random, int length) {
        byte[] bytes = new byte[length];
        random.nextBytes(bytes);
        return MemorySegment.ofArray(bytes);
    }
}
