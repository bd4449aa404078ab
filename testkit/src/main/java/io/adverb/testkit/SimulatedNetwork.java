package io.adverb.testkit;

import io.adverb.testkit.network.Network;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.BooleanSupplier;
import java.util.random.RandomGenerator;

/**
 * Hosts on a switch, in virtual time. The seed fixes every key, number and order of events, so a run repeats exactly.
 *
 * <p>Time passes only while a thread waits, in a blocking call of the API or in a method here, and then as fast as the
 * processor allows. A wait that can never end throws {@link AssertionError}. Use a network and its devices only from the
 * test's thread and from its {@linkplain #fork tasks}, and wait for nothing else that a task does: only one runs at a time.
 */
public final class SimulatedNetwork {
    private final Network network;
    private final long startNanos;
    private final RandomGenerator random;
    private final List<SimulatedHost> hosts = new ArrayList<>();

    SimulatedNetwork(long seed) {
        network = new Network(seed);
        startNanos = network.nowNanos();
        random = network.newRandom();
    }

    /** Returns the seed, which also suits {@link io.adverb.Faults#seed(long)}. */
    public long seed() {
        return network.seed();
    }

    /** Returns a generator for the test's own choices, which follows from the seed. */
    public RandomGenerator random() {
        return random;
    }

    /** Returns how much virtual time has passed. */
    public Duration elapsed() {
        return Duration.ofNanos(network.nowNanos() - startNanos);
    }

    /** Adds a host. The first is 10.0.0.1 and fd00::1, the second 10.0.0.2 and fd00::2, and each has loopback too. */
    public SimulatedHost addHost() {
        hosts.add(new SimulatedHost(network.addHost()));
        return hosts.getLast();
    }

    /** Sets the time that a packet takes one way. The default is 10 µs. */
    public void setLatency(Duration oneWay) {
        network.latency(checked(oneWay));
    }

    /** Silently loses all packets between two hosts, either way, until {@link #rejoin}. */
    public void partition(SimulatedHost one, SimulatedHost other) {
        checkPair(one, other);
        network.faults().partition(one.host, other.host);
    }

    /** Ends a partition. */
    public void rejoin(SimulatedHost one, SimulatedHost other) {
        checkPair(one, other);
        network.faults().rejoin(one.host, other.host);
    }

    /** Starts a second side that may block, such as a server. It first runs when the caller waits, and ends with the test. */
    public <T> SimulatedTask<T> fork(Callable<T> body) {
        return new SimulatedTask<>(network.fork(body));
    }

    /** Runs an action, which must not wait, after a delay. */
    public void after(Duration delay, Runnable action) {
        network.after(checked(delay), action);
    }

    /** Lets time pass. */
    public void runFor(Duration time) {
        network.runFor(checked(time));
    }

    /** Lets time pass until a condition, which must not wait, holds. Returns false if the time ran out first. */
    public boolean runUntil(BooleanSupplier condition, Duration timeout) {
        return network.runUntil(condition, checked(timeout));
    }

    /** Stops the tasks, which lets them close what they hold, and then closes the devices. */
    void end(boolean reportsLeaks) {
        try (network) {
            network.stopTasks();
            List<String> leaks =
                    hosts.stream().flatMap(host -> host.leaks().stream()).toList();
            if (reportsLeaks && !leaks.isEmpty()) {
                throw new AssertionError("the test leaks " + String.join(", ", leaks) + ": close each, or its device");
            }
        }
    }

    private void checkPair(SimulatedHost one, SimulatedHost other) {
        if (one.equals(other) || !hosts.contains(one) || !hosts.contains(other)) {
            throw new IllegalArgumentException("a partition lies between two hosts of this network: name two");
        }
    }

    private static Duration checked(Duration time) {
        if (time.isNegative() || time.compareTo(Network.END_OF_TIME) > 0) {
            throw new IllegalArgumentException(
                    "the time is " + time + ": use 0 to " + Network.END_OF_TIME.toHours() + " hours");
        }
        return time;
    }
}
