package io.adverb.run;

import io.adverb.linux.ErrnoException;
import io.adverb.linux.FileId;
import io.adverb.linux.ProcessCopier;
import io.adverb.linux.Syscall;
import io.adverb.run.program.Call;
import io.adverb.run.program.Log;
import io.adverb.run.program.ProcessMemory;
import io.adverb.run.program.SharedPage;
import java.lang.foreign.MemorySegment;
import java.util.List;

/** A call from this very process, which does for itself what the preloaded library would be asked. */
public final class OwnCall extends Call {
    private static final int PROCESS = (int) Syscall.GETPID.call();
    private static final int MADV_POPULATE_READ = 22;
    private static final int MADV_POPULATE_WRITE = 23;
    private static final int PAGE_BYTES = 4096;

    private final List<Integer> given;

    /** Adds the descriptors that it is given to a list. */
    public OwnCall(SharedPage page, Log log, List<Integer> given) {
        super(new ProcessMemory(new ProcessCopier(), PROCESS, -1, true, page, log), PROCESS);
        this.given = given;
    }

    @Override
    public void give(int descriptor, long address) {
        given.add(descriptor);
        write(address, MemorySegment.ofArray(new int[] {descriptor}));
    }

    @Override
    public long lockLimitBytes() {
        return Long.MAX_VALUE;
    }

    @Override
    public FileId fileBehind(int number) {
        try {
            return FileId.of(number);
        } catch (ErrnoException free) {
            return null;
        }
    }

    @Override
    public boolean faultIn(long address, long bytes, boolean writable) {
        long within = address % PAGE_BYTES;
        return Syscall.MADVISE.call(
                        address - within, bytes + within, writable ? MADV_POPULATE_WRITE : MADV_POPULATE_READ)
                == 0;
    }
}
