package io.adverb.soft.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.adverb.RemoteRegion;
import io.adverb.Selector;
import io.adverb.Status;
import io.adverb.soft.link.Counter;
import io.adverb.soft.link.Counters;
import io.adverb.testjvm.TestJvm;
import java.io.IOException;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.VarHandle;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Real threads and sockets. Every wait is far longer than it needs, so only a lost wake-up runs one out. */
class ThreadRunnerTest {
    private static final Duration PATIENCE = Duration.ofSeconds(60);
    private static final VarHandle WORD = ValueLayout.JAVA_LONG.varHandle();

    @AutoClose
    private final ThreadedDevice near = new ThreadedDevice(false);

    @AutoClose
    private final ThreadedDevice far = new ThreadedDevice(false);

    @Test
    void servesOneSidedOperationsWhateverTheProgramDidLast() throws InterruptedException {
        connect();
        RemoteRegion remote = far.region.remote();
        for (int round = 0; round < 30; round++) {
            switch (round % 3) {
                case 1 -> far.pair.receiveCompletions().poll(_ -> {}, 1);
                case 2 -> far.pair.receiveCompletions().poll(_ -> {}, 1, Duration.ofMillis(2));
                default -> {}
            }
            near.region.segment().set(ValueLayout.JAVA_LONG, 0, round);
            near.pair.write(1, near.region, 0, 8, remote, 0);
            near.pair.fetchAndAdd(2, near.region, 8, remote, 0, 100);
            near.pair.read(3, near.region, 16, 8, remote, 0);
            expectSent(3);
            assertThat(near.region.segment().get(ValueLayout.JAVA_LONG, 16)).isEqualTo(round + 100);
        }
    }

    @Test
    void anIdleConnectedDeviceStopsTakingTurns() throws InterruptedException {
        connect();
        near.pair.write(1, near.region, 0, 8, far.region.remote(), 0);
        expectSent(1);
        FutureTask<Integer> waiting = start(Thread.ofPlatform(), () -> receive(far));
        long before;
        int looks = 0;
        do {
            assertThat(looks++).as("looks that found a device still turning").isLessThan(100);
            before = near.turns.get() + far.turns.get();
            Thread.sleep(200);
        } while (near.turns.get() + far.turns.get() != before);
        assertThat(before).isPositive();
        assertThat(waiting.cancel(true)).isTrue();
    }

    @Test
    void aPollerWaitsForABusyBackgroundThreadAndCallsItOff() throws InterruptedException {
        try (ThreadedDevice stopped = new ThreadedDevice(true)) {
            stopped.connect(near.pair.number());
            near.connect(stopped.pair.number());
            CompletableFuture<Thread> busy = new CompletableFuture<>();
            CompletableFuture<Void> release = new CompletableFuture<>();
            Set<Thread> turners = ConcurrentHashMap.newKeySet();
            stopped.onTurn = () -> {
                turners.add(Thread.currentThread());
                busy.complete(Thread.currentThread());
                release.join();
            };
            near.pair.write(1, near.region, 0, 8, stopped.region.remote(), 0);
            Thread background = busy.join();
            Thread poller = Thread.ofPlatform().start(stopped.engine.runner()::progress);
            while (poller.isAlive() && poller.getState() != Thread.State.BLOCKED) {
                Thread.sleep(1);
            }
            release.complete(null);
            poller.join();
            assertThat(turners).containsOnly(background, poller);
            while (!stopped.standsBy) {
                Thread.sleep(1);
            }
        }
    }

    @Test
    void theTailOfAStreamWaitsForTheNextPoll() throws InterruptedException {
        try (ThreadedDevice stopped = new ThreadedDevice(true)) {
            stopped.connect(near.pair.number());
            near.connect(stopped.pair.number());
            standByForEver(stopped);
            postWrites(stopped, near, Cork.BURST_REQUESTS + 10);
            Counters counters = stopped.engine.link().counters();
            assertThat(counters.get(Counter.PACKETS_SENT)).isEqualTo(Cork.BURST_REQUESTS);
            stopped.engine.runner().progress();
            assertThat(counters.get(Counter.PACKETS_SENT)).isEqualTo(Cork.BURST_REQUESTS + 10);
        }
    }

    @Test
    void theTailOfAStreamLeavesThoughTheProgramNeverPollsAgain() throws InterruptedException {
        connect();
        int posts = Cork.BURST_REQUESTS + 10;
        for (int round = 1; round <= 100; round++) {
            near.region.segment().set(ValueLayout.JAVA_LONG, 0, round);
            near.engine.runner().progress();
            postWrites(near, far, posts);
            while ((long) WORD.getVolatile(far.region.segment(), (long) Long.BYTES * (posts - 1)) != round) {
                Thread.sleep(1);
            }
            expectSent(posts);
        }
    }

    @Test
    void aSelectThatIsWokenBeforehandStillLetsTheDeviceWork() throws InterruptedException {
        try (ThreadedDevice stopped = new ThreadedDevice(true)) {
            Selector<String> selector = stopped.device.createSelector();
            standByForEver(stopped);
            long before = stopped.turns.get();
            selector.wakeUp();
            selector.select(_ -> {}, PATIENCE);
            assertThat(stopped.turns.get()).isGreaterThan(before);
        }
    }

    @Test
    void everyKindOfWaiterGetsItsMessage() throws Exception {
        connect();
        for (int round = 0; round < 20; round++) {
            List<FutureTask<Integer>> waiters = new ArrayList<>();
            for (int index = 0; index < 4; index++) {
                far.pair.receive(index, far.region, 0, 8);
                waiters.add(start(index % 2 == 0 ? Thread.ofPlatform() : Thread.ofVirtual(), () -> receive(far)));
            }
            for (int index = 0; index < 4; index++) {
                Thread.sleep(round % 2);
                near.pair.send(index, near.region, 0, 8);
                expectSent(1);
            }
            for (FutureTask<Integer> waiter : waiters) {
                assertThat(waiter.get()).isOne();
            }
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anIdleLeaderLeavesTheLinkOnlyIfAnotherThreadKeepsPolling(boolean othersPoll) throws Exception {
        connect();
        FutureTask<Integer> wait = new FutureTask<>(() -> receive(far));
        Thread leader = Thread.ofPlatform().start(wait);
        Set<Thread> turners = ConcurrentHashMap.newKeySet();
        far.onTurn = () -> turners.add(Thread.currentThread());
        readFromFar(4 * ThreadRunner.MOST_NEEDLESS_WAKE_UPS, othersPoll);

        turners.clear();
        readFromFar(3, othersPoll);
        assertThat(turners.contains(leader)).isEqualTo(!othersPoll);
        expectToBeWoken(wait);
    }

    @Test
    void anIdleFollowerStopsKeepingTheBackgroundThreadBesideAPoller() throws Exception {
        connect();
        FutureTask<Integer> wait = start(Thread.ofVirtual(), () -> receive(far));
        readFromFar(4 * ThreadRunner.MOST_NEEDLESS_WAKE_UPS, true);

        for (int polls = 0; !far.standsBy; polls++) {
            assertThat(polls).as("polls that left it on the link").isLessThan(10_000);
            far.engine.runner().progress();
            LockSupport.parkNanos(100_000);
        }
        expectToBeWoken(wait);
    }

    @Test
    void aSelectThatMissedASourceWhileAnotherLookedAtItIsWoken() throws Exception {
        connect();
        far.pair.receive(1, far.region, 0, 8);
        near.pair.send(1, near.region, 0, 8);
        expectSent(1);
        Selector<String> selector = far.device.createSelector();
        selector.register(far.pair.receiveCompletions(), "received");
        List<FutureTask<Integer>> selects = new ArrayList<>();

        // The first stops inside its look at the queue, and the second on its way to sleep.
        synchronized (far.engine.adapter.table().find(far.pair.number()).wiring.receiveCompletions()) {
            for (Thread.Builder kind : List.of(Thread.ofPlatform(), Thread.ofVirtual())) {
                selects.add(new FutureTask<>(() -> selector.select(_ -> {}, Duration.ofHours(1))));
                Thread thread = kind.start(selects.getLast());
                while (thread.getState() != Thread.State.BLOCKED && thread.getState() != Thread.State.TIMED_WAITING) {
                    Thread.sleep(1);
                }
            }
        }

        // Either may find that the other has the source in hand, and report nothing; neither may sleep on.
        int reported = 0;
        for (FutureTask<Integer> select : selects) {
            reported += select.get(PATIENCE.toSeconds(), TimeUnit.SECONDS);
        }
        assertThat(reported).isPositive();
    }

    @ParameterizedTest
    @ValueSource(strings = {"receive", "flush"})
    void theBackgroundThreadOutlivesAFullHeap(String failingCall) throws InterruptedException {
        connect();
        far.outOfMemoryIn.set(failingCall);
        for (int round = 0; round < 3; round++) {
            near.pair.read(1, near.region, 0, 8, far.region.remote(), 0);
            expectSent(1);
        }
        assertThat(far.outOfMemoryIn.get()).isNull();
    }

    @Test
    void aQueuePairThatFindsTheHeapFullInMidStepFails() throws InterruptedException {
        connect();
        far.pair.receive(1, far.region, 0, 8);
        far.outOfMemoryIn.set("reserve");
        near.pair.read(1, near.region, 0, 8, far.region.remote(), 0);

        assertThat(far.pair.receiveCompletions().take(PATIENCE).status()).isEqualTo(Status.FLUSHED);
        assertThat(far.pair.failure()).contains("heap", "-Xmx");
    }

    @Test
    void closingTheDeviceEndsEveryWait() throws InterruptedException {
        List<FutureTask<Integer>> waiters = List.of(
                start(Thread.ofPlatform(), () -> receive(far)),
                start(Thread.ofPlatform(), () -> receive(far)),
                start(Thread.ofVirtual(), () -> receive(far)));
        Thread.sleep(20);
        far.close();
        waiters.forEach(waiter -> assertThatThrownBy(waiter::get).hasCauseInstanceOf(IllegalStateException.class));
    }

    @Test
    void aHeldAckLeavesWhenTheJvmExits() throws IOException, InterruptedException {
        Process child = new ProcessBuilder(TestJvm.command(ThreadedDevice.class, near.pair.number()))
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        try {
            near.connect(Integer.parseInt(child.inputReader().readLine()));
            near.pair.send(1, near.region, 0, 8);
            expectSent(1);
            assertThat(child.waitFor()).isZero();
        } finally {
            child.destroyForcibly();
        }
    }

    private void connect() {
        near.connect(far.pair.number());
        far.connect(near.pair.number());
    }

    /** Each read wakes whichever thread watches the far link, since this one polls only before it. */
    private void readFromFar(int reads, boolean pollsFar) throws InterruptedException {
        for (int read = 0; read < reads; read++) {
            LockSupport.parkNanos(100_000);
            if (pollsFar) {
                far.engine.runner().progress();
            }
            near.pair.read(1, near.region, 0, 8, far.region.remote(), 0);
            expectSent(1);
        }
    }

    private void expectToBeWoken(FutureTask<Integer> wait) throws Exception {
        far.pair.receive(1, far.region, 0, 8);
        near.pair.send(1, near.region, 0, 8);
        assertThat(wait.get(PATIENCE.toSeconds(), TimeUnit.SECONDS)).isOne();
    }

    private static void standByForEver(ThreadedDevice stopped) throws InterruptedException {
        while (!stopped.standsBy) {
            stopped.engine.runner().progress();
            Thread.sleep(1);
        }
    }

    private static void postWrites(ThreadedDevice from, ThreadedDevice to, int count) {
        RemoteRegion remote = to.region.remote();
        for (long word = 0; word < count; word++) {
            assertThat(from.pair.write(word, from.region, 0, Long.BYTES, remote, word * Long.BYTES))
                    .isTrue();
        }
    }

    private void expectSent(int requests) throws InterruptedException {
        for (int request = 0; request < requests; request++) {
            assertThat(near.pair.sendCompletions().take(PATIENCE).status()).isEqualTo(Status.SUCCESS);
        }
    }

    private static int receive(ThreadedDevice side) throws InterruptedException {
        // Longer than a test may take, since a wait that runs out looks once more and could pass.
        return side.pair.receiveCompletions().poll(_ -> {}, 1, Duration.ofHours(1));
    }

    private static FutureTask<Integer> start(Thread.Builder builder, Callable<Integer> body) {
        FutureTask<Integer> task = new FutureTask<>(body);
        builder.start(task);
        return task;
    }
}
