package io.adverb.linux;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;

/** How much memory the machine has. */
public final class MachineMemory {
    private static final int SYSINFO_BYTES = 128;

    /** In bytes on a 64-bit system. */
    private static final int TOTAL_RAM_FIELD = 32;

    private MachineMemory() {}

    /** Returns 0 if the system will not say. */
    public static long totalBytes() {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment info = arena.allocate(SYSINFO_BYTES, Long.BYTES);
            return Syscall.SYSINFO.call(info.address()) < 0 ? 0 : info.get(ValueLayout.JAVA_LONG, TOTAL_RAM_FIELD);
        }
    }
}
