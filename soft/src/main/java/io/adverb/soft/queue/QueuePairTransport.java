package io.adverb.soft.queue;

import io.adverb.AddressVector;
import io.adverb.LinkType;
import io.adverb.QueuePairAttributes;
import org.jspecify.annotations.Nullable;

/**
 * What carries one queue pair's requests, from when it is ready to receive until it is reset. Unless a method says
 * otherwise, its caller holds the engine's lock.
 */
public interface QueuePairTransport {
    /** Chooses and sets up the transport of a queue pair that is about to be ready to receive. */
    interface Factory {
        QueuePairTransport attach(QueuePairContext queuePair, QueuePairSettings settings);
    }

    LinkType link();

    /** Returns the way to the peer, with its source filled in, or null for datagrams. */
    @Nullable
    AddressVector vector();

    /** Leads to the same peer another way. The send queue has drained. */
    void readdress(AddressVector vector, QueuePairSettings settings);

    /** Finishes with what has arrived and acknowledges it, because the program is about to change the queue pair. */
    void settle();

    /** Hears that the state or the attributes have changed, other than to the error state. */
    void onModified(QueuePairAttributes change);

    /** Hears that the send queue has new requests. */
    void onPosted();

    /** Hears of new receives, under the queue pair's monitor alone, and tells whether {@link #resume} must follow. */
    default boolean onReceivesPosted() {
        return false;
    }

    /** Goes on with a request that was waiting for a receive. */
    default void resume() {}

    /** Fails the queue pair soon, for a caller in the middle of its queues, who may hold only its monitor. */
    void failSoon(String cause);

    /** Sends and takes nothing more, and lets go of the buffers of unfinished requests. */
    void stop();

    /** Gives back all that it holds. It has stopped. */
    void close();

    /** Adds the sequence numbers that have moved on since they were set. */
    default QueuePairAttributes withLivePsns(QueuePairAttributes attributes) {
        return attributes;
    }

    /** Completes the requests that the peer has taken, if it otherwise leaves that to a poll. */
    default void completeDelivered() {}

    /** Returns a number that changes as the peer takes this side's requests. */
    long sendProgress();

    /** See {@link io.adverb.spi.QueuePairDriver#isPeerWaitingForReceive}. */
    default boolean isPeerWaitingForReceive() {
        return false;
    }

    /** Brings the counters up to date, and returns how many packets or slots have come from the peer. */
    long countReceived();

    /** Returns what the peer failed to do, and the likely reason, as words that follow the peer's name. */
    String whyUnanswered(SendEntry entry);
}
