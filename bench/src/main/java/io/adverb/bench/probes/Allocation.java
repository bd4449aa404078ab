package io.adverb.bench.probes;

import com.sun.management.ThreadMXBean;
import io.adverb.Access;
import io.adverb.Batch;
import io.adverb.Completion;
import io.adverb.CompletionHandler;
import io.adverb.CompletionQueue;
import io.adverb.Connection;
import io.adverb.LinkType;
import io.adverb.Region;
import io.adverb.RemoteRegion;
import io.adverb.bench.support.Figures;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * The heap that all threads allocate while two devices exchange every kind of request. The JVM allocates a little whenever it links or compiles
 * something, at times that nobody can choose. So on each transport the figure is that of the cleanest run of consecutive
 * windows, which lasts longer than the slowest timer: anything that allocates again and again shows in every such run.
 */
public final class Allocation {
    private enum Style {
        /** Both ends poll without waiting. */
        SPINNING,
        /** Both ends use the waiting poll, and now and then it has to sleep. */
        WAITING,
        /** The far end's program does nothing, so its device's own thread serves one-sided requests. */
        UNATTENDED
    }

    private static final int SMALL = 64;
    private static final int LARGE = 20_000;
    private static final long WINDOW_NANOS = TimeUnit.MILLISECONDS.toNanos(300);
    private static final int LEAST_ROUNDS_IN_A_WINDOW = 100;
    private static final int WINDOWS_IN_A_RUN = 5;
    private static final int MOST_WINDOWS = 100;

    private static final int ROUNDS_BETWEEN_PAUSES = 32;
    private static final long PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(2);
    private static final Duration WAIT = Duration.ofMillis(100);
    private static final CompletionHandler CHECK = Completion::orThrow;

    private final ThreadMXBean threads = ManagementFactory.getPlatformMXBean(ThreadMXBean.class);
    private final Batch batch = new Batch();
    private final Style style;
    private final Connection near;
    private final Connection far;
    private final Region nearMemory;
    private final Region farMemory;
    private final RemoteRegion remote;
    private volatile boolean isOver;

    private Allocation(Style style, Loopback.Pair pair) {
        this.style = style;
        near = pair.near();
        far = pair.far();
        nearMemory = near.domain().allocate(LARGE);
        farMemory = far.domain().allocate(LARGE, Access.REMOTE_READ, Access.REMOTE_WRITE, Access.REMOTE_ATOMIC);
        remote = farMemory.remote();
    }

    public static void main(String[] args) throws InterruptedException, ExecutionException {
        for (LinkType link : List.of(LinkType.SHARED_MEMORY, LinkType.UDP)) {
            try (Loopback devices = new Loopback(link)) {
                for (Style style : Style.values()) {
                    long bytes = new Allocation(style, devices.connect(1).getFirst()).measure();
                    Figures.print(link.shortName() + "_" + style.name().toLowerCase(Locale.ROOT), (double) bytes);
                }
            }
        }
    }

    private long measure() throws InterruptedException {
        far.receive(0, farMemory, 0, SMALL);
        Thread echo = Thread.ofPlatform().daemon().start(this::echo);
        long[] latest = new long[WINDOWS_IN_A_RUN];
        long bytes = Long.MAX_VALUE;
        for (int window = 0; bytes > 0 && window < MOST_WINDOWS; window++) {
            latest[window % WINDOWS_IN_A_RUN] = allocatedInWindow();
            if (window >= WINDOWS_IN_A_RUN - 1) {
                bytes = Math.min(bytes, Arrays.stream(latest).sum());
            }
        }
        isOver = true;
        echo.join();
        return bytes;
    }

    private long allocatedInWindow() throws InterruptedException {
        long beforeBytes = threads.getTotalThreadAllocatedBytes();
        if (beforeBytes <= 0) {
            throw new IllegalStateException("this JVM does not count what its threads allocate");
        }
        long startNanos = System.nanoTime();
        for (int round = 0;
                round < LEAST_ROUNDS_IN_A_WINDOW || System.nanoTime() - startNanos < WINDOW_NANOS;
                round++) {
            if (style == Style.WAITING && round % ROUNDS_BETWEEN_PAUSES == 0) {
                LockSupport.parkNanos(PAUSE_NANOS);
            }
            oneSided();
            if (style != Style.UNATTENDED) {
                twoSided();
            }
        }
        return threads.getTotalThreadAllocatedBytes() - beforeBytes;
    }

    private void oneSided() throws InterruptedException {
        near.post(batch.clear()
                .write(0, nearMemory, 0, LARGE, remote, 0)
                .unsignalled()
                .fetchAndAdd(0, nearMemory, 0, remote, 0, 1)
                .unsignalled()
                .read(0, nearMemory, 0, LARGE, remote, 0));
        takeOne(near.sendCompletions());
    }

    private void twoSided() throws InterruptedException {
        near.receive(0, nearMemory, 0, SMALL);
        near.send(0, nearMemory, SMALL, SMALL);
        takeOne(near.receiveCompletions());
        takeOne(near.sendCompletions());
    }

    private void echo() {
        try {
            for (int round = 0; style != Style.UNATTENDED && takeOne(far.receiveCompletions()); round++) {
                if (style == Style.WAITING && round % ROUNDS_BETWEEN_PAUSES == 1) {
                    LockSupport.parkNanos(PAUSE_NANOS);
                }
                far.receive(0, farMemory, 0, SMALL);
                far.sendInline(0, farMemory.segment(), SMALL, SMALL);
                takeOne(far.sendCompletions());
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Returns false if the measurement ended first. */
    @SuppressWarnings("ThreadPriorityCheck") // The yield only saves time.
    private boolean takeOne(CompletionQueue queue) throws InterruptedException {
        while (!isOver) {
            if ((style == Style.WAITING ? queue.poll(CHECK, 1, WAIT) : queue.poll(CHECK, 1)) == 1) {
                return true;
            }
            // On a busy machine the other end may need this core.
            Thread.yield();
        }
        return false;
    }
}
