package io.adverb.messaging;

import static io.adverb.messaging.Messengers.ANY_PORT;
import static io.adverb.messaging.Messengers.ECHO;
import static io.adverb.messaging.Messengers.PATIENCE;
import static io.adverb.messaging.Messengers.answering;
import static io.adverb.messaging.Messengers.assertFails;
import static io.adverb.messaging.Messengers.await;
import static io.adverb.messaging.Messengers.noise;
import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.messaging.MessagingException.Reason;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RequestsTest {
    @RegisterExtension
    final Messengers messengers = new Messengers();

    private final BlockingQueue<CompletableFuture<byte[]>> deferred = new LinkedBlockingQueue<>();
    private final MessageHandler defers = request -> {
        CompletableFuture<byte[]> reply = new CompletableFuture<>();
        request.replyLater(reply, () -> reply.cancel(true));
        deferred.add(reply);
    };

    @Test
    void aRequestThatItsHandlerLeavesUnansweredFails() {
        Peer peer = messengers.serve(_ -> {});

        assertFails(Reason.HANDLER_FAILED, "replyLater", () -> peer.call(new byte[0], PATIENCE));
    }

    @Test
    void aHandlersExceptionReachesTheCallerAsPlainText() throws Exception {
        Peer peer = messengers.serve(answering(request -> {
            if (request.length() == 0) {
                throw new IOException("no such block\n\u001b[2J" + "x".repeat(5000));
            }
        }));

        assertFails(
                Reason.HANDLER_FAILED,
                "java.io.IOException: no such block  [2Jxx",
                () -> peer.call(new byte[0], PATIENCE));
        assertThat(peer.call(new byte[1], PATIENCE)).isEmpty();
    }

    @Test
    void deferredRepliesComeInAnyOrder() throws Exception {
        Peer peer = messengers.serve(defers);
        CompletableFuture<byte[]> first = peer.callAsync(new byte[0], PATIENCE);
        CompletableFuture<byte[]> second = peer.callAsync(new byte[0], PATIENCE);
        CompletableFuture<byte[]> firstReply = deferred.take();

        deferred.take().complete(noise(3_000_000));
        assertThat(second.get()).isEqualTo(noise(3_000_000));
        assertThat(first).isNotDone();
        firstReply.completeExceptionally(new IllegalArgumentException("too late"));
        assertFails(Reason.HANDLER_FAILED, "IllegalArgumentException: too late", first::get);
    }

    @Test
    void cancellingTimingOutAndLeavingEachRunTheServersAction() throws Exception {
        Peer peer = messengers.serve(defers);
        CompletableFuture<byte[]> cancelled = peer.callAsync(new byte[0], PATIENCE);
        CompletableFuture<byte[]> work = deferred.take();
        assertThat(cancelled.cancel(true)).isTrue();
        await(work::isCancelled);

        assertFails(Reason.TIMED_OUT, "within 500 ms", () -> peer.call(new byte[0], Duration.ofMillis(500)));
        await(() -> deferred.stream().allMatch(CompletableFuture::isCancelled));
        deferred.clear();

        CompletableFuture<byte[]> unanswered = peer.callAsync(new byte[0], PATIENCE);
        work = deferred.take();
        peer.close();
        assertFails(Reason.DISCONNECTED, "closed", unanswered::get);
        await(work::isCancelled);
    }

    @Test
    void callersThatGiveUpLeaveASharedStageAloneAndFreeTheWindow() throws Exception {
        CompletableFuture<byte[]> shared = new CompletableFuture<>();
        Semaphore handled = new Semaphore(0);
        Peer peer = messengers.serve(request -> {
            request.replyLater(request.length() == 0 ? shared.minimalCompletionStage() : shared);
            handled.release();
        });
        CompletableFuture<byte[]> patient = peer.callAsync(new byte[0], PATIENCE);
        handled.acquire();
        for (int index = 0; index < 5; index++) {
            CompletableFuture<byte[]> impatient = peer.callAsync(new byte[1 << 20], Duration.ofSeconds(10));
            assertThat(handled.tryAcquire(10, TimeUnit.SECONDS)).isTrue();
            impatient.cancel(true);
        }

        assertThat(shared.complete(noise(7))).isTrue();
        assertThat(patient.get()).isEqualTo(noise(7));
    }

    @Test
    void aMockCanMakeAFailure() throws Exception {
        MessagingException made = MessagingException.class
                .getConstructor(Reason.class, String.class)
                .newInstance(Reason.TIMED_OUT, "late");

        assertThat(made.reason()).isEqualTo(Reason.TIMED_OUT);
    }

    @Test
    void aRequestThatIsCancelledWhileItWaitsIsNotHandled() throws Exception {
        CountDownLatch release = new CountDownLatch(1);
        List<Integer> lengths = new CopyOnWriteArrayList<>();
        Messenger server = messengers.open();
        Service service = server.listen(ANY_PORT, answering(request -> {
            release.await();
            lengths.add(request.length());
        }));
        Peer peer = messengers.open().connect(service.localAddress());
        peer.connected().get();
        peer.send(new byte[1]);
        peer.callAsync(new byte[2], PATIENCE).cancel(true);
        CompletableFuture<byte[]> last = peer.callAsync(new byte[10_000], PATIENCE);
        await(() -> server.counters().get("bytes_read") == 10_000);
        release.countDown();

        last.get();
        assertThat(lengths).containsExactly(1, 10_000);
    }

    @Test
    void aHandlerMayCallItsCallerWhileMoreRequestsWait() throws Exception {
        Service service = messengers
                .open()
                .listen(ANY_PORT, request -> request.reply(request.peer().call(request.segment(), PATIENCE)));
        Peer peer = messengers.open().connect(service.localAddress(), ECHO);
        List<CompletableFuture<byte[]>> replies = new ArrayList<>();
        for (int index = 0; index < 40; index++) {
            replies.add(peer.callAsync(noise(index * 10_000), PATIENCE));
        }

        for (int index = 0; index < 40; index++) {
            assertThat(replies.get(index).get()).isEqualTo(noise(index * 10_000));
        }
    }

    @Test
    void aCallbackMayWaitForAnotherReply() throws Exception {
        Peer peer = messengers.serve(ECHO);

        assertThat(peer.callAsync(noise(5), PATIENCE)
                        .thenApply(reply -> peer.callAsync(reply, PATIENCE).join())
                        .get())
                .isEqualTo(noise(5));
    }

    @Test
    void aClientWithoutAHandlerSaysSo() {
        Peer peer = messengers.serve(request -> request.peer().call(new byte[0], PATIENCE));

        assertFails(Reason.HANDLER_FAILED, "connect with a handler", () -> peer.call(new byte[0], PATIENCE));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void manyThreadsShareOnePeerAndEachGetsItsOwnReply(boolean virtual) throws Exception {
        Peer peer = messengers.serve(ECHO);
        List<Future<?>> callers = new ArrayList<>();
        try (ExecutorService threads =
                virtual ? Executors.newVirtualThreadPerTaskExecutor() : Executors.newCachedThreadPool()) {
            for (int caller = 0; caller < (virtual ? 2000 : 8); caller++) {
                byte[] data = noise(caller * 4001 % 30_000);
                callers.add(threads.submit(() -> {
                    for (int call = 0; call < (virtual ? 2 : 200); call++) {
                        assertThat(peer.call(data, PATIENCE)).isEqualTo(data);
                    }
                    return null;
                }));
            }
        }
        for (Future<?> caller : callers) {
            caller.get();
        }
    }

    @Test
    void aProgramThatStopsPollingIsRelieved() throws Exception {
        Messenger server = messengers.open();
        Peer peer = messengers.open().connect(server.listen(ANY_PORT, ECHO).localAddress());
        for (int call = 0; call < 100; call++) {
            CompletableFuture<byte[]> reply = peer.callAsync(noise(call), PATIENCE);
            while (!reply.isDone()) {
                server.poll();
            }
        }

        assertThat(peer.call(noise(9), PATIENCE)).isEqualTo(noise(9));
    }
}
