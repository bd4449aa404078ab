package io.adverb.interop.run;

import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.cli.Outcome;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * A stock program with a server and a client. In the commands, SERVER and SELF stand for addresses, GID for an index
 * and PORT for a fresh port.
 *
 * @param proof what the client prints only if data has flowed
 */
record Tool(String server, String client, String proof) {
    private static final AtomicInteger LAST_PORT = new AtomicInteger(20_000);

    /** Where a program listens that cannot be given a port. */
    private static final int USUAL_PORT = 7174;

    /** The programs of rdma-core and perftest. */
    static List<Tool> stock() {
        List<Tool> tools = new ArrayList<>();
        for (String kind : List.of("rc", "uc", "ud", "srq")) {
            for (String events : List.of("", " -e")) {
                String size = kind.equals("ud") ? " -s 1000" : "";
                tools.add(
                        symmetric("ibv_" + kind + "_pingpong -g GID -p PORT -c -n 32" + size + events, "32 iters in"));
            }
        }
        tools.add(
                new Tool("rping -s -a SERVER -p PORT -V -C 5", "rping -c -a SERVER -p PORT -V -v -C 5", "rdma-ping-4"));
        tools.add(new Tool(
                "ucmatose -b SERVER -p PORT -c 3", "ucmatose -s SERVER -p PORT -c 3 -m", "data transfers complete"));
        tools.add(new Tool(
                "ucmatose -P ib -b SERVER -p PORT", "ucmatose -P ib -s SERVER -p PORT", "data transfers complete"));
        tools.add(new Tool("udaddy -b SERVER", "udaddy -s SERVER", "data transfers complete"));
        tools.add(new Tool("rdma_server -s SERVER -p PORT", "rdma_client -s SERVER -p PORT", "end 0"));
        String rstream = "rstream -p PORT -T v -S 20000 -I 4 -C 4 ";
        tools.add(new Tool(rstream + "-b SERVER", rstream + "-s SERVER", "custom"));
        for (String verb : List.of("send", "write", "read", "atomic")) {
            for (String manager : List.of(" -x GID", " -R")) {
                String size = verb.equals("atomic") ? "" : " -s 5000";
                String options = manager + size + " -F -p PORT -n 20";
                tools.add(symmetric("ib_" + verb + "_lat" + options, "(?m)^ (8|5000) +20 "));
                tools.add(symmetric("ib_" + verb + "_bw" + options, "(?m)^ (8|5000) +20 "));
            }
        }
        return tools;
    }

    /** A program whose client is its server with an address added. */
    static Tool symmetric(String command, String proof) {
        return new Tool(command, command + " SERVER", proof);
    }

    void assertWorks(DeviceSite serving, DeviceSite calling) {
        int port = server.contains("PORT") ? LAST_PORT.incrementAndGet() : USUAL_PORT;
        DeviceSite.Job serverJob = serving.start(fill(server, serving, serving, port));
        serving.awaitListener(port);
        Outcome outcome = calling.start(fill(client, calling, serving, port)).finish();
        assertThat(outcome.assertSuccess()).containsPattern(proof).doesNotContain("invalid data", "mismatch");
        assertThat(serverJob.finish().assertSuccess()).doesNotContain("invalid data", "mismatch");
    }

    private static String fill(String command, DeviceSite self, DeviceSite serving, int port) {
        return command.replace("SERVER", serving.address())
                .replace("SELF", self.address())
                .replace("GID", Integer.toString(self.gidIndex()))
                .replace("PORT", Integer.toString(port));
    }

    /** mckey's sender waits three seconds after joining, and its receiver ends only when it has every message. */
    static void assertMulticastWorks(DeviceSite receiving, DeviceSite sending) {
        String mckey = "mckey -m 239.77.0.9 -C 5 -b ";
        DeviceSite.Job receiver = receiving.start(mckey + receiving.address());
        sending.run(mckey + sending.address() + " -s");
        assertThat(receiver.finish().assertSuccess()).contains("data transfers complete");
    }

    @Override
    public String toString() {
        return client;
    }
}
