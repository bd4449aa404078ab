package io.adverb.spark;

import io.adverb.messaging.Lease;
import io.adverb.messaging.Message;
import io.adverb.messaging.Messenger;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The serving side: tells reducers where blocks lie. A map's file is leased when it is first asked for, so output that
 * Spark has moved here from a decommissioned executor is served like any other.
 */
final class MapOutputs {
    interface Resolver {
        MapFiles filesOf(int shuffleId, long mapId);
    }

    /** The index is null where the budget had no room for it. */
    private record Output(
            MapFiles files,
            BasicFileAttributes attributes,
            Lease lease,
            @Nullable ByteBuffer index) {}

    private final Messenger messenger;
    private final Resolver resolver;
    private final Map<Integer, Map<Long, Output>> shuffles = new HashMap<>();

    /** Indexes are kept first come, first served: reducers visit the maps in a cycle, where eviction would never hit. */
    private long indexRoomBytes;

    MapOutputs(Messenger messenger, Resolver resolver, long indexBudgetBytes) {
        this.messenger = messenger;
        this.resolver = resolver;
        indexRoomBytes = indexBudgetBytes;
    }

    void onRequest(Message request) throws IOException, InterruptedException {
        List<BlockLocation> locations = new ArrayList<>();
        for (BlockRange range : BlockRange.decode(request.bytes())) {
            locations.add(locate(range));
        }
        request.reply(BlockLocation.encode(locations));
    }

    BlockLocation locate(BlockRange range) throws IOException {
        Output output = outputOf(range.shuffleId(), range.mapId());
        long start = offsetOf(output, range.startReduceId());
        long end = offsetOf(output, range.endReduceId());
        if (start < 0 || end < start || end > output.lease.handle().length()) {
            throw new IOException(output.files.index() + " is corrupt: it puts " + range + " at " + start + " to " + end
                    + " of " + output.lease.handle().length() + " bytes");
        }
        long checksum = StoredChecksums.read(output.files.checksums(), range, end - start);
        return new BlockLocation(output.lease.handle(), start, end - start, checksum);
    }

    synchronized void withdraw(int shuffleId) {
        Map<Long, Output> outputs = shuffles.remove(shuffleId);
        if (outputs != null) {
            outputs.values().forEach(this::close);
        }
    }

    synchronized long leasedFiles() {
        return shuffles.values().stream().mapToLong(Map::size).sum();
    }

    /** A file that was lost may be written again under its name, so each request checks that it is still the same. */
    private synchronized Output outputOf(int shuffleId, long mapId) throws IOException {
        Output known = shuffles.getOrDefault(shuffleId, Map.of()).get(mapId);
        MapFiles files = known == null ? resolver.filesOf(shuffleId, mapId) : known.files;
        BasicFileAttributes now = Files.readAttributes(files.data(), BasicFileAttributes.class);
        if (known != null && isSame(known.attributes, now)) {
            return known;
        }
        ByteBuffer index =
                Files.size(files.index()) <= indexRoomBytes ? ByteBuffer.wrap(Files.readAllBytes(files.index())) : null;
        Output output = new Output(files, now, messenger.offer(files.data()), index);
        indexRoomBytes -= index == null ? 0 : index.capacity();
        shuffles.computeIfAbsent(shuffleId, _ -> new HashMap<>()).put(mapId, output);
        if (known != null) {
            close(known);
        }
        return output;
    }

    private void close(Output output) {
        output.lease.close();
        indexRoomBytes += output.index == null ? 0 : output.index.capacity();
    }

    private static boolean isSame(BasicFileAttributes before, BasicFileAttributes now) {
        return Objects.equals(before.fileKey(), now.fileKey())
                && before.size() == now.size()
                && before.lastModifiedTime().equals(now.lastModifiedTime());
    }

    private static long offsetOf(Output output, int reduceId) throws IOException {
        long position = (long) reduceId * Long.BYTES;
        ByteBuffer index = output.index;
        if (position >= 0 && index == null) {
            try (FileChannel channel = FileChannel.open(output.files.index())) {
                ByteBuffer entry = ByteBuffer.allocate(Long.BYTES);
                if (channel.read(entry, position) == Long.BYTES) {
                    return entry.getLong(0);
                }
            }
        } else if (position >= 0 && index != null && position + Long.BYTES <= index.capacity()) {
            return index.getLong((int) position);
        }
        throw new EOFException(output.files.index() + " has no entry " + reduceId);
    }
}
