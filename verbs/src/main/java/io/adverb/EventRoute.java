package io.adverb;

import java.util.ArrayList;
import java.util.List;

/** The channel that one connection ID's events go to. Its lock orders arriving events against a move or a close. */
final class EventRoute {
    private final ConnectionId id;
    private ConnectionEventChannel channel;
    private boolean closed;

    EventRoute(ConnectionId id, ConnectionEventChannel channel) {
        this.id = id;
        this.channel = channel;
    }

    synchronized ConnectionEventChannel channel() {
        return channel;
    }

    synchronized void deliver(ConnectionEvent event) {
        if (!closed) {
            channel.mailbox.add(event);
        }
    }

    /** Moves the ID with its undelivered events, and with the requests that it has not yet given out. */
    synchronized void moveTo(ConnectionEventChannel target) {
        List<ConnectionEvent> pending = extractPending();
        channel.ids.remove(id);
        channel = target;
        target.ids.add(id);
        for (ConnectionEvent event : pending) {
            target.mailbox.add(event);
            if (event.id() != id) {
                event.id().route.moveTo(target);
            }
        }
    }

    /** Drops the ID's undelivered events, and returns the requests among them, which nobody else can close. */
    synchronized List<ConnectionId> close() {
        closed = true;
        channel.ids.remove(id);
        List<ConnectionId> orphans = new ArrayList<>();
        for (ConnectionEvent event : extractPending()) {
            if (event.id() != id) {
                orphans.add(event.id());
            }
        }
        return orphans;
    }

    private List<ConnectionEvent> extractPending() {
        return channel.mailbox.extract(event -> event.id() == id || event.listener() == id);
    }
}
