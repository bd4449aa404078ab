package io.adverb.netty;

import io.adverb.Batch;
import io.adverb.LinkType;
import io.adverb.Region;
import io.adverb.RemoteRegion;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** The bytes that the channel has accepted, until the peer has them: what a socket's send buffer is. */
final class SendBuffer {
    /** Small enough that the peer works on one write while the next is filled. */
    private static final int WRITE_BYTES = 64 << 10;

    /**
     * The software adapter sends packets of one size in bursts of up to 15, and pays the kernel for each burst. A write's
     * first packet has a longer header and so ends a burst, and so would a last one that is full. This is 62 packets of
     * 4 KiB with a short last one, which make five bursts. It is under a quarter of the default ring.
     */
    private static final int UDP_WRITE_BYTES = 62 * 4096 - 64;

    private final RingMemory memory;
    private final StreamRing first;
    private StreamRing ring;

    /** Outgrown rings, from which the device may still be sending what lies before {@link #outgrownAt}. */
    private final List<Region> outgrown = new ArrayList<>(0);

    private long outgrownAt;

    // Stream positions: delivered <= posted <= accepted, and readByPeer <= posted.
    private long delivered;
    private long posted;
    private long accepted;
    private long readByPeer;
    private long acceptedAtLastTrim;

    private RemoteRegion peerRing = new RemoteRegion(0, 0, 0);
    private int mostWriteBytes = WRITE_BYTES;
    private int askedBytes;
    private boolean askAgain;
    private boolean awaitsRing;

    SendBuffer(StreamRing first, RingMemory memory) {
        this.memory = memory;
        this.first = first;
        ring = first;
    }

    void aimAt(RemoteRegion firstPeerRing) {
        peerRing = firstPeerRing;
    }

    void sizeWritesFor(LinkType link) {
        mostWriteBytes = link == LinkType.UDP ? UDP_WRITE_BYTES : WRITE_BYTES;
    }

    /** Returns room for some of the wanted bytes, or for none if the limit is reached. {@link #accept} follows. */
    ByteBuffer room(long wantedBytes, int limitBytes) {
        long neededBytes = accepted - delivered + wantedBytes;
        if (neededBytes > ring.capacityBytes && ring.capacityBytes < limitBytes) {
            grow((int) Math.min(limitBytes, Long.highestOneBit(Math.min(neededBytes, limitBytes)) * 4));
        }
        long toFullWriteBytes = mostWriteBytes - unpostedBytes() % mostWriteBytes;
        return ring.view(accepted, Math.min(Math.min(wantedBytes, toFullWriteBytes), freeBytes()));
    }

    void accept(int bytes) {
        accepted += bytes;
    }

    int freeBytes() {
        return ring.capacityBytes - (int) (accepted - delivered);
    }

    long accepted() {
        return accepted;
    }

    long delivered() {
        return delivered;
    }

    boolean holdsFullWrite() {
        return unpostedBytes() >= mostWriteBytes;
    }

    long unpostedBytes() {
        return accepted - posted;
    }

    /** Returns the ID for a request that carries no stream bytes. An ID is how far its completion proves delivery. */
    long posted() {
        return posted;
    }

    /** Adds the next write to a batch, or returns false if there is nothing to write or the peer has no room. */
    boolean addWrite(Batch batch) {
        if (awaitsRing || posted == accepted) {
            return false;
        }
        long peerOffset = posted % peerRing.length();
        long peerRoom = peerRing.length() - Math.max(posted - readByPeer, peerOffset);
        int bytes = ring.unbroken(posted, Math.min(Math.min(unpostedBytes(), mostWriteBytes), peerRoom));
        if (bytes == 0) {
            return false;
        }
        batch.write(posted + bytes, ring.region, ring.offset(posted), bytes, peerRing, peerOffset);
        posted += bytes;
        return true;
    }

    void onDelivered(long position) {
        delivered = position;
        if (delivered >= outgrownAt && !outgrown.isEmpty()) {
            freeOutgrown();
        }
    }

    void onFreed(int bytes) throws ProtocolException {
        readByPeer += bytes;
        Protocol.require(readByPeer <= posted, "it read more than was written");
    }

    /** Tells whether to ask for another ring. The peer's follows this one in size. */
    boolean isResizeDue() {
        return !awaitsRing && (askAgain || wantedPeerBytes() != askedBytes);
    }

    /** Returns the size to ask for, and holds writes back until the answer. */
    int beginResize() {
        awaitsRing = true;
        askAgain = false;
        askedBytes = wantedPeerBytes();
        return askedBytes;
    }

    void onRing(RemoteRegion offered) throws ProtocolException {
        Protocol.require(awaitsRing, "it offered a ring unasked");
        Protocol.require(
                offered.length() >= Math.max(Protocol.FIRST_RING_BYTES, posted - readByPeer)
                        && offered.length() <= Protocol.MOST_RING_BYTES,
                "it offered a ring of an impossible size");
        awaitsRing = false;
        peerRing = offered;
    }

    /** Tells whether either end holds more memory for this direction than an idle connection needs. */
    boolean isEnlarged() {
        return ring != first || peerRing.length() > Protocol.FIRST_RING_BYTES;
    }

    /** Goes back to the first rings if next to nothing was written since the last call. */
    void trim() {
        if (delivered == accepted && accepted - acceptedAtLastTrim <= first.capacityBytes) {
            shrink();
            // The peer keeps its ring while that holds unread bytes.
            askAgain = isEnlarged();
        } else if (ring != first && peerRing.length() == Protocol.FIRST_RING_BYTES) {
            // The peer had no memory for a larger ring, and may have some by now.
            askAgain = true;
        }
        acceptedAtLastTrim = accepted;
    }

    void close() {
        shrink();
    }

    private int wantedPeerBytes() {
        return ring == first ? 0 : ring.capacityBytes;
    }

    private void grow(int bytes) {
        StreamRing larger = memory.tryAllocate(first.region.domain(), bytes);
        if (larger != null) {
            ring.copyTo(larger, posted, accepted);
            replaceWith(larger);
        }
    }

    private void shrink() {
        replaceWith(first);
        freeOutgrown();
    }

    private void replaceWith(StreamRing next) {
        if (ring != first) {
            outgrown.add(ring.region);
            outgrownAt = posted;
        }
        ring = next;
    }

    private void freeOutgrown() {
        outgrown.forEach(Region::close);
        outgrown.clear();
    }
}
