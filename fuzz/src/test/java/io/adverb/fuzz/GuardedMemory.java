package io.adverb.fuzz;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;

/** Zones that may be granted, between guards that must be neither changed nor seen. */
final class GuardedMemory {
    enum Zone {
        OPEN,
        WINDOW,
        INBOX,
        READ_ONLY;

        int offset() {
            return GUARD_BYTES + ordinal() * (ZONE_BYTES + GUARD_BYTES);
        }
    }

    static final int ZONE_BYTES = 2048;

    private static final int GUARD_BYTES = 264;
    private static final byte[] PATTERN = {(byte) 0xd3, (byte) 0x9a, (byte) 0xe6};

    /** So much of the pattern does not come about by chance. */
    private static final int TELLTALE_BYTES = 6;

    private static final byte[] FRESH = fresh();

    final MemorySegment all = Arena.ofAuto().allocate(FRESH.length, 4096).copyFrom(MemorySegment.ofArray(FRESH));

    MemorySegment zone(Zone zone) {
        return all.asSlice(zone.offset(), ZONE_BYTES);
    }

    void check() {
        byte[] now = all.toArray(JAVA_BYTE);
        for (Zone zone : Zone.values()) {
            if (zone != Zone.READ_ONLY) {
                checkShowsNoGuard(zone(zone).toArray(JAVA_BYTE));
                System.arraycopy(FRESH, zone.offset(), now, zone.offset(), ZONE_BYTES);
            }
        }
        int changed = Arrays.mismatch(now, FRESH);
        Play.check(changed < 0, "byte " + changed + " was written, which was never granted");
    }

    static void checkShowsNoGuard(byte[] bytes) {
        int run = 0;
        int expected = 0;
        for (byte value : bytes) {
            int place = value == PATTERN[0] ? 0 : value == PATTERN[1] ? 1 : value == PATTERN[2] ? 2 : -1;
            run = place < 0 ? 0 : place == expected ? run + 1 : 1;
            expected = (place + 1) % PATTERN.length;
            Play.check(run < TELLTALE_BYTES, "bytes were read that were never granted");
        }
    }

    private static byte[] fresh() {
        byte[] bytes = new byte[Zone.READ_ONLY.offset() + ZONE_BYTES + GUARD_BYTES];
        for (int index = 0; index < bytes.length; index++) {
            bytes[index] = PATTERN[index % PATTERN.length];
        }
        for (Zone zone : Zone.values()) {
            Arrays.fill(bytes, zone.offset(), zone.offset() + ZONE_BYTES, (byte) (1 + zone.ordinal()));
        }
        return bytes;
    }
}
