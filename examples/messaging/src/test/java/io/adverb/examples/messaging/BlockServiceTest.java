package io.adverb.examples.messaging;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.testjvm.TestJvm;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.zip.CRC32;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BlockServiceTest {
    @TempDir
    Path folder;

    @Test
    void aFileIsReadBeforeAndAfterARestart() throws Exception {
        byte[] bytes = new byte[2_500_000];
        new Random(1).nextBytes(bytes);
        CRC32 crc = new CRC32();
        crc.update(bytes);
        String line = "2500000 bytes, CRC-32 " + Long.toHexString(crc.getValue());

        assertThat(run(BlockService.class.getName(), Files.write(folder.resolve("blocks"), bytes)))
                .containsExactly("server 1: " + line, "server 2: " + line);
    }

    @Test
    void itHasAtMostSixtyLinesOfCode() throws IOException {
        assertThat(Files.readAllLines(Path.of("src/main/java/io/adverb/examples/messaging/BlockService.java")))
                .filteredOn(line -> !line.isBlank() && !line.strip().startsWith("/**"))
                .hasSizeLessThanOrEqualTo(60);
    }

    private List<String> run(String main, Path argument) throws IOException, InterruptedException {
        Path printed = folder.resolve("printed");
        ProcessBuilder builder = new ProcessBuilder(TestJvm.command(List.of(), main, argument))
                .redirectErrorStream(true)
                .redirectOutput(printed.toFile());
        builder.environment().put("ADVERB_DEVICE", "soft");
        Process process = builder.start();
        try {
            assertThat(process.waitFor(90, TimeUnit.SECONDS)).isTrue();
        } finally {
            process.destroyForcibly();
        }
        assertThat(process.exitValue()).as(Files.readString(printed)).isZero();
        return Files.readAllLines(printed, UTF_8);
    }
}
