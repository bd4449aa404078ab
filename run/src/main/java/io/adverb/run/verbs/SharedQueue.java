package io.adverb.run.verbs;

import io.adverb.DeviceEvent;
import io.adverb.Limit;
import io.adverb.abi.Codes;
import io.adverb.abi.Field;
import io.adverb.abi.Rxe;
import io.adverb.abi.Uverbs.CreateSrq;
import io.adverb.abi.Uverbs.CreateSrqResp;
import io.adverb.abi.Uverbs.CreateXsrq;
import io.adverb.abi.Uverbs.ModifySrq;
import io.adverb.abi.Uverbs.QuerySrqResp;
import io.adverb.linux.Errno;
import io.adverb.run.program.CommandError;
import io.adverb.soft.SoftDevice;
import io.adverb.soft.SoftDomain;
import io.adverb.soft.SoftSharedReceiveQueue;
import io.adverb.spi.WorkRequest;
import java.lang.foreign.MemorySegment;
import java.util.List;

/** A program's shared receive queue, and the commands on it. Its depth and limit are those of the program's ring. */
final class SharedQueue {
    final SoftSharedReceiveQueue driver;
    final AsyncEvents events;
    private final ReceiveRing ring;
    private int limit;

    private SharedQueue(SoftDomain domain, ReceiveRing ring, AsyncEvents events, BounceBuffers staging) {
        this.ring = ring;
        this.events = events;
        driver = domain.createSharedReceiveQueue(1, ring.maxPieces(), events);
        driver.setReceiveSource(request -> take(request, staging));
    }

    static void create(SoftDevice device, BounceBuffers staging, UverbsContext context, UverbsRequest request) {
        create(device, staging, context, request, CreateSrq.PD_HANDLE, CreateSrq.MAX_WR, CreateSrq.MAX_SGE);
    }

    static void createExtended(SoftDevice device, BounceBuffers staging, UverbsContext context, UverbsRequest request) {
        CommandError.unless(
                CreateXsrq.SRQ_TYPE.getInt(request.in()) == 0, Errno.EOPNOTSUPP, "only basic queues are supported");
        create(device, staging, context, request, CreateXsrq.PD_HANDLE, CreateXsrq.MAX_WR, CreateXsrq.MAX_SGE);
    }

    private static void create(
            SoftDevice device,
            BounceBuffers staging,
            UverbsContext context,
            UverbsRequest request,
            Field domainHandle,
            Field depth,
            Field pieces) {
        MemorySegment in = request.in();
        MemorySegment driverOut = request.driverOut(Rxe.CreateSrqResp.LAYOUT);
        SoftDomain domain = context.handles.get(domainHandle.getInt(in), SoftDomain.class);
        CommandError.unless(pieces.getLong(in) <= device.limit(Limit.PIECES), Errno.EINVAL, "max_sge is too large");
        ReceiveRing ring =
                new ReceiveRing(context.file, checkedDepth(depth.getInt(in)), Math.max(pieces.getInt(in), 1));
        SharedQueue queue;
        try {
            queue = new SharedQueue(domain, ring, context.eventsOf(CreateSrq.USER_HANDLE.getLong(in)), staging);
        } catch (RuntimeException e) {
            ring.close();
            throw e;
        }
        ring.describe(Rxe.CreateSrqResp.MI.slice(driverOut));
        CreateSrqResp.SRQ_HANDLE.set(request.out(), context.handles.add(queue, queue::close, List.of(domain)));
        CreateSrqResp.MAX_WR.set(request.out(), ring.capacity());
        CreateSrqResp.MAX_SGE.set(request.out(), ring.maxPieces());
    }

    void modify(UverbsContext context, UverbsRequest request) {
        int mask = ModifySrq.ATTR_MASK.getInt(request.in());
        boolean resizes = (mask & Codes.IBV_SRQ_MAX_WR) != 0;
        int depth = resizes ? checkedDepth(ModifySrq.MAX_WR.getInt(request.in())) : ring.capacity();
        long newLimit = (mask & Codes.IBV_SRQ_LIMIT) != 0 ? ModifySrq.SRQ_LIMIT.getLong(request.in()) : limit;
        CommandError.unless(newLimit <= depth, Errno.EINVAL, "the limit is above the depth");
        if (resizes) {
            CommandError.unless(limit <= depth, Errno.EINVAL, "the depth is below the limit that is set");
            long address = Rxe.ModifySrqCmd.MMAP_INFO_ADDR.getLong(request.driverIn(Rxe.ModifySrqCmd.LAYOUT));
            MemorySegment mmapInfo = Rxe.MmapInfo.LAYOUT.allocate();
            request.call().write(address, mmapInfo);
            ring.resize(context.file, depth);
            ring.describe(mmapInfo);
            request.call().write(address, mmapInfo);
        }
        limit = (int) newLimit;
    }

    void query(MemorySegment out) {
        QuerySrqResp.MAX_WR.set(out, ring.capacity());
        QuerySrqResp.MAX_SGE.set(out, ring.maxPieces());
        QuerySrqResp.SRQ_LIMIT.set(out, limit);
    }

    private boolean take(WorkRequest request, BounceBuffers staging) {
        if (!ring.take(request, staging)) {
            return false;
        }
        if (limit > 0 && ring.size() < limit) {
            limit = 0;
            events.onEvent(DeviceEvent.Type.SHARED_RECEIVE_LIMIT_REACHED, 0);
        }
        return true;
    }

    private void close() {
        driver.close();
        ring.close();
    }

    private static int checkedDepth(int depth) {
        CommandError.unless(
                depth > 0 && depth <= DeviceCommands.MAX_QUEUE_DEPTH,
                Errno.EINVAL,
                "the depth is not within 1 to max_srq_wr");
        return depth;
    }
}
