package io.adverb.cli.ping;

import io.adverb.Device;
import io.adverb.cli.support.DeviceOption;
import io.adverb.cli.support.HostAndPort;
import io.adverb.cli.support.Interruption;
import io.adverb.cli.support.PortConverter;
import io.adverb.cli.support.Sizes;
import java.io.PrintWriter;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** {@code adverb ping}. */
@Command(
        name = "ping",
        customSynopsis = {"adverb ping [OPTIONS] HOST", "       adverb ping [OPTIONS] --serve [ADDR]"},
        description = {
            "Check an RDMA path, against this command or Linux's rping.",
            "In each ping the server reads the client's data and writes it back. Both sides verify it.%n"
        },
        sortOptions = false,
        footerHeading = "%nExamples:%n",
        footer = {
            "  adverb ping --serve",
            "  adverb ping localhost --count 3",
            "  adverb ping '[fd00::7]:9000' --size 32k"
        })
public final class PingCommand implements Runnable {
    private static final int DEFAULT_PORT = 7174;
    private static final long DEFAULT_BYTES = 64;
    private static final long DEFAULT_SERVED_BYTES = 16 << 20;
    private static final long MOST_BYTES = 2L << 30;

    @Parameters(
            arity = "0..1",
            paramLabel = "HOST",
            converter = HostAndPort.Converter.class,
            description = "The server: a name or an address, with or without a port.")
    @Nullable
    HostAndPort endpoint;

    @Option(names = "--serve", description = "Answer pings on ADDR, or on every address.")
    boolean serve;

    @Option(names = "--port", paramLabel = "PORT", converter = PortConverter.class, description = "Default: 7174.")
    @Nullable
    Integer port;

    @Option(
            names = {"-c", "--count"},
            paramLabel = "N",
            description = "Send N pings. A server exits after one client, and fails if that sent fewer."
                    + " Default: go on until interrupted.")
    @Nullable
    Long count;

    @Option(
            names = "--size",
            paramLabel = "BYTES",
            converter = Sizes.class,
            description = "The size of a ping (default: 64), or the largest that a server takes (default: 16MiB).")
    @Nullable
    Long sizeBytes;

    @Option(
            names = {"-i", "--interval"},
            paramLabel = "TIME",
            description = "The pause between pings, such as 200ms. Default: 1s, or none with --count.")
    @Nullable
    Duration interval;

    @Mixin
    DeviceOption deviceOption = new DeviceOption();

    @Spec
    CommandSpec spec;

    @Override
    public void run() {
        checkOptions();
        InetSocketAddress address =
                Objects.requireNonNullElse(endpoint, HostAndPort.ANY).resolve(port, DEFAULT_PORT);
        check(serve || address.getPort() != 0, "port 0 cannot be pinged; give the port that the server printed");
        try (Interruption _ = Interruption.onSignal();
                Device device = deviceOption.open(address.getAddress())) {
            if (serve) {
                serve(device, address);
            } else {
                ping(device, address);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void serve(Device device, InetSocketAddress address) throws InterruptedException {
        PingServer server = new PingServer(
                device,
                Objects.requireNonNullElse(sizeBytes, DEFAULT_SERVED_BYTES),
                spec.commandLine().getOut(),
                spec.commandLine().getErr());
        if (count == null) {
            server.serveAll(address);
        } else {
            server.serveOne(address, count);
        }
    }

    private void ping(Device device, InetSocketAddress address) throws InterruptedException {
        Duration pause = Objects.requireNonNullElse(interval, Duration.ofSeconds(count == null ? 1 : 0));
        PrintWriter out = spec.commandLine().getOut();
        new PingClient(device, address, Objects.requireNonNullElse(sizeBytes, DEFAULT_BYTES), out)
                .run(Objects.requireNonNullElse(count, Long.MAX_VALUE), pause);
    }

    private void checkOptions() {
        check(serve || (endpoint != null && !endpoint.host().isEmpty()), "give a HOST to ping, or --serve");
        check(count == null || count > 0, "--count must be at least 1");
        check(
                sizeBytes == null || (sizeBytes > 0 && sizeBytes <= MOST_BYTES),
                "--size must be from 1 B to " + Sizes.format(MOST_BYTES));
        check(interval == null || !serve, "--interval is for the client; leave it out with --serve");
    }

    private void check(boolean holds, String problem) {
        if (!holds) {
            throw new ParameterException(spec.commandLine(), problem);
        }
    }
}
