package io.adverb.spi;

import io.adverb.Port;
import java.net.InetAddress;
import java.util.List;

/** A port's attributes at one moment. */
public record PortReading(
        Port.State state,
        Port.LinkLayer linkLayer,
        int mtuBytes,
        int maxMtuBytes,
        int laneMegabitsPerSecond,
        int lanes,
        int lid,
        int capabilityFlags,
        List<InetAddress> gids,
        List<Integer> partitionKeys,
        long partitionKeyViolations,
        long queueKeyViolations) {}
