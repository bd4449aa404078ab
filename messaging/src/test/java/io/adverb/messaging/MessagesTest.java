package io.adverb.messaging;

import static io.adverb.messaging.Messengers.ANY_PORT;
import static io.adverb.messaging.Messengers.ECHO;
import static io.adverb.messaging.Messengers.PATIENCE;
import static io.adverb.messaging.Messengers.answering;
import static io.adverb.messaging.Messengers.assertFails;
import static io.adverb.messaging.Messengers.await;
import static io.adverb.messaging.Messengers.noise;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.adverb.LinkType;
import io.adverb.messaging.MessagingException.Reason;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class MessagesTest {
    private static final int[] SIZES = {0, 1, 4084, 4085, 8192, 8193, 70_001, (1 << 20) + 1, 5_000_003};

    @RegisterExtension
    final Messengers messengers = new Messengers();

    @ParameterizedTest
    @EnumSource(names = {"SHARED_MEMORY", "UDP"})
    void everySizeComesBackFromEveryKindOfMemory(LinkType link) throws Exception {
        Peer peer = messengers.serve(link, ECHO);
        for (int size : SIZES) {
            byte[] data = noise(size);
            try (Arena confined = Arena.ofConfined()) {
                ByteBuffer direct = ByteBuffer.allocateDirect(size + 3)
                        .position(3)
                        .put(data)
                        .position(3);
                assertThat(peer.call(data, PATIENCE)).isEqualTo(data);
                assertThat(peer.call(direct, PATIENCE)).isEqualTo(data);
                assertThat(direct.position()).isEqualTo(3);
                assertThat(peer.callAsync(confined.allocateFrom(ValueLayout.JAVA_BYTE, data), PATIENCE)
                                .get())
                        .isEqualTo(data);
            }
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"SHARED_MEMORY", "UDP"})
    void closingDeliversShortAndLongMessagesInOrderFromOneReusedArray(LinkType link) throws Exception {
        List<Integer> seen = new ArrayList<>();
        Messenger server = messengers.open(link, MessengerOptions.defaults());
        Service service = server.listen(ANY_PORT, message -> {
            ByteBuffer bytes = ByteBuffer.wrap(message.bytes());
            seen.add(bytes.getInt(0) == bytes.getInt(bytes.limit() - 4) ? bytes.getInt(0) : -1);
        });
        ByteBuffer reused = ByteBuffer.allocate(600_000);
        try (Peer peer = messengers.open(link, MessengerOptions.defaults()).connect(service.localAddress())) {
            for (int index = 0; index < 10_000; index++) {
                int length = index % 1000 == 999 ? 600_000 : index % 100 == 99 ? 20_000 : 8 + index % 90;
                peer.send(reused.limit(length).putInt(0, index).putInt(length - 4, index));
            }
        }
        server.close();

        assertThat(seen).isEqualTo(IntStream.range(0, 10_000).boxed().toList());
    }

    @Test
    void longMessagesAreFetchedByReadsAndShownWhereTheyLanded() throws Exception {
        Messenger server = messengers.open();
        Service service = server.listen(
                ANY_PORT,
                request -> request.reply(new byte[] {(byte) (request.segment().isNative() ? 1 : 0)}));
        Peer peer = messengers.open().connect(service.localAddress());

        peer.call(new byte[8192], PATIENCE);
        assertThat(server.counters()).containsEntry("bytes_read", 0L);
        assertThat(peer.call(new byte[1 << 20], PATIENCE)).containsExactly(1);
        assertThat(server.counters()).containsEntry("bytes_read", 1L << 20);
    }

    @Test
    void aStuckHandlerHoldsItsSenderAtTheWindowAndNoOtherPeer() throws Exception {
        CountDownLatch release = new CountDownLatch(1);
        AtomicInteger handled = new AtomicInteger();
        Service service = messengers.open().listen(ANY_PORT, answering(message -> {
            if (!message.isRequest()) {
                release.await();
                handled.incrementAndGet();
            }
        }));
        Messenger client = messengers.open();
        Peer stuck = client.connect(service.localAddress());
        MemorySegment data = MemorySegment.ofArray(new byte[1024]);
        for (int index = 0; index < 2048; index++) {
            stuck.send(data);
        }
        Peer other = client.connect(service.localAddress());
        for (int index = 0; index < 20; index++) {
            assertThat(other.call(data, PATIENCE)).isEmpty();
            assertThat(stuck.trySend(data)).isFalse();
        }

        release.countDown();
        await(() -> stuck.trySend(data));
        await(() -> handled.get() == 2049);
    }

    @Test
    void handledMessagesLeaveTheWindowWhileALaterOneBlocks() throws Exception {
        Semaphore permits = new Semaphore(0);
        Peer peer = messengers.serve(_ -> permits.acquire());
        MemorySegment data = MemorySegment.ofArray(new byte[0]);
        for (int index = 0; index < 4096; index++) {
            peer.send(data);
        }

        permits.release(1500);
        try {
            for (int index = 0; index < 1000; index++) {
                await(() -> peer.trySend(data));
            }
        } finally {
            permits.release(10_000);
        }
    }

    @Test
    void aMessageIsHandledOnceEvenIfItsFailureCannotBeDescribed() throws Exception {
        AtomicInteger handled = new AtomicInteger();
        Peer peer = messengers.serve(_ -> {
            if (handled.incrementAndGet() == 1) {
                throw new IllegalStateException() {
                    @Override
                    public String getMessage() {
                        throw new UnsupportedOperationException();
                    }
                };
            }
        });

        assertFails(Reason.HANDLER_FAILED, "MessagesTest", () -> peer.call(new byte[0], PATIENCE));
        assertThat(handled).hasValue(1);
    }

    @Test
    void anInterruptedSendIsNotDeliveredAndTheNextOneIs() throws Exception {
        CountDownLatch release = new CountDownLatch(1);
        List<Integer> lengths = new CopyOnWriteArrayList<>();
        Peer peer = messengers.serve(answering(message -> {
            release.await();
            lengths.add(message.length());
        }));
        peer.send(new byte[2 << 20]);
        Thread.currentThread().interrupt();
        assertThatThrownBy(() -> peer.send(new byte[5])).isInstanceOf(InterruptedException.class);
        release.countDown();

        peer.call(new byte[6], PATIENCE);
        assertThat(lengths).containsExactly(2 << 20, 6);
    }

    @Test
    void aMessagePastEitherSidesLimitFailsAlone() throws Exception {
        MessengerOptions small = MessengerOptions.defaults().maxMessageBytes(10_000);
        Service service =
                messengers.open(small).listen(ANY_PORT, request -> request.reply(new byte[2 * request.length()]));
        Peer generous = messengers.open().connect(service.localAddress());
        Peer strict = messengers.open(small.maxMessageBytes(9_000)).connect(service.localAddress());

        assertFails(Reason.TOO_LONG, "its receiver takes 10000", () -> generous.send(new byte[10_001]));
        assertFails(Reason.TOO_LONG, "the limit is 9000", () -> strict.call(new byte[9_001], PATIENCE));
        assertFails(Reason.TOO_LONG, "its receiver takes 9000", () -> strict.call(new byte[4_501], PATIENCE));
        assertThat(generous.call(new byte[5_000], PATIENCE)).hasSize(10_000);
        assertThat(strict.call(new byte[4_500], PATIENCE)).hasSize(9_000);
    }

    @Test
    void aMessageCannotBeUsedAfterItsHandlerNorAnsweredTwice() throws Exception {
        CompletableFuture<Message> kept = new CompletableFuture<>();
        Peer peer = messengers.serve(request -> {
            request.reply(new byte[1]);
            assertThatIllegalStateException().isThrownBy(() -> request.reply(new byte[2]));
            kept.complete(request);
        });

        assertThat(peer.call(new byte[0], PATIENCE)).hasSize(1);
        assertThatIllegalStateException().isThrownBy(kept.get()::bytes).withMessageContaining("replyLater");
    }

    @Test
    void freedMemoryIsRefusedAndLeavesTheConnectionWhole() throws Exception {
        Peer peer = messengers.serve(ECHO);
        peer.connected().get();
        for (int size : new int[] {10, 100_000}) {
            MemorySegment freed;
            try (Arena arena = Arena.ofShared()) {
                freed = arena.allocate(size);
            }
            assertThatIllegalStateException().isThrownBy(() -> peer.send(freed));
            assertThat(peer.call(noise(size), PATIENCE)).isEqualTo(noise(size));
        }
    }
}
