package io.adverb.soft.link.capture;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CaptureFileTest {
    private static final int HEADER_BYTES = Frames.fileHeader().length;

    @Test
    void startsAfreshAfterItsFileWasMovedAway(@TempDir Path folder) throws IOException {
        Path path = folder.resolve("x.pcap");
        CaptureFile file = new CaptureFile(path, 2000);
        try {
            assertThat(file.append(new byte[600], 600)).isTrue();
            Path saved = Files.move(path, folder.resolve("saved.pcap"));

            assertThat(file.append(new byte[500], 500)).isTrue();

            assertThat(saved).hasSize(HEADER_BYTES + 600);
            assertThat(path).hasSize(HEADER_BYTES + 500);
        } finally {
            file.close();
        }
    }
}
