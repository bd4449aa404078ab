package io.adverb.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import java.util.jar.Attributes;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Tests ./adverb in a small checkout, with a stand-in for Maven that counts its runs and delivers {@link Probe}. */
@Tag("slow")
class LauncherTest {
    private static final List<String> COPIED =
            List.of("adverb", "scripts/toolchain.sh", "scripts/launcher.sh", "cli/src/main/launcher/jvm.options");
    private static final List<String> TOOLS = List.of(
            "bash",
            "cat",
            "chmod",
            "cp",
            "cut",
            "env",
            "find",
            "flock",
            "grep",
            "mkdir",
            "mv",
            "readlink",
            "rm",
            "sha1sum",
            "sort",
            "tail",
            "timeout",
            "touch",
            "xargs");

    @TempDir
    Path home;

    private Path checkout;
    private Path bin;

    /** Shows what the launcher handed over. */
    public static final class Probe {
        private Probe() {}

        public static void main(String[] args) throws IOException {
            System.out.println("started with " + List.of(args) + " in " + System.getProperty("user.dir"));
            System.out.println("input " + new String(System.in.readAllBytes(), UTF_8));
            System.out.println("jar exists " + Files.exists(Path.of(System.getProperty("java.class.path"))));
            System.out.println("pid " + ProcessHandle.current().pid());
            System.out.println(new TreeMap<>(System.getenv()));
            System.exit(args.length);
        }
    }

    @BeforeEach
    void makeCheckout() throws IOException {
        home = home.toRealPath();
        Files.setPosixFilePermissions(home, PosixFilePermissions.fromString("rwxr-xr-x"));
        checkout = home.resolve("my checkout");
        for (String file : COPIED) {
            Files.createDirectories(checkout.resolve(file).getParent());
            Files.copy(Path.of("..", file), checkout.resolve(file), StandardCopyOption.COPY_ATTRIBUTES);
        }
        for (String file : List.of(
                "pom.xml", "cli/pom.xml", "examples/basics/pom.xml", ".mvn/jvm.config", "cli/src/main/Main.java")) {
            write(file, "first");
        }
        bin = Files.createDirectory(home.resolve("bin"));
        for (String tool : TOOLS) {
            Files.createSymbolicLink(bin.resolve(tool), onPath(tool));
        }
        writeProbeJar(home.resolve("probe.jar"));
        installMaven("echo chatter; cat; echo run >>~/builds; mkdir cli/target; cp ~/probe.jar cli/target/adverb.jar");
    }

    /** JUnit warns of each link that leads out of the folder it removes. */
    @AfterEach
    void removeLinks() throws IOException {
        try (Stream<Path> files = Files.walk(home)) {
            for (Path link : files.filter(Files::isSymbolicLink).toList()) {
                Files.delete(link);
            }
        }
    }

    @Test
    void becomesTheCommandWithTheCallersFolderArgumentsInputAndEnvironment() throws IOException {
        Path link = Files.createSymbolicLink(bin.resolve("adverb"), checkout.resolve("adverb"));
        ProcessBuilder builder = launcher(link.toString(), "a b", "", "@file", "*");
        builder.environment().put("jdk", "the caller's");
        try (Child adverb = Child.start(builder)) {
            adverb.type("typed");
            Outcome outcome = adverb.finish();
            assertThat(outcome.status()).isEqualTo(4);
            assertThat(outcome.out().lines())
                    .startsWith("started with [a b, , @file, *] in " + home, "input typed")
                    .contains("pid " + adverb.pid())
                    .hasSize(5);
            assertThat(outcome.out()).contains("jdk=the caller's").doesNotContain("OPTIONS", "adverb_", "OLDPWD");
            assertThat(outcome.err()).startsWith("adverb: building").hasLineCount(1);
        }
    }

    @Test
    void buildsOnlyWhenASourceHasChanged() throws IOException {
        skipStartupCache();
        run();
        write("cli/src/main/Main.java", "first");
        write("cli/src/test/MainTest.java", "new");
        assertThat(run().err()).isEmpty();
        assertThat(builds()).isEqualTo(1);

        write("cli/src/main/Main.java", "second");
        run();
        Files.delete(checkout.resolve("cli/src/main/Main.java"));
        run();
        assertThat(builds()).isEqualTo(3);
    }

    @Test
    void commandsStartedTogetherShareOneBuild() throws IOException {
        try (Child first = Child.start(launcher());
                Child second = Child.start(launcher())) {
            assertThat(first.finish().status()).isZero();
            assertThat(second.finish().status()).isZero();
        }
        assertThat(builds()).isEqualTo(1);
    }

    @Test
    void oldBuildsAreRemovedUnlessTheyStillRun() throws IOException {
        skipStartupCache();
        try (Child running = Child.start(launcher())) {
            running.awaitOutput("started");
            for (int edit = 0; edit < 4; edit++) {
                write("pom.xml", "edit " + edit);
                run();
            }
            assertThat(running.finish().out()).contains("jar exists true");
        }
        try (Stream<Path> kept = Files.list(checkout.resolve(".build"))) {
            assertThat(kept.filter(Files::isDirectory)).hasSize(4);
        }
    }

    @Test
    void aFailedBuildShowsWhyAndIsTriedAgain() throws IOException {
        installMaven("echo run >>~/builds; echo 'Main.java: cannot find symbol'; exit 1");
        run();
        Outcome outcome = run();
        assertThat(outcome.status()).isEqualTo(1);
        assertThat(outcome.out()).isEmpty();
        assertThat(outcome.err()).contains("cannot find symbol", "the build failed");
        assertThat(builds()).isEqualTo(2);
    }

    @Test
    void passesOverAnOldJdkInJavaHome() throws IOException {
        skipStartupCache();
        Path old = Files.createDirectories(home.resolve("old/bin")).getParent();
        Files.writeString(old.resolve("release"), "JAVA_VERSION=\"17.0.1\"\n");
        Files.createSymbolicLink(old.resolve("bin/java"), onPath("false"));
        Files.createSymbolicLink(old.resolve("bin/javac"), onPath("false"));
        Files.createSymbolicLink(
                Files.createDirectory(home.resolve(".jdks")).resolve("new"), Path.of(System.getProperty("java.home")));
        ProcessBuilder builder = launcher();
        builder.environment().put("JAVA_HOME", old.toString());
        Outcome outcome = Child.run(builder);
        assertThat(outcome.status()).isZero();
        assertThat(outcome.out()).contains("JAVA_HOME=" + old);
    }

    @Test
    void saysWhatToInstall() throws IOException {
        Files.delete(bin.resolve("mvn"));
        Outcome withoutMaven = run();
        assertThat(withoutMaven.status()).isEqualTo(127);
        assertThat(withoutMaven.err()).contains("Install the package maven").hasLineCount(1);

        String toolchain = Files.readString(checkout.resolve("scripts/toolchain.sh"));
        write("scripts/toolchain.sh", toolchain.replaceFirst("wanted=\\d+", "wanted=999"));
        Outcome withoutJdk = run();
        assertThat(withoutJdk.status()).isEqualTo(127);
        assertThat(withoutJdk.err()).contains("openjdk-999-jdk", "JAVA_HOME").hasLineCount(1);
    }

    @Test
    @Tag("root")
    void anotherUserRunsABuiltCheckoutAndBuildsAChangedOneInTheirCache() throws IOException {
        run();
        Path theirHome = Files.createDirectory(home.resolve("theirs"));
        Files.copy(home.resolve("probe.jar"), theirHome.resolve("probe.jar"));
        ProcessBuilder asNobody = launcher(
                onPath("setpriv").toString(),
                "--reuid=65534",
                "--regid=65534",
                "--clear-groups",
                checkout.resolve("adverb").toString());
        asNobody.environment().put("HOME", theirHome.toString());
        assertThat(Child.run(asNobody))
                .extracting(Outcome::status, Outcome::err)
                .containsExactly(0, "");

        write("pom.xml", "changed");
        assertThat(Child.run(asNobody).err())
                .contains("cannot build", "XDG_CACHE_HOME")
                .hasLineCount(1);

        Files.setAttribute(theirHome, "unix:uid", 65534);
        assertThat(Child.run(asNobody).status()).isZero();
        assertThat(theirHome.resolve(".cache/adverb/builds")).isNotEmptyDirectory();
    }

    private Outcome run() {
        return Child.run(launcher());
    }

    private ProcessBuilder launcher(String... command) {
        List<String> words = new ArrayList<>(List.of(command));
        if (words.isEmpty()) {
            words.add("my checkout/adverb");
        }
        ProcessBuilder builder = new ProcessBuilder(words).directory(home.toFile());
        builder.environment().clear();
        builder.environment().put("PATH", bin.toString());
        builder.environment().put("HOME", home.toString());
        builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
        return builder;
    }

    /** Recording the cache takes most of a build's time here. */
    private void skipStartupCache() throws IOException {
        write(
                "scripts/launcher.sh",
                Files.readString(checkout.resolve("scripts/launcher.sh")) + "make_startup_cache() { :; }\n");
    }

    private int builds() throws IOException {
        return Files.readAllLines(home.resolve("builds")).size();
    }

    private void write(String file, String text) throws IOException {
        Files.createDirectories(checkout.resolve(file).getParent());
        Files.writeString(checkout.resolve(file), text);
    }

    private void installMaven(String script) throws IOException {
        Path maven = Files.writeString(bin.resolve("mvn"), "#!/bin/sh\n" + script + "\n");
        Files.setPosixFilePermissions(maven, PosixFilePermissions.fromString("rwxr-xr-x"));
    }

    private static Path onPath(String tool) {
        return Stream.of(System.getenv("PATH").split(":", -1))
                .map(folder -> Path.of(folder, tool))
                .filter(Files::isExecutable)
                .findFirst()
                .orElseThrow(() -> new AssertionError(tool + " is not on PATH"));
    }

    private static void writeProbeJar(Path file) throws IOException {
        Manifest manifest = new Manifest();
        manifest.getMainAttributes().put(Attributes.Name.MANIFEST_VERSION, "1.0");
        manifest.getMainAttributes().put(Attributes.Name.MAIN_CLASS, Probe.class.getName());
        String entry = Probe.class.getName().replace('.', '/') + ".class";
        try (JarOutputStream jar = new JarOutputStream(Files.newOutputStream(file), manifest);
                InputStream bytes = Probe.class.getResourceAsStream("/" + entry)) {
            jar.putNextEntry(new JarEntry(entry));
            bytes.transferTo(jar);
        }
    }
}
