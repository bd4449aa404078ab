package io.adverb.uverbs.verbs;

import io.adverb.DeviceEvent;
import io.adverb.linux.Errno;
import io.adverb.linux.ErrnoException;
import io.adverb.linux.FileId;
import io.adverb.linux.Inotify;
import io.adverb.linux.MappingBudget;
import io.adverb.linux.Poll;
import io.adverb.uverbs.program.EventLoop;
import io.adverb.uverbs.program.Refusal;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The open contexts. Each is freed when the last descriptor and mapping of its file is gone. */
final class Contexts {
    private final Map<FileId, Context> byFile = new HashMap<>();
    private final Map<Integer, Context> byWatch = new HashMap<>();
    private final Inotify releases = new Inotify();
    private final EventLoop.Watch watch;
    private final DataPath dataPath;
    private int lastHandle;

    Contexts(EventLoop loop, DataPath dataPath) {
        this.dataPath = dataPath;
        watch = loop.watch(releases.descriptor(), Poll.IN, events -> releases.drain((number, _) -> release(number)));
    }

    /** Makes a context, and returns the program's descriptor for it. */
    int open() {
        Context context = new Context(
                new ContextFile(MappingBudget.PROCESS), new Handles(this::nextHandle), dataPath.newReplyWait());
        try {
            int descriptor = context.file.openForProgram();
            byWatch.put(releases.watch(context.file.descriptor(), Inotify.CLOSE_WRITE), context);
            byFile.put(context.file.id(), context);
            return descriptor;
        } catch (ErrnoException e) {
            context.close();
            throw e;
        }
    }

    int count() {
        return byFile.size();
    }

    boolean has(FileId file) {
        return byFile.containsKey(file);
    }

    Context get(FileId file) {
        Context context = byFile.get(file);
        if (context == null) {
            throw new Refusal(Errno.EBADF, "the descriptor is not a context");
        }
        return context;
    }

    @Nullable
    Context lastRungBy(long ringer) {
        for (Context context : byFile.values()) {
            if (context.lastRinger == ringer) {
                return context;
            }
        }
        return null;
    }

    /** Tells every context of an event of the port or the device. */
    void announce(DeviceEvent.Type type, int port) {
        byFile.values().stream()
                .filter(Context::isStarted)
                .forEach(context -> context.eventsOf(port).onEvent(type, port));
    }

    private int nextHandle() {
        lastHandle = lastHandle % Integer.MAX_VALUE + 1;
        return lastHandle;
    }

    private void release(int watchNumber) {
        Context context = byWatch.remove(watchNumber);
        if (context != null) {
            byFile.remove(context.file.id());
            releases.unwatch(watchNumber);
            context.close();
        }
    }

    void close() {
        byFile.values().forEach(Context::close);
        watch.cancel();
        releases.close();
    }
}
