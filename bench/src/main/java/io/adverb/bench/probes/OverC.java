package io.adverb.bench.probes;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import com.sun.management.ThreadMXBean;
import io.adverb.AddressVector;
import io.adverb.CompletionHandler;
import io.adverb.CompletionQueue;
import io.adverb.Device;
import io.adverb.QueuePair;
import io.adverb.QueuePair.State;
import io.adverb.QueuePairAttributes;
import io.adverb.QueuePairOptions;
import io.adverb.Region;
import io.adverb.bench.support.Figures;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.lang.management.ManagementFactory;
import java.lang.reflect.Field;
import java.net.InetAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.function.LongUnaryOperator;

/**
 * What a post and a poll through the ibverbs provider cost beyond the same calls from C. Both take turns on one thread,
 * on the stand-in NIC of {@code stand_in.c}. It needs a device to open, so it runs under {@code adverb run}.
 */
public final class OverC {
    private static final int DEPTH = 512;
    private static final int MESSAGE_BYTES = 64;
    private static final int MOST_SAMPLES = 1 << 16;
    private static final MethodHandle CALL =
            Linker.nativeLinker().downcallHandle(FunctionDescriptor.of(JAVA_LONG, JAVA_LONG));

    /** One kind of call. Given a count it makes so many, and returns how many did something. */
    @SuppressWarnings("ArrayRecordComponent") // It is never compared.
    private record Step(String name, LongUnaryOperator calls, int expected, long[] samples) {
        Step(String name, LongUnaryOperator calls, int expected) {
            this(name, calls, expected, new long[MOST_SAMPLES]);
        }

        void run(int round) {
            long startNanos = System.nanoTime();
            long done = calls.applyAsLong(DEPTH);
            samples[round % MOST_SAMPLES] = System.nanoTime() - startNanos;
            if (done != expected) {
                throw new IllegalStateException(name + " did " + done + " of " + expected);
            }
        }

        double medianNanos(int rounds) {
            long[] sorted = Arrays.copyOf(samples, Math.min(rounds, MOST_SAMPLES));
            Arrays.sort(sorted);
            return sorted[sorted.length / 2] / (double) DEPTH;
        }
    }

    private final CompletionQueue queue;
    private final QueuePair queuePair;
    private final Region region;
    private long succeeded;
    private final CompletionHandler count = completion -> succeeded += completion.isSuccess() ? 1 : 0;

    private OverC(Device device) {
        queue = device.createCompletionQueue(DEPTH);
        region = device.defaultDomain().allocate(MESSAGE_BYTES);
        queuePair = device.defaultDomain()
                .createQueuePair(QueuePairOptions.defaults()
                        .completions(queue)
                        .sendDepth(DEPTH)
                        .receiveDepth(DEPTH));
        connectToItself(queuePair);
    }

    /** Takes the seconds of warm-up and of measurement, and the compiled stand-in. */
    public static void main(String[] args) throws ReflectiveOperationException {
        SymbolLookup library = SymbolLookup.libraryLookup(Path.of(args[2]), Arena.global());
        try (Device device = Device.open("ibverbs")) {
            long _ = inC(library, "install").applyAsLong(contextOf(device));
            OverC ours = new OverC(device);
            Step[] java = steps(ours::sends, ours::receives, ours::polls);
            Step[] c = steps(inC(library, "c_sends"), inC(library, "c_receives"), inC(library, "c_polls"));
            runFor(Figures.nanos(args[0]), java, c);

            ThreadMXBean threads = ManagementFactory.getPlatformMXBean(ThreadMXBean.class);
            long measuredNanos = Figures.nanos(args[1]);
            long beforeBytes = threads.getCurrentThreadAllocatedBytes();
            int rounds = runFor(measuredNanos, java, c);
            long garbageBytes = threads.getCurrentThreadAllocatedBytes() - beforeBytes;

            for (int index = 0; index < java.length; index++) {
                double oursNanos = java[index].medianNanos(rounds);
                double cNanos = c[index].medianNanos(rounds);
                Figures.print(java[index].name + "_ns", oursNanos);
                Figures.print(java[index].name + "_c_ns", cNanos);
                Figures.print(java[index].name + "_over_c_ns", oursNanos - cNanos);
            }
            Figures.print("garbage_per_call", garbageBytes / ((double) rounds * DEPTH * java.length));
        }
    }

    private static Step[] steps(LongUnaryOperator sends, LongUnaryOperator receives, LongUnaryOperator polls) {
        return new Step[] {
            new Step("send", sends, DEPTH),
            new Step("poll_send", polls, DEPTH),
            new Step("receive", receives, DEPTH),
            new Step("poll_receive", polls, DEPTH),
            new Step("poll_empty", polls, 0)
        };
    }

    private static int runFor(long nanos, Step[] java, Step[] c) {
        long endNanos = System.nanoTime() + nanos;
        int rounds = 0;
        do {
            runRound(java, rounds);
            runRound(c, rounds++);
        } while (System.nanoTime() - endNanos < 0);
        return rounds;
    }

    private static void runRound(Step[] steps, int round) {
        for (Step step : steps) {
            step.run(round);
        }
    }

    private long sends(long calls) {
        long posted = 0;
        for (int id = 0; id < calls; id++) {
            posted += queuePair.send(id, region, 0, MESSAGE_BYTES) ? 1 : 0;
        }
        return posted;
    }

    private long receives(long calls) {
        long posted = 0;
        for (int id = 0; id < calls; id++) {
            posted += queuePair.receive(id, region, 0, MESSAGE_BYTES) ? 1 : 0;
        }
        return posted;
    }

    private long polls(long calls) {
        succeeded = 0;
        for (int call = 0; call < calls; call++) {
            queue.poll(count, 1);
        }
        return succeeded;
    }

    private static LongUnaryOperator inC(SymbolLookup library, String name) {
        MemorySegment function = library.findOrThrow(name);
        return argument -> {
            try {
                return (long) CALL.invokeExact(function, argument);
            } catch (Throwable failure) {
                throw new IllegalStateException(name + " failed", failure);
            }
        };
    }

    /** Returns the address of the device's {@code ibv_context}, which the product shows to nobody. */
    private static long contextOf(Device device) throws ReflectiveOperationException {
        Object holder = device;
        for (String name : List.of("driver", "context", "context")) {
            Field field = holder.getClass().getDeclaredField(name);
            field.setAccessible(true);
            holder = field.get(holder);
        }
        return (long) holder;
    }

    private static void connectToItself(QueuePair queuePair) {
        queuePair.modify(
                QueuePairAttributes.to(State.INIT).port(1).partitionKeyIndex(0).access(Set.of()));
        queuePair.modify(QueuePairAttributes.to(State.READY_TO_RECEIVE)
                .addressVector(AddressVector.to(InetAddress.getLoopbackAddress()))
                .pathMtuBytes(1024)
                .remoteQueuePairNumber(queuePair.number())
                .receivePsn(0)
                .incomingReadDepth(1)
                .rnrDelay(Duration.ofMillis(1)));
        queuePair.modify(QueuePairAttributes.to(State.READY_TO_SEND)
                .sendPsn(0)
                .ackTimeout(Duration.ofSeconds(1))
                .retries(7)
                .rnrRetries(7)
                .outgoingReadDepth(1));
    }
}
