package io.adverb.soft.cm;

import io.adverb.PortSpace;
import io.adverb.soft.link.Envelope;
import io.adverb.soft.wire.ServiceSpace;
import io.adverb.spi.ConnectionIdDriver;
import io.adverb.spi.ConnectionListener;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.util.List;

/** A device's connection manager, as its engine sees it. The engine's lock is held in every call. */
public interface ConnectionManager {
    default ConnectionIdDriver createId(PortSpace space, ConnectionListener listener) {
        return createId(space, ServiceSpace.of(space), listener);
    }

    /** Makes an ID of a kind, whose ports are those of any space. */
    ConnectionIdDriver createId(PortSpace kind, ServiceSpace services, ConnectionListener listener);

    /** Takes the {@link CmDevice#MAD_BYTES} that came to queue pair 1 with the right Q_Key. Their content is unchecked. */
    void onMad(MemorySegment buffer, long offset, Envelope envelope);

    /** Hears that a connected queue pair has its first packet, before anything completes for it. */
    void onFirstPacket(int queuePairNumber);

    /** Hears that a queue pair which outlasts silence has heard nothing for an ACK timeout. */
    void onUnanswered(int queuePairNumber);

    /** Hears that the process at the other end of a queue pair has died. Returns whether that will end a connection. */
    boolean onPeerGone(int queuePairNumber);

    /** See {@link io.adverb.soft.link.Receiver#onUnreachable}. */
    void onUnreachable(InetAddress destination, boolean portClosed);

    void onAddressesChanged();

    /**
     * From now on, a port on which nothing listens refuses nobody for 3 s after it took a connection that still lives.
     * Programs such as perftest close their listener between two connections, and count on winning the race to reopen it.
     */
    void waitForReturningListeners();

    /** Tells whether a peer has yet to confirm a disconnection. */
    boolean isDisconnecting();

    /** Lists the listeners and the connections. */
    List<IdSummary> summaries();
}
