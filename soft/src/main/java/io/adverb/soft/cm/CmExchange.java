package io.adverb.soft.cm;

import io.adverb.ConnectionParameters;

/** What an ID has to do with one peer, from the request on: a {@link CmConnection} or a {@link SidrLookup}. */
sealed interface CmExchange permits CmConnection, SidrLookup {
    CmPath path();

    void accept(ConnectionParameters parameters, boolean sharedReceives);

    void reject(int reason, byte[] privateData);

    /** Sends the rejection or disconnection that the peer is owed, because the ID is closed. */
    void abandon();
}
