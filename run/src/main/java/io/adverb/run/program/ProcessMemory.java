package io.adverb.run.program;

import io.adverb.linux.Descriptors;
import io.adverb.linux.Errno;
import io.adverb.linux.ProcessCopier;
import io.adverb.linux.Syscall;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * The memory of a program's process. It is reached by {@code process_vm_readv} and {@code process_vm_writev} where we may
 * trace the process, and otherwise through the {@code /proc/PID/mem} that the process has handed over, which is slower.
 */
public final class ProcessMemory implements AutoCloseable {
    private final ProcessCopier copier;
    private final int processId;
    private final RegisteredRanges ranges;
    private final Log log;
    private int file;
    private boolean throughFile;
    private boolean gone;

    /**
     * Takes over the memory file, which is -1 if the process could not open it.
     *
     * @param isOurUser false for another user's process, which could otherwise have us read its memory after a set-user-ID exec
     */
    public ProcessMemory(ProcessCopier copier, int processId, int file, boolean isOurUser, SharedPage page, Log log) {
        this.copier = copier;
        this.processId = processId;
        this.file = file;
        this.log = log;
        throughFile = !isOurUser;
        ranges = new RegisteredRanges(page);
    }

    public int processId() {
        return processId;
    }

    public RegisteredRanges ranges() {
        return ranges;
    }

    /** Tells whether the process has ended or has run another program. A memory file whose memory is gone reads as empty. */
    public boolean isGone() {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment probe = arena.allocate(1);
            return gone
                    || (file >= 0
                            ? Syscall.PREAD64.call(file, probe.address(), 1, 0) == 0
                            : copier.read(processId, 0, probe, 0, 1) == -Errno.ESRCH);
        }
    }

    /** Copies into a native segment, and returns how many bytes were read before any fault. */
    public long read(long address, MemorySegment to, long toOffset, long bytes) {
        if (!throughFile) {
            long result = copier.read(processId, address, to, toOffset, bytes);
            if (!turnsToFile(result)) {
                return Math.max(result, 0);
            }
        }
        return copyByFile(Syscall.PREAD64, address, to.asSlice(toOffset, bytes));
    }

    /** Copies from a native segment, the last {@code tailBytes} after all the others, and returns false after a fault. */
    public boolean write(long address, MemorySegment from, long fromOffset, int bytes, int tailBytes) {
        int headBytes = tailBytes < bytes ? bytes - tailBytes : bytes;
        if (!throughFile) {
            long result = headBytes == bytes
                    ? copier.write(processId, address, from, fromOffset, bytes)
                    : copier.writeTailLast(processId, address, from, fromOffset, bytes, tailBytes);
            if (!turnsToFile(result)) {
                return result == bytes;
            }
        }
        MemorySegment data = from.asSlice(fromOffset, bytes);
        return copyByFile(Syscall.PWRITE64, address, data.asSlice(0, headBytes)) == headBytes
                && copyByFile(Syscall.PWRITE64, address + headBytes, data.asSlice(headBytes)) == bytes - headBytes;
    }

    /** A process's number stops leading to its memory when it changes its user, or when its main thread ends. */
    private boolean turnsToFile(long result) {
        throughFile = result == -Errno.EPERM || result == -Errno.ENOSYS || result == -Errno.ESRCH;
        if (throughFile && file < 0 && result != -Errno.ESRCH) {
            log.say("a program's memory is out of reach: process_vm_readv is forbidden, and the program has no /proc;"
                    + " allow the one or mount the other");
        }
        return throughFile;
    }

    private long copyByFile(Syscall call, long address, MemorySegment ours) {
        return gone || ours.byteSize() == 0
                ? 0
                : Math.max(call.call(file, ours.address(), ours.byteSize(), address), 0);
    }

    /** Ends all access. A child may keep the process's context open, and another process may be given its number. */
    @Override
    public void close() {
        gone = true;
        throughFile = true;
        Descriptors.close(file);
        file = -1;
    }
}
