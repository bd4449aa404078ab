package io.adverb.cli;

import io.adverb.cli.support.HostAndPort;
import io.adverb.input.Typed;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import picocli.CommandLine;
import picocli.CommandLine.TypeConversionException;

/**
 * Reads every command's times, whole numbers and addresses. Picocli's own converters refuse units and spaces around
 * a value, and show Java's exceptions.
 */
final class Converters {
    private Converters() {}

    /** Registers them with the subcommands that have been added. */
    static CommandLine registerWith(CommandLine commandLine) {
        return commandLine
                .registerConverter(Duration.class, Converters::duration)
                .registerConverter(InetAddress.class, Converters::address)
                .registerConverter(Long.class, text -> whole(text, Long.MAX_VALUE))
                .registerConverter(long.class, text -> whole(text, Long.MAX_VALUE))
                .registerConverter(Integer.class, text -> (int) whole(text, Integer.MAX_VALUE))
                .registerConverter(int.class, text -> (int) whole(text, Integer.MAX_VALUE));
    }

    private static Duration duration(String text) {
        try {
            return Typed.duration(text, true);
        } catch (IllegalArgumentException e) {
            throw new TypeConversionException(e.getMessage());
        }
    }

    private static InetAddress address(String text) {
        String remedy = "one such as 10.0.0.7 or fd00::7";
        try {
            HostAndPort typed = new HostAndPort.Converter().convert(text);
            if (typed.port() == null) {
                return InetAddress.getByName(typed.host());
            } else if (!typed.host().isEmpty()) {
                remedy = typed.host();
            }
        } catch (TypeConversionException | UnknownHostException e) {
            // The message below covers these too.
        }
        throw new TypeConversionException("it takes an address without a port, not '" + text + "'; give " + remedy);
    }

    private static long whole(String text, long most) {
        try {
            long value = Long.parseLong(Typed.strip(text));
            if (value >= -most && value <= most) {
                return value;
            }
        } catch (NumberFormatException e) {
            // The message below covers both.
        }
        throw new TypeConversionException("'" + text + "' is not a whole number of at most " + most);
    }
}
