package io.adverb.messaging;

import static io.adverb.messaging.Messengers.PATIENCE;
import static io.adverb.messaging.Messengers.assertFails;
import static io.adverb.messaging.Messengers.noise;
import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.LinkType;
import io.adverb.messaging.MessagingException.Reason;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@Tag("slow")
class ServerProcessTest {
    private static final byte[] CONTENTS = noise(3_000_000);

    @RegisterExtension
    final Messengers messengers = new Messengers();

    @TempDir
    Path folder;

    @ParameterizedTest
    @EnumSource(names = {"SHARED_MEMORY", "UDP"})
    void aServerIsStoppedContinuedKilledAndRestarted(LinkType link) throws Exception {
        Path file = Files.write(folder.resolve("leased"), CONTENTS);
        Messenger client = messengers.open(link, MessengerOptions.defaults().reconnect(true));
        Peer peer;
        CompletableFuture<byte[]> unanswered;
        CompletableFuture<byte[]> halfSent;
        try (ServerProcess server = new ServerProcess(link, 0, file)) {
            peer = client.connect(server.address);
            assertServes(peer);

            server.signal("STOP");
            CompletableFuture<byte[]> delayed = peer.callAsync(noise(1_500_000), PATIENCE);
            assertFails(Reason.TIMED_OUT, "no reply", () -> peer.call(CONTENTS, Duration.ofMillis(200)));
            server.signal("CONT");
            assertThat(delayed.get()).isEqualTo(noise(1_500_000));
            assertServes(peer);

            unanswered = peer.callAsync(ServerProcess.NEVER_ANSWER, PATIENCE);
            server.signal("STOP");
            halfSent = peer.callAsync(noise(1_500_000), PATIENCE);
        }
        assertFails(Reason.DISCONNECTED, "ended", unanswered::get);
        assertFails(Reason.DISCONNECTED, "ended", halfSent::get);

        try (ServerProcess _ = new ServerProcess(link, peer.remoteAddress().getPort(), file);
                peer) {
            assertServes(peer);
        }
    }

    @Test
    void aMessageThatTheReceiversHeapCannotHoldIsReported() throws Exception {
        byte[] tooLong = new byte[ServerProcess.HEAP_BYTES];
        try (ServerProcess server =
                new ServerProcess(LinkType.AUTOMATIC, 0, Files.write(folder.resolve("f"), CONTENTS))) {
            Peer peer = messengers.open().connect(server.address);
            assertFails(Reason.TOO_LONG, "raise its -Xmx", () -> peer.call(tooLong, PATIENCE));
            assertServes(peer);

            peer.send(tooLong);
            assertFails(Reason.TOO_LONG, "may have been lost", peer::close);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"SHARED_MEMORY", "UDP"})
    void whatWasSentBeforeAnExitArrives(LinkType link) throws Exception {
        AtomicInteger handled = new AtomicInteger();
        Messenger client = messengers.open(link, MessengerOptions.defaults());
        try (ServerProcess server = new ServerProcess(link, 0, Files.write(folder.resolve("f"), CONTENTS))) {
            Peer peer = client.connect(server.address, message -> {
                if (handled.incrementAndGet() == ServerProcess.LAST_WORDS - 1) {
                    // Nothing is fetched while this is held, so the exit finds the last message undelivered.
                    synchronized (client.loop) {
                        Thread.sleep(500);
                    }
                }
            });
            assertFails(Reason.DISCONNECTED, "ended", () -> peer.call(ServerProcess.SEND_AND_EXIT, PATIENCE));
        }
        client.close();

        assertThat(handled).hasValue(ServerProcess.LAST_WORDS);
    }

    private static void assertServes(Peer peer) throws Exception {
        assertThat(peer.call(CONTENTS, PATIENCE)).isEqualTo(CONTENTS);
        LeaseHandle handle = LeaseHandle.fromBytes(peer.call(ServerProcess.GET_HANDLE, PATIENCE));
        byte[] target = new byte[CONTENTS.length];
        peer.readAsync(handle, 0, MemorySegment.ofArray(target), PATIENCE).get();
        assertThat(target).isEqualTo(CONTENTS);
    }
}
