package io.adverb.testjvm;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The command for a second JVM on the tests' class path, which starts quickly and leaves no file behind. */
public final class TestJvm {
    private TestJvm() {}

    /** Returns a command that the caller may add to. */
    public static List<String> command(Class<?> main, Object... arguments) {
        return command(List.of(), main.getName(), arguments);
    }

    /** Takes further flags for the JVM, and the name of a class or of a source file. */
    public static List<String> command(List<String> flags, String main, Object... arguments) {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "--enable-native-access=ALL-UNNAMED",
                "-XX:+UseSerialGC",
                "-XX:-UsePerfData",
                "-XX:TieredStopAtLevel=1"));
        command.addAll(flags);
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), main));
        for (Object argument : arguments) {
            command.add(argument.toString());
        }
        return command;
    }
}
