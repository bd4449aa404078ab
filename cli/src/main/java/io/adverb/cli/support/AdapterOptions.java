package io.adverb.cli.support;

import io.adverb.DeviceOptions;
import io.adverb.LinkType;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** The options that only the software adapter has, to mix into a command. */
public final class AdapterOptions {
    @Option(
            names = "--link",
            paramLabel = "auto|udp|shm",
            converter = Links.class,
            description = "The software adapter's link. Default: ADVERB_LINK, or else auto, which shares memory on one"
                    + " host.")
    @Nullable
    LinkType link;

    /** Returns the options that were typed. */
    public DeviceOptions typed() {
        return link == null
                ? DeviceOptions.defaults()
                : DeviceOptions.defaults().link(link);
    }

    /** Returns the arguments that give a second process the same choices. */
    public List<String> asArguments() {
        List<String> arguments = new ArrayList<>();
        if (link != null) {
            arguments.add("--link=" + link.shortName());
        }
        return arguments;
    }

    static final class Links implements ITypeConverter<LinkType> {
        @Override
        public LinkType convert(String typed) {
            try {
                return LinkType.parse(typed);
            } catch (IllegalArgumentException e) {
                throw new TypeConversionException(e.getMessage());
            }
        }
    }
}
