package io.adverb.messaging;

import static io.adverb.messaging.Messengers.ANY_PORT;
import static io.adverb.messaging.Messengers.PATIENCE;
import static io.adverb.messaging.Messengers.answering;
import static io.adverb.messaging.Messengers.await;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Each relief by the watchdog stands for a millisecond in which nobody was served, so these count them. */
class BlockingHandlersTest {
    private static final int COUNT = 40;

    @RegisterExtension
    final Messengers messengers = new Messengers();

    @Test
    void handlersThatWaitBehindABlockedOneAreRelievedTogether() throws Exception {
        CountDownLatch entered = new CountDownLatch(COUNT);
        CountDownLatch release = new CountDownLatch(1);
        Messenger server = messengers.open();
        Service service = server.listen(ANY_PORT, _ -> {
            entered.countDown();
            release.await();
        });
        Messenger client = messengers.open();
        List<Peer> peers = new ArrayList<>();
        for (int index = 0; index < COUNT; index++) {
            peers.add(client.connect(service.localAddress()));
            peers.getLast().connected().get();
        }
        // The lock makes the messages arrive together.
        synchronized (server.loop) {
            for (Peer peer : peers) {
                peer.send(new byte[0]);
            }
        }
        entered.await();
        long reliefs = reliefsOf(server);
        release.countDown();

        assertThat(reliefs).isLessThan(COUNT / 2);
    }

    @Test
    void aHandlerThatIsKnownToBlockIsRelievedWithoutTheWatchdog() throws Exception {
        Messenger server = messengers.open();
        Service service = server.listen(ANY_PORT, answering(_ -> Thread.sleep(10)));
        Peer peer = messengers.open().connect(service.localAddress());
        for (int call = 0; call < COUNT; call++) {
            peer.call(new byte[0], PATIENCE);
        }

        assertThat(reliefsOf(server)).isBetween(1L, COUNT / 2L);
    }

    /** The waiter keeps the lead in its selector, where no completion comes to wake it. */
    @Test
    void aTaskThatBlocksAPollingThreadDoesNotHoldUpTheRestOfItsTurn() throws Exception {
        Messenger messenger = messengers.open();
        Pending<Boolean> awaited = new Pending<>(messenger.loop, true);
        Thread waiter = Thread.startVirtualThread(awaited::join);
        await(() -> waiter.getState() == Thread.State.WAITING);
        // Time for the watchdog to go to sleep, which nothing shows.
        for (long endNanos = System.nanoTime() + 100_000_000; System.nanoTime() < endNanos; ) {
            messenger.poll();
        }
        CompletableFuture<Boolean> second = new CompletableFuture<>();
        synchronized (messenger.loop) {
            messenger.loop.execute(
                    () -> second.completeOnTimeout(false, 10, TimeUnit.SECONDS).join());
            messenger.loop.execute(() -> second.complete(true));
        }
        messenger.poll();
        awaited.complete(true);

        assertThat(second.get())
                .as("the second task ran while the first blocked")
                .isTrue();
    }

    private static long reliefsOf(Messenger messenger) {
        synchronized (messenger.loop) {
            return messenger.loop.reliefs;
        }
    }
}
