package io.adverb.soft.wire;

import static io.adverb.soft.wire.IcrcArithmetic.update;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.zip.CRC32;

/**
 * Writes and checks the ICRCs of the packets in one buffer, from what a UDP socket knows of their headers. A packet
 * starts at its base transport header, is a multiple of 4 bytes long, and is followed by its ICRC. IPv4 packets are
 * taken to have no options and to forbid fragmentation. Nothing allocates.
 */
public final class IcrcCalculator {
    /** The largest path MTU, with room for any transport headers. */
    public static final int MAX_PACKET_BYTES = 4096 + 64;

    /** From {@link #findId}: the packet is damaged. */
    public static final int NO_ID = -1;

    private static final int AFTER_ROUTE_HEADER = update(-1, -1L);
    private static final long CONGESTION_BITS = 0xffL << 32;
    private static final int IPV4_HEADER_BYTES = 20;
    private static final int UDP_HEADER_BYTES = 8;

    /** Up to here, tables beat the JDK's vector code, which handles a ragged start and end byte by byte. */
    private static final int SHORT_PACKET_BYTES = 192;

    /** What each ID that a burst can have does to the state after the headers. A CRC is linear, so nothing else matters. */
    private static final int[] ID_EFFECTS = new int[64];

    private static final int NO_LENGTH = -1;

    static {
        for (int id = 0; id < ID_EFFECTS.length; id++) {
            ID_EFFECTS[id] = effectOf(id);
        }
    }

    private final ByteBuffer buffer;

    /** The same memory, whose position and limit mark what is being summed. */
    private final ByteBuffer view;

    private final CRC32 crc = new CRC32();

    private boolean ipv4;
    private long sourceHigh;
    private long sourceLow;
    private long destinationHigh;
    private long destinationLow;
    private int sourcePort;

    /** The state after the headers of a packet of this length, with ID 0. Most packets are as long as the last. */
    private int headersState;

    private int headersPacketBytes = NO_LENGTH;

    /** The buffer must be writable, and never a mapped file, whose truncation would crash the JDK's CRC. */
    public IcrcCalculator(MemorySegment buffer) {
        this.buffer = buffer.asByteBuffer().order(ByteOrder.LITTLE_ENDIAN);
        view = buffer.asByteBuffer();
    }

    /** Sets the addresses of the packets to come. */
    public void address(Gid source, int sourcePort, Gid destination) {
        if (sourcePort == this.sourcePort
                && source.low() == sourceLow
                && source.high() == sourceHigh
                && destination.low() == destinationLow
                && destination.high() == destinationHigh) {
            return;
        }
        headersPacketBytes = NO_LENGTH;
        ipv4 = destination.isIpv4();
        sourceHigh = source.high();
        sourceLow = source.low();
        destinationHigh = destination.high();
        destinationLow = destination.low();
        this.sourcePort = sourcePort;
    }

    /** Writes the ICRC after a packet that will be sent with this IPv4 ID. IPv6 ignores the ID. */
    public void seal(int offset, int packetBytes, int id) {
        buffer.putInt(offset + packetBytes, compute(offset, packetBytes, id));
    }

    /** Changes a sealed packet's ICRC to one that no ID makes right. The data is left alone, so no mishap can let bad data in. */
    public void spoil(int offset, int packetBytes) {
        int sealed = buffer.getInt(offset + packetBytes);
        int change = 0;
        do {
            buffer.putInt(offset + packetBytes, sealed ^ ++change);
        } while (findId(offset, packetBytes, 0) != NO_ID);
    }

    /**
     * Checks a packet whose ID is hidden, which leaves 16 bits of check on IPv4 and all 32 on IPv6. A right guess saves
     * one multiplication.
     *
     * @return the one ID that makes the ICRC right, or {@link #NO_ID}
     */
    public int findId(int offset, int packetBytes, int guess) {
        int difference = buffer.getInt(offset + packetBytes) ^ compute(offset, packetBytes, guess);
        if (difference == 0) {
            return guess;
        }
        if (!ipv4) {
            return NO_ID;
        }
        // A CRC is linear, so the difference depends only on the change to the ID and on how much follows it.
        int wordsFromId = (IPV4_HEADER_BYTES - 4 + UDP_HEADER_BYTES + packetBytes) / 4;
        int change = Integer.reverseBytes(IcrcArithmetic.rewind(difference, wordsFromId));
        return (change & 0xffff) == 0 ? guess ^ change >>> 16 : NO_ID;
    }

    private int compute(int offset, int packetBytes, int id) {
        if (packetBytes != headersPacketBytes) {
            headersState = afterHeaders(packetBytes);
            headersPacketBytes = packetBytes;
        }
        int state = headersState;
        if (ipv4) {
            state ^= id < ID_EFFECTS.length ? ID_EFFECTS[id] : effectOf(id);
        }
        long first = buffer.getLong(offset);
        if (packetBytes <= SHORT_PACKET_BYTES) {
            return ~afterShortPacket(update(state, first | CONGESTION_BITS), offset + Long.BYTES, offset + packetBytes);
        }
        // CRC32 cannot be given a state to start from, but folding that state into the first word has the same effect.
        buffer.putLong(offset, (first | CONGESTION_BITS) ^ Integer.toUnsignedLong(~state));
        // It takes what does not fill 16 bytes one by one. A full packet fills them only with its ICRC, so that is
        // summed too.
        crc.reset();
        crc.update(view.limit(offset + packetBytes + Icrc.BYTES).position(offset));
        buffer.putLong(offset, first);
        return ~(IcrcArithmetic.beforeZeros(~(int) crc.getValue()) ^ buffer.getInt(offset + packetBytes));
    }

    private int afterShortPacket(int state, int from, int to) {
        for (; to - from >= 2 * Long.BYTES; from += 2 * Long.BYTES) {
            state = update(state, buffer.getLong(from), buffer.getLong(from + Long.BYTES));
        }
        if (to - from >= Long.BYTES) {
            state = update(state, buffer.getLong(from));
            from += Long.BYTES;
        }
        return from < to ? update(state, buffer.getInt(from)) : state;
    }

    /** Runs the CRC over the IP and UDP headers, with ones in the fields that routers may change. */
    private int afterHeaders(int packetBytes) {
        long udpBytes = (long) UDP_HEADER_BYTES + packetBytes + Icrc.BYTES;
        int state = AFTER_ROUTE_HEADER;
        if (ipv4) {
            state = next(state, 0x45ff_0000_0000_4000L | (IPV4_HEADER_BYTES + udpBytes) << 32);
            state = update(state, Integer.reverseBytes(0xff11_ffff));
            state = next(state, sourceLow << 32 | (destinationLow & 0xffff_ffffL));
        } else {
            state = next(state, 0x6fff_ffff_0000_11ffL | udpBytes << 16);
            state = next(next(state, sourceHigh), sourceLow);
            state = next(next(state, destinationHigh), destinationLow);
        }
        return next(state, (long) sourcePort << 48 | (long) Packet.ROCE_PORT << 32 | udpBytes << 16 | 0xffff);
    }

    /** Twenty bytes of headers follow the word that holds the ID. */
    private static int effectOf(int id) {
        return update(update(update(next(0, (long) id << 16), 0), 0L), 0L);
    }

    private static int next(int state, long bigEndianBytes) {
        return update(state, Long.reverseBytes(bigEndianBytes));
    }
}
