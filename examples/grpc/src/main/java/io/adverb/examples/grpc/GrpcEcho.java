package io.adverb.examples.grpc;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.adverb.netty.AdverbIoHandler;
import io.adverb.netty.AdverbServerSocketChannel;
import io.adverb.netty.AdverbSocketChannel;
import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.Server;
import io.grpc.StatusException;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.BlockingClientCall;
import io.grpc.stub.ClientCalls;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Starts a gRPC server and calls it, over RDMA. Only the event loops and the two channel types name Adverb. */
public final class GrpcEcho {
    private GrpcEcho() {}

    public static void main(String[] args) throws IOException, InterruptedException, StatusException {
        EventLoopGroup loops = new MultiThreadIoEventLoopGroup(AdverbIoHandler.newFactory());
        try {
            Server server = serve(loops, new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
            ManagedChannel channel = connect(loops, server.getListenSockets().getFirst());
            call(channel);
            channel.shutdown();
            server.shutdown().awaitTermination();
        } finally {
            loops.shutdownGracefully(0, 10, TimeUnit.SECONDS).sync();
        }
    }

    static Server serve(EventLoopGroup loops, SocketAddress address) throws IOException {
        return NettyServerBuilder.forAddress(address)
                .channelType(AdverbServerSocketChannel.class)
                .bossEventLoopGroup(loops)
                .workerEventLoopGroup(loops)
                .addService(EchoService.definition())
                .build()
                .start();
    }

    static ManagedChannel connect(EventLoopGroup loops, SocketAddress address) {
        return NettyChannelBuilder.forAddress(address)
                .channelType(AdverbSocketChannel.class, InetSocketAddress.class)
                .eventLoopGroup(loops)
                .usePlaintext()
                .build();
    }

    private static void call(ManagedChannel channel) throws InterruptedException, StatusException {
        CallOptions options = CallOptions.DEFAULT.withDeadlineAfter(1, TimeUnit.MINUTES);
        byte[] reply = ClientCalls.blockingUnaryCall(channel, EchoService.ONCE, options, "hello".getBytes(UTF_8));
        System.out.println("unary: " + new String(reply, UTF_8));

        BlockingClientCall<byte[], byte[]> stream =
                ClientCalls.blockingBidiStreamingCall(channel, EchoService.EACH, options);
        for (String word : List.of("over", "RDMA")) {
            stream.write(word.getBytes(UTF_8));
        }
        stream.halfClose();
        while (stream.hasNext()) {
            System.out.println("stream: " + new String(stream.read(), UTF_8));
        }
    }
}
