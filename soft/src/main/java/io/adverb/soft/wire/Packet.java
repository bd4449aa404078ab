package io.adverb.soft.wire;

import java.lang.foreign.MemorySegment;

/**
 * The transport headers of one packet, to read or to write, in an object that is reused. Only the fields of headers that
 * the opcode has mean anything. All are big-endian on the wire.
 */
public final class Packet {
    /** The UDP destination port of RoCEv2. */
    public static final int ROCE_PORT = 4791;

    /** The queue pair that takes management datagrams, such as the connection manager's. */
    public static final int MANAGEMENT_QUEUE_PAIR = 1;

    private static final int SOLICITED_BIT = 1 << 23;

    /** MigReq. Some NICs drop packets without it, and send it in all but congestion notifications. */
    private static final int MIGRATED_BIT = 1 << 22;

    /** BECN, which a congestion notification has set in the captures of a Mellanox NIC. */
    private static final int BACKWARD_CONGESTION_BIT = 1 << 30;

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

    /** What a compare-and-swap expects, or a flush's own header. */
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

    /** Reads only the destination queue pair of a packet that has at least a base transport header. */
    public static int destinationQueuePairAt(PacketBuffer from, long offset) {
        return from.intAt(offset + 4) & Psn.MASK;
    }

    /** Reads a packet without its ICRC, and returns false if it is malformed. */
    public boolean read(PacketBuffer from, long offset, int packetBytes) {
        if (packetBytes < Opcode.BTH_BYTES || packetBytes % 4 != 0) {
            return false;
        }
        int firstWord = from.intAt(offset);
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
        long rest = from.longAt(offset + 4);
        destinationQueuePair = (int) (rest >>> 32) & Psn.MASK;
        ackRequested = ((int) rest & ACK_REQUEST_BIT) != 0;
        psn = (int) rest & Psn.MASK;
        buffer = from.segment();
        payloadOffset = offset + known.headerBytes;
        if (!known.isExtended()) {
            return true;
        }
        long at = offset + Opcode.BTH_BYTES;
        if (opcode.has(Opcode.FETH)) {
            expected = from.intAt(at);
            at += Integer.BYTES;
        }
        if (opcode.has(Opcode.DETH)) {
            queueKey = from.intAt(at);
            sourceQueuePair = from.intAt(at + 4) & Psn.MASK;
        } else if (opcode.has(Opcode.RETH | Opcode.ATOMIC_ETH)) {
            remoteAddress = from.longAt(at);
            remoteKey = from.intAt(at + 8);
            if (opcode.has(Opcode.RETH)) {
                remoteBytes = Integer.toUnsignedLong(from.intAt(at + 12));
            } else {
                operand = from.longAt(at + 12);
                expected = from.longAt(at + 20);
            }
        } else if (opcode.has(Opcode.AETH)) {
            int word = from.intAt(at);
            syndrome = word >>> 24 & 0x7f;
            messageNumber = word & Psn.MASK;
            if (opcode.has(Opcode.ATOMIC_ACK_ETH)) {
                original = from.longAt(at + 4);
            }
        }
        if (opcode.has(Opcode.IMMEDIATE | Opcode.INVALIDATE)) {
            immediate = from.intAt(payloadOffset - 4);
        }
        return true;
    }

    /** Returns the length with headers and padding, and without the ICRC. */
    public int packetBytes() {
        return opcode.headerBytes + payloadBytes + padBytes();
    }

    /** Writes the headers and the padding. The caller then fills in the payload. */
    public void write(PacketBuffer to, long offset) {
        boolean notifiesCongestion = opcode.service == Opcode.Service.CONGESTION;
        int firstWord = opcode.code << 24
                | (solicited ? SOLICITED_BIT : 0)
                | (notifiesCongestion ? 0 : MIGRATED_BIT)
                | padBytes() << PAD_SHIFT
                | partitionKey;
        to.putInt(offset, firstWord);
        int flags = notifiesCongestion ? BACKWARD_CONGESTION_BIT : 0;
        to.putLong(offset + 4, pair(flags | destinationQueuePair, (ackRequested ? ACK_REQUEST_BIT : 0) | psn));
        buffer = to.segment();
        payloadOffset = offset + opcode.headerBytes;
        if (opcode.isExtended()) {
            writeExtensions(to, offset + Opcode.BTH_BYTES);
        }
        if (padBytes() > 0) {
            to.putInt(offset + packetBytes() - 4, 0);
        }
    }

    /** Copies the {@link #packetBytes} of a packet that has been read. */
    public void copyTo(PacketBuffer to, long offset) {
        MemorySegment.copy(buffer, payloadOffset - opcode.headerBytes, to.segment(), offset, packetBytes());
    }

    @Override
    public String toString() {
        return opcode + " psn " + psn + " to 0x" + Integer.toHexString(destinationQueuePair) + ", " + payloadBytes
                + " bytes" + (opcode.has(Opcode.AETH) ? ", syndrome 0x" + Integer.toHexString(syndrome) : "");
    }

    private int padBytes() {
        return -payloadBytes & 3;
    }

    private void writeExtensions(PacketBuffer to, long at) {
        if (opcode.has(Opcode.FETH)) {
            to.putInt(at, (int) expected);
            at += Integer.BYTES;
        }
        if (opcode.has(Opcode.DETH)) {
            to.putLong(at, pair(queueKey, sourceQueuePair));
        } else if (opcode.has(Opcode.RETH)) {
            to.putLong(at, remoteAddress);
            to.putLong(at + 8, pair(remoteKey, (int) remoteBytes));
        } else if (opcode.has(Opcode.ATOMIC_ETH)) {
            to.putLong(at, remoteAddress);
            to.putInt(at + 8, remoteKey);
            to.putLong(at + 12, operand);
            to.putLong(at + 20, expected);
        } else if (opcode.has(Opcode.AETH)) {
            to.putInt(at, syndrome << 24 | messageNumber);
            if (opcode.has(Opcode.ATOMIC_ACK_ETH)) {
                to.putLong(at + 4, original);
            }
        }
        if (opcode.has(Opcode.IMMEDIATE | Opcode.INVALIDATE)) {
            to.putInt(payloadOffset - 4, immediate);
        }
    }

    private static long pair(int first, int second) {
        return (long) first << 32 | Integer.toUnsignedLong(second);
    }
}
