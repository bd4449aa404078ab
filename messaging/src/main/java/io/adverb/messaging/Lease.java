package io.adverb.messaging;

import java.lang.foreign.MemorySegment;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A file or some memory that peers may {@linkplain Peer#read(LeaseHandle, long, MemorySegment, java.time.Duration) read},
 * given its handle. No handler takes part in a read. Until it is read, a lease holds no descriptor, mapping or registration.
 */
public final class Lease implements AutoCloseable {
    final Set<LeaseTable.Entry> entries = new HashSet<>(0);

    /** One of these two is null. */
    final @Nullable MemorySegment memory;

    final @Nullable LeasedFile file;

    /** Settled once a closed lease has no entries. */
    @Nullable
    Pending<@Nullable Void> released;

    private final LeaseTable table;
    private final LeaseHandle handle;

    Lease(LeaseTable table, LeaseHandle handle, @Nullable MemorySegment memory, @Nullable LeasedFile file) {
        this.table = table;
        this.handle = handle;
        this.memory = memory;
        this.file = file;
    }

    /** Returns what a peer needs to read it. */
    public LeaseHandle handle() {
        return handle;
    }

    /**
     * Withdraws the offer. Later reads fail with {@link MessagingException.Reason#LEASE_GONE}, and leave their connection
     * alone. For a file this returns at once, and reads that are under way finish. For memory it waits for them, and the
     * memory may then be reused or freed. A reader that stalls in mid-read for 5 seconds loses its connection.
     */
    @Override
    public void close() {
        table.withdraw(this);
    }

    @Override
    public String toString() {
        return "Lease[" + (file == null ? handle.length() + " bytes" : file.path()) + "]";
    }
}
