package io.adverb.netty;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.adverb.LinkType;
import java.io.BufferedReader;
import java.io.File;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** This build and the released one on one host, as during an upgrade. Each is once the server and once the client. */
class ReleasedPeerTest {
    private static final Path CHECKOUT = Path.of("..").toAbsolutePath().normalize();

    @Test
    void theyExchangeVerifiedTrafficByVerbsAndByNetty(@TempDir Path folder) throws Exception {
        Path jars = CHECKOUT.resolve(".build/released")
                .resolve(Files.readString(CHECKOUT.resolve("scripts/released-commit"))
                        .strip());
        String remedy = "the released jars are missing: run scripts/build-released";
        assumeTrue(Files.isDirectory(jars) || System.getenv("CI") != null, remedy);
        assertThat(jars).as(remedy).isDirectory();
        Path errors = folder.resolve("errors");

        try (VerifiedTraffic ours = new VerifiedTraffic()) {
            Process released = new ProcessBuilder(
                            Path.of(System.getProperty("java.home"), "bin", "java")
                                    .toString(),
                            "--enable-native-access=ALL-UNNAMED",
                            "-XX:TieredStopAtLevel=1",
                            "-cp",
                            classPathWith(jars),
                            VerifiedTraffic.class.getName(),
                            Integer.toString(ours.verbsPort()),
                            Integer.toString(ours.nettyPort()))
                    .redirectError(errors.toFile())
                    .start();
            try {
                BufferedReader said = released.inputReader(UTF_8);
                assertThat(Path.of(URI.create(said.readLine()))).hasParent(jars);

                assertThat(ours.callVerbs(Integer.parseInt(said.readLine()))).isEqualTo(LinkType.UDP);
                assertThat(ours.serveVerbs()).isEqualTo(LinkType.UDP);
                ours.callNetty(Integer.parseInt(said.readLine()));

                released.getOutputStream().close();
                assertThat(released.waitFor(30, TimeUnit.SECONDS)).isTrue();
                assertThat(released.exitValue()).isZero();
            } finally {
                released.destroyForcibly().onExit().join();
                System.err.print(Files.readString(errors));
            }
        }
    }

    /** Returns the released jars, Netty's, and the folder of this test's classes. */
    private static String classPathWith(Path jars) throws Exception {
        Path tests = Path.of(VerifiedTraffic.class
                .getProtectionDomain()
                .getCodeSource()
                .getLocation()
                .toURI());
        Stream<String> netty = Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
                .filter(entry -> entry.contains("/io/netty/"));
        return Stream.concat(Stream.of(jars + "/*", tests.toString()), netty)
                .collect(Collectors.joining(File.pathSeparator));
    }
}
