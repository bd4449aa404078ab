package io.adverb.soft.link;

import io.adverb.AddressVector;
import io.adverb.RdmaException;
import org.jspecify.annotations.Nullable;

/** Asks the system why a path that once worked has fallen silent. */
public final class PathTrouble {
    private PathTrouble() {}

    /** Returns the cause and a remedy, or null if this host knows of nothing wrong. */
    public static @Nullable String find(Link link, AddressVector vector, int pathMtuBytes) {
        try {
            Route route = link.route(vector.source(), vector.destination());
            return route.pathMtuBytes() >= pathMtuBytes
                    ? null
                    : "the path carries IP packets of only " + route.ipMtuBytes() + " bytes, too few for a path MTU of "
                            + pathMtuBytes + ": connect again, with the " + route.pathMtuBytes() + " that fits";
        } catch (RdmaException gone) {
            return gone.getMessage();
        }
    }
}
