package io.adverb.run.program;

import io.adverb.linux.Errno;
import io.adverb.linux.FileId;
import io.adverb.linux.Procfs;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * A program's call on a device file: the means to reach its memory and descriptors while it waits. Calls are served on
 * the {@link EventLoop}'s thread.
 *
 * <p>Only the program can answer {@link #fileBehind} and {@link #faultIn}. So either may abandon the command, which is
 * then served again from its start: a command asks at most one of them, and does so before it changes anything.
 */
public abstract class Call {
    private final ProcessMemory memory;
    private final int threadId;

    protected Call(ProcessMemory memory, int threadId) {
        this.memory = memory;
        this.threadId = threadId;
    }

    /** Moves one of our descriptors into the program, to be closed on exec, and stores its number at an address there. */
    public abstract void give(int descriptor, long address);

    /** Identifies the file behind one of the program's descriptors, or returns null if the number is free. */
    public abstract @Nullable FileId fileBehind(int number);

    /** Has a range's pages faulted in, and returns false if any is not mapped with that access. */
    public abstract boolean faultIn(long address, long bytes, boolean writable);

    /** Returns the process's {@code ulimit -l}. */
    public abstract long lockLimitBytes();

    /** Tells whether the process has a capability, by its number, in its own user namespace. */
    public final boolean hasCapability(int number) {
        return (Procfs.number(Procfs.read(memory.processId() + "/status"), "CapEff", 16) >>> number & 1) != 0;
    }

    /** Tells whether the process has every user ID of the host, as it does outside any user namespace. */
    public final boolean isInInitialUserNamespace() {
        // A kernel without user namespaces has no such file.
        String map = Procfs.read(memory.processId() + "/uid_map");
        return map.isEmpty() || map.strip().matches("0 +0 +4294967295");
    }

    /** Returns the calling thread, as it is numbered in the program's own PID namespace. */
    public final int threadId() {
        return threadId;
    }

    public final ProcessMemory memory() {
        return memory;
    }

    /** Returns a copy of some of the program's memory, or refuses with EFAULT. */
    public final MemorySegment read(long address, int bytes) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment buffer = arena.allocate(bytes);
            CommandError.unless(
                    memory.read(address, buffer, 0, bytes) == bytes,
                    Errno.EFAULT,
                    "the request is not in readable memory");
            return MemorySegment.ofArray(new byte[bytes]).copyFrom(buffer);
        }
    }

    /** Writes to the program's memory, or refuses with EFAULT. */
    public final void write(long address, MemorySegment data) {
        int bytes = (int) data.byteSize();
        if (bytes == 0) {
            return;
        }
        try (Arena arena = Arena.ofConfined()) {
            CommandError.unless(
                    memory.write(address, arena.allocate(bytes).copyFrom(data), 0, bytes, 0),
                    Errno.EFAULT,
                    "the response is not in writable memory");
        }
    }
}
