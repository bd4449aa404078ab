package io.adverb.soft.transport;

import java.util.List;

/** What packets need to know of the adapter's one port. */
public final class PortState {
    public static final int NUMBER = 1;

    /** Full and limited membership of the default partition, then of one other. There is no manager to assign them. */
    public static final List<Integer> PARTITION_KEYS = List.of(0xffff, 0x7fff, 0x8001, 0x0001);

    static final int DEFAULT_PARTITION_KEY = 0xffff;

    private static final int FULL_MEMBER = 0x8000;

    public boolean up = true;

    /** Two keys match if they name one partition and are not both limited members of it. */
    static boolean partitionsMatch(int one, int other) {
        return ((one ^ other) & ~FULL_MEMBER) == 0 && ((one | other) & FULL_MEMBER) != 0;
    }
}
