package io.adverb.bench.probes;

import io.adverb.Connection;
import io.adverb.Device;
import io.adverb.bench.support.Figures;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Threads that each repeat a step on a connection of their own. */
final class Crowd {
    /** Does a little work, and returns how many messages that completed. */
    interface Step {
        long take() throws InterruptedException;
    }

    /** Counts lie this far apart, so that threads share no cache line. */
    private static final int STRIDE = 16;

    private final int size;
    private final AtomicLongArray counts;
    private volatile boolean isOver;

    private Crowd(int size) {
        this.size = size;
        counts = new AtomicLongArray(size * STRIDE);
    }

    /**
     * Prints the total rate, which it returns too, and how the slowest thread did.
     *
     * @param args the seconds of warm-up and of measurement, an {@link EchoServer}'s address and the number of threads
     * @param devices gives each thread's device
     */
    static double measure(
            String[] args, Thread.Builder threads, Supplier<Device> devices, Function<Connection, Step> steps)
            throws InterruptedException, ExecutionException {
        Crowd crowd = new Crowd(Integer.parseInt(args[3]));
        List<FutureTask<Void>> tasks = new ArrayList<>();
        for (int index = 0; index < crowd.size; index++) {
            tasks.add(crowd.task(index, steps.apply(devices.get().connect(EchoServer.address(args[2])))));
        }
        tasks.forEach(threads::start);
        Thread.sleep(Duration.ofNanos(Figures.nanos(args[0])));
        double messagesPerSecond = crowd.report(Duration.ofNanos(Figures.nanos(args[1])));
        crowd.isOver = true;
        for (FutureTask<Void> task : tasks) {
            task.get();
        }
        return messagesPerSecond;
    }

    /** Measures threads that share one device. */
    static void measure(String[] args, Thread.Builder threads, Function<Connection, Step> steps)
            throws InterruptedException, ExecutionException {
        try (Device device = Loopback.openDevice()) {
            measure(args, threads, () -> device, steps);
        }
    }

    private FutureTask<Void> task(int index, Step step) {
        return new FutureTask<>(() -> {
            while (!isOver) {
                counts.addAndGet(index * STRIDE, step.take());
            }
            return null;
        });
    }

    private double report(Duration measured) throws InterruptedException {
        long startNanos = System.nanoTime();
        long[] before = snapshot();
        Thread.sleep(measured);
        long[] after = snapshot();
        long elapsedNanos = System.nanoTime() - startNanos;
        Arrays.setAll(after, index -> after[index] - before[index]);
        LongSummaryStatistics messages = Arrays.stream(after).summaryStatistics();
        double messagesPerSecond = 1e9 * (double) messages.getSum() / (double) elapsedNanos;
        Figures.print("msg_per_s", messagesPerSecond);
        Figures.print("fewest", (double) messages.getMin());
        Figures.print("slowest_share", (double) messages.getMin() / messages.getAverage());
        return messagesPerSecond;
    }

    private long[] snapshot() {
        return IntStream.range(0, size)
                .mapToLong(index -> counts.get(index * STRIDE))
                .toArray();
    }
}
