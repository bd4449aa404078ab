package io.adverb.interop.run;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.cli.Child;
import io.adverb.cli.Outcome;
import io.adverb.soft.wire.ServiceSpace;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** One unprivileged {@code adverb run} of a shell, which starts commands on request so that they share a start-up. */
final class RunShell implements DeviceSite, AutoCloseable {
    private static final int LIMIT_SECONDS = 100;
    private static final String SERVE = """
            echo "ready $PPID"
            while read -r job; do
                (timeout -k 1 %d bash $job.sh </dev/null >$job.out 2>&1; echo $? >$job.status; echo "$job ended") &
            done
            """.formatted(LIMIT_SECONDS);
    private static final AtomicInteger JOBS = new AtomicInteger();

    private final String address;
    private final Child adverb;
    private final int agentId;

    RunShell(Function<String[], Child> host, String address) {
        this(host, address, "--link=auto");
    }

    RunShell(Function<String[], Child> host, String address, String option) {
        this.address = address;
        adverb = host.apply(Unprivileged.adverb("run", "--address", address, option, "--", "sh", "-c", SERVE))
                .withPatience(Duration.ofSeconds(LIMIT_SECONDS + 10));
        agentId = Integer.parseInt(adverb.awaitOutput("^ready (\\d+)\n").group(1));
    }

    @Override
    public Job start(String command) {
        String job = "job" + JOBS.incrementAndGet();
        try {
            Files.writeString(Unprivileged.FOLDER.resolve(job + ".sh"), command);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        adverb.type(job + "\n");
        return () -> {
            adverb.awaitOutput("^" + job + " ended");
            return new Outcome(Integer.parseInt(read(job + ".status").strip()), read(job + ".out"), command);
        };
    }

    @Override
    public String address() {
        return address;
    }

    @Override
    public int gidIndex() {
        return 0;
    }

    /** Adverb publishes a listener as a socket name that has its port space and port. */
    @Override
    public String findRdmaListener(int port) {
        return "grep -qE '/listener/[^/]*/(%s)/' /proc/net/unix"
                .formatted(Stream.of(ServiceSpace.values())
                        .map(space -> "" + space.serviceId(port))
                        .collect(Collectors.joining("|")));
    }

    /** The process ID of {@code adverb run} itself. */
    int agentId() {
        return agentId;
    }

    /** Ends the session, in which nothing must have gone wrong inside {@code adverb}. */
    @Override
    public void close() {
        try (adverb) {
            assertThat(adverb.finish().err()).doesNotContain("Exception", "cannot serve");
        }
    }

    private static String read(String name) {
        Path file = Unprivileged.FOLDER.resolve(name);
        try {
            return new String(Files.readAllBytes(file), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
