package io.adverb.examples.frameworks;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.netty.AdverbIoHandler;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.resolver.dns.DnsAddressResolverGroup;
import io.netty.resolver.dns.SingletonDnsServerAddressStreamProvider;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.datagram.DatagramSocket;
import io.vertx.core.dns.AddressResolverOptions;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import org.apache.arrow.flight.FlightClient;
import org.apache.arrow.flight.FlightServer;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import reactor.netty.DisposableServer;
import reactor.netty.http.client.HttpClient;

/** Each server listens on a number whose TCP port the test holds, so its traffic cannot be TCP's. */
class FrameworksTest {
    private static final String NAME = "service.adverb.test";

    @AutoClose
    private final ServerSocket tcp = new ServerSocket(0, 1, InetAddress.ofLiteral("127.0.0.1"));

    @AutoClose
    private final NameServer dns = new NameServer();

    private final int port = tcp.getLocalPort();
    private final EventLoopGroup loops = new MultiThreadIoEventLoopGroup(2, AdverbIoHandler.newFactory());
    private final byte[] body = new byte[3 << 20];

    FrameworksTest() throws IOException {
        new Random(1).nextBytes(body);
    }

    @AfterEach
    void stop() throws InterruptedException {
        loops.shutdownGracefully(0, 10, TimeUnit.SECONDS).sync();
    }

    @Test
    @Tag("slow")
    void theExamplesRun() throws Exception {
        PrintStream original = System.out;
        ByteArrayOutputStream printed = new ByteArrayOutputStream();
        System.setOut(new PrintStream(printed, true, UTF_8));
        try {
            VertxHttp.main(new String[0]);
            ReactorHttp.main(new String[0]);
            FlightNumbers.main(new String[0]);
        } finally {
            System.setOut(original);
        }
        assertThat(printed.toString(UTF_8).lines())
                .containsExactly(
                        "Vert.x over RDMA",
                        "Reactor Netty over RDMA",
                        "1000000 rows over RDMA, with the sum 499999500000");
    }

    @Test
    void vertxResolvesANameCallsItsServerAndStillHasUdp() {
        AddressResolverOptions resolver = new AddressResolverOptions()
                .setServers(List.of("127.0.0.1:" + dns.address().getPort()));
        Vertx vertx = Vertx.builder()
                .with(new VertxOptions().setAddressResolverOptions(resolver))
                .withTransport(new VertxTransport())
                .build();
        try {
            VertxHttp.serve(vertx, port);
            Buffer reply = VertxHttp.post(vertx.createHttpClient(), NAME, port, Buffer.buffer(body));
            assertThat(Arrays.mismatch(reply.getBytes(), body)).isEqualTo(-1);
            assertThat(dns.queries).hasPositiveValue();

            Promise<Buffer> heard = Promise.promise();
            DatagramSocket udp = vertx.createDatagramSocket().handler(packet -> heard.complete(packet.data()));
            udp.listen(0, "127.0.0.1").await();
            udp.send("by UDP", udp.localAddress().port(), "127.0.0.1").await();
            assertThat(heard.future().await()).hasToString("by UDP");
        } finally {
            vertx.close().await();
        }
    }

    @Test
    void reactorNettyResolvesANameAndCallsItsServer() {
        DisposableServer server = ReactorHttp.serve(loops, port);
        HttpClient client = ReactorHttp.client(loops)
                .resolver(spec -> spec.dnsAddressResolverGroupProvider(builder -> new DnsAddressResolverGroup(
                        builder.nameServerProvider(new SingletonDnsServerAddressStreamProvider(dns.address())))))
                .host(NAME)
                .port(port);

        byte[] reply = ReactorHttp.post(client, body);

        assertThat(Arrays.mismatch(reply, body)).isEqualTo(-1);
        assertThat(dns.queries).hasPositiveValue();
        server.disposeNow();
    }

    @Test
    @Tag("slow")
    void flightStreamsItsBatchesInOrderAndFreesThem() throws Exception {
        LongStream.Builder numbers = LongStream.builder();

        // The allocator's close fails if a buffer is left.
        try (BufferAllocator allocator = new RootAllocator();
                FlightServer server = FlightNumbers.serve(loops, allocator, port);
                FlightClient client = FlightNumbers.connect(loops, allocator, server.getPort())) {
            FlightNumbers.read(client, numbers);
        }

        long[] expected = LongStream.range(0, (long) FlightNumbers.BATCHES * FlightNumbers.BATCH_ROWS)
                .toArray();
        assertThat(Arrays.mismatch(numbers.build().toArray(), expected)).isEqualTo(-1);
    }
}
