package io.adverb.examples.grpc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.adverb.netty.AdverbIoHandler;
import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.Server;
import io.grpc.Status;
import io.grpc.stub.BlockingClientCall;
import io.grpc.stub.ClientCalls;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class GrpcEchoTest {
    private final EventLoopGroup loops = new MultiThreadIoEventLoopGroup(3, AdverbIoHandler.newFactory());
    private Server server;
    private ManagedChannel channel;

    @BeforeEach
    void start() throws IOException {
        server = GrpcEcho.serve(loops, new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
        channel = GrpcEcho.connect(loops, server.getListenSockets().getFirst());
    }

    @AfterEach
    void stop() throws InterruptedException {
        channel.shutdownNow().awaitTermination(30, TimeUnit.SECONDS);
        server.shutdownNow().awaitTermination();
        loops.shutdownGracefully(0, 10, TimeUnit.SECONDS).sync();
    }

    @Test
    void theExampleRuns() throws Exception {
        PrintStream original = System.out;
        ByteArrayOutputStream printed = new ByteArrayOutputStream();
        System.setOut(new PrintStream(printed, true, UTF_8));
        try {
            GrpcEcho.main(new String[0]);
        } finally {
            System.setOut(original);
        }
        assertThat(printed.toString(UTF_8).lines()).containsExactly("unary: hello", "stream: over", "stream: RDMA");
    }

    @Test
    void unaryCallsOfAllSizesRunAtOnce() throws Exception {
        List<Future<byte[]>> replies = IntStream.range(0, 22)
                .<Future<byte[]>>mapToObj(bits -> ClientCalls.futureUnaryCall(
                        channel.newCall(EchoService.ONCE, CallOptions.DEFAULT), noise(1 << bits)))
                .toList();
        for (int bits = 0; bits < replies.size(); bits++) {
            assertThat(Arrays.mismatch(replies.get(bits).get(), noise(1 << bits)))
                    .isEqualTo(-1);
        }
    }

    @Test
    void aStreamComesBackInOrder() throws Exception {
        BlockingClientCall<byte[], byte[]> stream = openStream(CallOptions.DEFAULT);
        for (int i = 0; i < 300; i++) {
            stream.write(noise(i * 100));
        }
        stream.halfClose();
        for (int i = 0; i < 300; i++) {
            assertThat(Arrays.mismatch(stream.read(), noise(i * 100))).isEqualTo(-1);
        }
        assertThat(stream.hasNext()).isFalse();
    }

    @Test
    void aDeadlineEndsItsCallAndNotTheConnection() {
        expectEcho(CallOptions.DEFAULT);
        BlockingClientCall<byte[], byte[]> silent =
                openStream(CallOptions.DEFAULT.withDeadlineAfter(200, TimeUnit.MILLISECONDS));
        expectFailure(Status.Code.DEADLINE_EXCEEDED, silent::read);
        expectEcho(CallOptions.DEFAULT);
    }

    @Test
    void aClientOutlivesARestartOfItsServer() throws Exception {
        SocketAddress address = server.getListenSockets().getFirst();
        BlockingClientCall<byte[], byte[]> stream = openStream(CallOptions.DEFAULT);
        stream.write(noise(1));
        assertThat(stream.read()).isEqualTo(noise(1));

        server.shutdownNow().awaitTermination();
        assertThatThrownBy(stream::read).hasMessageMatching("(?s)(UNAVAILABLE|CANCELLED).*");
        expectFailure(Status.Code.UNAVAILABLE, () -> expectEcho(CallOptions.DEFAULT));

        server = GrpcEcho.serve(loops, address);
        expectEcho(CallOptions.DEFAULT.withWaitForReady());
    }

    private BlockingClientCall<byte[], byte[]> openStream(CallOptions options) {
        return ClientCalls.blockingBidiStreamingCall(channel, EchoService.EACH, options);
    }

    private void expectEcho(CallOptions options) {
        assertThat(ClientCalls.blockingUnaryCall(channel, EchoService.ONCE, options, noise(10)))
                .isEqualTo(noise(10));
    }

    private static void expectFailure(Status.Code code, ThrowingCallable call) {
        assertThatThrownBy(call)
                .extracting(failure -> Status.fromThrowable(failure).getCode())
                .isEqualTo(code);
    }

    private static byte[] noise(int length) {
        byte[] bytes = new byte[length];
        new Random(length).nextBytes(bytes);
        return bytes;
    }
}
