package io.adverb.examples;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.security.MessageDigest;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs the examples as docs/examples.md does. */
class ExamplesTest {
    private static final String HOST = "127.0.0.1";
    private static final String HELLO = Hello.class.getName();
    private static final String FILE_COPY = FileCopy.class.getName();
    private static final String MULTICAST = Multicast.class.getName();
    private static final String KEY_VALUE = "io.adverb.examples.keyvalue.KeyValue";

    @TempDir
    Path folder;

    @Test
    void theReadmesExampleIsShortAndRuns() throws Exception {
        assertThat(runFirstExample("README.md", 20)).isEqualTo("Hello, RDMA\n");
    }

    @Test
    @Tag("slow")
    void theExampleOfTheVerbsIsShortAndRuns() throws Exception {
        assertThat(runFirstExample("docs/api.md", 40))
                .isEqualTo("client read: Hello, RDMA\nserver received: Hello to you too\n");
    }

    @Test
    void twoProcessesGreetEachOther() throws Exception {
        try (ExampleProcess server = new ExampleProcess(HELLO, "serve", HOST, 0)) {
            assertThat(run(0, HELLO, "greet", HOST, server.port())).isEqualTo("Hello from the server\n");
            assertThat(server.finish(0)).isEqualTo("Hello from the client\n");
        }
    }

    @Test
    void aWrongCommandLineGetsTheUsage() throws Exception {
        assertThat(run(2, HELLO, "wave", HOST, 0)).startsWith("usage: hello");
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 9_437_185})
    @Tag("slow")
    void aFileIsCopiedWithProgressAndAChecksum(int length) throws Exception {
        Path original = noise(length);
        byte[] checksum = MessageDigest.getInstance("SHA-256").digest(Files.readAllBytes(original));

        try (ExampleProcess server = new ExampleProcess(FILE_COPY, "serve", HOST, 0, original)) {
            assertThat(run(0, FILE_COPY, "fetch", HOST, server.port(), folder.resolve("copy")))
                    .endsWith("#] 100%\n" + length + " bytes, SHA-256 "
                            + HexFormat.of().formatHex(checksum) + "\n");
        }
        assertThat(Files.mismatch(original, folder.resolve("copy"))).isEqualTo(-1);
    }

    @Test
    @Tag("slow")
    void aFileThatChangesOrShrinksLeavesNoCopyAndNothingIsOverwritten() throws Exception {
        Path original = noise(3 << 20);

        try (ExampleProcess server = new ExampleProcess(FILE_COPY, "serve", HOST, 0, original);
                FileChannel file = FileChannel.open(original, StandardOpenOption.WRITE)) {
            String port = server.port();
            assertThat(run(1, FILE_COPY, "fetch", HOST, port, original)).contains("choose another name");
            file.write(ByteBuffer.allocate(8), 2 << 20);
            assertThat(run(1, FILE_COPY, "fetch", HOST, port, folder.resolve("copy")))
                    .contains("checksum is wrong");
            file.truncate(1 << 20);
            assertThat(run(1, FILE_COPY, "fetch", HOST, port, folder.resolve("copy")))
                    .contains("failed with REMOTE_");
        }
        assertThat(folder.toFile().list()).containsExactly("original");
    }

    @Test
    @Tag("slow")
    void whatOneProcessPutsAnotherGets() throws Exception {
        try (ExampleProcess server = new ExampleProcess(KEY_VALUE, "serve", HOST, 0)) {
            String port = server.port();

            assertThat(run(0, KEY_VALUE, "put", HOST, port, "colour", "teal")).isEmpty();
            assertThat(run(0, KEY_VALUE, "get", HOST, port, "colour")).isEqualTo("teal\n");
        }
    }

    @Test
    @Tag("slow")
    void everyMemberOfAGroupHearsADatagram() throws Exception {
        String group = "239.1.2.3";
        try (ExampleProcess first = new ExampleProcess(MULTICAST, "listen", HOST, 0, group);
                ExampleProcess second = new ExampleProcess(MULTICAST, "listen", HOST, 0, group)) {
            assertThat(List.of(first.nextLine(), second.nextLine())).containsOnly("joined " + group);

            assertThat(run(0, MULTICAST, "send", HOST, 0, group, "to all\033[2J"))
                    .isEmpty();
            assertThat(List.of(first.nextLine(), second.nextLine())).containsOnly(HOST + ": to all?[2J");
        }
    }

    private String runFirstExample(String page, int mostLines) throws IOException, InterruptedException {
        List<String> code = Files.readAllLines(Path.of("../..", page)).stream()
                .dropWhile(line -> !line.equals("```java"))
                .skip(1)
                .takeWhile(line -> !line.equals("```"))
                .toList();
        assertThat(code).hasSizeLessThanOrEqualTo(mostLines);
        return run(0, Files.write(folder.resolve("Hello.java"), code).toString());
    }

    private Path noise(int length) throws IOException {
        byte[] bytes = new byte[length];
        new Random(length).nextBytes(bytes);
        return Files.write(folder.resolve("original"), bytes);
    }

    private static String run(int status, String main, Object... args) throws IOException, InterruptedException {
        try (ExampleProcess program = new ExampleProcess(main, args)) {
            return program.finish(status);
        }
    }
}
