package io.adverb.cli.run;

import io.adverb.cli.support.AdapterOptions;
import io.adverb.run.NativeRun;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Stack;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.IParameterConsumer;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code adverb run}. */
@Command(
        name = "run",
        description = {
            "Give a command and its children an RDMA device.",
            "Programs built on libibverbs and librdmacm find rxe0, with no hardware, root or kernel module."
        },
        footerHeading = "%nExamples:%n",
        footer = {
            "  adverb run -- ibv_devinfo -v",
            "  adverb run -- rping -s -C 3                   then, in another terminal:",
            "  adverb run -- rping -c -a 127.0.0.1 -C 3 -v",
            "",
            "The exit status is the command's, or 125 if adverb fails, 126 if the command",
            "cannot be run and 127 if it is not found."
        })
public final class RunCommand implements Callable<Integer> {
    @Option(names = "--name", paramLabel = "NAME", description = "The device's name. Default: rxe0.")
    List<String> names = new ArrayList<>();

    @Option(
            names = "--address",
            paramLabel = "IP",
            description =
                    "The host's address to put at GID index 0. Default: 127.0.0.1. Repeat it, with --name, for more devices.")
    List<InetAddress> addresses = new ArrayList<>();

    @Option(
            names = "--wait",
            description = "Wait for all that the command leaves running. Otherwise that is ended after 3 seconds.")
    boolean waitForDescendants;

    @Option(names = "--enforce-memlock", description = "Count registered memory against ulimit -l, as Linux does.")
    boolean enforceMemlock;

    @Option(names = "--trace", description = "Print each RDMA command and its result on standard error.")
    boolean trace;

    @Mixin
    AdapterOptions.ForNativePrograms adapter = new AdapterOptions.ForNativePrograms();

    @Parameters(
            arity = "1..*",
            paramLabel = "COMMAND",
            parameterConsumer = TheRest.class,
            description = "The command and its arguments.")
    List<String> command = List.of();

    @Override
    public Integer call() {
        return new NativeRun(command, names, addresses, waitForDescendants, enforceMemlock, trace, adapter.typed())
                .run();
    }

    /** Whatever follows the command's name is the command's, even without {@code --}. */
    static final class TheRest implements IParameterConsumer {
        @Override
        @SuppressWarnings("JdkObsolete") // Picocli's choice.
        public void consumeParameters(Stack<String> arguments, ArgSpec parameter, CommandSpec command) {
            parameter.setValue(List.copyOf(arguments).reversed());
            arguments.clear();
        }
    }
}
