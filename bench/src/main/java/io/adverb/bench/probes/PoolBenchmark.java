package io.adverb.bench.probes;

import io.adverb.Access;
import io.adverb.Device;
import io.adverb.Region;
import io.adverb.RegionPool;
import io.adverb.RegionPoolOptions;
import io.adverb.bench.support.Figures;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.Options;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;

/** Mapping 16 scattered pages in a region pool and releasing them, with the pool's own flushes counted in. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
public class PoolBenchmark {
    private static final int PAGE_BYTES = 4096;
    private static final int PAGES = 16;
    private static final int ITERATIONS = 4;

    private final Device device = Loopback.openDevice();
    private final Region region = device.defaultDomain().allocate(2L * PAGES * PAGE_BYTES);
    private final RegionPool pool =
            device.defaultDomain().createRegionPool(RegionPoolOptions.of(1024, Access.REMOTE_WRITE));
    private final long[] pageOffsets =
            LongStream.range(0, PAGES).map(page -> 2 * page * PAGE_BYTES).toArray();

    public static void main(String[] args) throws RunnerException {
        Options options = new OptionsBuilder()
                .include(PoolBenchmark.class.getName())
                .forks(1)
                .shouldFailOnError(true)
                .warmupIterations(ITERATIONS)
                .warmupTime(TimeValue.nanoseconds(Figures.nanos(args[0]) / ITERATIONS))
                .measurementIterations(ITERATIONS)
                .measurementTime(TimeValue.nanoseconds(Figures.nanos(args[1]) / ITERATIONS))
                .build();
        Figures.print("ns", new Runner(options).runSingle().getPrimaryResult().getScore());
    }

    @Benchmark
    public int mapAndRelease() {
        int key = pool.map(region, pageOffsets, PAGES);
        pool.release(key);
        return key;
    }

    @TearDown
    public void close() {
        device.close();
    }
}
