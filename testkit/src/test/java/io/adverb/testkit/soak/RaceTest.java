package io.adverb.testkit.soak;

import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.Access;
import io.adverb.CompletionHandler;
import io.adverb.Connection;
import io.adverb.ConnectionOptions;
import io.adverb.Device;
import io.adverb.DeviceOptions;
import io.adverb.LinkType;
import io.adverb.Listener;
import io.adverb.RdmaException;
import io.adverb.Region;
import io.adverb.RemoteRegion;
import io.adverb.Selector;
import java.lang.foreign.Arena;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Many threads post, poll and wait at both ends of a connection, while three close everything in any order. */
class RaceTest {
    private static final int ROUNDS = Integer.getInteger("adverb.race.rounds", 12);
    private static final int BYTES = 32 << 10;
    private static final Duration FOR_EVER = Duration.ofDays(1);

    /** Once one end has stopped posting receives, each close at the other waits for the peer timeout. */
    private static final ConnectionOptions IMPATIENT =
            ConnectionOptions.defaults().peerTimeout(Duration.ofSeconds(4));

    private final Queue<Throwable> surprises = new ConcurrentLinkedQueue<>();
    private final AtomicLong ids = new AtomicLong();
    private final Set<Long> completed = ConcurrentHashMap.newKeySet();
    private final List<Thread> threads = new ArrayList<>();

    @ParameterizedTest
    @EnumSource(names = {"UDP", "SHARED_MEMORY", "PORTABLE"})
    void everyThreadEndsAndHearsOnlyThatSomethingIsClosed(LinkType link) throws Exception {
        for (int round = 0; round < ROUNDS; round++) {
            race(DeviceOptions.defaults().name("soft").link(link), new Random(round));
        }
    }

    private void race(DeviceOptions options, Random random) throws Exception {
        try (Device server = Device.open(options);
                Device client = Device.open(options)) {
            Listener listener = server.listen(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
            FutureTask<Connection> accepted = new FutureTask<>(() -> listener.accept(IMPATIENT));
            Thread.ofPlatform().start(accepted);
            Connection near = client.connect(listener.localAddress(), IMPATIENT);
            Connection far = accepted.get();
            Arena arena = Arena.ofShared();
            Region nearMemory =
                    near.domain().register(arena.allocate(BYTES, 8), Access.REMOTE_READ, Access.REMOTE_WRITE);
            Region farMemory = far.domain().allocate(BYTES, Access.REMOTE_READ, Access.REMOTE_WRITE);
            List<AutoCloseable> closers = new ArrayList<>(List.of(server, client, listener, arena, near::disconnect));
            int before = completed.size();
            use(near, nearMemory, farMemory.remote(), closers);
            use(far, farMemory, nearMemory.remote(), closers);
            repeat(listener::accept);
            while (completed.size() < before + 50 && surprises.isEmpty()) {
                Thread.sleep(1);
            }
            for (int count = 0; count < 3; count++) {
                Collections.shuffle(closers, random);
                List<AutoCloseable> order = List.copyOf(closers);
                start(() -> closeAll(order));
            }
            for (Thread thread : threads) {
                assertThat(thread.join(Duration.ofSeconds(30)))
                        .as(() -> Arrays.toString(thread.getStackTrace()))
                        .isTrue();
            }
            threads.clear();
            if (!surprises.isEmpty()) {
                throw new AssertionError(surprises.size() + " calls threw the unexpected", surprises.peek());
            }
        }
    }

    private void use(Connection connection, Region memory, RemoteRegion remote, List<AutoCloseable> closers) {
        Selector<String> selector = connection.domain().device().createSelector();
        selector.register(connection.receiveCompletions(), "receives");
        closers.addAll(List.of(connection, memory, selector, connection.sendCompletions()));
        CompletionHandler once = completion -> assertThat(completed.add(completion.id()))
                .as("%s is new", completion)
                .isTrue();
        repeat(() -> restUnless(connection.receive(ids.incrementAndGet(), memory, 0, BYTES)));
        repeat(() -> restUnless(connection.send(ids.incrementAndGet(), memory, 0, 64)));
        repeat(() -> restUnless(connection.write(ids.incrementAndGet(), memory, 0, BYTES, remote, 0)));
        repeat(() -> restUnless(connection.read(ids.incrementAndGet(), memory, 0, BYTES, remote, 0)));
        repeat(() -> restUnless(connection.sendCompletions().poll(once, 4) > 0));
        repeat(() -> connection.sendCompletions().poll(once, 4, FOR_EVER));
        repeat(() -> connection.receiveCompletions().poll(once, 4, FOR_EVER));
        repeat(() -> restUnless(selector.select(_ -> {}, FOR_EVER) == 0));
        repeat(() -> memory.awaitChange(0, 0, FOR_EVER));
        start(() -> connection.awaitDisconnect(FOR_EVER));
    }

    private void closeAll(List<AutoCloseable> order) throws Exception {
        for (AutoCloseable object : order) {
            try {
                object.close();
            } catch (IllegalStateException inUseOrClosed) {
                // Its device's turn is yet to come, or has been.
            } catch (RdmaException undelivered) {
                assertThat(undelivered).hasMessageContaining("may not have arrived");
            }
            LockSupport.parkNanos(100_000);
        }
    }

    private static void restUnless(boolean busy) {
        // Even a busy thread parks, or a virtual one would keep its carrier for ever.
        LockSupport.parkNanos(busy ? 1 : 200_000);
    }

    private void repeat(Jvm.Task step) {
        start(() -> {
            while (true) {
                step.run();
            }
        });
    }

    private void start(Jvm.Task task) {
        threads.add((threads.size() % 3 == 0
                        ? Thread.ofVirtual()
                        : Thread.ofPlatform().daemon())
                .start(() -> {
                    try {
                        task.run();
                    } catch (Exception | Error e) {
                        if (!(e instanceof IllegalStateException
                                && String.valueOf(e.getMessage()).contains("closed"))) {
                            surprises.add(e);
                        }
                    }
                }));
    }
}
