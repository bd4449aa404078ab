package io.adverb.soft.local;

import io.adverb.Operation;
import io.adverb.linux.Restricted;
import io.adverb.soft.memory.RegionCache;
import io.adverb.soft.queue.QueuePairContext;
import io.adverb.soft.queue.SendQueue;
import io.adverb.spi.Rights;
import io.adverb.spi.WorkRequest;
import java.lang.foreign.MemorySegment;

/**
 * The usual read, of a peer's allocated memory into an ordinary region with no request before it, done within its post. Like
 * {@link ShortSends} it leaves all else, and every failure, to the {@link LocalRequester}, and its caller holds the monitor.
 */
final class ShortReads {
    private static final MemorySegment MEMORY = Restricted.memoryAt(0, Long.MAX_VALUE);

    private final QueuePairContext context;
    private final LocalRequester requester;
    private final SendQueue sends;
    private final RegionCache targets;
    private final KeyLookup lookup = new KeyLookup();

    ShortReads(QueuePairContext context, LocalRequester requester) {
        this.context = context;
        this.requester = requester;
        sends = context.sends();
        targets = new RegionCache(context.keys, Rights.LOCAL_WRITE);
    }

    /** Does a signalled read, whose completion then waits for a poll, or returns false. */
    boolean read(PeerEnd peer, long id, int key, long address, long lengthBytes, int remoteKey, long remoteAddress) {
        InboundPeer device = peer.device;
        if (device == null
                || lengthBytes <= 0
                || lengthBytes > RingLayout.STEP_BYTES
                || !requester.isIdle()
                || !sends.hasRoom()
                || context.settings().outgoingReadDepth == 0) {
            return false;
        }
        int bytes = (int) lengthBytes;
        long target = targets.nativeAddress(key, address, bytes);
        long domain = peer.readableDomain();
        if (target == RegionCache.NOWHERE
                || domain == 0
                || lookup.find(device, remoteKey, remoteAddress, bytes) != KeyLookup.Result.FOUND
                || !lookup.isReadable(domain, peer.sourceQueuePair)) {
            return false;
        }
        MemorySegment.copy(lookup.memory, lookup.offset, MEMORY, target, bytes);
        if (!lookup.isStillGranted(device) || peer.readableDomain() != domain) {
            return false;
        }
        sends.addBegun(Operation.READ, id, WorkRequest.SIGNALLED, bytes, requester.lastEndPosition);
        requester.onRead();
        return true;
    }
}
