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
import java.util.stream.IntStream;

/** Threads that each repeat a step on a connection of their own, all on one device. */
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
     * Prints the total rate, and the fewest messages that any thread completed.
     *
     * @param args the seconds of warm-up and of measurement, an {@link EchoServer}'s port and the number of threads
     */
    static void measure(String[] args, Thread.Builder threads, Function<Connection, Step> steps)
            throws InterruptedException, ExecutionException {
        Crowd crowd = new Crowd(Integer.parseInt(args[3]));
        try (Device device = Loopback.openDevice()) {
            List<FutureTask<Void>> tasks = new ArrayList<>();
            for (int index = 0; index < crowd.size; index++) {
                tasks.add(crowd.task(index, steps.apply(device.connect(Loopback.address(Integer.parseInt(args[2]))))));
            }
            tasks.forEach(threads::start);
            Thread.sleep(Duration.ofNanos(Figures.nanos(args[0])));
            crowd.report(Duration.ofNanos(Figures.nanos(args[1])));
            crowd.isOver = true;
            for (FutureTask<Void> task : tasks) {
                task.get();
            }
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

    private void report(Duration measured) throws InterruptedException {
        long startNanos = System.nanoTime();
        long[] before = snapshot();
        Thread.sleep(measured);
        long[] after = snapshot();
        long elapsedNanos = System.nanoTime() - startNanos;
        Arrays.setAll(after, index -> after[index] - before[index]);
        LongSummaryStatistics messages = Arrays.stream(after).summaryStatistics();
        Figures.print("msg_per_s", 1e9 * (double) messages.getSum() / (double) elapsedNanos);
        Figures.print("fewest", (double) messages.getMin());
    }

    private long[] snapshot() {
        return IntStream.range(0, size)
                .mapToLong(index -> counts.get(index * STRIDE))
                .toArray();
    }
}
