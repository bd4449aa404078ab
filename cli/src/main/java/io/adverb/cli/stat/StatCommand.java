package io.adverb.cli.stat;

import io.adverb.cli.support.CommandException;
import io.adverb.cli.support.Json;
import io.adverb.cli.support.Text;
import io.adverb.soft.stat.DeviceReport;
import java.io.PrintWriter;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** {@code adverb stat}. */
@Command(
        name = "stat",
        description = {
            "Show your running software adapters, their connections and their counters.",
            "It sees this user's processes, in this network namespace."
        },
        sortOptions = false,
        footerHeading = "%nExamples:%n",
        footer = {"  adverb stat", "  adverb stat --interval 1      refresh every second", "  adverb stat --json"})
public final class StatCommand implements Callable<Integer> {
    private static final Duration PATIENCE = Duration.ofSeconds(2);
    private static final Duration SHORTEST_INTERVAL = Duration.ofMillis(10);
    private static final String CLEAR_SCREEN = "\033[H\033[2J";

    @Option(
            names = {"-i", "--interval"},
            paramLabel = "TIME",
            description = "Refresh at this interval, such as 1s or 200ms, until interrupted.")
    @Nullable
    Duration interval;

    @Option(
            names = {"-c", "--count"},
            paramLabel = "N",
            description = "Stop after N views, by default a second apart.")
    @Nullable
    Long count;

    @Option(names = "--pid", paramLabel = "PID", description = "Show only this process.")
    @Nullable
    Long process;

    @Option(names = "--json", description = "Print each view as one JSON object on one line.")
    boolean printsJson;

    @Spec
    CommandSpec spec;

    @Override
    public Integer call() throws InterruptedException {
        Duration pause = interval == null ? Duration.ofSeconds(1) : interval;
        if (pause.compareTo(SHORTEST_INTERVAL) < 0) {
            throw new CommandException(ExitCode.USAGE, "--interval must be at least 10ms");
        }
        long views = count != null ? count : interval != null ? Long.MAX_VALUE : 1;
        if (views < 1) {
            throw new CommandException(ExitCode.USAGE, "--count must be at least 1, not " + views);
        }
        PrintWriter out = spec.commandLine().getOut();
        for (long view = 1; ; view++) {
            List<LiveDevice> devices = look();
            if (printsJson) {
                printJson(devices, out);
            } else {
                out.print(views > 1 && Text.goesToTerminal() ? CLEAR_SCREEN : view > 1 ? System.lineSeparator() : "");
                StatTable.print(devices, out);
            }
            // Standard output keeps its own errors, such as that of a pipe whose reader has gone.
            if (view == views || out.checkError() || System.out.checkError()) {
                return ExitCode.OK;
            }
            Thread.sleep(pause);
        }
    }

    private List<LiveDevice> look() {
        return DeviceReport.askAll(PATIENCE).stream()
                .filter(reply -> process == null || reply.process() == process)
                .sorted(Comparator.comparingLong(DeviceReport::process).thenComparingInt(DeviceReport::slot))
                .map(LiveDevice::new)
                .toList();
    }

    private static void printJson(List<LiveDevice> devices, PrintWriter out) {
        Map<String, Object> view = new LinkedHashMap<>();
        view.put("time", Instant.now());
        view.put("devices", devices.stream().map(LiveDevice::toJson).toList());
        out.println(Json.of(view));
    }
}
