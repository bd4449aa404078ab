package io.adverb.messaging;

import io.adverb.Completion;
import io.adverb.QueuePair;
import io.adverb.Region;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * A stream of bytes each way over a queue pair's sends. A packet goes only into a receive that is known to be posted: its
 * first word tells how many receives have been posted again since the last packet. Bytes leave at once while there
 * are credits, and otherwise share the next packet.
 *
 * <p>The connection's region holds the receives, then the sends, then a packet's worth of scrap for the buffer rings.
 */
final class PacketStream {
    static final int MOST_RECEIVES = 8;

    private static final int CREDIT_BYTES = Integer.BYTES;

    final ByteQueue in = new ByteQueue();
    final ByteQueue out = new ByteQueue();
    final int receives;
    final int packetBytes;

    private final QueuePair queuePair;
    private final Region region;
    private final ByteBuffer memory;
    private final int sends;
    private int nextSend;
    private long sendsPosted;
    private long sendsCompleted;
    private int peerReceives;
    private int peerPacketBytes;
    private int credits;
    private int creditsOwed;

    PacketStream(QueuePair queuePair, Region region) {
        this.queuePair = queuePair;
        this.region = region;
        memory = region.segment().asByteBuffer().order(ByteOrder.LITTLE_ENDIAN);
        receives = region.length() == BufferPool.WIDE_BYTES ? MOST_RECEIVES : MOST_RECEIVES / 2;
        sends = receives - 1;
        packetBytes = (int) region.length() / (2 * receives);
    }

    int scrapOffset() {
        return (receives + sends) * packetBytes;
    }

    /** Tells whether the peer's adapter has every byte. */
    boolean isDelivered() {
        return out.isEmpty() && !hasSendsInFlight();
    }

    /** Returns how many sends will have completed when the peer's adapter has the bytes added so far. */
    long mark() {
        return sendsPosted + Math.ceilDiv(out.size(), peerPacketBytes - CREDIT_BYTES);
    }

    boolean hasDelivered(long mark) {
        return sendsCompleted >= mark;
    }

    boolean hasSendsInFlight() {
        return sendsPosted > sendsCompleted;
    }

    void postReceives() {
        for (int slot = 0; slot < receives; slot++) {
            postReceive(slot);
        }
    }

    void open(Greeting peer) {
        peerReceives = peer.receives;
        credits = peer.receives;
        peerPacketBytes = Math.min(packetBytes, peer.packetBytes);
    }

    void onReceived(Completion completion) {
        int slot = (int) completion.id();
        int length = (int) completion.length() - CREDIT_BYTES;
        int returned = length < 0 ? -1 : memory.getInt(slot * packetBytes);
        if (returned < 0 || returned > peerReceives - credits) {
            throw MessagingException.violation("a packet that returns credits which were not used");
        }
        if (++creditsOwed > receives) {
            throw MessagingException.violation("a packet without a credit");
        }
        credits += returned;
        in.add(memory, slot * packetBytes + CREDIT_BYTES, length);
        postReceive(slot);
    }

    void onSent() {
        sendsCompleted++;
    }

    /**
     * Sends what it can, and tells whether that was anything. The last credit goes only to a packet that returns some, so
     * both sides never run dry together.
     */
    boolean flush() {
        long before = sendsPosted;
        while ((!out.isEmpty() || creditsOwed >= receives / 2)
                && sendsPosted - sendsCompleted < sends
                && credits > (creditsOwed > 0 ? 0 : 1)) {
            int offset = (receives + nextSend) * packetBytes;
            int length = Math.min(out.size(), peerPacketBytes - CREDIT_BYTES);
            memory.putInt(offset, creditsOwed);
            out.moveTo(memory, offset + CREDIT_BYTES, length);
            checkPosted(queuePair.send(0, region, offset, CREDIT_BYTES + length));
            nextSend = nextSend + 1 == sends ? 0 : nextSend + 1;
            sendsPosted++;
            credits--;
            creditsOwed = 0;
        }
        return sendsPosted > before;
    }

    static void checkPosted(boolean posted) {
        if (!posted) {
            throw new IllegalStateException("the queue pair holds fewer requests than it was made for");
        }
    }

    private void postReceive(int slot) {
        checkPosted(queuePair.receive(slot, region, (long) slot * packetBytes, packetBytes));
    }
}
