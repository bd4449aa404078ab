package io.adverb.bench;

import java.io.File;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One run of one contender: its times, and the owner of the processes that it starts. */
final class Run implements AutoCloseable {
    private static final String JAVA =
            Path.of(System.getProperty("java.home"), "bin", "java").toString();

    /** Measured time. */
    final double seconds;

    /** Null where each contender decides. */
    final @Nullable Double warmUpSeconds;

    final boolean isFirstRound;
    private final List<Program> programs = new ArrayList<>();

    Run(double seconds, @Nullable Double warmUpSeconds, boolean isFirstRound) {
        this.seconds = seconds;
        this.warmUpSeconds = warmUpSeconds;
        this.isFirstRound = isFirstRound;
    }

    /** Returns the command that runs a class with this JVM's flags, so that ours and the peers' are the same. */
    static List<String> java(Class<?> main, String... furtherFlags) {
        List<String> command = new ArrayList<>();
        command.add(JAVA);
        command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
        command.addAll(List.of(furtherFlags));
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), main.getName()));
        return command;
    }

    /** Returns the command that runs a class as a user of the library would: without this JVM's flags, or the peers' jars. */
    static List<String> plainJava(Class<?> main) {
        String classPath = Arrays.stream(System.getProperty("java.class.path").split(File.pathSeparator))
                .filter(entry -> !entry.endsWith(".jar")
                        || Path.of(entry).getFileName().toString().matches("(adverb|HdrHistogram).*"))
                .collect(Collectors.joining(File.pathSeparator));
        return List.of(JAVA, "--enable-native-access=ALL-UNNAMED", "-cp", classPath, main.getName());
    }

    /** Returns the path of an installed program, or throws {@link Unavailable} naming its Debian package. */
    static String tool(String name, String debianPackage) {
        String path = Objects.requireNonNullElse(System.getenv("PATH"), "") + ":/usr/sbin:/sbin";
        return Arrays.stream(path.split(File.pathSeparator))
                .map(folder -> Path.of(folder, name))
                .filter(Files::isExecutable)
                .findFirst()
                .orElseThrow(() -> new Unavailable(name + " is missing: apt-get install " + debianPackage))
                .toString();
    }

    /** Returns the warm-up of a Java program that cannot tell when its compiler is done. */
    double fixedWarmUpSeconds() {
        return Objects.requireNonNullElse(warmUpSeconds, 5.0);
    }

    /** Starts a process, which ends with this run at the latest. Each part is a word or a list of words. */
    Program start(Object... parts) throws IOException {
        return startWithin(Math.round(120 + 4 * seconds + 15 * fixedWarmUpSeconds()), parts);
    }

    /** Starts a process whose time does not depend on this run's. */
    Program startWithin(long limitSeconds, Object... parts) throws IOException {
        List<String> command = Arrays.stream(parts)
                .flatMap(part -> part instanceof List<?> words ? words.stream() : Stream.of(part))
                .map(String::valueOf)
                .toList();
        Program program = new Program(command, limitSeconds);
        programs.add(program);
        return program;
    }

    @Override
    public void close() {
        programs.reversed().forEach(Program::stop);
    }
}
