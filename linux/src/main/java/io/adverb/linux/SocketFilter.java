package io.adverb.linux;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;

/** A classic BPF program over a packet. Loads are big-endian, and one past the packet's end makes the result 0. */
public final class SocketFilter {
    /** What a filter returns to keep a whole packet. */
    public static final int KEEP = -1;

    public static final int DROP = 0;

    private static final int LOAD_WORD = 0x20;
    private static final int LOAD_HALF = 0x28;
    private static final int LOAD_BYTE = 0x30;
    private static final int LOAD_LENGTH = 0x80;
    private static final int AND = 0x54;
    private static final int JUMP = 0x05;
    private static final int JUMP_IF_EQUAL = 0x15;
    private static final int RETURN = 0x06;
    private static final int RETURN_LOADED = 0x16;

    private long[] instructions = new long[32];
    private int size;

    public void loadWord(int offset) {
        add(LOAD_WORD, 0, 0, offset);
    }

    public void loadHalf(int offset) {
        add(LOAD_HALF, 0, 0, offset);
    }

    public void loadByte(int offset) {
        add(LOAD_BYTE, 0, 0, offset);
    }

    public void loadLength() {
        add(LOAD_LENGTH, 0, 0, 0);
    }

    public void and(int mask) {
        add(AND, 0, 0, mask);
    }

    public void returnValue(int result) {
        add(RETURN, 0, 0, result);
    }

    public void returnLoaded() {
        add(RETURN_LOADED, 0, 0, 0);
    }

    public void returnIfEqual(int value, int result) {
        add(JUMP_IF_EQUAL, 0, 1, value);
        returnValue(result);
    }

    /** Jumps forward, to wherever the returned jump is given to {@link #land}. */
    public int jump() {
        add(JUMP, 0, 0, 0);
        return size - 1;
    }

    public int jumpIfEqual(int value) {
        add(JUMP_IF_EQUAL, 0, 1, value);
        return jump();
    }

    public int jumpUnlessEqual(int value) {
        add(JUMP_IF_EQUAL, 1, 0, value);
        return jump();
    }

    /** Makes the next instruction a jump's target. */
    public void land(int jump) {
        instructions[jump] |= (long) (size - jump - 1) << 32;
    }

    public boolean sameAs(SocketFilter other) {
        return Arrays.equals(instructions, 0, size, other.instructions, 0, other.size);
    }

    /** Attaches the program, as {@link Sockets#SO_ATTACH_FILTER} or {@link Sockets#SO_ATTACH_REUSEPORT_CBPF}. */
    public void attach(int socket, int option) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment code = arena.allocateFrom(JAVA_LONG, instructions);
            Sockets.setOption(socket, option, arena.allocateFrom(JAVA_LONG, size, code.address()));
        }
    }

    private void add(int code, int skipIfTrue, int skipIfFalse, int operand) {
        if (size == instructions.length) {
            instructions = Arrays.copyOf(instructions, 2 * size);
        }
        instructions[size++] = (long) operand << 32 | skipIfFalse << 24 | skipIfTrue << 16 | code;
    }
}
