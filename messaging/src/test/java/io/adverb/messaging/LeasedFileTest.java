package io.adverb.messaging;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.EOFException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LeasedFileTest {
    /** That is what a read meets if the file is truncated just after its length was checked. */
    @Test
    void aReadThatPassesTheEndFailsAndIsNotFilledWithZeros(@TempDir Path folder) throws IOException {
        LeasedFile file = LeasedFile.of(Files.write(folder.resolve("block"), new byte[] {1, 2, 3, 4}));

        assertThatThrownBy(() -> file.read(2, 4)).isInstanceOf(EOFException.class);
    }
}
