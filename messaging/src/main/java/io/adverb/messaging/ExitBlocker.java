package io.adverb.messaging;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;

/** Keeps the JVM alive for a messenger's services, with a thread for each. All its other threads are daemons. */
final class ExitBlocker {
    private final Set<Thread> threads = ConcurrentHashMap.newKeySet();
    private final MessengerLoop loop;
    private final long patienceNanos;

    ExitBlocker(MessengerLoop loop, long patienceNanos) {
        this.loop = loop;
        this.patienceNanos = patienceNanos;
    }

    /** Holds the JVM until a service is closed and what had arrived is handled. The caller holds the loop's lock. */
    void holdUntil(CountDownLatch closed) {
        if (loop.hasThreads()) {
            Thread thread = Thread.ofPlatform()
                    .name("adverb-messenger-service")
                    .daemon(false)
                    .inheritInheritableThreadLocals(false)
                    .unstarted(() -> hold(closed));
            threads.add(thread);
            thread.start();
        }
    }

    void releaseAll() {
        threads.forEach(Thread::interrupt);
    }

    private void hold(CountDownLatch closed) {
        try {
            closed.await();
            loop.awaitTasks(patienceNanos);
        } catch (InterruptedException released) {
            // The messenger has ended.
        } finally {
            threads.remove(Thread.currentThread());
        }
    }
}
