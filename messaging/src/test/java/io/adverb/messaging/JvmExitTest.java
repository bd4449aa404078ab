package io.adverb.messaging;

import static io.adverb.messaging.Messengers.ANY_PORT;
import static io.adverb.messaging.Messengers.PATIENCE;
import static io.adverb.messaging.Messengers.answering;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.Device;
import io.adverb.testjvm.TestJvm;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Programs whose main method returns with their messenger open. */
@Tag("slow")
class JvmExitTest {
    static final class ForgetfulProgram {
        static void main(String[] args) throws InterruptedException {
            Messenger messenger = Messenger.open(MessengerOptions.defaults().device(Device.open("soft")));
            InetSocketAddress address = loopback(args[1]);
            switch (args[0]) {
                case "call" -> messenger.connect(address).call(new byte[7], PATIENCE);
                case "request" -> {
                    CompletableFuture<?> _ = messenger.connect(address).callAsync(new byte[9], PATIENCE);
                }
                case "send" -> {
                    Peer peer = messenger.connect(address);
                    for (int index = 0; index < 1000; index++) {
                        peer.send(new byte[100]);
                    }
                    peer.send(new byte[5_000_000]);
                }
                case "lose" -> {
                    // The messenger takes no turn, and so hears no refusal, until the exit has begun.
                    synchronized (messenger.loop) {
                        messenger.connect(address).send(new byte[1]);
                        Thread.ofPlatform().daemon().start(() -> System.exit(0));
                        Thread.sleep(300);
                    }
                }
                default -> serve(messenger);
            }
        }

        private static void serve(Messenger messenger) {
            Thread main = Thread.currentThread();
            CompletableFuture<Service> service = new CompletableFuture<>();
            service.complete(messenger.listen(ANY_PORT, answering(message -> {
                main.join();
                if (!message.isRequest()) {
                    service.join().close();
                    Thread.sleep(200);
                    IO.println("handled");
                }
            })));
            IO.println(service.join().localAddress().getPort());
        }
    }

    @RegisterExtension
    final Messengers messengers = new Messengers();

    private Process program;

    @AfterEach
    void endProgram() {
        program.destroyForcibly().onExit().join();
    }

    @ParameterizedTest
    @CsvSource({"call, 7", "request, 9", "send, 5100000"})
    void aClientExitsAndWhatItSentArrives(String action, long sentBytes) throws Exception {
        AtomicLong handledBytes = new AtomicLong();
        Messenger server = messengers.open();
        Service service = server.listen(ANY_PORT, answering(message -> handledBytes.addAndGet(message.length())));

        start(action, service.localAddress().getPort());

        assertThat(finish()).isEmpty();
        server.close();
        assertThat(handledBytes).hasValue(sentBytes);
    }

    @Test
    void aLossDuringTheExitIsPrinted() throws Exception {
        Service closed = messengers.open().listen(ANY_PORT, Messengers.ECHO);
        closed.close();

        start("lose", closed.localAddress().getPort());

        assertThat(finish()).contains("Adverb: one-way messages may have been lost");
    }

    @Test
    void aServiceHoldsTheJvmUntilItIsClosedAndItsHandlerHasReturned() throws Exception {
        start("serve", 0);
        Peer peer =
                messengers.open().connect(loopback(program.inputReader(UTF_8).readLine()));
        assertThat(peer.call(new byte[1], PATIENCE)).isEmpty();
        assertThat(program.waitFor(200, TimeUnit.MILLISECONDS)).isFalse();

        peer.send(new byte[1]);

        assertThat(finish()).isEqualTo("handled");
    }

    private void start(String action, int port) throws IOException {
        program = new ProcessBuilder(TestJvm.command(ForgetfulProgram.class, action, port))
                .redirectErrorStream(true)
                .start();
    }

    private String finish() throws Exception {
        assertThat(program.waitFor(20, TimeUnit.SECONDS)).as("has exited").isTrue();
        assertThat(program.exitValue()).isZero();
        return program.inputReader(UTF_8).readAllAsString().strip();
    }

    private static InetSocketAddress loopback(String port) {
        return new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(port));
    }
}
