package io.adverb.cli.support;

import io.adverb.DeviceOptions;
import io.adverb.Faults;
import io.adverb.LinkType;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** The options that only the software adapter has, to mix into a command. */
public abstract sealed class AdapterOptions {
    /** With every link. */
    static final class ForJava extends AdapterOptions {
        @Option(
                names = "--link",
                paramLabel = "auto|udp|shm|portable",
                converter = Links.class,
                completionCandidates = Links.class,
                description = LINK_HELP)
        void setLink(LinkType typed) {
            link = typed;
        }
    }

    /** With the links that native programs can use. */
    public static final class ForNativePrograms extends AdapterOptions {
        @Option(
                names = "--link",
                paramLabel = "auto|udp|shm",
                converter = NativeLinks.class,
                completionCandidates = NativeLinks.class,
                description = LINK_HELP)
        void setLink(LinkType typed) {
            link = typed;
        }
    }

    private static final String LINK_HELP =
            "The software adapter's link. Default: ADVERB_LINK, or else auto, which shares memory on one host.";

    @Nullable
    LinkType link;

    @Option(
            names = "--faults",
            paramLabel = "LIST",
            converter = FaultLists.class,
            description = "Inject faults into what is sent, as in loss=1%%,delay=2ms,seed=7. Also: duplicate, reorder,"
                    + " corrupt, loss@100, partition=2s@100, port-down, qp-error. Default: ADVERB_FAULTS.")
    @Nullable
    Faults faults;

    @Option(names = "--pcap", paramLabel = "FILE", description = "Capture this process's packets, for Wireshark.")
    @Nullable
    Path capture;

    @Option(
            names = "--pcap-limit",
            paramLabel = "BYTES",
            converter = Sizes.class,
            description = "Keep only the newest packets, in two files of this size together. Default: 256m.")
    @Nullable
    Long captureLimitBytes;

    /** Returns the options that were typed. */
    public DeviceOptions typed() {
        DeviceOptions options = DeviceOptions.defaults();
        options = link == null ? options : options.link(link);
        options = faults == null ? options : options.faults(faults);
        options = capture == null ? options : options.capture(capture);
        if (captureLimitBytes == null) {
            return options;
        }
        if (capture == null) {
            throw new CommandException(2, "--pcap-limit needs --pcap FILE");
        }
        try {
            return options.captureLimitBytes(captureLimitBytes);
        } catch (IllegalArgumentException e) {
            throw new CommandException(2, "--pcap-limit: " + e.getMessage());
        }
    }

    /** Returns the arguments that give a second process the same choices. One capture shows both directions. */
    public List<String> asArguments() {
        List<String> arguments = new ArrayList<>();
        if (link != null) {
            arguments.add("--link=" + link.shortName());
        }
        if (faults != null) {
            arguments.add("--faults=" + faults);
        }
        return arguments;
    }

    static final class FaultLists implements ITypeConverter<Faults> {
        @Override
        public Faults convert(String typed) {
            try {
                return Faults.parse(typed);
            } catch (IllegalArgumentException e) {
                throw new TypeConversionException(e.getMessage());
            }
        }
    }

    static final class Links implements ITypeConverter<LinkType>, Iterable<String> {
        @Override
        public Iterator<String> iterator() {
            return Arrays.stream(LinkType.values())
                    .filter(type -> type != LinkType.KERNEL_DEVICE)
                    .map(LinkType::shortName)
                    .iterator();
        }

        @Override
        public LinkType convert(String typed) {
            try {
                return LinkType.parse(typed);
            } catch (IllegalArgumentException e) {
                throw new TypeConversionException(e.getMessage());
            }
        }
    }

    static final class NativeLinks implements ITypeConverter<LinkType>, Iterable<String> {
        private static final List<String> NAMES = Stream.of(LinkType.AUTOMATIC, LinkType.UDP, LinkType.SHARED_MEMORY)
                .map(LinkType::shortName)
                .toList();

        @Override
        public Iterator<String> iterator() {
            return NAMES.iterator();
        }

        /** The portable link is refused later, where ADVERB_LINK is known too. */
        @Override
        public LinkType convert(String typed) {
            try {
                return LinkType.parse(typed);
            } catch (IllegalArgumentException e) {
                throw new TypeConversionException("there is no link '" + typed + "': use one of " + NAMES);
            }
        }
    }
}
