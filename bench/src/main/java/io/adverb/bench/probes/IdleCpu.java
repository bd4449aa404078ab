package io.adverb.bench.probes;

import io.adverb.bench.support.Figures;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutionException;

/** The CPU time of a whole JVM that holds both ends of 100 idle connections. */
public final class IdleCpu {
    private static final int CONNECTIONS = 100;

    /** The kernel counts in steps of 10 ms, and idle connections are probed only every few seconds. */
    private static final int TIMES_THE_USUAL_SECONDS = 5;

    private IdleCpu() {}

    public static void main(String[] args) throws InterruptedException, ExecutionException {
        try (Loopback devices = new Loopback()) {
            List<Loopback.Pair> pairs = devices.connect(CONNECTIONS);
            cpuNanos();
            Thread.sleep(Duration.ofNanos(Figures.nanos(args[0])));
            long beforeNanos = cpuNanos();
            long idleNanos = TIMES_THE_USUAL_SECONDS * Figures.nanos(args[1]);
            Thread.sleep(Duration.ofNanos(idleNanos));
            double percent = 100.0 * (double) (cpuNanos() - beforeNanos) / (double) idleNanos;
            if (!pairs.stream()
                    .allMatch(pair -> pair.near().isConnected() && pair.far().isConnected())) {
                throw new IllegalStateException("an idle connection has ended");
            }
            Figures.print("percent", percent);
        }
    }

    private static long cpuNanos() {
        return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos();
    }
}
