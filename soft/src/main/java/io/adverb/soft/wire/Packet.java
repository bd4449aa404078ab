package io.adverb.soft.wire;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;

/**
 * The transport headers of one packet, to read or to write, in an object that is reused. Only the fields of headers that
 * the opcode has mean anything. All are big-endian on the wire.
 */
public final class Packet {
    private static final ValueLayout.OfInt INT = ValueLayout.JAVA_INT_UNALIGNED.withOrder(ByteOrder.BIG_ENDIAN);
    private static final ValueLayout.OfLong LONG = ValueLayout.JAVA_LONG_UNALIGNED.withOrder(ByteOrder.BIG_ENDIAN);

    private static final int SOLICITED_BIT = 1 << 23;

    /** Always sent: some NICs drop packets without it. */
    private static final int MIGRATED_BIT = 1 << 22;

    private static final int PAD_SHIFT = 20;
    private static final int VERSION_MASK = 0xf << 16;
    private static final int ACK_REQUEST_BIT = 1 << 31;

    // The base transport header.
    public Opcode opcode = Opcode.only(Opcode.Service.RC, Opcode.Kind.SEND);
    public boolean solicited;
    public int partitionKey;
    public int destinationQueuePair;
    public boolean ackRequested;
    public int psn;

    // A datagram's header.
    public int queueKey;
    public int sourceQueuePair;

    // The headers of writes, reads and atomics.
    public long remoteAddress;
    public int remoteKey;
    public long remoteBytes;
    public long operand;
    public long expected;

    // The acknowledgement headers.
    public int syndrome;
    public int messageNumber;
    public long original;

    /** The immediate value, or the key to invalidate. */
    public int immediate;

    /** Where the payload lies, after a read or a write. */
    public MemorySegment buffer = MemorySegment.NULL;

    public long payloadOffset;
    public int payloadBytes;

    /** Reads a packet without its ICRC, and returns false if it is malformed. */
    public boolean read(MemorySegment from, long offset, int packetBytes) {
        if (packetBytes < Opcode.BTH_BYTES || packetBytes % 4 != 0) {
            return false;
        }
        int firstWord = from.get(INT, offset);
        Opcode known = Opcode.byCode(firstWord >>> 24);
        if (known == null || (firstWord & VERSION_MASK) != 0) {
            return false;
        }
        payloadBytes = packetBytes - known.headerBytes - (firstWord >>> PAD_SHIFT & 3);
        if (payloadBytes < 0 || (payloadBytes > 0 && !known.has(Opcode.PAYLOAD))) {
            return false;
        }
        opcode = known;
        solicited = (firstWord & SOLICITED_BIT) != 0;
        partitionKey = firstWord & 0xffff;
        long rest = from.get(LONG, offset + 4);
        destinationQueuePair = (int) (rest >>> 32) & Psn.MASK;
        ackRequested = ((int) rest & ACK_REQUEST_BIT) != 0;
        psn = (int) rest & Psn.MASK;
        buffer = from;
        payloadOffset = offset + known.headerBytes;
        if (known.headerBytes > Opcode.BTH_BYTES) {
            readExtensions(from, offset + Opcode.BTH_BYTES);
        }
        return true;
    }

    /** Returns the length with headers and padding, and without the ICRC. */
    public int packetBytes() {
        return opcode.headerBytes + payloadBytes + padBytes();
    }

    /** Writes the headers and the padding. The caller then fills in the payload. */
    public void write(MemorySegment to, long offset) {
        int firstWord = opcode.code << 24
                | (solicited ? SOLICITED_BIT : 0)
                | MIGRATED_BIT
                | padBytes() << PAD_SHIFT
                | partitionKey;
        to.set(INT, offset, firstWord);
        to.set(LONG, offset + 4, pair(destinationQueuePair, (ackRequested ? ACK_REQUEST_BIT : 0) | psn));
        buffer = to;
        payloadOffset = offset + opcode.headerBytes;
        if (opcode.headerBytes > Opcode.BTH_BYTES) {
            writeExtensions(to, offset + Opcode.BTH_BYTES);
        }
        if (padBytes() > 0) {
            to.set(INT, offset + packetBytes() - 4, 0);
        }
    }

    @Override
    public String toString() {
        return opcode + " psn " + psn + " to 0x" + Integer.toHexString(destinationQueuePair) + ", " + payloadBytes
                + " bytes" + (opcode.has(Opcode.AETH) ? ", syndrome 0x" + Integer.toHexString(syndrome) : "");
    }

    private int padBytes() {
        return -payloadBytes & 3;
    }

    private void readExtensions(MemorySegment from, long at) {
        if (opcode.has(Opcode.DETH)) {
            queueKey = from.get(INT, at);
            sourceQueuePair = from.get(INT, at + 4) & Psn.MASK;
        } else if (opcode.has(Opcode.RETH | Opcode.ATOMIC_ETH)) {
            remoteAddress = from.get(LONG, at);
            remoteKey = from.get(INT, at + 8);
            if (opcode.has(Opcode.RETH)) {
                remoteBytes = Integer.toUnsignedLong(from.get(INT, at + 12));
            } else {
                operand = from.get(LONG, at + 12);
                expected = from.get(LONG, at + 20);
            }
        } else if (opcode.has(Opcode.AETH)) {
            int word = from.get(INT, at);
            syndrome = word >>> 24 & 0x7f;
            messageNumber = word & Psn.MASK;
            if (opcode.has(Opcode.ATOMIC_ACK_ETH)) {
                original = from.get(LONG, at + 4);
            }
        }
        if (opcode.has(Opcode.IMMEDIATE | Opcode.INVALIDATE)) {
            immediate = from.get(INT, payloadOffset - 4);
        }
    }

    private void writeExtensions(MemorySegment to, long at) {
        if (opcode.has(Opcode.DETH)) {
            to.set(LONG, at, pair(queueKey, sourceQueuePair));
        } else if (opcode.has(Opcode.RETH)) {
            to.set(LONG, at, remoteAddress);
            to.set(LONG, at + 8, pair(remoteKey, (int) remoteBytes));
        } else if (opcode.has(Opcode.ATOMIC_ETH)) {
            to.set(LONG, at, remoteAddress);
            to.set(INT, at + 8, remoteKey);
            to.set(LONG, at + 12, operand);
            to.set(LONG, at + 20, expected);
        } else if (opcode.has(Opcode.AETH)) {
            to.set(INT, at, syndrome << 24 | messageNumber);
            if (opcode.has(Opcode.ATOMIC_ACK_ETH)) {
                to.set(LONG, at + 4, original);
            }
        }
        if (opcode.has(Opcode.IMMEDIATE | Opcode.INVALIDATE)) {
            to.set(INT, payloadOffset - 4, immediate);
        }
    }

    private static long pair(int first, int second) {
        return (long) first << 32 | Integer.toUnsignedLong(second);
    }
}
