package io.adverb.soft.transport;

import io.adverb.soft.link.Envelope;
import io.adverb.soft.link.PacketBuffer;
import io.adverb.soft.wire.IcrcCalculator;
import io.adverb.soft.wire.Packet;
import java.lang.foreign.Arena;
import org.jspecify.annotations.Nullable;

/**
 * A device's copies of packets that came after a gap, so that only the lost one need be sent again. It is a cache: a packet
 * may push out another, which is then asked for as if it had been lost.
 *
 * <p>A packet is known by its stream, which is one responder's, and by its position there. Unlike a PSN, neither number is
 * ever used twice, so a forgotten copy cannot pass for a later packet.
 */
final class EarlyPackets {
    static final int CAPACITY = 512;

    private static final int SLOT_BYTES = IcrcCalculator.MAX_PACKET_BYTES;

    /** No longer than a network might delay a packet, since a peer that has been reset may use its PSNs again. */
    private static final long LIFETIME_NANOS = 200_000_000;

    /** Spreads streams over the slots. */
    private static final int STRIDE = 197;

    /** What a kept packet came in: no loan, and one MTU at most. */
    final Envelope envelope = new Envelope();

    private final Packet found = new Packet();
    private long streamCount;
    private @Nullable Slots slots;

    long newStream() {
        return ++streamCount;
    }

    void keep(long stream, long position, Packet packet, long nowNanos) {
        int bytes = packet.packetBytes();
        if (bytes > SLOT_BYTES) {
            return;
        }
        if (slots == null) {
            slots = new Slots();
        }
        int slot = slotOf(stream, position);
        packet.copyTo(slots.memory, (long) slot * SLOT_BYTES);
        slots.streams[slot] = stream;
        slots.positions[slot] = position;
        slots.lengthsBytes[slot] = bytes;
        slots.keptAtNanos[slot] = nowNanos;
    }

    /** Returns a packet, in an object that is reused, or null if it is not here. */
    @Nullable
    Packet find(long stream, long position, long nowNanos) {
        int slot = slotOf(stream, position);
        boolean isHere = slots != null
                && slots.streams[slot] == stream
                && slots.positions[slot] == position
                && nowNanos - slots.keptAtNanos[slot] < LIFETIME_NANOS
                && found.read(slots.memory, (long) slot * SLOT_BYTES, slots.lengthsBytes[slot]);
        return isHere ? found : null;
    }

    private static int slotOf(long stream, long position) {
        return (int) (stream * STRIDE + position) & (CAPACITY - 1);
    }

    /** Made at the first gap, since most devices never see one. */
    private static final class Slots {
        final PacketBuffer memory = new PacketBuffer(Arena.ofAuto().allocate((long) CAPACITY * SLOT_BYTES, 64));
        final long[] streams = new long[CAPACITY];
        final long[] positions = new long[CAPACITY];
        final long[] keptAtNanos = new long[CAPACITY];
        final int[] lengthsBytes = new int[CAPACITY];
    }
}
