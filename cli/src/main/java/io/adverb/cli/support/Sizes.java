package io.adverb.cli.support;

import java.math.BigDecimal;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/**
 * Byte counts as people write them: {@code 64}, {@code 64k}, {@code 4KiB}, {@code 1.5 MB}. Every unit is a power of 1024,
 * as in perftest and the JVM's flags. As a converter it serves options of type {@code long}.
 */
public final class Sizes implements ITypeConverter<Long> {
    private static final Pattern SIZE = Pattern.compile("(\\d+(?:\\.\\d+)?)\\s*(?:([kmgt])i?)?b?");
    private static final String PREFIXES = "kmgt";
    private static final List<String> UNITS = List.of("B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB");

    @Override
    public Long convert(String text) {
        Matcher size = SIZE.matcher(text.strip().toLowerCase(Locale.ROOT));
        if (!size.matches()) {
            throw new TypeConversionException("'" + text + "' is not a size, such as 64, 4KiB or 1m");
        }
        int power = size.group(2) == null ? 0 : PREFIXES.indexOf(size.group(2)) + 1;
        BigDecimal bytes = new BigDecimal(size.group(1)).multiply(BigDecimal.valueOf(1L << (10 * power)));
        if (bytes.compareTo(BigDecimal.valueOf(Long.MAX_VALUE)) > 0) {
            throw new TypeConversionException("'" + text + "' is too large");
        }
        if (bytes.stripTrailingZeros().scale() > 0) {
            throw new TypeConversionException("'" + text + "' is not a whole number of bytes");
        }
        return bytes.longValueExact();
    }

    /** Writes a count in the largest unit that shows it exactly, as in {@code 64 KiB} or {@code 1500 B}. */
    public static String format(long bytes) {
        int power = bytes == 0 ? 0 : Long.numberOfTrailingZeros(bytes) / 10;
        return (bytes >> (10 * power)) + " " + UNITS.get(power);
    }
}
