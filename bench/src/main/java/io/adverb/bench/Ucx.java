package io.adverb.bench;

import io.adverb.cli.support.Sizes;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** A test of {@code ucx_perftest}. That runs for a count and not a time, so a short first run finds the count. */
record Ucx(boolean overTcp, String test, int sizeBytes, Placement placement) implements Contender {
    /** Iterations, then median, recent and overall latency, recent and overall MiB/s, and likewise messages a second. */
    private static final String FINAL_LINE = "^ *\\d+,([\\d.]+),[\\d.]+,([\\d.]+),[\\d.]+,[\\d.]+,\\d+,(\\d+)";

    private static final int TRIAL_MESSAGES = 2000;
    private static final Map<Ucx, Double> TRIAL_RATES = new HashMap<>();

    /** Unlike our own programs, it would not notice that we had been killed. */
    private static final List<String> TIME_LIMIT = List.of("timeout", "600");

    static Ucx tcp(String test, int sizeBytes) {
        return new Ucx(true, test, sizeBytes, Placement.LOOPBACK);
    }

    static Ucx sharedMemory(String test, int sizeBytes) {
        return new Ucx(false, test, sizeBytes, Placement.LOOPBACK);
    }

    Ucx on(Placement other) {
        return new Ucx(overTcp, test, sizeBytes, other);
    }

    @Override
    public String label() {
        return "UCX " + (overTcp ? "TCP " : "shm ") + test + " " + Sizes.format(sizeBytes) + placement.suffix;
    }

    @Override
    public Map<String, Double> run(Run run) throws IOException, InterruptedException {
        Placement.Ends ends = placement.prepare(run);
        Double rate = TRIAL_RATES.get(this);
        if (rate == null) {
            rate = rateOf(runCount(run, ends, TRIAL_MESSAGES));
        }
        long wanted = Math.max(TRIAL_MESSAGES, Math.round(rate * run.seconds));
        Map<String, Double> figures = runCount(run, ends, wanted);
        // A trial this short can be far off, and a run that was over too soon would do UCX an injustice.
        if (rateOf(figures) * run.seconds > 2 * wanted) {
            figures = runCount(run, ends, Math.round(rateOf(figures) * run.seconds));
        }
        TRIAL_RATES.put(this, rateOf(figures));
        return figures;
    }

    private Map<String, Double> runCount(Run run, Placement.Ends ends, long messages)
            throws IOException, InterruptedException {
        int port = freePort();
        String perftest = Run.tool("ucx_perftest", "ucx-utils");
        List<String> environment = overTcp
                ? List.of("env", "UCX_TLS=tcp", "UCX_NET_DEVICES=" + ends.netDevice())
                : List.of("env", "UCX_TLS=posix,cma,self");
        Program server = run.start(ends.far(), environment, TIME_LIMIT, perftest, "-p", port);
        awaitListening(server, port);
        List<Object> work = List.of("-t", test, "-s", sizeBytes, "-n", messages, "-w", messages / 10, "-f", "-v");
        String printed = run.start(ends.near(), environment, TIME_LIMIT, perftest, ends.farAddress(), "-p", port, work)
                .finish();
        server.finish();
        MatchResult line = Pattern.compile(FINAL_LINE, Pattern.MULTILINE)
                .matcher(printed)
                .results()
                .findFirst()
                .orElseThrow(() -> new IOException("ucx_perftest printed no result that we can read: " + printed));
        double rate = Double.parseDouble(line.group(3));
        return Map.of(
                "p50_us",
                Double.valueOf(line.group(1)),
                "mean_us",
                Double.valueOf(line.group(2)),
                "msg_per_s",
                rate,
                "gb_per_s",
                rate * sizeBytes / 1e9);
    }

    private static double rateOf(Map<String, Double> figures) {
        return Objects.requireNonNull(figures.get("msg_per_s"));
    }

    static int freePort() throws IOException {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        }
    }

    /** The server buffers its output, and would take a trial connection for its client. */
    private static void awaitListening(Program server, int port) throws IOException, InterruptedException {
        Path sockets = Path.of("/proc/" + server.pid() + "/net/tcp");
        String listening = ":%04X 00000000:0000 0A".formatted(port);
        while (server.isAlive() && !Files.readString(sockets).contains(listening)) {
            Thread.sleep(10);
        }
        if (!server.isAlive()) {
            server.finish();
        }
    }
}
