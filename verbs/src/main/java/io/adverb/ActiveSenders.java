package io.adverb;

import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A device's connections that may have unfinished sends, so that closing a region costs nothing for idle ones.
 *
 * <p>A connection lists itself after a post, unless it is listed, and is unlisted before its queue is looked at. The driver
 * does both the post and the look under one lock, so either the look finds the request or the post lists it again.
 */
final class ActiveSenders {
    /** Guarded by the device's control lock. */
    private final Set<Connection> unfinished = new LinkedHashSet<>();

    /** The head of those that have posted since the last look. They hold the links, since posting allocates nothing. */
    private @Nullable Connection latest;

    synchronized void add(Connection connection) {
        if (!connection.listed) {
            connection.nextListed = latest;
            latest = connection;
            connection.listed = true;
        }
    }

    /** The caller holds the control lock. */
    void remove(Connection connection) {
        takeListed();
        unfinished.remove(connection);
    }

    /** Returns the connections that have not ended and have unfinished sends. The caller holds the control lock. */
    Set<Connection> find() {
        takeListed();
        unfinished.removeIf(ActiveSenders::isIdle);
        return unfinished;
    }

    private synchronized void takeListed() {
        for (Connection connection = latest; connection != null; connection = latest) {
            unfinished.add(connection);
            latest = connection.nextListed;
            connection.nextListed = null;
            connection.listed = false;
        }
    }

    private static boolean isIdle(Connection connection) {
        try {
            return !connection.isConnected() || connection.driver.undeliveredSends() == 0;
        } catch (RdmaException deviceFailed) {
            return false;
        }
    }
}
