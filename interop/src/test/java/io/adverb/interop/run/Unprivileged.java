package io.adverb.interop.run;

import io.adverb.cli.Child;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** The built command, copied to where the user nobody can reach it, and a folder in which that user may write. */
public final class Unprivileged {
    public static final Path FOLDER = install();

    private Unprivileged() {}

    /** Returns a command line that runs {@code adverb} as nobody, in {@link #FOLDER}, which is also its TMPDIR. */
    public static String[] adverb(String... arguments) {
        return adverbWith("--reuid=65534 --regid=65534 --clear-groups", arguments);
    }

    /** The same, with other options for {@code setpriv}. */
    static String[] adverbWith(String privileges, String... arguments) {
        List<String> line = new ArrayList<>(List.of(("setpriv " + privileges).split(" ", -1)));
        line.addAll(List.of(
                "env", "-i", "-C", FOLDER.toString(), "PATH=/usr/bin:/bin", "HOME=" + FOLDER, "TMPDIR=" + FOLDER));
        line.addAll(List.of(System.getProperty("java.home") + "/bin/java", "@build/jvm.options"));
        // adverb run leaves SIGQUIT to its command, so jcmd cannot ask for a listener later.
        line.add("-XX:+StartAttachListener");
        if (arguments[0].equals("run")) {
            // As the launchers do.
            line.add("-XX:TieredStopAtLevel=1");
        }
        line.addAll(List.of("-XX:AOTCache=build/adverb.aot", "-jar", "build/adverb.jar"));
        line.addAll(List.of(arguments));
        return line.toArray(String[]::new);
    }

    /** Copies a file from beside this class into the folder. */
    static void copyResource(String name) throws IOException {
        try (var resource = Unprivileged.class.getResourceAsStream(name)) {
            Files.write(FOLDER.resolve(name), resource.readAllBytes());
        }
    }

    private static Path install() {
        try {
            Path folder = Files.createTempDirectory("adverb-native");
            Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwxrwxrwx"));
            String copy = "cd .. && . scripts/toolchain.sh && . scripts/launcher.sh"
                    + " && build=$(current_build \"$(find_jdk)\") && cp -a \"$build\" \"$0/build\"";
            try (Child child = Child.start(new ProcessBuilder("bash", "-c", copy, folder.toString()))) {
                child.withPatience(Duration.ofMinutes(10)).finish().assertSuccess();
            }
            Runtime.getRuntime()
                    .addShutdownHook(new Thread(() -> Child.run(new ProcessBuilder("rm", "-rf", folder.toString()))));
            return folder;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
