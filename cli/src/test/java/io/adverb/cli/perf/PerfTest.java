package io.adverb.cli.perf;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.adverb.Batch;
import io.adverb.Connection;
import io.adverb.ConnectionOptions;
import io.adverb.Device;
import io.adverb.RejectedException;
import io.adverb.cli.Child;
import io.adverb.cli.Outcome;
import io.adverb.cli.support.HostAndPort;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Clients of one {@code adverb perf serve}, which has to outlast all that they do. */
@Tag("slow")
class PerfTest {
    private static final PerfSettings PLAIN =
            new PerfSettings(Work.SEND_BW, QueuePairType.RC, 64, 4, 1, 1, 1, false, true);

    private static Child server;
    private static String far;

    @BeforeAll
    static void serve() {
        server = Child.adverb("perf", "serve", "127.0.0.1:0");
        far = server.awaitOutput("Serving on (\\S+)\\.").group(1);
    }

    @AfterAll
    static void stop() {
        server.close();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "send-lat",
                "send-lat --verify --size 10001 --connections 3",
                "send-lat --verify --size 0 --wait",
                "write-lat --size 1",
                "write-lat --verify --size 9001 --connections 3 --wait",
                "read-lat --verify --size 4099",
                "atomic-lat --verify --connections 4 --wait",
                "send-bw --size 64 --batch 1 --link udp",
                "send-bw --verify --size 5003 --batch 5 --depth 17 --connections 3",
                "send-bw --verify --size 3 --depth 1 --wait",
                "write-bw --batch 3 --connections 5 --active 2 --wait",
                "write-bw --verify --size 1m",
                "read-bw --verify --size 70001 --batch 2 --connections 2",
                "send-lat --verify --type ud --size 4096",
                "send-lat --verify --type uc --size 9000 --wait",
                "write-lat --verify --type uc",
                "send-bw --verify --type ud --connections 2",
                "send-bw --type uc --size 64 --wait",
                "write-bw --verify --type uc --size 10k"
            })
    void measures(String arguments) {
        Map<String, String> json = JsonFields.parse(run(arguments + " --json").assertSuccess());

        double messages = JsonFields.number(json, "messages");
        double seconds = JsonFields.number(json, "seconds");
        assertThat(json).containsEntry("test", '"' + arguments.split(" ", -1)[0] + '"');
        assertThat(messages).isPositive();
        assertThat(seconds).isGreaterThanOrEqualTo(0.1);
        assertThat(JsonFields.number(json, "p50_us"))
                .isPositive()
                .isLessThanOrEqualTo(JsonFields.number(json, "p99_us"));
        assertThat(JsonFields.number(json, "msg_per_s")).isCloseTo(messages / seconds, withinPercentage(0.01));
        assertThat(JsonFields.number(json, "gb_per_s"))
                .isCloseTo(messages * JsonFields.number(json, "size_bytes") / seconds / 1e9, withinPercentage(0.01));
    }

    @Test
    void keepsTheNamesThatScriptsDependOn() {
        assertThat(String.join(
                        " ",
                        JsonFields.parse(run("send-bw --json").assertSuccess()).keySet()))
                .isEqualTo(
                        "test type device link host size_bytes depth batch connections active wait verify connect_seconds"
                                + " warmup_seconds seconds messages lost latency min_us mean_us p50_us p99_us p999_us max_us"
                                + " msg_per_s gb_per_s slowest_connection_msg_per_s");
    }

    @Test
    void printsATableAndNoProgressIntoAPipe() {
        Outcome outcome = run("read-lat --size 1k");

        assertThat(outcome.assertSuccess()).contains("read-lat, 1 KiB, rc", "p50 us", "GB/s", "round trip");
        assertThat(outcome.err()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({
        "sned-lat, there is no test 'sned-lat'",
        "read-bw --type uc, --type uc can only send and write",
        "write-lat --type ud, --type ud can only send",
        "send-bw --type ud --size 4097, a datagram holds at most 4 KiB",
        "atomic-lat --size 64, always 8 bytes",
        "write-lat --size 0, --size must be from 1",
        "send-bw --size 3g, --size must be from 0 to 2147483648",
        "send-lat --depth 8, one message in flight",
        "send-bw --depth 8 --batch 9, does not fit in --depth 8",
        "send-bw --batch 0, --batch must be from 1",
        "send-bw --connections 0, --connections must be from 1",
        "send-bw --connections 2 --active 3, --active must be from 1 to 2",
        "send-bw --seconds 0, --seconds must be from",
        "send-bw --seconds 0.1d, is not a time",
        "send-bw --memory 2g, --memory is the far end's choice",
        "send-bw --link pigeon, --link",
        "serve, is each client's choice"
    })
    void refusesWhatCannotWork(String arguments, String phrase) {
        run(arguments).assertFailure(2, phrase);
    }

    @Test
    void refusesMoreBuffersThanTheMachineHolds() {
        run("write-bw --verify --size 2g --depth 60000").assertFailure(1, "MiB of buffers", "lower --size");
    }

    @Test
    void saysWhenNothingListens() {
        Outcome.ofAdverb("perf", "send-lat", "127.0.0.1:1").assertFailure(1, "nothing listens", "adverb perf serve");
    }

    @Test
    void checksWhatAClientAsksFor() {
        byte[] hello = new PerfRequest(1, true, PLAIN).toBytes();
        assertRefused(new byte[0], "this port is for 'adverb perf'");
        assertRefused(ByteBuffer.wrap(hello.clone()).put(4, (byte) 2).array(), "different versions");
        assertRefused(ByteBuffer.wrap(hello.clone()).put(6, (byte) -1).array(), "different versions");
        assertRefused(ByteBuffer.wrap(hello.clone()).putLong(16, -5).array(), "--size must be from");
        PerfSettings huge = new PerfSettings(Work.SEND_BW, QueuePairType.RC, 1L << 31, 60_000, 1, 1, 1, true, true);
        assertRefused(new PerfRequest(1, true, huge).toBytes(), "raise its --memory");
        PerfSettings large = new PerfSettings(Work.WRITE_BW, QueuePairType.RC, 1L << 30, 1, 1, 1, 1, false, true);
        assertRefused(new PerfRequest(1, true, large).toBytes(), "needs 1025 MiB and the server allows 1 GiB");
        PerfSettings deep = new PerfSettings(Work.SEND_BW, QueuePairType.RC, 1, 16_000, 1, 30_000, 1, false, true);
        assertRefused(new PerfRequest(1, true, deep).toBytes(), "raise its --memory");

        run("send-lat").assertSuccess();
    }

    @Test
    void theServersOwnerChoosesHowMuchMemoryAClientMayTake() {
        try (Child small = Child.adverb("perf", "serve", "127.0.0.1:0", "--memory", "2 MiB")) {
            String address = small.awaitOutput("Serving on (\\S+)\\.").group(1);
            Outcome.ofAdverb("perf", "write-bw", address, "--size=2m").assertFailure(1, "allows 2 MiB");
        }
    }

    @Test
    void turnsASecondClientAwayWhileOneIsServed() throws InterruptedException {
        try (Device device = Device.open()) {
            connect(device, new PerfRequest(1, true, PLAIN).toBytes());

            run("send-lat").assertFailure(1, "serving another client");
        }
        run("send-lat").assertSuccess();
    }

    /** The client asks for checked data, and then sends every message from one buffer that it never changes. */
    @Test
    void tellsTheClientOfWrongData() throws InterruptedException {
        PerfSettings checked = new PerfSettings(Work.SEND_BW, QueuePairType.RC, 64, 4, 1, 1, 1, true, true);
        PerfRequest hello = new PerfRequest(2, true, checked);
        try (Device device = Device.open()) {
            Control control = new Control(connect(device, hello.toBytes()), Side.FAR, 1);
            PerfResources rig = new PerfResources(device, PLAIN, Side.NEAR);
            rig.createQueuePairs(options -> device.connect(
                    address(), options.privateData(hello.forLane().toBytes())));
            control.send(rig.offer());
            Lane lane = rig.join(control.awaitOffer(), control.path())[0];

            lane.postMessages(new Batch(), 0, 1, true);

            server.awaitOutput("failed: wrong data");
            assertThatThrownBy(control::check).hasMessageContaining("gave up: wrong data: message 0 on connection 0");
        }
        run("send-lat").assertSuccess();
    }

    private static void assertRefused(byte[] hello, String phrase) {
        try (Device device = Device.open()) {
            assertThatThrownBy(() -> connect(device, hello))
                    .isInstanceOfSatisfying(
                            RejectedException.class,
                            e -> assertThat(PerfRequest.reasonOf(e.peerPrivateData()))
                                    .contains(phrase));
        }
    }

    /** The server may not yet have noticed that the last test's client has left. */
    private static Connection connect(Device device, byte[] hello) throws InterruptedException {
        while (true) {
            try {
                return device.connect(address(), ConnectionOptions.defaults().privateData(hello));
            } catch (RejectedException e) {
                if (!PerfRequest.reasonOf(e.peerPrivateData()).equals(PerfRequest.BUSY)) {
                    throw e;
                }
                Thread.sleep(Duration.ofMillis(20));
            }
        }
    }

    private static InetSocketAddress address() {
        return new HostAndPort.Converter().convert(far).resolve(null, 0);
    }

    private static Outcome run(String arguments) {
        return Outcome.ofAdverb(("perf --warmup 20ms --seconds 0.1s " + arguments + " " + far).split(" ", -1));
    }
}
