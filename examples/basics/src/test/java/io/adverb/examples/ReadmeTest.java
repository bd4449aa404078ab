package io.adverb.examples;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReadmeTest {
    @Test
    void theFirstExampleIsShortAndRuns(@TempDir Path folder) throws Exception {
        List<String> code = Files.readAllLines(Path.of("../../README.md")).stream()
                .dropWhile(line -> !line.equals("```java"))
                .skip(1)
                .takeWhile(line -> !line.equals("```"))
                .toList();
        assertThat(code).hasSizeLessThanOrEqualTo(40);

        Process java = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "--enable-native-access=ALL-UNNAMED",
                        "-cp",
                        System.getProperty("java.class.path"),
                        Files.write(folder.resolve("Hello.java"), code).toString())
                .redirectErrorStream(true)
                .start();
        try {
            assertThat(java.inputReader().lines())
                    .containsExactly("client read: Hello, RDMA", "server received: Hello to you too");
            assertThat(java.waitFor()).isZero();
        } finally {
            java.destroyForcibly();
        }
    }
}
