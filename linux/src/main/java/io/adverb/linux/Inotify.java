package io.adverb.linux;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** Reports what happens to files. One thread at a time may read events; any may add and remove watches. */
public final class Inotify implements AutoCloseable {
    public static final int CLOSE_WRITE = 0x8;

    /** Hears that something happened to a watched file. */
    public interface Listener {
        void onEvent(int watch, int kinds);
    }

    /** An event about a file, as opposed to a folder, carries no name. */
    private static final int EVENT_BYTES = 16;

    private final MemorySegment events = Arena.ofAuto().allocate(256 * EVENT_BYTES, Long.BYTES);
    private final int descriptor = (int) ErrnoException.check(
            "inotify_init", Syscall.INOTIFY_INIT1.call(Descriptors.O_CLOEXEC | Descriptors.O_NONBLOCK));

    /** Returns the descriptor, which is readable while there are events. */
    public int descriptor() {
        return descriptor;
    }

    /** Watches the file behind a descriptor, and returns the number by which events name it. */
    public int watch(int file, int kinds) {
        try (Arena arena = Arena.ofConfined()) {
            long path = arena.allocateFrom(RawFiles.pathOf(file)).address();
            return (int)
                    ErrnoException.check("inotify_add_watch", Syscall.INOTIFY_ADD_WATCH.call(descriptor, path, kinds));
        }
    }

    public void unwatch(int watch) {
        Syscall.INOTIFY_RM_WATCH.call(descriptor, watch);
    }

    /** Shows the listener the events that are waiting, without blocking or allocating. */
    public void drain(Listener listener) {
        long bytes;
        do {
            bytes = Syscall.READ.call(descriptor, events.address(), events.byteSize());
            for (long at = 0; at < bytes; at += EVENT_BYTES) {
                listener.onEvent(events.get(JAVA_INT, at), events.get(JAVA_INT, at + Integer.BYTES));
            }
        } while (bytes == events.byteSize());
    }

    @Override
    public void close() {
        Descriptors.close(descriptor);
    }
}
