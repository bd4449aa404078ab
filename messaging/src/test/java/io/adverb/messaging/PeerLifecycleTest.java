package io.adverb.messaging;

import static io.adverb.messaging.Messengers.ANY_PORT;
import static io.adverb.messaging.Messengers.ECHO;
import static io.adverb.messaging.Messengers.PATIENCE;
import static io.adverb.messaging.Messengers.answering;
import static io.adverb.messaging.Messengers.assertFails;
import static io.adverb.messaging.Messengers.await;
import static io.adverb.messaging.Messengers.noise;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.adverb.Device;
import io.adverb.Listener;
import io.adverb.RejectedException;
import io.adverb.messaging.MessagingException.Reason;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PeerLifecycleTest {
    private static final MessengerOptions DEFAULTS = MessengerOptions.defaults();

    @RegisterExtension
    final Messengers messengers = new Messengers();

    @Test
    void whereNothingListensEverythingFailsAndClosingReportsTheLostMessage() throws Exception {
        InetSocketAddress nobody = vacantAddress();
        Messenger client = messengers.open();
        Peer peer;
        // The lock keeps the refusal from arriving before the message is queued.
        synchronized (client.loop) {
            peer = client.connect(nobody);
            peer.send(new byte[1]);
        }

        assertFails(Reason.UNREACHABLE, nobody.getPort() + ": nothing listens", () -> peer.call(new byte[0], PATIENCE));
        assertFails(Reason.UNREACHABLE, "no connection", peer.connected()::get);
        assertFails(Reason.UNREACHABLE, "no connection", peer.closed()::get);
        assertFails(Reason.UNREACHABLE, "may have been lost", client::close);
    }

    @Test
    void anUnknownNameFailsThePeer() {
        Peer peer = messengers.open().connect(InetSocketAddress.createUnresolved("nowhere.invalid", 7));

        assertFails(Reason.UNREACHABLE, "nowhere.invalid", peer.connected()::get);
    }

    @Test
    void aClientThatReconnectsWaitsForItsServerAndRepeatsNothing() throws Exception {
        InetSocketAddress address = vacantAddress();
        Peer peer = messengers.open(DEFAULTS.reconnect(true)).connect(address);
        assertFails(Reason.TIMED_OUT, "no reply", () -> peer.call(new byte[0], Duration.ofMillis(50)));
        CompletableFuture<byte[]> unanswered = peer.callAsync(new byte[0], PATIENCE);
        AtomicInteger handled = new AtomicInteger();
        try (Messenger first = messengers.open()) {
            first.listen(address, request -> {
                request.replyLater(new CompletableFuture<>());
                handled.incrementAndGet();
            });
            await(() -> handled.get() == 1);
        }
        assertFails(Reason.DISCONNECTED, "closed", unanswered::get);

        CompletableFuture<byte[]> later = peer.callAsync(new byte[0], PATIENCE);
        messengers.open().listen(address, answering(_ -> handled.incrementAndGet()));
        later.get();
        assertThat(handled).hasValue(2);
        assertThat(peer.closed()).isNotDone();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aClientThatReconnectsLooksItsNameUpAgain(boolean hadAddress) throws Exception {
        InetSocketAddress now = messengers
                .open()
                .listen(new InetSocketAddress("localhost", 0), ECHO)
                .localAddress();
        InetSocketAddress stale = hadAddress
                ? new InetSocketAddress(InetAddress.getByAddress("localhost", new byte[] {127, 0, 0, 2}), now.getPort())
                : InetSocketAddress.createUnresolved("localhost", now.getPort());
        Peer peer = messengers
                .open(DEFAULTS.reconnect(true).connectTimeout(Duration.ofSeconds(1)))
                .connect(stale);

        assertThat(peer.call(noise(9), Duration.ofSeconds(10))).isEqualTo(noise(9));
        assertThat(peer.remoteAddress()).isEqualTo(now);
    }

    @ParameterizedTest
    @CsvSource({"one, two", "one, ", ", one"})
    void aPeerWithoutTheSecretGetsNothing(String serverSecret, String clientSecret) {
        AtomicInteger handled = new AtomicInteger();
        Service service = messengers.open(withSecret(serverSecret)).listen(ANY_PORT, _ -> handled.incrementAndGet());
        Peer peer = messengers.open(withSecret(clientSecret).reconnect(true)).connect(service.localAddress());

        assertFails(Reason.NOT_AUTHENTICATED, "same secret", () -> peer.call(new byte[0], PATIENCE));
        assertThat(handled).hasValue(0);
    }

    @Test
    void peersWithOneSecretTalk() throws Exception {
        Service service = messengers.open(withSecret("one")).listen(ANY_PORT, ECHO);
        Peer peer = messengers.open(withSecret("one")).connect(service.localAddress());

        assertThat(peer.call(noise(9), PATIENCE)).isEqualTo(noise(9));
    }

    @Test
    void programsOfAnotherProtocolAreToldApart() throws Exception {
        Messenger messenger = messengers.open();
        try (Device device = Device.open("soft");
                Listener listener = device.listen(ANY_PORT)) {
            InetSocketAddress service = messenger.listen(ANY_PORT, ECHO).localAddress();
            assertThatThrownBy(() -> device.connect(service)).isInstanceOf(RejectedException.class);

            Peer peer = messenger.connect(listener.localAddress());
            var _ = listener.accept();
            assertFails(Reason.PROTOCOL_ERROR, "does not speak", peer.connected()::get);
        }
    }

    @Test
    void aHandlerMayAnswerAndThenCloseItsPeer() throws Exception {
        Peer peer = messengers.serve(request -> {
            request.reply(noise(2_000_000));
            request.peer().close();
        });

        assertThat(peer.call(new byte[0], PATIENCE)).isEqualTo(noise(2_000_000));
        peer.closed().get();
        assertFails(Reason.DISCONNECTED, "closed", () -> peer.send(new byte[0]));
    }

    @Test
    void aHandlerMayCloseItsMessenger() throws Exception {
        Messenger server = messengers.open();
        CompletableFuture<Void> closed = new CompletableFuture<>();
        Service service = server.listen(ANY_PORT, _ -> {
            server.close();
            closed.complete(null);
        });
        messengers.open().connect(service.localAddress()).send(new byte[0]);

        closed.get();
        assertThatIllegalStateException().isThrownBy(() -> server.listen(ANY_PORT, ECHO));
    }

    @Test
    void closingTheDeviceUnderAMessengerFailsWhatWaits() throws Exception {
        Messenger client = messengers.open();
        Service service = messengers.open().listen(ANY_PORT, request -> request.replyLater(new CompletableFuture<>()));
        Peer peer = client.connect(service.localAddress());
        CompletableFuture<byte[]> reply = peer.callAsync(new byte[0], PATIENCE);
        peer.connected().get();
        client.device().close();

        assertFails(Reason.DISCONNECTED, "", reply::get);
    }

    @Test
    void noThreadOutlivesItsMessenger() throws Exception {
        Set<Thread> before = Thread.getAllStackTraces().keySet();
        try (Messenger messenger = Messenger.open()) {
            messenger.connect(messenger.listen(ANY_PORT, ECHO).localAddress()).call(new byte[0], PATIENCE);
        }

        await(() -> Thread.getAllStackTraces().keySet().stream()
                .noneMatch(
                        thread -> !before.contains(thread) && thread.getName().startsWith("adverb-messenger")));
    }

    private InetSocketAddress vacantAddress() {
        try (Service service = messengers.open().listen(ANY_PORT, ECHO)) {
            return service.localAddress();
        }
    }

    private static MessengerOptions withSecret(String secret) {
        return secret == null ? DEFAULTS : DEFAULTS.secret(secret.getBytes(UTF_8));
    }
}
