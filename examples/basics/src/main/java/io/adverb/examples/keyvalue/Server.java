package io.adverb.examples.keyvalue;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.adverb.Access;
import io.adverb.Completion;
import io.adverb.Connection;
import io.adverb.ConnectionOptions;
import io.adverb.Device;
import io.adverb.Listener;
import io.adverb.Region;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Objects;

/** Carries out puts. It has no code for gets: clients read the table themselves. */
final class Server {
    // The immediate value of the answer to a put.
    static final int STORED = 0;
    static final int FULL = 1;

    private static final Duration FOREVER = ChronoUnit.FOREVER.getDuration();

    final Region table;

    Server(Device device, int slots) {
        table = device.defaultDomain().allocate((long) slots * Entry.BYTES, Access.REMOTE_READ);
        for (long offset = 0; offset < table.length(); offset += Entry.BYTES) {
            write(offset, Entry.EMPTY);
        }
    }

    /** Serves each client on a virtual thread, until this thread is interrupted. */
    void serve(Listener listener) throws InterruptedException {
        ConnectionOptions options =
                ConnectionOptions.defaults().privateData(table.remote().toBytes());
        while (true) {
            Connection connection = listener.accept(options);
            Thread.startVirtualThread(() -> serve(connection));
        }
    }

    private void serve(Connection connection) {
        try (connection) {
            Region inbox = connection.allocate(Entry.BYTES);
            connection.receive(0, inbox, 0, Entry.BYTES);
            while (true) {
                // A disconnect flushes the receive, which ends the wait.
                Completion request = connection.receiveCompletions().take(FOREVER);
                Entry entry = request.isSuccess() && request.length() == Entry.BYTES
                        ? Entry.decode(inbox.segment().toArray(JAVA_BYTE))
                        : null;
                if (entry == null || entry.isEmpty()) {
                    return;
                }
                // The next put can come as soon as this one is answered.
                connection.receive(0, inbox, 0, Entry.BYTES);
                connection.sendWithImmediate(0, inbox, 0, 0, put(entry));
                if (!connection.sendCompletions().take(FOREVER).isSuccess()) {
                    return;
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } catch (IllegalStateException deviceClosed) {
            // That has closed the connection too.
        }
    }

    private synchronized int put(Entry entry) {
        for (long attempt = 0; attempt < table.length() / Entry.BYTES; attempt++) {
            long offset = Entry.offset(entry.key(), attempt, table.length());
            Entry present = Objects.requireNonNull(Entry.decode(slot(offset).toArray(JAVA_BYTE)));
            if (present.isEmpty() || present.key().equals(entry.key())) {
                write(offset, entry);
                return STORED;
            }
        }
        return FULL;
    }

    private void write(long offset, Entry entry) {
        slot(offset).copyFrom(MemorySegment.ofArray(entry.encode()));
    }

    private MemorySegment slot(long offset) {
        return table.segment().asSlice(offset, Entry.BYTES);
    }
}
