package io.adverb.run.preload;

import io.adverb.linux.AbstractSockets;
import io.adverb.linux.Descriptors;
import io.adverb.linux.Errno;
import io.adverb.linux.ProcessCopier;
import io.adverb.linux.Syscall;
import io.adverb.run.program.EventLoop;
import io.adverb.run.program.Log;
import io.adverb.run.program.ProcessMemory;
import io.adverb.run.program.SharedPage;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The processes that have called us, until they end. A process keeps its regions if it has to connect again. */
final class Processes implements AutoCloseable {
    private record Entry(ProcessMemory memory, int descriptor, EventLoop.Watch watch) {}

    private final Map<Integer, Entry> byId = new HashMap<>();
    private final ProcessCopier copier = new ProcessCopier();
    private final EventLoop loop;
    private final SharedPage page;
    private final Log log;

    Processes(EventLoop loop, SharedPage page, Log log) {
        this.loop = loop;
        this.page = page;
        this.log = log;
    }

    /** Takes over the memory file of the process at a socket's other end. Returns null if that cannot be watched. */
    @Nullable
    ProcessMemory memoryOf(int socket, int memoryFile) {
        int id = (int) AbstractSockets.peerProcess(socket);
        Entry known = byId.get(id);
        if (known != null && !known.memory.isGone()) {
            Descriptors.close(memoryFile);
            return known.memory;
        }
        forget(id);
        int descriptor = (int) Syscall.PIDFD_OPEN.call(id, 0);
        if (descriptor < 0) {
            if (descriptor != -Errno.ESRCH) {
                log.say("cannot watch a program: pidfd_open failed (" + Errno.describe(descriptor) + ")");
            }
            Descriptors.close(memoryFile);
            return null;
        }
        boolean isOurUser = AbstractSockets.peerUser(socket) == Syscall.GETEUID.call();
        ProcessMemory memory = new ProcessMemory(copier, id, memoryFile, isOurUser, page, log);
        byId.put(id, new Entry(memory, descriptor, loop.watchForRelease(descriptor, () -> forget(id))));
        return memory;
    }

    private void forget(int id) {
        Entry entry = byId.remove(id);
        if (entry != null) {
            entry.watch.cancel();
            Descriptors.close(entry.descriptor);
            entry.memory.close();
        }
    }

    @Override
    public void close() {
        List.copyOf(byId.keySet()).forEach(this::forget);
    }
}
