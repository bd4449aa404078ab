package io.adverb.spi;

/** Hears what happens to one connection ID. */
public interface ConnectionListener {
    void onEvent(ConnectionNotice notice);

    /** Takes ownership of a listener's new ID, and returns who hears of it from now on. */
    ConnectionListener onRequest(ConnectionIdDriver request, ConnectionNotice notice);
}
