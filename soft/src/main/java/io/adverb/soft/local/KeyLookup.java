package io.adverb.soft.local;

import static io.adverb.soft.local.KeyTable.ADDRESS;
import static io.adverb.soft.local.KeyTable.BUCKET_BYTES;
import static io.adverb.soft.local.KeyTable.CHUNK;
import static io.adverb.soft.local.KeyTable.CHUNKS;
import static io.adverb.soft.local.KeyTable.CHUNK_OFFSET;
import static io.adverb.soft.local.KeyTable.ENTRY_BYTES;
import static io.adverb.soft.local.KeyTable.LENGTH;
import static io.adverb.soft.local.KeyTable.LEVELS;
import static io.adverb.soft.local.KeyTable.MOST_LEVELS;
import static io.adverb.soft.local.KeyTable.QUEUE_PAIR;
import static io.adverb.soft.local.KeyTable.READ_DOMAIN;
import static io.adverb.soft.local.KeyTable.STAMP;
import static io.adverb.soft.local.KeyTable.bucketOf;

import io.adverb.soft.memory.SharedHeap;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Finds a range of a peer's allocated memory in its {@link KeyTable}, and tells after the copy whether that counts. */
final class KeyLookup {
    enum Result {
        FOUND,
        NOT_PUBLISHED,
        /** The file that it lies in has yet to come through the socket. */
        FILE_ON_ITS_WAY
    }

    /** Where the range that was found lies. */
    MemorySegment memory = MemorySegment.NULL;

    long offset;

    // The entry that was found last. It does not change while its stamp stands.
    private @Nullable InboundPeer owner;
    private int entry;
    private long stamp;
    private long entryAddress;
    private long lengthBytes;
    private long chunkOffset;
    private long readDomain;
    private int onlyQueuePair;

    @SuppressWarnings("ReferenceEquality")
    Result find(InboundPeer peer, int key, long address, long bytes) {
        if (peer != owner || key != (int) stamp || !isStillGranted(peer)) {
            Result loaded = load(peer, key);
            if (loaded != Result.FOUND) {
                return loaded;
            }
        }
        long skipBytes = address - entryAddress;
        offset = chunkOffset + skipBytes;
        return skipBytes >= 0 && skipBytes <= lengthBytes - bytes ? Result.FOUND : Result.NOT_PUBLISHED;
    }

    /** Tells whether what was found may be read through one of the peer's queue pairs, in a domain other than 0. */
    boolean isReadable(long domain, int queuePair) {
        return readDomain == domain && (onlyQueuePair == 0 || onlyQueuePair == queuePair);
    }

    /** Tells whether the key stood for all the time since it was found, so that all that was read since is good. */
    boolean isStillGranted(InboundPeer peer) {
        VarHandle.acquireFence();
        return peer.keyTable().getLong(entry + STAMP) == stamp;
    }

    private Result load(InboundPeer peer, int key) {
        owner = null;
        ByteBuffer table = peer.keyTable();
        if (!search(table, key)) {
            return Result.NOT_PUBLISHED;
        }
        int number = table.getInt(entry + CHUNK);
        if (number < 0 || number >= Math.min(table.getInt(CHUNKS), SharedHeap.MOST_CHUNKS)) {
            return Result.NOT_PUBLISHED;
        }
        MemorySegment chunk = peer.chunk(number);
        if (chunk == null) {
            return Result.FILE_ON_ITS_WAY;
        }
        memory = chunk;
        entryAddress = table.getLong(entry + ADDRESS);
        lengthBytes = table.getLong(entry + LENGTH);
        chunkOffset = table.getLong(entry + CHUNK_OFFSET);
        readDomain = table.getLong(entry + READ_DOMAIN);
        onlyQueuePair = table.getInt(entry + QUEUE_PAIR);
        if (lengthBytes < 0 || chunkOffset < 0 || chunkOffset > chunk.byteSize() - lengthBytes) {
            return Result.NOT_PUBLISHED;
        }
        owner = peer;
        return Result.FOUND;
    }

    private boolean search(ByteBuffer table, int key) {
        for (int level = Math.min(table.getInt(LEVELS), MOST_LEVELS) - 1; level >= 0; level--) {
            int bucket = bucketOf(key, level);
            for (int at = bucket; at < bucket + BUCKET_BYTES; at += ENTRY_BYTES) {
                if (isAt(table, at, key)) {
                    entry = at;
                    return true;
                }
            }
        }
        return false;
    }

    private boolean isAt(ByteBuffer table, int at, int key) {
        stamp = table.getLong(at + STAMP);
        VarHandle.acquireFence();
        return (int) stamp == key && stamp != 0;
    }
}
