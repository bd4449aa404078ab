package io.adverb.messaging;

import io.adverb.Region;
import io.adverb.RemoteRegion;
import io.adverb.messaging.FrameReceiver.Expectation;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The reading side of leases on one connection. It splits reads into pieces, and keeps each extent's key until the owner
 * revokes it, so only the first read of an extent involves the owner's messenger.
 */
final class Lessee {
    /** A key to memory is used this long after it was asked for, which leaves the rest of the owner's grace for the read. */
    private static final long KEY_NANOS = LeaseTable.GRACE_NANOS / 3;

    private static final int MOST_KEYS = 65_536;

    private static final class Key {
        final Extent extent;
        final RemoteRegion range;
        long freshUntilNanos;
        int users;
        boolean isRevoked;

        Key(Extent extent, RemoteRegion range) {
            this.extent = extent;
            this.range = range;
        }
    }

    /** A range within one extent. */
    private final class Piece implements Expectation, RemoteReader.Sink {
        final LeaseRead read;
        final long toOffset;
        final Extent extent;
        final int offsetInExtent;
        final int bytes;
        final @Nullable Region target;
        long number;
        long askedNanos;
        int asks;

        @Nullable
        Key key;

        Piece(LeaseRead read) {
            this.read = read;
            toOffset = read.begunBytes;
            LeaseRange rest = read.next();
            extent = rest.handle().extentAt(rest.offset());
            offsetInExtent = (int) (rest.offset() - extent.offset());
            int room = Math.min(FrameCodec.ASK_BYTES, rest.handle().lengthOf(extent) - offsetInExtent);
            bytes = (int) Math.min(room, rest.length());
            target = read.beginPiece(bytes, connection.buffers.domain);
        }

        void ask() {
            number = peer.expect(this);
            askedNanos = connection.loop.nowNanos();
            asks++;
            FrameCodec.addLease(FrameCodec.add(connection.stream.out, FrameType.ASK, number), extent.lease())
                    .addLong(extent.offset() + offsetInExtent)
                    .addInt(bytes);
        }

        boolean fits(Key granted) {
            return offsetInExtent + bytes <= granted.range.length();
        }

        void fetch(Key granted) {
            key = granted;
            granted.users++;
            connection.reader.fetch(granted.range.slice(offsetInExtent, bytes), this, toOffset);
        }

        @Override
        public int mostBytes() {
            return bytes;
        }

        @Override
        public void onReply(byte[] reply) {
            if (reply.length != bytes) {
                throw MessagingException.violation("a reply of " + reply.length + " bytes to an ask for " + bytes);
            }
            peer.forget(number);
            connection.messenger.leaseBytesCopied += bytes;
            read.accept(MemorySegment.ofArray(reply), 0, toOffset, bytes);
            end();
        }

        @Override
        public void onFailure(MessagingException failure) {
            peer.forget(number);
            read.abort(failure);
            end();
        }

        @Override
        public @Nullable Region region() {
            return target;
        }

        @Override
        public void accept(MemorySegment from, long fromOffset, long targetOffset, int length) {
            read.accept(from, fromOffset, targetOffset, length);
        }

        @Override
        public void onFetched(int length) {
            connection.messenger.leaseBytesRead += length;
            if (key != null) {
                key.users--;
                returnIfUnused(key);
            }
            end();
        }

        private void end() {
            if (active.remove(this)) {
                read.endPiece(bytes);
            }
        }
    }

    private final PeerConnection connection;
    private final Peer peer;
    private final Map<Extent, Key> keys = new HashMap<>(0);
    private final Set<Piece> active = new HashSet<>(0);

    Lessee(PeerConnection connection) {
        this.connection = connection;
        peer = connection.peer;
    }

    void advance() {
        while (!peer.reads.isEmpty() && active.size() < FrameCodec.MOST_ASKS) {
            Piece piece = new Piece(peer.reads.getFirst());
            active.add(piece);
            Key key = keys.get(piece.extent);
            if (key != null && isFresh(key) && piece.fits(key)) {
                piece.fetch(key);
            } else {
                piece.ask();
            }
        }
    }

    void onGrant(@Nullable Expectation asker, RemoteRegion range, boolean expires) {
        if (!(asker instanceof Piece piece) || keys.size() == MOST_KEYS) {
            throw MessagingException.violation("a grant that was not asked for");
        }
        Key key = keys.computeIfAbsent(piece.extent, extent -> new Key(extent, range));
        if (!piece.fits(key)) {
            throw MessagingException.violation("a grant that is shorter than its extent");
        }
        peer.forget(piece.number);
        key.freshUntilNanos = expires ? Math.max(key.freshUntilNanos, piece.askedNanos + KEY_NANOS) : Long.MAX_VALUE;
        // An answer that took this long may have waited out a pause of this process. A second one shows a slow peer.
        if (isFresh(key) || piece.asks > 1) {
            piece.fetch(key);
        } else {
            piece.ask();
        }
    }

    void onRevoke(Extent extent) {
        Key key = keys.remove(extent);
        if (key == null) {
            giveBack(extent);
        } else {
            key.isRevoked = true;
            returnIfUnused(key);
        }
    }

    void close(MessagingException cause) {
        List.copyOf(active).forEach(piece -> piece.onFailure(cause));
        keys.clear();
    }

    private boolean isFresh(Key key) {
        return key.freshUntilNanos == Long.MAX_VALUE || connection.loop.nowNanos() < key.freshUntilNanos;
    }

    private void returnIfUnused(Key key) {
        if (key.isRevoked && key.users == 0) {
            giveBack(key.extent);
        }
    }

    private void giveBack(Extent extent) {
        FrameCodec.addLease(FrameCodec.add(connection.stream.out, FrameType.RETURN, extent.offset()), extent.lease());
    }
}
