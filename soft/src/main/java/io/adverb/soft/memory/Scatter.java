package io.adverb.soft.memory;

import io.adverb.spi.Rights;
import io.adverb.spi.WorkRequest.Pieces;
import java.lang.foreign.MemorySegment;

/** Copies between packets and a request's list of local pieces, by offset in the message. */
public final class Scatter {
    private final Keys keys;
    private final Domain domain;

    public Scatter(Keys keys, Domain domain) {
        this.keys = keys;
        this.domain = domain;
    }

    /** Checks every piece, so that a request that is sure to fail has no effect. */
    public void check(Pieces pieces, int rights) throws MemoryFault {
        for (int index = 0; index < pieces.count(); index++) {
            if (pieces.lengthBytes(index) > 0) {
                keys.local(domain, pieces.key(index), pieces.address(index), pieces.lengthBytes(index), rights);
            }
        }
    }

    /** Returns the index of the piece that holds a byte of the message. */
    public static int pieceAt(Pieces pieces, long messageOffset) {
        int index = 0;
        for (long end = pieces.lengthBytes(0); end <= messageOffset; end += pieces.lengthBytes(index)) {
            index++;
        }
        return index;
    }

    /** Returns how much of the message lies before a piece. */
    public static long offsetOf(Pieces pieces, int piece) {
        long offset = 0;
        for (int index = 0; index < piece; index++) {
            offset += pieces.lengthBytes(index);
        }
        return offset;
    }

    /**
     * Copies part of the message into a packet.
     *
     * @param burstBytes how much will be gathered from here on without a break, these bytes included
     * @param startsBurst whether this is the first gather of those
     */
    public void gather(
            Pieces pieces,
            long messageOffset,
            MemorySegment to,
            long toOffset,
            int bytes,
            long burstBytes,
            boolean startsBurst)
            throws MemoryFault {
        long skip = messageOffset;
        for (int index = 0, done = 0; done < bytes; index++) {
            long left = pieces.lengthBytes(index) - skip;
            if (left > 0) {
                int part = (int) Math.min(left, bytes - done);
                long address = pieces.address(index) + skip;
                boolean entering = startsBurst || skip == 0;
                long checkedBytes = entering ? Math.min(left, burstBytes - done) : part;
                RegionGrant region = keys.local(domain, pieces.key(index), address, checkedBytes, 0);
                if (entering) {
                    region.memory().prefetch(region.offsetOf(address), checkedBytes);
                }
                region.memory().gather(region.offsetOf(address), to, toOffset + done, part);
                done += part;
            }
            skip = Math.max(0, -left);
        }
    }

    /** Copies a whole message that lies in its first piece. */
    public void gatherWhole(Pieces pieces, MemorySegment to, long toOffset, int bytes) throws MemoryFault {
        RegionGrant region = keys.local(domain, pieces.key(0), pieces.address(0), bytes, 0);
        long offset = region.offsetOf(pieces.address(0));
        region.memory().prefetch(offset, bytes);
        region.memory().gather(offset, to, toOffset, bytes);
    }

    /** Copies a whole message into its first piece, which has room for it. Only its completion tells that it is there. */
    public void scatterWhole(Pieces pieces, MemorySegment from, long fromOffset, int bytes) throws MemoryFault {
        RegionGrant region = keys.local(domain, pieces.key(0), pieces.address(0), bytes, Rights.LOCAL_WRITE);
        region.memory().scatterWhole(region.offsetOf(pieces.address(0)), from, fromOffset, bytes);
    }

    /** Copies a packet's payload into the message, which has room for it. */
    public void scatter(
            Pieces pieces, long messageOffset, MemorySegment from, long fromOffset, int bytes, boolean endsMessage)
            throws MemoryFault {
        long skip = messageOffset;
        for (int index = 0, done = 0; done < bytes; index++) {
            long left = pieces.lengthBytes(index) - skip;
            if (left > 0) {
                int part = (int) Math.min(left, bytes - done);
                long address = pieces.address(index) + skip;
                RegionGrant region = keys.local(domain, pieces.key(index), address, part, Rights.LOCAL_WRITE);
                region.memory()
                        .scatter(region.offsetOf(address), from, fromOffset + done, part, endsMessage || part == left);
                done += part;
            }
            skip = Math.max(0, -left);
        }
    }
}
