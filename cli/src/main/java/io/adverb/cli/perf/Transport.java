package io.adverb.cli.perf;

import io.adverb.QueuePair;
import java.util.Locale;

/** The values of {@code --type}. Their order is part of the {@link Hello}. */
enum Transport {
    RC(QueuePair.Type.RELIABLE),
    UC(QueuePair.Type.UNRELIABLE),
    UD(QueuePair.Type.DATAGRAM);

    final QueuePair.Type type;

    Transport(QueuePair.Type type) {
        this.type = type;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
