package io.adverb.messaging;

import static io.adverb.messaging.Messengers.ANY_PORT;
import static io.adverb.messaging.Messengers.ECHO;
import static io.adverb.messaging.Messengers.PATIENCE;
import static io.adverb.messaging.Messengers.assertFails;
import static io.adverb.messaging.Messengers.await;
import static io.adverb.messaging.Messengers.noise;
import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.Device;
import io.adverb.messaging.MessagingException.Reason;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What becomes of work that is under way when a side closes. */
class ClosingTest {
    private static final Executor NEW_THREAD = Thread::startVirtualThread;

    @RegisterExtension
    final Messengers messengers = new Messengers();

    private final CountDownLatch entered = new CountDownLatch(1);
    private final CountDownLatch release = new CountDownLatch(1);

    @Test
    void aPauseOfThisProcessIsNotTakenForAStuckHandler() throws Exception {
        AtomicLong clock = new AtomicLong();
        AtomicInteger looks = new AtomicInteger();
        try (Device device = Device.open("soft");
                Messenger messenger = new Messenger(
                        device,
                        MessengerOptions.defaults().device(device),
                        () -> clock.addAndGet(TimeUnit.HOURS.toNanos(1)),
                        new SplittableRandom(1))) {
            messenger.loop.startThreads();
            messenger.loop.awaitTasks(() -> looks.incrementAndGet() < 4, () -> 0, TimeUnit.MINUTES.toNanos(2));
        }
        assertThat(looks).hasValue(4);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aServerAnswersTheRequestsThatHaveArrived(boolean closesOnlyTheService) throws Exception {
        Messenger server = messengers.open();
        Service service = server.listen(ANY_PORT, request -> {
            entered.countDown();
            release.await();
            request.reply(request.segment());
        });
        Peer peer = messengers.open().connect(service.localAddress());
        List<CompletableFuture<byte[]>> replies = new ArrayList<>();
        for (int index = 0; index < 10; index++) {
            replies.add(peer.callAsync(noise(index * 3000), PATIENCE));
        }
        entered.await();

        CompletableFuture<Void> closing =
                CompletableFuture.runAsync(closesOnlyTheService ? service::close : server::close, NEW_THREAD);
        awaitRefusal(peer);
        release.countDown();

        for (int index = 0; index < 10; index++) {
            assertThat(replies.get(index).get()).isEqualTo(noise(index * 3000));
        }
        closing.get();
        peer.closed().get();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aDrainingHandlerCanCallItsBackend(boolean isOneWay) throws Exception {
        InetSocketAddress address = messengers.open().listen(ANY_PORT, ECHO).localAddress();
        Messenger server = messengers.open();
        Peer backend = server.connect(address);
        CompletableFuture<byte[]> forwarded = new CompletableFuture<>();
        Service service = server.listen(ANY_PORT, message -> {
            entered.countDown();
            release.await();
            try {
                forwarded.complete(server.connect(address).call(backend.call(message.bytes(), PATIENCE), PATIENCE));
            } catch (RuntimeException e) {
                forwarded.completeExceptionally(e);
            }
        });
        Peer peer = messengers.open().connect(service.localAddress());
        if (isOneWay) {
            peer.send(noise(9));
        } else {
            var _ = peer.callAsync(noise(9), PATIENCE);
        }
        entered.await();

        CompletableFuture<Void> closing = CompletableFuture.runAsync(server::close, NEW_THREAD);
        awaitRefusal(peer);
        if (isOneWay) {
            peer.closed().get();
        }
        release.countDown();

        assertThat(forwarded.get()).isEqualTo(noise(9));
        closing.get();
        backend.closed().get();
    }

    @ParameterizedTest
    @ValueSource(ints = {8000, 1_000_000})
    void theExitDoesNotWaitForLaterSends(int lengthBytes) throws Exception {
        AtomicBoolean isOver = new AtomicBoolean();
        Service service = messengers.open().listen(ANY_PORT, _ -> Thread.sleep(isOver.get() ? 0 : 1));
        Messenger client = messengers.open();
        Peer peer = client.connect(service.localAddress());
        peer.connected().get();
        byte[] data = new byte[lengthBytes];
        List<Thread> producers = new ArrayList<>();
        for (int index = 0; index < 32; index++) {
            producers.add(Thread.startVirtualThread(() -> {
                while (!isOver.get()) {
                    var _ = peer.callAsync(data, PATIENCE);
                }
            }));
        }
        try {
            await(() -> {
                synchronized (client.loop) {
                    return !peer.messages.hasRoomFor(lengthBytes);
                }
            });

            assertThat(CompletableFuture.runAsync(new ExitDelivery(client)::await, NEW_THREAD))
                    .succeedsWithin(Duration.ofSeconds(10));
        } finally {
            isOver.set(true);
            for (Thread producer : producers) {
                producer.join();
            }
        }
    }

    @Test
    void aHandlerThatWaitsForItsPeerDoesNotHoldUpTheClose() throws Exception {
        Messenger server = messengers.open();
        Service service = server.listen(ANY_PORT, request -> request.peer().call(new byte[0], Duration.ofDays(1)));
        Peer peer = messengers.open().connect(service.localAddress(), request -> {
            request.replyLater(new CompletableFuture<>());
            entered.countDown();
        });
        CompletableFuture<byte[]> reply = peer.callAsync(new byte[0], PATIENCE);
        entered.await();

        server.close();

        assertFails(Reason.HANDLER_FAILED, "closed", reply::get);
    }

    @Test
    void aHandlerMayCloseItsPeerWhileItsMessengerWaitsForIt() throws Exception {
        Messenger server = messengers.open();
        Service service = server.listen(ANY_PORT, message -> {
            entered.countDown();
            release.await();
            message.peer().close();
        });
        Peer peer = messengers.open().connect(service.localAddress());
        peer.send(new byte[0]);
        entered.await();

        CompletableFuture<Void> closing = CompletableFuture.runAsync(server::close, NEW_THREAD);
        awaitRefusal(peer);
        release.countDown();

        closing.get(PATIENCE.toSeconds(), TimeUnit.SECONDS);
    }

    @Test
    void aHandlerThatIsSlowButGoesOnGetsEveryMessage() throws Exception {
        AtomicInteger handled = new AtomicInteger();
        Messenger server = messengers.open(MessengerOptions.defaults().peerTimeout(Duration.ofSeconds(1)));
        Service service = server.listen(ANY_PORT, _ -> {
            release.await();
            Thread.sleep(40);
            handled.incrementAndGet();
        });
        try (Peer peer = messengers.open().connect(service.localAddress())) {
            for (int index = 0; index < 35; index++) {
                peer.send(new byte[0]);
            }
        }

        release.countDown();
        server.close();

        assertThat(handled).hasValue(35);
    }

    @Test
    void aMessengerThatHasFailedStillReportsItsLoss() throws Exception {
        Messenger client = messengers.open();
        Service service = messengers.open().listen(ANY_PORT, _ -> release.await());
        Peer peer = client.connect(service.localAddress());
        peer.connected().get();
        peer.send(new byte[1]);

        client.device().close();
        assertThat(peer.closed()).failsWithin(PATIENCE);
        release.countDown();

        assertFails(Reason.DISCONNECTED, "may have been lost", client::close);
    }

    /** Waits until the peer has heard that the other side closes. */
    private static void awaitRefusal(Peer peer) {
        LeaseHandle nothing = new LeaseHandle(new UUID(0, 0), 0);
        await(() -> peer.readAsync(nothing, 0, MemorySegment.ofArray(new byte[0]), PATIENCE)
                .isCompletedExceptionally());
    }
}
