package io.adverb.soft.engine;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

class EngineLockTest {
    private final EngineLock lock = new EngineLock();
    private long guarded;

    @Test
    void excludesPlatformAndVirtualThreads() throws InterruptedException {
        List<Thread> threads = new ArrayList<>();
        for (int index = 0; index < 4; index++) {
            Thread.Builder builder = index % 2 == 0 ? Thread.ofPlatform() : Thread.ofVirtual();
            threads.add(builder.start(() -> {
                for (int round = 0; round < 20_000; round++) {
                    lock.lock();
                    guarded++;
                    lock.unlock();
                }
            }));
        }
        for (Thread thread : threads) {
            thread.join();
        }
        assertThat(guarded).isEqualTo(80_000);
    }

    @Test
    void isFreeOnlyAfterTheOutermostUnlock() {
        lock.lock();
        lock.lock();
        assertThat(lock.isOutermost()).isFalse();
        lock.unlock();
        assertThat(lock.isOutermost()).isTrue();
        assertThat(CompletableFuture.supplyAsync(lock::tryLock).join()).isFalse();
        lock.unlock();
        assertThat(CompletableFuture.supplyAsync(lock::tryLock).join()).isTrue();
    }

    @Test
    void aPollerCannotOvertakeAWaiterThoughTheOwnerCanReenter() throws InterruptedException {
        lock.lock();
        Thread waiter = Thread.ofPlatform().start(lock::lock);
        while (waiter.getState() != Thread.State.TIMED_WAITING) {
            Thread.sleep(1);
        }
        lock.lock();
        lock.unlock();
        lock.unlock();
        assertThat(lock.tryLock()).isFalse();
        waiter.join();
    }

    @Test
    void nobodyOvertakesAThreadThatHasQueuedForLong() throws InterruptedException {
        lock.lock();
        Thread waiter = Thread.ofPlatform().start(() -> {
            lock.lock();
            guarded++;
            lock.unlock();
        });
        while (ManagementFactory.getThreadMXBean()
                        .getThreadInfo(waiter.threadId())
                        .getWaitedCount()
                < 100) {
            Thread.sleep(1);
        }
        lock.unlock();
        lock.lock();
        assertThat(guarded).isOne();
    }

    @Test
    void anInterruptedWaiterGetsTheLockAndKeepsItsInterrupt() throws InterruptedException {
        CountDownLatch started = new CountDownLatch(1);
        CompletableFuture<Boolean> stillInterrupted = new CompletableFuture<>();
        lock.lock();
        Thread.ofPlatform().start(() -> {
            Thread.currentThread().interrupt();
            started.countDown();
            lock.lock();
            stillInterrupted.complete(Thread.interrupted());
        });
        started.await();
        Thread.sleep(5);
        assertThat(stillInterrupted).isNotDone();
        lock.unlock();
        assertThat(stillInterrupted.join()).isTrue();
    }

    @Test
    void virtualWaitersGiveUpTheirCarriersToAnOwnerThatNeedsOne() throws Exception {
        int waiters = Runtime.getRuntime().availableProcessors() + 1;
        CountDownLatch owned = new CountDownLatch(1);
        CountDownLatch arrived = new CountDownLatch(waiters);
        FutureTask<Long> owner = new FutureTask<>(() -> {
            lock.lock();
            try {
                owned.countDown();
                arrived.await();
                return guarded;
            } finally {
                lock.unlock();
            }
        });
        Thread.ofVirtual().start(owner);
        owned.await();
        List<Thread> threads = new ArrayList<>();
        for (int index = 0; index < waiters; index++) {
            threads.add(Thread.ofVirtual().start(() -> {
                arrived.countDown();
                lock.lock();
                guarded++;
                lock.unlock();
            }));
        }
        assertThat(owner.get()).isZero();
        for (Thread thread : threads) {
            thread.join();
        }
        assertThat(guarded).isEqualTo(waiters);
        assertThat(lock.tryLock())
                .as("free, with nobody still counted as waiting")
                .isTrue();
    }
}
