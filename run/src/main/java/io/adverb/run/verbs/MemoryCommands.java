package io.adverb.run.verbs;

import io.adverb.Window;
import io.adverb.abi.Codes;
import io.adverb.abi.Flush;
import io.adverb.abi.Uverbs.AllocMw;
import io.adverb.abi.Uverbs.AllocMwResp;
import io.adverb.abi.Uverbs.AllocPdResp;
import io.adverb.abi.Uverbs.RegMr;
import io.adverb.abi.Uverbs.RegMrResp;
import io.adverb.linux.Errno;
import io.adverb.run.program.Call;
import io.adverb.run.program.CommandError;
import io.adverb.run.program.Log;
import io.adverb.run.program.ProcessMemory;
import io.adverb.run.program.RegisteredRanges;
import io.adverb.soft.SoftDevice;
import io.adverb.soft.SoftDomain;
import io.adverb.spi.RegionDriver;
import io.adverb.spi.Rights;
import io.adverb.spi.WindowDriver;
import java.lang.foreign.MemorySegment;
import java.util.List;

/** The commands that make domains, regions and windows. */
final class MemoryCommands {
    private static final int RIGHTS = Codes.IBV_ACCESS_LOCAL_WRITE
            | Codes.IBV_ACCESS_REMOTE_WRITE
            | Codes.IBV_ACCESS_REMOTE_READ
            | Codes.IBV_ACCESS_REMOTE_ATOMIC
            | Codes.IBV_ACCESS_MW_BIND
            | Flush.IBV_ACCESS_FLUSH_GLOBAL;

    /** Hints, which a device may ignore. */
    private static final int HINTS = Codes.IBV_ACCESS_HUGETLB | (0x3ff * Codes.IBV_ACCESS_OPTIONAL_FIRST);

    private static final int UNSUPPORTED = Codes.IBV_ACCESS_ON_DEMAND | Codes.IBV_ACCESS_ZERO_BASED;

    private static final int CAP_IPC_LOCK = 14;
    private static final long MAX_PAGES = Integer.MAX_VALUE;

    private final SoftDevice device;
    private final BounceBuffers staging;
    private final Log log;

    MemoryCommands(SoftDevice device, BounceBuffers staging, Log log) {
        this.log = log;
        this.device = device;
        this.staging = staging;
    }

    void createDomain(UverbsContext context, UverbsRequest request) {
        SoftDomain domain = device.createDomain();
        AllocPdResp.PD_HANDLE.set(request.out(), context.handles.add(domain, domain::close, List.of()));
    }

    /** The checks of Linux's {@code ib_uverbs_reg_mr} and {@code ib_umem_get}. */
    private void vet(UverbsRequest request) {
        MemorySegment in = request.in();
        long start = RegMr.START.getLong(in);
        long bytes = RegMr.LENGTH.getLong(in);
        int access = RegMr.ACCESS_FLAGS.getInt(in);
        boolean writable = (access & Codes.IBV_ACCESS_LOCAL_WRITE) != 0;
        CommandError.unless(
                (access & Flush.IBV_ACCESS_FLUSH_PERSISTENT) == 0, Errno.EINVAL, "the memory is not persistent");
        CommandError.unless((access & ~(RIGHTS | HINTS | UNSUPPORTED)) == 0, Errno.EINVAL, "an access flag is unknown");
        CommandError.unless(
                writable || !Rights.changeMemory(access), Errno.EINVAL, "remote writing needs local writing");
        CommandError.unless(
                (access & UNSUPPORTED) == 0, Errno.EOPNOTSUPP, "on-demand and zero-based regions are not supported");
        CommandError.unless(
                (start ^ RegMr.HCA_VA.getLong(in)) % SoftDomain.PAGE_BYTES == 0,
                Errno.EINVAL,
                "the memory and its remote address differ within a page");
        CommandError.unless(Long.compareUnsigned(start + bytes, start) >= 0, Errno.EINVAL, "the range wraps around");
        // A region of no bytes pins the page that it lies within, and one that starts a page lies within none.
        CommandError.unless(bytes != 0 || start % SoftDomain.PAGE_BYTES != 0, Errno.EINVAL, "the range has no page");
        CommandError.unless(
                bytes >= 0 && bytes / SoftDomain.PAGE_BYTES < MAX_PAGES, Errno.EINVAL, "the range has too many pages");
        checkLockLimit(request.call(), start, bytes);
        CommandError.unless(
                start >= 0
                        && request.call().faultIn(start, bytes, writable || (access & Codes.IBV_ACCESS_MW_BIND) != 0),
                Errno.EFAULT,
                "the range is not all mapped with that access");
    }

    /** Nothing is pinned here, but a program that is over the limit would fail on any kernel device. */
    private void checkLockLimit(Call call, long start, long bytes) {
        long limitBytes = call.lockLimitBytes();
        if (call.memory().ranges().pinnedBytesWith(start, bytes) > limitBytes
                && !(call.hasCapability(CAP_IPC_LOCK) && call.isInInitialUserNamespace())) {
            log.say("a program registered more memory than ulimit -l allows, which Linux refuses too;"
                    + " raise that limit, or leave out --enforce-memlock");
            throw new CommandError(
                    limitBytes == 0 ? Errno.EPERM : Errno.ENOMEM, "ulimit -l allows " + limitBytes + " bytes in all");
        }
    }

    void register(UverbsContext context, UverbsRequest request) {
        MemorySegment in = request.in();
        SoftDomain domain = context.handles.get(RegMr.PD_HANDLE.getInt(in), SoftDomain.class);
        vet(request);
        long bytes = RegMr.LENGTH.getLong(in);
        ProcessMemory process = request.call().memory();
        RegisteredRanges.Range range = process.ranges().add(RegMr.START.getLong(in), bytes);
        RegionDriver driver;
        try {
            driver = domain.register(
                    staging.memoryOf(process, range, RegMr.HCA_VA.getLong(in)),
                    RegMr.HCA_VA.getLong(in),
                    RegMr.LENGTH.getLong(in),
                    RegMr.ACCESS_FLAGS.getInt(in) & RIGHTS);
        } catch (RuntimeException e) {
            range.close();
            throw e;
        }
        ProgramRegion region = new ProgramRegion(driver, range, bytes, staging);
        RegMrResp.MR_HANDLE.set(request.out(), context.handles.add(region, region::close, List.of(domain)));
        RegMrResp.LKEY.set(request.out(), driver.localKey());
        RegMrResp.RKEY.set(request.out(), driver.remoteKey());
    }

    void createWindow(UverbsContext context, UverbsRequest request) {
        SoftDomain domain = context.handles.get(AllocMw.PD_HANDLE.getInt(request.in()), SoftDomain.class);
        WindowDriver window = domain.createWindow(
                switch (AllocMw.MW_TYPE.getInt(request.in())) {
                    case Codes.IBV_MW_TYPE_1 -> Window.Type.TYPE_1;
                    case Codes.IBV_MW_TYPE_2 -> Window.Type.TYPE_2;
                    default -> throw new CommandError(Errno.EINVAL, "a window has type 1 or 2");
                });
        AllocMwResp.MW_HANDLE.set(request.out(), context.handles.add(window, window::close, List.of(domain)));
        AllocMwResp.RKEY.set(request.out(), window.firstKey());
    }
}
