package io.adverb.spi;

import io.adverb.LinkType;
import io.adverb.Operation;
import io.adverb.QueuePairAttributes;
import java.net.InetAddress;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A queue pair. A request holds its place in a queue until its completion, or a later one, has been polled. */
public interface QueuePairDriver extends AutoCloseable {
    /** The position after every request, even those yet to be posted. */
    long ALL_SENDS = Long.MAX_VALUE;

    /** See {@link #sendPositionAfter}. */
    long NO_SEND = -1;

    int number();

    default LinkType link() {
        return LinkType.KERNEL_DEVICE;
    }

    default Map<String, Long> counters() {
        return Map.of();
    }

    /** Returns why the queue pair failed, if that is known. It may be closed. */
    default @Nullable String failure() {
        return null;
    }

    /** Returns what is known of a failed request beyond its status. The queue pair may be closed. */
    default @Nullable String causeOf(CompletionRecord failed) {
        return null;
    }

    /** Returns the position after the send queue's newest request. The queue pair may be closed. */
    long sendPosition();

    /** Returns the position after the send queue's newest unfinished request that names a local key, or {@link #NO_SEND}. */
    long sendPositionAfter(int localKey);

    /**
     * Returns how many of the send queue's requests before a position, signalled or not, are not known to have succeeded. A
     * flush does not lower it. The API polls the completion queue first, and asks again until it is 0.
     */
    long undeliveredSends(long position);

    default long undeliveredSends() {
        return undeliveredSends(ALL_SENDS);
    }

    /** Returns a number that changes as the peer takes part of a long request, if the device can tell. */
    default long sendProgress() {
        return 0;
    }

    /** Tells whether a message of the peer's is held up because no receive is posted, if the device can tell. */
    default boolean isPeerWaitingForReceive() {
        return false;
    }

    /** Tells the peer that all was delivered, where a disconnection cannot. The API repeats it until it returns true. */
    default boolean announceClose() {
        return true;
    }

    /** Checks the change with {@link Transitions} and makes it, wholly or not at all. */
    void modify(QueuePairAttributes attributes);

    /** Returns the state and every attribute that has been set. */
    QueuePairAttributes query();

    /**
     * Posts a signalled send, write or read of one piece, or returns false if there is no room. The API holds no lock, so
     * this may meet any other call, a close included, after which it throws {@link IllegalStateException}.
     */
    boolean postSend(
            Operation operation, long id, int key, long address, long bytes, int remoteKey, long remoteAddress);

    /** Posts a receive of one piece, as {@link #postSend} does a send. */
    boolean postReceive(long id, int key, long address, long bytes);

    /** Posts requests {@code from} to {@code to - 1}, rings the doorbell once, and returns how many found room. */
    int postSends(WorkRequest[] requests, int from, int to);

    int postReceives(WorkRequest[] requests, int from, int to);

    /** Attaches to a group, on the interface of the local address where the device has several. */
    void attach(InetAddress group, @Nullable InetAddress local);

    void detach(InetAddress group);

    @Override
    void close();
}
