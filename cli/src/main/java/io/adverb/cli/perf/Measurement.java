package io.adverb.cli.perf;

import io.adverb.LinkType;
import io.adverb.cli.support.CommandException;
import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.Arrays;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Warms an initiator up and measures it. Nothing is in flight when the measured time starts or ends, so every message
 * that counts was both posted and completed within it.
 */
final class Measurement {
    private static final long SLICE_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
    private static final long SHORTEST_WARM_UP_NANOS = TimeUnit.SECONDS.toNanos(2);
    private static final long LONGEST_WARM_UP_NANOS = TimeUnit.SECONDS.toNanos(10);

    /** The compiler counts as quiet when it has worked for less than {@link #QUIET_MILLIS} in this time. */
    private static final long QUIET_NANOS = TimeUnit.SECONDS.toNanos(1);

    private static final long QUIET_MILLIS = 20;
    private static final long SHORTEST_STALL_NANOS = TimeUnit.SECONDS.toNanos(15);

    /** A stall is a silence in which a link of 10 MB/s would have moved all that is in flight. */
    private static final double STALL_NANOS_PER_BYTE = 100;

    private final Initiator initiator;
    private final Progress progress;
    private final Runnable peerCheck;
    private long lastSettled;
    private long lastSettledNanos = System.nanoTime();

    Measurement(Initiator initiator, Progress progress, Runnable peerCheck) {
        this.initiator = initiator;
        this.progress = progress;
        this.peerCheck = peerCheck;
    }

    Result take(Schedule schedule, long connectNanos, Supplier<LinkType> link) throws InterruptedException {
        long warmUpNanos = warmUp(schedule.warmUp());
        Lane[] lanes = initiator.lanes;
        long[] arrivedBefore =
                Arrays.stream(lanes).mapToLong(lane -> lane.arrived).toArray();
        long settledBefore = initiator.settled();
        initiator.roundTripNanos.reset();

        long measuredNanos = measure(schedule.measured().toNanos());

        peerCheck.run();
        long arrived = initiator.arrived() - Arrays.stream(arrivedBefore).sum();
        long lost = initiator.settled() - settledBefore - arrived;
        if (arrived == 0) {
            throw new CommandException(
                    "all " + lost + " messages were lost; lower --size or --depth, or use --type rc");
        }
        long fewest = Arrays.stream(lanes)
                .mapToLong(lane -> lane.arrived - arrivedBefore[lane.index])
                .min()
                .orElseThrow();
        return new Result(
                link.get(), connectNanos, warmUpNanos, measuredNanos, arrived, lost, fewest, initiator.roundTripNanos);
    }

    /** Drains after each slice, so that the compiler has seen every branch that the measured time will take. */
    private long warmUp(@Nullable Duration fixed) throws InterruptedException {
        CompilationMXBean compiler = ManagementFactory.getCompilationMXBean();
        long leastNanos = fixed == null ? SHORTEST_WARM_UP_NANOS : fixed.toNanos();
        long mostNanos = fixed == null ? LONGEST_WARM_UP_NANOS : leastNanos;
        long elapsedNanos = 0;
        long busyAtNanos = 0;
        long busyAtMillis = 0;
        while (elapsedNanos < mostNanos && (elapsedNanos < leastNanos || elapsedNanos - busyAtNanos < QUIET_NANOS)) {
            progress.show("warming up");
            elapsedNanos += runSlice(Math.min(SLICE_NANOS, mostNanos - elapsedNanos), true);
            long compiledMillis = compiler == null ? 0 : compiler.getTotalCompilationTime();
            if (compiledMillis - busyAtMillis >= QUIET_MILLIS) {
                busyAtMillis = compiledMillis;
                busyAtNanos = elapsedNanos;
            }
        }
        return elapsedNanos;
    }

    private long measure(long wantedNanos) throws InterruptedException {
        boolean isLatency = initiator.settings.work().isLatency;
        long arrivedBefore = initiator.arrived();
        long startNanos = System.nanoTime();
        long elapsedNanos = 0;
        while (elapsedNanos < wantedNanos) {
            // What we do between slices must not show up as one slow round trip.
            runSlice(Math.min(SLICE_NANOS, wantedNanos - elapsedNanos), isLatency);
            elapsedNanos = System.nanoTime() - startNanos;
            progress.showRate(elapsedNanos, wantedNanos, initiator.arrived() - arrivedBefore);
        }
        drain();
        return System.nanoTime() - startNanos;
    }

    private long runSlice(long nanos, boolean drains) throws InterruptedException {
        long startNanos = System.nanoTime();
        initiator.isDraining = false;
        initiator.runFor(nanos);
        if (drains) {
            drain();
        }
        checkAlive();
        return System.nanoTime() - startNanos;
    }

    private void drain() throws InterruptedException {
        initiator.isDraining = true;
        initiator.onClock(System.nanoTime());
        for (initiator.runFor(SLICE_NANOS); !initiator.isFinished(); initiator.runFor(SLICE_NANOS)) {
            checkAlive();
        }
    }

    private void checkAlive() {
        peerCheck.run();
        long nowNanos = System.nanoTime();
        long settled = initiator.settled();
        if (settled != lastSettled) {
            lastSettled = settled;
            lastSettledNanos = nowNanos;
        }
        double patienceNanos =
                SHORTEST_STALL_NANOS + STALL_NANOS_PER_BYTE * initiator.inFlight * initiator.settings.sizeBytes();
        if (nowNanos - lastSettledNanos > patienceNanos) {
            throw new CommandException(String.format(
                    Locale.ROOT,
                    "the far end is connected but has not answered for %.0f s; check on it and on the network",
                    patienceNanos / 1e9));
        }
    }
}
