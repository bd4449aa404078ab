package io.adverb;

/**
 * What a {@link Selector} can wait for. A queue or a channel is ready while it has something to poll, a listener while
 * a request waits, and a connection once it has ended.
 */
public sealed interface Selectable
        permits CompletionQueue, CompletionChannel, ConnectionEventChannel, DeviceEventChannel, Listener, Connection {}
