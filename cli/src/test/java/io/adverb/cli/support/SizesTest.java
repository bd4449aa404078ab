package io.adverb.cli.support;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine.TypeConversionException;

class SizesTest {
    @ParameterizedTest
    @CsvSource({
        "0, 0, 0 B",
        "64, 64, 64 B",
        "1500B, 1500, 1500 B",
        "64k, 65536, 64 KiB",
        "4KiB, 4096, 4 KiB",
        "' 4 kB ', 4096, 4 KiB",
        "1.5M, 1572864, 1536 KiB",
        "2Gi, 2147483648, 2 GiB"
    })
    void readsAndWrites(String typed, long bytes, String written) {
        assertThat(new Sizes().convert(typed)).isEqualTo(bytes);
        assertThat(Sizes.format(bytes)).isEqualTo(written);
        assertThat(new Sizes().convert(written)).isEqualTo(bytes);
    }

    @ParameterizedTest
    @CsvSource({
        "'', not a size",
        "k, not a size",
        "-1, not a size",
        "4 apples, not a size",
        "4ib, not a size",
        "1.5, whole number",
        "0.1k, whole number",
        "9223372036854775808, too large",
        "99999999t, too large"
    })
    void refuses(String typed, String reason) {
        assertThatThrownBy(() -> new Sizes().convert(typed))
                .isInstanceOf(TypeConversionException.class)
                .hasMessageContaining(reason);
    }
}
