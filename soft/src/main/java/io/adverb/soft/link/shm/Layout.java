package io.adverb.soft.link.shm;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * The file that one device writes and another reads, and the messages on the socket between them. Any change needs a new
 * {@link #VERSION}. Numbers are in the machine's byte order, and each field has one writer.
 *
 * <p>The ring holds <i>bursts</i>, each starting on a cache line: a stamp, a length and then records. A burst's stamp is
 * written last, and is the file's secret plus the burst's position in the endless stream, which no stale bytes will match.
 * So the reader polls the very line that brings the data, and nobody clears the ring.
 */
final class Layout {
    static final int VERSION = 1;
    static final long MAGIC_AND_VERSION = 0x41_64_76_52L << 32 | VERSION;

    static final int MAGIC = 0;
    static final int SECRET = 8;

    /** The reader's position. Fields lie two lines apart, since processors fetch lines in pairs. */
    static final int CONSUMED = 128;

    /** Changed by the reader: nonzero, and different each time, while a thread of its device sleeps. */
    static final int SLEEP_NUMBER = 256;

    /** Counts of recalls, by the low bits of a loan's owner. */
    static final int GENERATIONS = 2048;

    static final int GENERATION_COUNT = 512;
    /** The writer's own, where it builds bursts of short packets. */
    static final int STAGE = 4096;

    static final int STAGE_BYTES = 12 << 10;

    static final int RING = STAGE + STAGE_BYTES;

    /** Room for a full send window of requests and another of read responses. */
    static final int RING_BYTES = 2 << 20;

    static final int FILE_BYTES = RING + RING_BYTES;

    static final int LINE_BYTES = 64;
    static final int BURST_LENGTH = 8;
    static final int BURST_HEADER_BYTES = 12;

    /** In place of a burst's length: the next burst is at the start of the ring. */
    static final int SKIP = -1;

    /** A record starts with its kind in the top byte and its body's length, a multiple of 4, below. */
    static final int RECORD_HEADER_BYTES = 4;

    static final int KIND_SHIFT = 24;

    /** The body is a packet. */
    static final int PACKET = 1;

    /** The body is a packet's headers, then the fields below. */
    static final int LOAN = 2;

    static final int LOAN_OFFSET = 0;
    static final int LOAN_LENGTH = 8;
    static final int LOAN_CHUNK = 12;
    static final int LOAN_OWNER = 16;
    static final int LOAN_GENERATION = 20;
    static final int LOAN_BYTES = 24;

    /** The body is the source GID and the destination GID of the packets from here on. */
    static final int ADDRESSES = 3;

    static final int ADDRESSES_BYTES = 32;

    // A message on the socket is one byte. One below SharedHeap.MOST_CHUNKS brings that chunk's descriptor.
    static final int RING_MESSAGE = 0xfe;
    static final int DOORBELL_MESSAGE = 0xff;

    private Layout() {}

    /** The version is in the name, so that devices of two versions simply do not find each other. */
    static String socketName(long user, int slot) {
        return String.join(
                "/", "adverb", Long.toString(user), "shm", Integer.toString(VERSION), Integer.toString(slot));
    }

    static int offsetOf(long position) {
        return RING + ((int) position & (RING_BYTES - 1));
    }

    static long nextLine(long position) {
        return (position + LINE_BYTES - 1) & -LINE_BYTES;
    }

    static long nextLap(long position) {
        return (position | (RING_BYTES - 1)) + 1;
    }

    static int generationOffset(int owner) {
        return GENERATIONS + (owner & (GENERATION_COUNT - 1)) * Integer.BYTES;
    }

    /** Returns the view through which fields are reached. Each is aligned, so one access; fences give the order. */
    static ByteBuffer fieldsOf(MemorySegment file) {
        return file.asByteBuffer().order(ByteOrder.nativeOrder());
    }
}
