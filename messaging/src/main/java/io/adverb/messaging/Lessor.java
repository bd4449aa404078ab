package io.adverb.messaging;

import io.adverb.Access;
import io.adverb.RdmaException;
import io.adverb.Region;
import io.adverb.messaging.LeaseTable.Entry;
import io.adverb.messaging.MessagingException.Reason;
import java.io.EOFException;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * The offering side of leases on one connection. It answers an ask with a key for the extent, registered in this
 * connection's domain alone. Where that cannot be had, it answers with a copy of the bytes, so no read waits for room.
 */
final class Lessor {
    private record Ask(long number, Lease lease, long offset, int bytes) {}

    private final PeerConnection connection;
    private final LeaseTable table;
    private final MessengerLoop loop;
    private final Map<Extent, Entry> entries = new HashMap<>(0);

    /** The asks that wait for each file that is being mapped. */
    private final Map<Entry, List<Ask>> mapping = new HashMap<>(0);

    private @Nullable MappingGroup newestGroup;
    private int unanswered;

    Lessor(PeerConnection connection, LeaseTable table) {
        this.connection = connection;
        this.table = table;
        loop = connection.loop;
    }

    void onAsk(long number, UUID id, long offset, int bytes) {
        if (++unanswered > FrameCodec.MOST_ASKS || offset < 0 || bytes <= 0 || bytes > FrameCodec.ASK_BYTES) {
            throw MessagingException.violation("an ask beyond the limits");
        }
        Lease lease = table.find(id);
        if (lease == null) {
            deny(number, "the lease has been withdrawn, or was offered by another messenger");
        } else if (offset > lease.handle().length() - bytes) {
            deny(number, "the range passes the end of the lease");
        } else {
            answer(new Ask(number, lease, offset, bytes));
        }
    }

    /** A key whose grace has run out is gone already. */
    void onReturn(Extent extent) {
        Entry entry = entries.get(extent);
        if (entry != null && !entry.isRevoked) {
            throw MessagingException.violation("the return of a key that was not revoked");
        }
        if (entry != null) {
            table.drop(entry);
        }
    }

    void revoke(Entry entry) {
        FrameCodec.addLease(
                FrameCodec.add(connection.stream.out, FrameType.REVOKE, entry.extent.offset()), entry.extent.lease());
        loop.stir(connection);
    }

    void forget(Entry entry) {
        entries.remove(entry.extent);
    }

    void close() {
        List.copyOf(entries.values()).forEach(table::drop);
    }

    private void answer(Ask ask) {
        Extent extent = ask.lease.handle().extentAt(ask.offset);
        MemorySegment memory = ask.lease.memory;
        Entry entry = entries.get(extent);
        if (entry == null && (memory == null || memory.isNative())) {
            entry = table.admit(this, ask.lease, extent);
            if (entry != null) {
                entries.put(extent, entry);
                prepare(entry);
            }
        }
        List<Ask> waiting = entry == null ? null : mapping.get(entry);
        if (waiting != null) {
            waiting.add(ask);
        } else {
            grantOrCopy(ask, entry);
        }
    }

    private void prepare(Entry entry) {
        LeasedFile file = entry.lease.file;
        if (file != null) {
            mapping.put(entry, new ArrayList<>());
            MappingGroup group = (newestGroup != null && newestGroup.hasRoom(table.extentBytes()))
                    ? newestGroup
                    : new MappingGroup();
            newestGroup = group;
            group.add(entry);
            loop.execute(() -> map(entry, file, group));
        } else if (entry.lease.memory != null) {
            register(entry, entry.lease.memory.asSlice(entry.extent.offset(), entry.bytes));
        }
    }

    /** Runs without the lock. If the file cannot be mapped, reading it will tell why. */
    private void map(Entry entry, LeasedFile file, MappingGroup group) {
        MemorySegment memory;
        try {
            memory = file.map(entry.extent.offset(), entry.bytes, group.arena);
        } catch (IOException | RuntimeException | OutOfMemoryError e) {
            memory = null;
        }
        synchronized (loop) {
            if (memory != null && !entry.isDropped) {
                register(entry, memory);
            } else {
                table.drop(entry);
            }
            for (Ask ask : Objects.requireNonNull(mapping.remove(entry))) {
                grantOrCopy(ask, entry);
            }
            table.release(group);
            advance();
        }
    }

    private void register(Entry entry, MemorySegment memory) {
        try {
            entry.region = connection.buffers.domain.register(memory.asReadOnly(), Access.REMOTE_READ);
        } catch (RdmaException refused) {
            // The system allows less than the budget.
            table.drop(entry);
            table.evictOldest();
        } catch (IllegalStateException arenaClosed) {
            table.drop(entry);
        }
    }

    private void grantOrCopy(Ask ask, @Nullable Entry entry) {
        MemorySegment memory = ask.lease.memory;
        LeasedFile file = ask.lease.file;
        Region region = entry == null || entry.isRevoked ? null : entry.region;
        if (!connection.takesReplies()) {
            unanswered--;
        } else if (memory != null && !memory.scope().isAlive()) {
            deny(ask.number, "the leased memory has been freed");
        } else if (entry != null && region != null) {
            unanswered--;
            table.touch(entry);
            FrameCodec.addRange(
                            FrameCodec.add(connection.stream.out, FrameType.GRANT, ask.number),
                            region.remote(),
                            0,
                            entry.bytes)
                    .addInt(memory == null ? 0 : 1);
        } else if (memory != null) {
            copy(ask, memory);
        } else if (file != null) {
            loop.execute(() -> read(ask, file));
        }
    }

    private void copy(Ask ask, MemorySegment memory) {
        try {
            MemorySegment bytes = MemorySegment.ofArray(new byte[ask.bytes]);
            Copies.copy(memory, ask.offset, bytes, 0, ask.bytes);
            reply(ask, bytes);
        } catch (IllegalStateException | OutOfMemoryError e) {
            deny(ask.number, "the leased memory cannot be read: " + e.getMessage());
        }
    }

    /** Runs without the lock. */
    private void read(Ask ask, LeasedFile file) {
        Runnable answer;
        try {
            MemorySegment bytes = MemorySegment.ofArray(file.read(ask.offset, ask.bytes));
            answer = () -> reply(ask, bytes);
        } catch (IOException | RuntimeException | OutOfMemoryError e) {
            MessengerLoop.LOG.log(System.Logger.Level.DEBUG, () -> "cannot read " + file.path(), e);
            // The reader is not told the path.
            String why = switch (e) {
                case NoSuchFileException _ -> "has been deleted or replaced";
                case EOFException _ -> "has been truncated";
                default -> "cannot be read: " + e.getClass().getName();
            };
            answer = () -> deny(ask.number, "the leased file " + why);
        }
        synchronized (loop) {
            answer.run();
            advance();
        }
    }

    private void reply(Ask ask, MemorySegment bytes) {
        if (connection.takesReplies()) {
            connection.sender.replies.add(ask.number, bytes).onFinished = _ -> unanswered--;
        } else {
            unanswered--;
        }
    }

    private void deny(long number, String why) {
        unanswered--;
        FrameCodec.addFailure(connection.stream.out, FrameType.FAILURE, number, Reason.LEASE_GONE, why);
    }

    private void advance() {
        loop.stir(connection);
        loop.advanceAll();
    }
}
