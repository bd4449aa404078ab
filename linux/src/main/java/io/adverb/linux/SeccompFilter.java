package io.adverb.linux;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;

/**
 * A seccomp program made of rules. The first rule that matches decides, and calls that match none are allowed, as are
 * all calls of another instruction set. Each rule looks at the call's number first, which lets the kernel skip the
 * program altogether for calls that no rule names.
 */
public final class SeccompFilter {
    /** The action that hands a call to the {@link SeccompListener}. */
    public static final int NOTIFY = 0x7fc00000;

    /** A test of the low 32 bits of an argument. */
    public record Condition(int dataOffset, int jump, int operand, boolean wanted) {}

    private static final int ALLOW = 0x7fff0000;
    private static final int FAIL = 0x00050000;
    private static final int THIS_ARCHITECTURE = Platform.isArm64() ? 0xc00000b7 : 0xc000003e;

    private static final int LOAD_WORD = 0x20;
    private static final int JUMP_IF_EQUAL = 0x15;
    private static final int JUMP_IF_AT_LEAST = 0x35;
    private static final int JUMP_IF_ANY_BIT = 0x45;
    private static final int RETURN = 0x06;

    private static final int NUMBER_OFFSET = 0;
    private static final int ARCHITECTURE_OFFSET = 4;
    private static final int ARGUMENTS_OFFSET = 16;

    private final List<Long> instructions = new ArrayList<>();

    public SeccompFilter() {
        add(ALLOW, List.of(new Condition(ARCHITECTURE_OFFSET, JUMP_IF_EQUAL, THIS_ARCHITECTURE, false)));
    }

    /** Returns the action that fails a call. */
    public static int failWith(int errno) {
        return FAIL | errno;
    }

    public static Condition is(int argument, int value) {
        return on(argument, JUMP_IF_EQUAL, value, true);
    }

    public static Condition atLeast(int argument, int unsignedValue) {
        return on(argument, JUMP_IF_AT_LEAST, unsignedValue, true);
    }

    public static Condition below(int argument, int unsignedValue) {
        return on(argument, JUMP_IF_AT_LEAST, unsignedValue, false);
    }

    public static Condition lacks(int argument, int bits) {
        return on(argument, JUMP_IF_ANY_BIT, bits, false);
    }

    public static Condition isNegative(int argument) {
        return on(argument, JUMP_IF_ANY_BIT, Integer.MIN_VALUE, true);
    }

    /** Takes the action for a call with this number when all the conditions hold. */
    public void rule(int action, int callNumber, Condition... conditions) {
        List<Condition> all = new ArrayList<>(List.of(conditions));
        all.addFirst(new Condition(NUMBER_OFFSET, JUMP_IF_EQUAL, callNumber, true));
        add(action, all);
    }

    /** Returns the program as a {@code struct sock_fprog}. */
    public MemorySegment compile(Arena arena) {
        MemorySegment code = arena.allocate(JAVA_LONG, instructions.size() + 1L);
        for (int i = 0; i < instructions.size(); i++) {
            code.setAtIndex(JAVA_LONG, i, instructions.get(i));
        }
        code.setAtIndex(JAVA_LONG, instructions.size(), instruction(RETURN, 0, 0, ALLOW));
        return arena.allocateFrom(JAVA_LONG, instructions.size() + 1L, code.address());
    }

    private static Condition on(int argument, int jump, int operand, boolean wanted) {
        return new Condition(ARGUMENTS_OFFSET + argument * Long.BYTES, jump, operand, wanted);
    }

    private void add(int action, List<Condition> conditions) {
        int toNextRule = 2 * conditions.size() - 1;
        for (Condition test : conditions) {
            instructions.add(instruction(LOAD_WORD, 0, 0, test.dataOffset()));
            instructions.add(
                    test.wanted()
                            ? instruction(test.jump(), 0, toNextRule, test.operand())
                            : instruction(test.jump(), toNextRule, 0, test.operand()));
            toNextRule -= 2;
        }
        instructions.add(instruction(RETURN, 0, 0, action));
    }

    private static long instruction(int code, long skipIfTrue, long skipIfFalse, long operand) {
        return code | skipIfTrue << 16 | skipIfFalse << 24 | operand << 32;
    }
}
