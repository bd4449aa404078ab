package io.adverb.messaging;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.Device;
import io.adverb.DeviceOptions;
import io.adverb.LinkType;
import io.adverb.testjvm.TestJvm;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** A server in a JVM of its own with a small heap. It leases a file, and tells what to do from a request's length. */
final class ServerProcess implements AutoCloseable {
    static final byte[] GET_HANDLE = new byte[1];
    static final byte[] NEVER_ANSWER = new byte[2];
    static final byte[] SEND_AND_EXIT = new byte[3];
    static final int LAST_WORDS = 3000;
    static final int HEAP_BYTES = 48 << 20;

    final InetSocketAddress address;
    private final Process process;

    ServerProcess(LinkType link, int port, Path file) throws IOException {
        process = new ProcessBuilder(TestJvm.command(
                        List.of("-Xmx" + HEAP_BYTES), ServerProcess.class.getName(), link.name(), port, file))
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
        address = loopback(process.inputReader(UTF_8).readLine());
    }

    static void main(String[] args) throws IOException {
        Device device = Device.open(DeviceOptions.defaults().name("soft").link(LinkType.valueOf(args[0])));
        Messenger messenger = Messenger.open(MessengerOptions.defaults().device(device));
        byte[] handle = messenger.offer(Path.of(args[2])).handle().toBytes();
        Service service = messenger.listen(loopback(args[1]), request -> {
            if (request.length() == NEVER_ANSWER.length) {
                request.replyLater(new CompletableFuture<>());
            } else if (request.length() == SEND_AND_EXIT.length) {
                for (int index = 1; index <= LAST_WORDS; index++) {
                    request.peer().send(new byte[index == LAST_WORDS ? 900_000 : 100]);
                }
                System.exit(0);
            } else {
                request.reply(request.length() == GET_HANDLE.length ? handle : request.bytes());
            }
        });
        IO.println(service.localAddress().getPort());
        System.in.transferTo(OutputStream.nullOutputStream());
        System.exit(0);
    }

    void signal(String name) throws IOException, InterruptedException {
        assertThat(new ProcessBuilder("sh", "-c", "kill -" + name + " " + process.pid())
                        .start()
                        .waitFor())
                .isZero();
    }

    /** Sends SIGKILL. */
    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }

    private static InetSocketAddress loopback(String port) {
        return new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(port));
    }
}
