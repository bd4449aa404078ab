package io.adverb.soft.link.udp;

import io.adverb.PortSpace;
import java.nio.ByteBuffer;

/** Packets with just the fields that a link looks at. Each ends in the slot to answer and a tag. */
final class Packets {
    static final int REQ = 0x10;
    static final int REJ = 0x12;
    static final int REP = 0x13;
    static final int DREQ = 0x15;
    static final int SIDR_REQ = 0x17;
    static final int SIDR_REP = 0x18;

    private Packets() {}

    static byte[] to(int slot, int bytes) {
        byte[] packet = new byte[bytes];
        for (int i = 8; i < bytes; i++) {
            packet[i] = (byte) (i * 7 + bytes);
        }
        return ByteBuffer.wrap(packet)
                .putInt(0x0440ffff)
                .putInt(slot << 16 | 0x1234)
                .array();
    }

    static byte[] management(int attribute, int senderId, int receiverId) {
        return ByteBuffer.allocate(276)
                .putInt(0, 0x6440ffff)
                .putInt(4, 1)
                .putShort(36, (short) attribute)
                .putInt(44, senderId)
                .putInt(48, receiverId)
                .array();
    }

    static byte[] request(PortSpace space, int port, int senderSlot) {
        boolean reliable = space == PortSpace.RELIABLE;
        return ByteBuffer.wrap(management(reliable ? REQ : SIDR_REQ, senderSlot << 24 | 5, 0))
                .putInt(56, (reliable ? 0x0106 : 0x0111) << 16 | port)
                .array();
    }

    /** Asks an {@link EchoProcess} for an answer. */
    static byte[] replyTo(int slot, int tag, byte[] packet) {
        return ByteBuffer.wrap(packet)
                .putInt(packet.length - 8, slot)
                .putInt(packet.length - 4, tag)
                .array();
    }

    /** Returns the slot to answer, or in an answer the slot that gave it. */
    static int sender(byte[] packet) {
        return ByteBuffer.wrap(packet).getInt(packet.length - 8);
    }

    static int tag(byte[] packet) {
        return ByteBuffer.wrap(packet).getInt(packet.length - 4);
    }
}
