package io.adverb.soft.cm;

import io.adverb.ConnectionParameters;

/** What an ID has to do with one peer, from the request on: a {@link Connection} or a {@link Lookup}. */
sealed interface Conversation permits Connection, Lookup {
    Path path();

    void accept(ConnectionParameters parameters, boolean sharedReceives);

    void reject(int reason, byte[] privateData);

    /** Takes leave of the peer, because the ID is closed. */
    void abandon();
}
