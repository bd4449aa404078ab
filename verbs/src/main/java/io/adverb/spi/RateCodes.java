package io.adverb.spi;

import java.util.Arrays;

/** InfiniBand's static rates: the values of {@code enum ibv_rate} and their nominal speeds. */
public final class RateCodes {
    private static final int UNASSIGNED = -1;

    /** Indexed by code. Code 0 means no limit. */
    private static final int[] MEGABITS_PER_SECOND = {
        0,
        UNASSIGNED,
        2_500,
        10_000,
        30_000,
        5_000,
        20_000,
        40_000,
        60_000,
        80_000,
        120_000,
        14_000,
        56_000,
        112_000,
        168_000,
        25_000,
        100_000,
        200_000,
        300_000,
        28_000,
        50_000,
        400_000,
        600_000,
        800_000,
        1_200_000
    };

    private RateCodes() {}

    /** Returns the code of a speed, or throws {@link IllegalArgumentException} with the speeds that exist. */
    public static int code(int megabitsPerSecond) {
        for (int code = 0; code < MEGABITS_PER_SECOND.length && megabitsPerSecond >= 0; code++) {
            if (MEGABITS_PER_SECOND[code] == megabitsPerSecond) {
                return code;
            }
        }
        int[] known = Arrays.stream(MEGABITS_PER_SECOND)
                .filter(rate -> rate > 0)
                .sorted()
                .toArray();
        throw new IllegalArgumentException(megabitsPerSecond
                + " Mb/s is not a static rate: use 0 for no limit, or one of " + Arrays.toString(known));
    }

    /** Returns the speed of a code, or throws {@link IllegalArgumentException}. */
    public static int megabitsPerSecond(int code) {
        if (code < 0 || code >= MEGABITS_PER_SECOND.length || MEGABITS_PER_SECOND[code] == UNASSIGNED) {
            throw new IllegalArgumentException(code + " is not a static rate code: use a value of enum ibv_rate");
        }
        return MEGABITS_PER_SECOND[code];
    }
}
