package io.adverb.spi;

import io.adverb.AddressVector;
import io.adverb.ConnectionParameters;
import io.adverb.QueuePair;
import io.adverb.QueuePairAttributes;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A connection ID as the kernel's {@code ucma} offers it: it never touches a queue pair. The active side hears {@code
 * CONNECT_RESPONSE}, moves its queue pair and calls {@link #establish}, after which it gets no {@code ESTABLISHED}.
 */
public interface ConnectionIdDriver extends AutoCloseable {
    /** The peer timeout of an ID that was given none. */
    Duration DEFAULT_PEER_TIMEOUT = Duration.ofMinutes(2);

    void bind(InetSocketAddress local);

    /** Ends in {@code ADDRESS_RESOLVED} or {@code ADDRESS_ERROR}. A source that cannot be bound throws. */
    void resolveAddress(@Nullable InetSocketAddress source, InetSocketAddress destination);

    void resolveRoute();

    /** Listens, with at most {@code backlog} requests reported and not yet {@linkplain #requestTaken taken}. */
    void listen(int backlog);

    /** Says that one of this listener's requests has been given to the application, or dropped. */
    void requestTaken();

    /** Sends the request. The parameters carry the queue pair's number. */
    void connect(ConnectionParameters parameters, boolean sharedReceives);

    void accept(ConnectionParameters parameters, boolean sharedReceives);

    void establish();

    /** Refuses a request or a response, for one of InfiniBand's reasons: 28 is the application's own refusal. */
    void reject(int rejectCode, byte[] privateData);

    /** Ends the connection; both sides hear {@code DISCONNECTED} once. Repeating it is harmless. */
    void disconnect();

    /**
     * Disconnects so that the peer's event has the status {@link ConnectionNotice#ABORTED}, or {@link
     * ConnectionNotice#FAILED} if the queue pair has failed. A peer that does not know this sees a plain disconnection.
     */
    default void abort(boolean failed) {
        disconnect();
    }

    /**
     * Promises, before connecting or accepting, to call {@link QueuePairDriver#announceClose} before any clean end. A device
     * that cannot mark an {@link #abort} may then have the peer take every other end for one.
     */
    default void tellClosesFromAborts() {}

    /**
     * Tells whether a client that {@linkplain #tellClosesFromAborts tells closes from aborts} may use its connection. After
     * {@code ESTABLISHED} it is asked, with no lock held, until it may or the connection has ended.
     */
    default boolean finishHandshake() {
        return true;
    }

    /** Says that data has arrived, so the connection is established even if the last message was lost. */
    void notifyEstablished();

    /** Returns what a queue pair needs to enter {@code INIT}, {@code READY_TO_RECEIVE} or {@code READY_TO_SEND}. */
    QueuePairAttributes attributesFor(QueuePair.State state);

    @Nullable
    InetSocketAddress localAddress();

    @Nullable
    InetSocketAddress remoteAddress();

    /** Returns the path, or null before the route is resolved or a request has come. */
    @Nullable
    AddressVector route();

    /** Returns the path's MTU, or 0 while there is no route. */
    int pathMtuBytes();

    void setTypeOfService(int typeOfService);

    void setReuseAddress(boolean reuse);

    void setIpv6Only(boolean ipv6Only);

    void setAckTimeout(Duration timeout);

    /** Sets, at any time, how long the peer may be silent, whether or not sends are in flight. */
    default void setPeerTimeout(Duration timeout) {}

    /** Ends in {@code MULTICAST_JOINED} or {@code MULTICAST_ERROR}, whose vector names the group and the source. */
    void join(InetAddress group, boolean sendOnly);

    void leave(InetAddress group);

    /** Rejects or disconnects as the state asks, leaves its groups and frees the port. No callback follows. */
    @Override
    void close();
}
