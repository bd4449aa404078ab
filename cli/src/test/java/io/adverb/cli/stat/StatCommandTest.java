package io.adverb.cli.stat;

import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.Access;
import io.adverb.Connection;
import io.adverb.ConnectionOptions;
import io.adverb.Device;
import io.adverb.DeviceOptions;
import io.adverb.Faults;
import io.adverb.Listener;
import io.adverb.QueuePairOptions;
import io.adverb.Region;
import io.adverb.cli.Child;
import io.adverb.cli.Main;
import io.adverb.cli.Outcome;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class StatCommandTest {
    private static final String SELF = Long.toString(ProcessHandle.current().pid());
    private static final InetSocketAddress ANY_PORT = new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0);

    @Test
    void showsAConnectionAndWhyItFailed() throws Exception {
        try (Device device = Device.open(DeviceOptions.defaults().faults(Faults.parse("delay=1ms")))) {
            Listener listener = device.listen(ANY_PORT);
            FutureTask<Connection> accepted = new FutureTask<>(listener::accept);
            Thread.ofPlatform().daemon().start(accepted);
            Connection near = device.connect(
                    listener.localAddress(), ConnectionOptions.defaults().connectTimeout(Duration.ofSeconds(60)));
            Connection far = accepted.get();
            Region region = device.defaultDomain().allocate(8);
            near.receive(1, region, 0, 8);
            String ends = "127.0.0.1:" + near.localAddress().getPort() + " to 127.0.0.1:"
                    + listener.localAddress().getPort();

            assertThat(stat("--pid", SELF))
                    .startsWith("pid " + SELF + ", slot " + (near.number() >> 16) + ", port active: ")
                    .contains(
                            "  faults delay=1ms\n",
                            "injected_delays ",
                            "  the process has allocated ",
                            "  listening on 127.0.0.1:"
                                    + listener.localAddress().getPort() + ", reliable\n",
                            "0x%06x: reliable, ready to send, 1 receives posted\n    %s (0x%06x) over udp\n"
                                    .formatted(near.number(), ends, far.number()));

            Region readOnly = device.defaultDomain().allocate(8, Access.REMOTE_READ);
            near.write(2, region, 0, 8, readOnly.remote(), 0);
            assertThat(near.sendCompletions().take(Duration.ofSeconds(60)).isSuccess())
                    .isFalse();

            assertThat(stat("--pid", SELF)).contains("reliable, error", "    failed: " + far.failure() + "\n");
            assertThat(stat("--pid", SELF, "--json"))
                    .hasLineCount(1)
                    .contains(
                            "\"devices\": [{\"pid\": " + SELF + ", \"slot\": ",
                            "{\"number\": " + far.number() + ", \"type\": \"reliable\", \"state\": \"error\"",
                            "\"allocated_bytes\": ",
                            "\"access_violations\": 1",
                            "\"dropped_bad_icrc\": 0");
        }
    }

    @Test
    void showsMoreQueuePairsThanOneMessageHoldsAtEachRefresh() {
        try (Device device = Device.open("soft")) {
            QueuePairOptions small = QueuePairOptions.defaults().completions(device.createCompletionQueue(1));
            for (int i = 0; i < 1500; i++) {
                device.defaultDomain().createQueuePair(small);
            }

            assertThat(stat("--pid", SELF, "--count", " 2 ", "--interval", " 10 ms")
                            .lines())
                    .filteredOn(line -> line.endsWith("reliable, reset, 0 receives posted"))
                    .hasSize(3000);
        }
    }

    @Test
    @Tag("slow")
    void followsAnotherProcessAsItStopsAndDies() {
        String pid;
        try (Child server = Child.adverb("ping", "--serve", "--device", "soft", "--port", "0", "127.0.0.1")) {
            String address = server.awaitOutput("listening on (\\S+),").group(1);
            pid = Long.toString(server.pid());
            assertThat(stat("--pid", pid)).contains("ping --serve", "listening on " + address);

            server.signal("STOP");
            assertThat(stat("--pid", pid)).startsWith("pid " + pid).contains("not answering");
        }
        assertThat(stat("--pid", pid, "--json")).endsWith("\"devices\": []}\n");
    }

    @Test
    @Tag("root")
    void showsNothingToAnotherUser() {
        List<String> command = new ArrayList<>(
                List.of("setpriv", "--reuid=65534", "--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"));
        command.addAll(Child.javaCommand(Main.class, "stat", "--pid", SELF));
        try (Device _ = Device.open("soft")) {
            assertThat(stat("--pid", SELF)).startsWith("pid " + SELF);
            assertThat(Child.run(new ProcessBuilder(command)).assertSuccess()).startsWith("No software adapter");
        }
    }

    @Test
    void refusesImpossibleOptions() {
        Outcome.ofAdverb("stat", "--interval", "0").assertFailure(2, "--interval must be");
        Outcome.ofAdverb("stat", "--count", "0").assertFailure(2, "--count must be");
        Outcome.ofAdverb("stat", "-i", "0").assertFailure(2, "--interval must be");
        Outcome.ofAdverb("stat", "-c", "0").assertFailure(2, "--count must be");
    }

    private static String stat(String... options) {
        List<String> arguments = new ArrayList<>(List.of(options));
        arguments.addFirst("stat");
        return Outcome.ofAdverb(arguments.toArray(String[]::new)).assertSuccess();
    }
}
