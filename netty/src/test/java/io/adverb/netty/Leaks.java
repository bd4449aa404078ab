package io.adverb.netty;

import io.netty.buffer.ByteBufAllocator;
import io.netty.util.ResourceLeakDetector;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.LinkedBlockingQueue;

/** Netty's leak detector, with its reports kept for the tests to see. The build names it in a system property. */
public final class Leaks<T> extends ResourceLeakDetector<T> {
    private static final LinkedBlockingQueue<String> REPORTS = new LinkedBlockingQueue<>();

    public Leaks(Class<?> type, int samplingInterval) {
        super(type, samplingInterval);
    }

    public Leaks(Class<?> type, int samplingInterval, long unusedMostActive) {
        this(type, samplingInterval);
    }

    /** Collects garbage, and returns the leaks found since the last call. */
    static List<String> collect() throws InterruptedException {
        // References are queued in no order, so only the second round shows that the first is complete.
        for (int round = 0; round < 2; round++) {
            ReferenceQueue<Object> queue = new ReferenceQueue<>();
            WeakReference<Object> marker = new WeakReference<>(new Object(), queue);
            try {
                System.gc();
                queue.remove();
            } finally {
                Reference.reachabilityFence(marker);
            }
        }
        ByteBufAllocator.DEFAULT.directBuffer(1).release();
        List<String> found = new ArrayList<>();
        REPORTS.drainTo(found);
        return found;
    }

    @Override
    protected boolean needReport() {
        return true;
    }

    @Override
    protected void reportTracedLeak(String type, String records) {
        REPORTS.add(type + records);
    }

    @Override
    protected void reportUntracedLeak(String type) {
        REPORTS.add(type);
    }
}
