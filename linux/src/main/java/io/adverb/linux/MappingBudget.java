package io.adverb.linux;

/**
 * Counts the memory mappings that we make in numbers. Linux limits a process's mappings, and a JVM that is refused one
 * dies, so we stop short of the limit. Any thread may use it.
 */
public final class MappingBudget {
    private static final int KEPT_FOR_THE_JVM = 4096;
    private static final int USUAL_LIMIT = 65_530;

    /** This process's. */
    public static final MappingBudget PROCESS = new MappingBudget(allowed());

    private final long total;
    private long taken;

    public MappingBudget(long total) {
        this.total = total;
    }

    /** Counts mappings that are about to be made, or returns false if there is no room for them. */
    public boolean tryTake(long count) {
        return tryTake(count, total);
    }

    /** Like {@link #tryTake}, for a mapping that can be done without, and so leaves half of the room to others. */
    public boolean tryTakeSpare() {
        return tryTake(1, total / 2);
    }

    public synchronized void giveBack(long count) {
        taken -= count;
    }

    private synchronized boolean tryTake(long count, long most) {
        boolean fits = taken + count <= most;
        taken += fits ? count : 0;
        return fits;
    }

    private static long allowed() {
        String text = Procfs.read("sys/vm/max_map_count").strip();
        long limit = text.isEmpty() ? USUAL_LIMIT : Long.parseLong(text);
        return Math.max(limit - KEPT_FOR_THE_JVM, limit / 2);
    }
}
