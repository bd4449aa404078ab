package io.adverb.testkit.transport;

import java.nio.ByteBuffer;
import java.util.Arrays;

/** A packet written by hand, header by header, without the adapter's writer. */
final class Frame {
    static final int ACK = 0x1f;
    static final int RNR = 0x20;
    static final int NAK_SEQUENCE = 0x60;
    static final int NAK_INVALID = 0x61;
    static final int NAK_ACCESS = 0x62;
    static final int NAK_OPERATION = 0x63;

    private final ByteBuffer bytes = ByteBuffer.allocate(4200);

    Frame(int opcode, int psn) {
        bytes.putInt(opcode << 24 | 0xffff).putInt(0).putInt(psn & 0xffffff);
    }

    static Frame of(Op op, int psn) {
        return new Frame(op.ordinal(), psn);
    }

    /** Returns a whole send that asks for an ACK. */
    static Frame send(int psn, int payloadBytes) {
        return of(Op.SEND_ONLY, psn).askingAck().payload(payloadBytes);
    }

    static Frame write(int psn, long address, int key, int payloadBytes) {
        return of(Op.WRITE_ONLY, psn)
                .askingAck()
                .range(address, key, payloadBytes)
                .payload(payloadBytes);
    }

    static Frame read(int psn, long address, int key, int lengthBytes) {
        return of(Op.READ, psn).range(address, key, lengthBytes);
    }

    static Frame fetchAndAdd(int psn, long address, int key, long addend) {
        return of(Op.FETCH_AND_ADD, psn).wide(address).word(key).wide(addend).wide(0);
    }

    static Frame congestionNotice() {
        return new Frame(0x81, 0).wide(0).wide(0);
    }

    static Frame ack(int psn) {
        return nak(ACK, psn);
    }

    static Frame nak(int syndrome, int psn) {
        return of(Op.ACK, psn).word(syndrome << 24);
    }

    /** Returns a read response that holds a part of the {@link #pattern}. */
    static Frame response(Op op, int psn, int from, int payloadBytes) {
        Frame frame = of(op, psn);
        return (op == Op.RESPONSE_MIDDLE ? frame : frame.word(ACK << 24)).payload(from, payloadBytes);
    }

    /** Returns part of the endless message whose byte i is i % 251. */
    static byte[] pattern(int from, int length) {
        byte[] pattern = new byte[length];
        for (int index = 0; index < length; index++) {
            pattern[index] = (byte) ((from + index) % 251);
        }
        return pattern;
    }

    Frame askingAck() {
        return with(8, 0x80);
    }

    Frame unreliable() {
        return with(0, 0x20);
    }

    Frame partition(int key) {
        bytes.putShort(2, (short) key);
        return this;
    }

    /** Sets bits in one byte. */
    Frame with(int offset, int bits) {
        bytes.put(offset, (byte) (bytes.get(offset) | bits));
        return this;
    }

    Frame word(int value) {
        bytes.putInt(value);
        return this;
    }

    Frame wide(long value) {
        bytes.putLong(value);
        return this;
    }

    Frame range(long address, int key, int lengthBytes) {
        return wide(address).word(key).word(lengthBytes);
    }

    Frame payload(int length) {
        return payload(0, length);
    }

    Frame payload(int from, int length) {
        int padBytes = (4 - length % 4) % 4;
        bytes.put(pattern(from, length)).put(new byte[padBytes]);
        return with(1, padBytes << 4);
    }

    byte[] to(int queuePairNumber) {
        bytes.putInt(4, bytes.get(4) << 24 | queuePairNumber);
        return Arrays.copyOf(bytes.array(), bytes.position());
    }
}
